"""The data classes that hold the result of an evaluation: ``Score`` and ``Report``."""

from dataclasses import dataclass, field
from typing import Any


def _ratio(part: int, whole: int) -> float:
    return part / whole if whole else 0.0


@dataclass(frozen=True, slots=True)
class Score:
    """Counts of exact matches. A ratio without a denominator is 0, as in conlleval."""

    correct: int = 0
    predicted: int = 0
    gold: int = 0

    @property
    def precision(self) -> float:
        return _ratio(self.correct, self.predicted)

    @property
    def recall(self) -> float:
        return _ratio(self.correct, self.gold)

    @property
    def f1(self) -> float:
        return _ratio(2 * self.correct, self.predicted + self.gold)

    def to_dict(self) -> dict[str, Any]:
        names = ("precision", "recall", "f1", "correct", "predicted", "gold")
        return {name: getattr(self, name) for name in names}


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    """Scores as fractions of 1. A score that the data cannot give is ``None``.

    ``scored`` names the field that ``precision``, ``recall`` and ``f1`` repeat and that ``labels``
    and ``lengths`` break down: ``entities``, ``tagged_words`` or ``words``. ``entity_coverage``
    and ``pruning_loss`` come from joint models. Where an entity lies inside a longer one,
    ``outermost`` and ``inner`` divide ``entities``, each side by its own nesting.
    """

    scored: str
    documents: int
    entities: Score | None = None
    outermost: Score | None = None
    inner: Score | None = None
    words: Score | None = None
    tagged_words: Score | None = None
    brackets: Score | None = None
    unlabelled_brackets: Score | None = None
    labels: dict[str, Score] = field(default_factory=dict)
    lengths: dict[str, Score] = field(default_factory=dict)
    length_unit: str = "tokens"
    intent_accuracy: float | None = None
    sentence_accuracy: float | None = None
    oov_rate: float | None = None
    oov_recall: float | None = None
    iv_recall: float | None = None
    unseen_rate: float | None = None
    unseen_recall: float | None = None
    entity_coverage: dict[int, float] | None = None
    pruning_loss: float | None = None

    @property
    def overall(self) -> Score:
        score: Score = getattr(self, self.scored)
        return score

    @property
    def precision(self) -> float:
        return self.overall.precision

    @property
    def recall(self) -> float:
        return self.overall.recall

    @property
    def f1(self) -> float:
        return self.overall.f1

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, without the fields that are ``None``."""
        values = {name: getattr(self, name) for name in self.__dataclass_fields__}
        present = {name: _plain(value) for name, value in values.items() if value is not None}
        return self.overall.to_dict() | present


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return value.to_dict() if isinstance(value, Score) else value

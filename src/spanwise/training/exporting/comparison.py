"""What an exported model lost against its original."""

from collections.abc import Sequence
from typing import NamedTuple

from spanwise.doc import Doc
from spanwise.metrics import evaluate
from spanwise.runtime import Model

_TOLERABLE_LOSS = 0.002


class Comparison(NamedTuple):
    """``answers`` counts the original's spans, phrases and intents. F1 needs labelled data."""

    basis: str
    answers: int
    lost: int
    gained: int
    f1_before: float | None
    f1_after: float | None

    @property
    def tolerable(self) -> bool:
        """Whether F1, if it is known, fell by at most 0.2 points."""
        return (self.f1_before or 0) - (self.f1_after or 0) <= _TOLERABLE_LOSS

    def describe(self) -> str:
        changes = f"{self.lost:,} of the original's {self.answers:,} answers are lost"
        text = f"On {self.basis}, {changes} and {self.gained:,} are new."
        if self.f1_before is None:
            return text
        return f"{text} F1 goes from {self.f1_before:.2%} to {self.f1_after:.2%}."


class Judge:
    """Holds the original's answers, to set other models' against them."""

    def __init__(self, original: Model, docs: Sequence[Doc], basis: str) -> None:
        self._docs, self._basis = docs, basis
        self._answers, self._f1 = self._try(original)

    def __call__(self, model: Model) -> Comparison:
        answers, f1 = self._try(model)
        changes = len(self._answers - answers), len(answers - self._answers)
        return Comparison(self._basis, len(self._answers), *changes, self._f1, f1)

    def _try(self, model: Model) -> tuple[set[object], float | None]:
        predicted = list(model.pipe(self._docs))
        answers: set[object] = set()
        for number, doc in enumerate(predicted):
            answers.update((number, "span", s.start, s.end, s.label) for s in doc.spans)
            answers.update((number, "phrase", p.start, p.end, p.label) for p in doc.phrases)
            if doc.intent is not None:
                answers.add((number, doc.intent))
        labelled = any(doc.spans for doc in self._docs)
        return answers, evaluate(self._docs, predicted).f1 if labelled else None

"""The description of a model that its folder stores: enough to rebuild it around its weights."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from spanwise.config import Head, SpanFeature, Units

WINDOW = 512
"""The most units that are decoded together, and so the widest that any segment can be."""


class Label(BaseModel):
    """A kind of segment. ``outside`` fills the gaps between spans, one unit at a time."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str | None
    kind: Literal["outside", "word", "entity"]
    max_width: int


class Architecture(BaseModel):
    """What a model reads, how its network is shaped, and what it can say."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    units: Units
    whole_runs: bool
    """Whether a run of Latin letters, or of digits, is one unit among characters."""
    simplify: bool

    encoder: Literal["transformer", "compact", "lattice"]
    transformer: dict[str, Any] | None = None
    """The Hugging Face configuration."""
    window: int | None = None
    """The most sub-words that the transformer reads at once, special tokens included."""
    embedding_size: int | None = None
    encoder_size: int | None = None
    lexicon: bool = False

    head: Head
    labels: list[Label]
    intents: list[str]
    label_correlation: bool
    unit_scores: bool = False
    """Whether a span's score includes one for each of its units."""
    span_features: list[SpanFeature]
    hidden_size: int
    dropout: float
    layered: bool = False
    """Whether words and entities are two segmentations, so that entities have words inside."""
    gate: float | None = None
    temperatures: list[float] = []
    """What each layer's scores are divided by, once that has been fitted."""
    tags: list[str] | None = None
    """The outputs of a token classifier that was trained elsewhere."""

    height: int | None = None
    pruning: float | None = None
    grammar: dict[str, Any] | None = None

    @property
    def max_width(self) -> int:
        """The widest segment of any label, in units."""
        return max(label.max_width for label in self.labels)

    @property
    def columns(self) -> dict[tuple[str, str | None], int]:
        """The number of each label, by its kind and name."""
        return {(label.kind, label.name): at for at, label in enumerate(self.labels)}

    @property
    def layers(self) -> list[list[int]]:
        """The chart columns of each segmentation: all, or else the words' and then the rest."""
        lowest = [label.kind == "word" or not self.layered for label in self.chart_labels]
        parts = ([at for at, low in enumerate(lowest) if low == wanted] for wanted in (True, False))
        return list(filter(None, parts))

    @property
    def chart_labels(self) -> list[Label]:
        """The label of each column of a chart. A BIO-CRF's has two a label: one unit, and more."""
        copies = 2 if self.head == "bio-crf" else 1
        return [label for label in self.labels for _ in range(copies)]

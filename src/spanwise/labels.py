"""What a model predicts: its labels, and the layers in which they are decoded."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from spanwise.config import Spec
from spanwise.jit.arrays import Mask

LabelKind = Literal["outside", "word", "entity", "compound"]


class Label(Spec):
    """A kind of segment. ``outside`` fills the gaps between spans, one unit at a time.

    A ``compound`` is a word of the coarser grain, which is made of one or more whole words.
    """

    name: str | None
    kind: LabelKind
    max_width: int


class Layer(Spec):
    """Some of a model's labels, by number, which are decoded together as one structure.

    ``structure`` names a module of ``spanwise.structures``. The entities of a layer that is
    ``aligned_to`` an earlier one start and end where that layer's segments do. Scores are divided
    by ``temperature``. A segmentation with a ``threshold`` is decoded by minimum risk.
    """

    name: str
    labels: list[int]
    structure: Literal["segmentation", "nested", "forest"] = "segmentation"
    aligned_to: int | None = None
    temperature: float = 1.0
    threshold: float | None = None

    @property
    def nests(self) -> bool:
        """Whether its spans may lie inside one another, and so need not cover the text."""
        return self.structure == "nested"


@dataclass(frozen=True)
class LabelSet:
    """The labels that heads score, and that decoders and rules work on, with their layers.

    Span scores have ``columns_per_label`` columns for each label. Only a BIO-CRF has two: one for
    spans of one unit, and one for longer spans.
    """

    labels: Sequence[Label]
    layers: Sequence[Layer]
    columns_per_label: int = 1

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def names(self) -> list[str]:
        """The name of each label that has one, in the labels' order."""
        return [label.name for label in self.labels if label.name is not None]

    @property
    def max_width(self) -> int:
        """The widest segment of any label, in units."""
        return max(label.max_width for label in self.labels)

    @property
    def nested(self) -> bool:
        """Whether entities may overlap."""
        return any(layer.nests for layer in self.layers)

    @property
    def has_compounds(self) -> bool:
        """Whether the last layer has words of a coarser grain than the first."""
        return any(label.kind == "compound" for label in self.labels)

    @property
    def columns(self) -> list[Label]:
        """The label of each column of the span scores."""
        return [label for label in self.labels for _ in range(self.columns_per_label)]

    def columns_of(self, layer: Layer) -> list[int]:
        """The columns of the span scores that belong to a layer."""
        copies = self.columns_per_label
        return [label * copies + copy for label in layer.labels for copy in range(copies)]

    def is_kind(self, kind: LabelKind) -> Mask:
        """[C] Whether each column's label is of a kind."""
        return np.array([label.kind == kind for label in self.columns])

    def with_temperatures(self, temperatures: Sequence[float]) -> "LabelSet":
        """A copy with another temperature for each layer."""
        pairs = zip(self.layers, temperatures, strict=True)
        layers = [layer.model_copy(update={"temperature": value}) for layer, value in pairs]
        return replace(self, layers=layers)

    def with_threshold(self, threshold: float) -> "LabelSet":
        """A copy that is decoded by minimum risk, if its spans may be left out as outside text."""
        if not self.is_kind("outside").any():
            return self
        layers = [layer.model_copy(update={"threshold": threshold}) for layer in self.layers]
        return replace(self, layers=layers)


def is_word(kind: LabelKind) -> bool:
    """Whether a kind of label is for words, be they fine words or compounds."""
    return kind in ("word", "compound")


def one_layer(labels: Sequence[Label], head: str) -> list[Layer]:
    """A single layer, in which all labels compete for the same units."""
    structure: Any = "forest" if head == "joint" else "segmentation"
    return [Layer(name="spans", labels=list(range(len(labels))), structure=structure)]


def words_and_entities(labels: Sequence[Label]) -> list[Layer]:
    """A layer of words that cover the text, under layers of entities and of any compounds."""

    def of(*kinds: LabelKind) -> list[int]:
        return [at for at, label in enumerate(labels) if label.kind in kinds]

    upper = {"entities": of("outside", "entity"), "compounds": of("compound")}
    layers = [Layer(name=name, labels=own, aligned_to=0) for name, own in upper.items() if own]
    return [Layer(name="words", labels=of("word")), *layers]

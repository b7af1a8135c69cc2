"""Turn aligned documents into training examples: a sentence, with a target for each layer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from spanwise.architecture import Architecture
from spanwise.config import Loss
from spanwise.doc import Doc
from spanwise.labels import LabelSet, Layer
from spanwise.nn.targets import ExactTarget, PartialTarget, SoftTarget, Target
from spanwise.text.align import Aligned, Segment, label_numbers, numbered
from spanwise.text.features import Featurizer, Sentence
from spanwise.text.grammar import GoldAnalysis
from spanwise.text.partial import AnyOf, Scope, choices_of, scope_of


@dataclass(slots=True)
class Example:
    """A sentence, its target in each layer, and its intent's number or -1."""

    sentence: Sentence
    targets: Sequence[Target]
    intent: int


@dataclass(slots=True)
class TeacherDoc(Doc):
    """A passage with a teacher's best spans, and any marginals, for all layers' labels together."""

    marginals: SoftTarget | None = field(default=None, kw_only=True, compare=False, repr=False)


class TeacherInfo(NamedTuple):
    """A teacher's name, for the card, and its architecture if Spanwise runs it."""

    name: str
    architecture: Architecture | None


def make_examples(
    data: Sequence[Aligned],
    featurizer: Featurizer,
    loss: Loss,
    trees: Sequence[GoldAnalysis] | None = None,
) -> list[Example]:
    """``data`` has been fitted to the featurizer's labels. A joint model's comes with ``trees``."""
    architecture = featurizer.architecture
    intents: dict[str | None, int] = {name: at for at, name in enumerate(architecture.intents)}
    makers = [_TargetMaker(featurizer.labels, layer, loss) for layer in featurizer.labels.layers]
    examples = []
    for at, each in enumerate(data):
        if trees is None:
            pairs = zip(makers, each.layers, strict=True)
            targets = [make(each, segments) for make, segments in pairs]
        else:
            targets = [ExactTarget(trees[at], loss)]
        sentence = featurizer.encode(each.doc.text, each.units)
        examples.append(Example(sentence, targets, intents.get(each.doc.intent, -1)))
    return examples


class _TargetMaker:
    """Chooses the kind of target that a document gives one layer, and builds it."""

    def __init__(self, labels: LabelSet, layer: Layer, loss: Loss) -> None:
        self._loss, self._copies = loss, labels.columns_per_label
        self._nests = layer.nests
        self._labels = [labels.labels[number] for number in layer.labels]
        self._numbers = label_numbers(self._labels)
        self._columns = np.full(len(labels), -1)
        self._columns[layer.labels] = range(len(layer.labels))

    def __call__(self, each: Aligned, segments: Sequence[Segment]) -> Target:
        if isinstance(each.doc, TeacherDoc) and each.doc.marginals is not None:
            return self._soft(each.doc.marginals)
        if (scope := scope_of(each.doc)) or any(isinstance(s.name, AnyOf) for s in segments):
            return self._partial(each, segments, scope or Scope())
        return ExactTarget(GoldAnalysis(self._array(segments)), self._loss)

    def _soft(self, marginals: SoftTarget) -> SoftTarget:
        segments, transitions = marginals.segments.copy(), marginals.transitions.copy()
        segments[:, 2] = self._columns[segments[:, 2].astype(np.int64)]
        transitions[:, :2] = self._columns[transitions[:, :2].astype(np.int64)]
        return SoftTarget(segments[segments[:, 2] >= 0], transitions[transitions[:, 0] >= 0])

    def _partial(self, each: Aligned, segments: Sequence[Segment], scope: Scope) -> PartialTarget:
        marked = [segment for segment in segments if segment.kind != "outside"]
        choices = np.zeros((len(marked), len(self._labels)), np.bool_)
        for row, (_, _, label, kind) in zip(choices, marked, strict=True):
            keys = ((kind, name) for name in choices_of(label))
            row[[self._numbers[key] for key in keys if key in self._numbers]] = True
        is_open = np.array(
            [a.kind == "outside" or not scope.has_label(a.name) for a in self._labels]
        )
        if scope.labels is not None and not (self._nests or is_open.any()):
            is_open[:] = True  # some label must fill the gaps
        return PartialTarget(
            spans=self._array(marked)[:, :2],
            choices=choices.repeat(self._copies, 1),
            annotated=scope.units(each.units),
            open_columns=is_open.repeat(self._copies),
        )

    def _array(self, segments: Sequence[Segment]) -> np.ndarray:
        return np.array(numbered(segments, self._numbers), np.int32).reshape(-1, 3)

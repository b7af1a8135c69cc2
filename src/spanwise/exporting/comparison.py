"""Compare an exported model with its original, by their span scores and their predictions."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from spanwise.doc import Doc
from spanwise.errors import DataError, ModelError
from spanwise.metrics import evaluate
from spanwise.structures.candidates import span_keys
from spanwise.structures.scores import Scores
from spanwise.tagging import Model
from spanwise.text.batch import Batch
from spanwise.text.features import Featurizer

_TOLERABLE_LOSS = 0.002
_PROBE_TEXTS = 24
_PROBE_LENGTH = 48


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


class Baseline:
    """The original's predictions on some documents, to compare other models' with."""

    def __init__(self, original: Model, docs: Sequence[Doc], basis: str) -> None:
        self._docs, self._basis = docs, basis
        self._answers, self._f1 = self._predict(original)

    def compare(self, model: Model) -> Comparison:
        answers, f1 = self._predict(model)
        changes = len(self._answers - answers), len(answers - self._answers)
        return Comparison(self._basis, len(self._answers), *changes, self._f1, f1)

    def _predict(self, model: Model) -> tuple[set[object], float | None]:
        predicted = list(model.pipe(self._docs))
        answers: set[object] = set()
        for number, doc in enumerate(predicted):
            answers.update((number, "span", s.start, s.end, s.label) for s in doc.spans)
            answers.update((number, "phrase", p.start, p.end, p.label) for p in doc.phrases)
            if doc.intent is not None:
                answers.add((number, doc.intent))
        labelled = any(doc.spans for doc in self._docs)
        return answers, evaluate(self._docs, predicted).f1 if labelled else None


def probe(docs: Sequence[Doc], featurizer: Featurizer) -> Batch:
    """One batch of the beginnings of documents from all over the data."""
    offsets = featurizer.splitter.offsets
    filled = [doc for doc in docs if any(offsets(doc.text, doc.tokens))]
    if not filled:
        raise DataError("The dev data has no text. Give some that has, or leave --dev out.")
    sentences = [
        featurizer.encode(doc.text, list(islice(offsets(doc.text, doc.tokens), _PROBE_LENGTH)))
        for doc in filled[:: math.ceil(len(filled) / _PROBE_TEXTS)]
    ]
    return featurizer.batch(sentences)


def check_scores(expected: Scores, found: Scores) -> None:
    """A traced network may have kept something of the example that it was traced with."""
    keys = [span_keys(c.first, c.last, c.length) for c in (expected.candidates, found.candidates)]
    _, mine, theirs = np.intersect1d(keys[0], keys[1], return_indices=True)  # a gate may differ
    if not np.allclose(found.values[theirs], expected.values[mine], rtol=1e-3, atol=1e-2):
        raise ModelError(
            "The network gives other scores once converted, so it cannot be exported. "
            "Train with another encoder, or use spanwise distill."
        )

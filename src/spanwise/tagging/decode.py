"""From a network's scores to the best analysis of each sentence, a layer at a time."""

from collections.abc import Sequence

import numpy as np

from spanwise.architecture import HeadSpec
from spanwise.jit.arrays import Mask
from spanwise.labels import LabelSet
from spanwise.structures import Structure, layer_structures
from spanwise.structures.scores import Analyses, LabelledSpans, Scores, Values


class Decoder:
    """Exact inference over the scores of one model."""

    def __init__(self, labels: LabelSet, head: HeadSpec) -> None:
        self._labels = labels
        self.layers = layer_structures(labels, head)
        self._is_entity = labels.is_kind("entity")
        self._inverse_temperatures = np.ones(len(self._is_entity), np.float32)
        for layer in labels.layers:
            self._inverse_temperatures[labels.columns_of(layer)] = 1 / layer.temperature

    def calibrated(self, scores: Scores) -> Scores:
        """A copy of a network's scores, divided by each layer's temperature."""
        factors, steps = self._inverse_temperatures, scores.transitions
        steps = None if steps is None else steps * factors
        return scores._replace(values=scores.values * factors, transitions=steps)

    def prepared(self, scores: Scores) -> Scores:
        """A network's scores as structures take them: calibrated, and only the legal ones."""
        scores = self.calibrated(scores)
        scores.forbid_illegal()
        return scores

    def structure(self, number: int, scores: Scores) -> Structure:
        """One layer's distribution. The columns in its results count within that layer."""
        layer = self.layers[number]
        return layer.over(scores.of_columns(layer.columns))

    def __call__(self, scores: Scores) -> Analyses:
        """The best analyses, from prepared scores."""
        found: list[LabelledSpans] = []
        phrases = None
        for number, layer in enumerate(self.layers):
            spans, above = self.structure(number, scores).decode(self.barred(scores, found))
            found.append(spans._replace(column=layer.columns[spans.column]))
            phrases = phrases or above
        return Analyses(found, phrases)

    def barred(self, scores: Scores, earlier: Sequence[LabelledSpans]) -> Mask | None:
        """The cells of the next layer that the results of the earlier layers rule out."""
        number, candidates = len(earlier), scores.candidates
        if (below := self._labels.layers[number].aligned_to) is None:
            if scores.uncut is None:
                return None
            return np.broadcast_to(scores.uncut[candidates.first, None], scores.values.shape)
        starts, ends = np.zeros((2, candidates.chunks.size), np.bool_)
        starts[earlier[below].first] = ends[earlier[below].last] = True
        cuts_a_segment = ~(starts.take(candidates.first) & ends.take(candidates.last))
        return cuts_a_segment[:, None] & self._is_entity[self.layers[number].columns]


def likeliest_intents(scores: Values, names: Sequence[str]) -> list[tuple[str, float]]:
    """Each sentence's likeliest intent, and its probability."""
    probabilities = 1 / np.exp(scores - scores.max(1, keepdims=True)).sum(1)
    return list(
        zip((names[best] for best in scores.argmax(1)), probabilities.tolist(), strict=True)
    )

"""A segmentation that is decoded by the probabilities of single spans, not of whole analyses."""

import numpy as np

from spanwise.jit.arrays import Mask
from spanwise.structures.scores import LabelledSpans, Scores
from spanwise.structures.segmentation import Segmentation

_UNLIKELY = 1e-4
"""A less likely segment costs the logarithm of the shortfall. So a span that a rule forces or
favours is given even if no one label of it passes the threshold."""
_TINY = 1e-300


class MinimumRiskSegmentation(Segmentation):
    """Its answer has the greatest sum, over its spans, of their probability less ``threshold``.

    That is minimum Bayes risk decoding (Goodman, 1996). It has a higher F1 than the likeliest
    analysis, most of all where the model is unsure. Outside text, in the columns that
    ``is_outside`` marks, counts as nothing.
    """

    def __init__(self, scores: Scores, *, threshold: float, is_outside: Mask) -> None:
        super().__init__(scores)
        self._threshold, self._is_outside = threshold, is_outside

    def decode(self, barred: Mask | None = None) -> tuple[LabelledSpans, None]:
        candidates, is_legal = self.scores.candidates, self.scores.values > -np.inf
        cells = (is_legal if barred is None else is_legal & ~barred).nonzero()
        found = self.posteriors(*map(np.ascontiguousarray, cells))
        gain = np.where(self._is_outside[cells[1]], 0, found - self._threshold)
        gain += np.log(found.clip(_TINY, _UNLIKELY) / _UNLIKELY)
        chances, gains = np.zeros(is_legal.shape), np.full(is_legal.shape, -np.inf, np.float32)
        chances[cells], gains[cells] = found, gain
        first, last = candidates.first, candidates.last
        rows, columns = Segmentation(Scores(candidates, gains)).best()
        return LabelledSpans(first[rows], last[rows], columns, chances[rows, columns]), None

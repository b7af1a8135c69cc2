"""Cut long passages into windows that are decoded one after another, so memory stays bounded."""

from functools import cached_property

import numpy as np

from spanwise.architecture import WINDOW, Architecture
from spanwise.jit.arrays import Indices, Mask
from spanwise.structures.scores import Analyses, LabelledSpans
from spanwise.tagging.passages import divide
from spanwise.text.concatenation import JoinedTexts

OVERLAP = 96
"""A window that is not the last is cut within this many units of its end."""
LOOKAHEAD = 24
"""It is cut at least this many units before its end, where that is possible."""


class Windows:
    """How far into its units each passage has been tagged. See ``passages.divide``.

    ``documents`` has each passage's document. A document's passages may finish in any order.
    """

    def __init__(
        self, joined: JoinedTexts, architecture: Architecture, whole: Indices | None = None
    ) -> None:
        bounds = divide(joined, architecture, whole)
        self._firsts, self._done, self._ends = bounds[:-1], bounds[:-1].copy(), bounds[1:]
        self.documents = joined.bounds.searchsorted(self._firsts, "right") - 1
        self._by_length = architecture.boundaries == "sentences"

    def alone(self) -> tuple[Indices, Indices, Indices] | None:
        """What ``upcoming`` gives at first, if that is a single window and there is no other."""
        if len(self._ends) == 1 and self._ends[0] <= WINDOW:
            return self._firsts, self._firsts, self._ends  # its number and its first unit are 0
        return None

    def upcoming(self) -> tuple[Indices, Indices, Indices]:
        """The unfinished passages' numbers, and the first unit and length of the next window."""
        left = self._ends - self._done
        numbers = left.nonzero()[0]
        return numbers, self._done[numbers], np.minimum(left[numbers], WINDOW)

    def must_cut(self, numbers: Indices) -> bool:
        """Whether any of these passages goes on after its next window."""
        return bool((self._ends[numbers] - self._done[numbers]).max() > WINDOW)

    def gives_intent(self, numbers: Indices) -> Mask:
        """Whether the next window of each of these passages speaks for its whole document."""
        return self._done[numbers] == self._main_firsts[numbers]

    @cached_property
    def _main_firsts(self) -> Indices:
        """For each passage, where its document's longest sentence starts, or else the document."""
        if len(self.documents) < 2:
            return self._firsts
        shortness = (self._firsts - self._ends) * self._by_length
        order = np.lexsort((shortness, self.documents))
        return self._firsts[order[self.documents.searchsorted(self.documents)]]

    def advance(self, numbers: Indices, analyses: Analyses) -> tuple[Indices, Analyses]:
        """Where each window is cut, for the next to start there, and the analyses up to that."""
        cuts = self._ends[numbers] - self._done[numbers]
        if len(unfinished := np.flatnonzero(cuts > WINDOW)):
            for item in unfinished.tolist():
                cuts[item] = _likeliest_cut(analyses, item * WINDOW)
            layers = [_before(each, cuts) for each in analyses.layers]
            analyses = Analyses(layers, analyses.phrases and _before(analyses.phrases, cuts))
        self._done[numbers] += cuts
        return cuts, analyses


def _likeliest_cut(analyses: Analyses, base: int) -> int:
    """The boundary in the overlap, and under no entity or phrase, whose two segments are surest.

    The window's last units lack their right context, so a boundary among them is a last resort.
    The gaps that a nested layer leaves count as certain.
    """
    found = (each for each in (*analyses.layers, analyses.phrases) if each)
    layers = [each.between(base, base + WINDOW) for each in found]
    segments, confidence = layers[0], np.ones(WINDOW + 1)
    confidence[segments.first - base] *= segments.probability
    confidence[segments.last + 1 - base] *= segments.probability
    for layer in layers:
        wide = layer.only(layer.last > layer.first)
        for first, last in zip(wide.first - base, wide.last - base, strict=True):
            confidence[first + 1 : last + 1] = -1
    for low, high in (WINDOW - OVERLAP, WINDOW - LOOKAHEAD + 1), (1, WINDOW):
        if confidence[best := low + int(confidence[low:high].argmax())] >= 0:
            return best
    return WINDOW


def _before(spans: LabelledSpans, cuts: Indices) -> LabelledSpans:
    item, last = np.divmod(spans.last, WINDOW)
    return spans.only(last < cuts[item])

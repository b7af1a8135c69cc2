"""Documents on their way through a model, a window at a time, so that memory stays bounded."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from spanwise.architecture import WINDOW
from spanwise.doc import Span
from spanwise.runtime.decode import Analyses, Pieces
from spanwise.text.joined import Indices, JoinedTexts
from spanwise.text.units import Offsets

OVERLAP = 96
"""A window that is not the last is cut within this many units of its end."""
_LOOKAHEAD = 24


class Reading:
    """How far into its units each document of the joined texts has been tagged."""

    def __init__(self, joined: JoinedTexts) -> None:
        self._done, self._ends = joined.bounds[:-1].copy(), joined.bounds[1:]

    def windows(self) -> tuple[Indices, Indices, Indices]:
        """The unfinished documents' numbers, and the first unit and length of the next window."""
        left = self._ends - self._done
        numbers = left.nonzero()[0]
        return numbers, self._done[numbers], np.minimum(left[numbers], WINDOW)

    def advance(self, numbers: Indices, analyses: Analyses) -> tuple[Indices, Analyses]:
        """Where each window is cut, for the next to start there, and the analyses up to that."""
        cuts = self._ends[numbers] - self._done[numbers]
        if len(unfinished := np.flatnonzero(cuts > WINDOW)):
            for item in unfinished.tolist():
                cuts[item] = likeliest_cut(analyses, item * WINDOW)
            analyses = Analyses._make(each and _before(each, cuts) for each in analyses)
        self._done[numbers] += cuts
        return cuts, analyses


def likeliest_cut(analyses: Analyses, base: int) -> int:
    """The boundary in the overlap, and under no entity or phrase, whose two segments are surest.

    The window's last units lack their right context, so a boundary among them is a last resort.
    """
    segments, *above = (each and _window(each, base) for each in analyses)
    assert segments is not None
    sureness = np.full(WINDOW + 1, -1.0)
    sureness[segments.first[1:] - base] = segments.probability[:-1] * segments.probability[1:]
    for layer in filter(None, above):
        for first, last in zip(layer.first - base, layer.last - base, strict=True):
            sureness[first + 1 : last + 1] = -1
    for low, high in (WINDOW - OVERLAP, WINDOW - _LOOKAHEAD + 1), (1, WINDOW):
        if sureness[best := low + int(sureness[low:high].argmax())] >= 0:
            return best
    return WINDOW


def _window(pieces: Pieces, base: int) -> Pieces:
    return pieces.only(slice(*pieces.first.searchsorted([base, base + WINDOW])))


def _before(pieces: Pieces, cuts: Indices) -> Pieces:
    item, last = np.divmod(pieces.last, WINDOW)
    return pieces.only(last < cuts[item])


def number_tokens(spans: Sequence[Span], tokens: Sequence[Offsets]) -> None:
    """Set ``token_start`` and ``token_end``."""
    starts = [start for start, _ in tokens]
    for outer in spans:
        for span in (outer, *outer.words):
            span.token_start = max(bisect_right(starts, span.start) - 1, 0)
            span.token_end = bisect_left(starts, span.end)

"""Documents on their way through a model, a window at a time, so that memory stays bounded."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import numpy as np

from spanwise.architecture import WINDOW
from spanwise.doc import Doc, Span
from spanwise.runtime.decode import Analyses, Pieces
from spanwise.runtime.spans import Sheet, SpanMaker
from spanwise.text.page import Indices, Page
from spanwise.text.units import Offsets

OVERLAP = 96
"""A window that is not the last is cut within this many units of its end."""
_LOOKAHEAD = 24


class Reading:
    """Some documents, and how far into the units of their page each has been tagged."""

    def __init__(self, docs: Sequence[Doc], page: Page, maker: SpanMaker) -> None:
        self._docs, self._page, self._maker = docs, page, maker
        self._done, self._ends = page.bounds[:-1].copy(), page.bounds[1:]

    def windows(self) -> tuple[Indices, Indices, Indices]:
        """The unfinished documents' numbers, and the first unit and length of the next window."""
        left = self._ends - self._done
        numbers = left.nonzero()[0]
        return numbers, self._done[numbers], np.minimum(left[numbers], WINDOW)

    def accept(self, numbers: Indices, units: Indices, analyses: Analyses) -> None:
        """Keep the analysis of each window up to its cut, where the next one will start."""
        length, cuts = units.shape[1], self._ends[numbers] - self._done[numbers]
        if length == WINDOW:
            for item in np.flatnonzero(cuts > WINDOW):
                cuts[item] = likeliest_cut(analyses, item * length)
            analyses = Analyses._make(each and _before(each, cuts) for each in analyses)
        self._done[numbers] += cuts
        docs = [self._docs[number] for number in numbers.tolist()]
        sheet = Sheet(self._page, units, self._page.origins[numbers])
        for doc, spans in zip(docs, self._maker.spans(sheet, analyses), strict=True):
            doc.spans += spans
        if analyses.phrases is not None:
            for doc, found in zip(docs, self._maker.phrases(sheet, analyses.phrases), strict=True):
                doc.phrases += found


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

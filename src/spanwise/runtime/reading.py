"""One document on its way through a model, a window at a time, so that memory stays bounded."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from spanwise.architecture import WINDOW, Label
from spanwise.doc import Doc, Phrase, Span
from spanwise.runtime.decode import Analysis
from spanwise.text.units import Offsets

OVERLAP = 96
"""A window that is not the last is cut within this many units of its end."""
_LOOKAHEAD = 24


class Reading:
    """``window`` holds the units to decode next, and is empty once ``doc`` is complete."""

    def __init__(self, doc: Doc, units: Iterator[Offsets], labels: Sequence[Label]) -> None:
        self.doc = doc
        self._units = units
        self._labels = labels
        self._ahead: list[Offsets] = []
        self._advance(0)

    def accept(self, analysis: Analysis) -> None:
        """Keep a window's analysis up to its cut. The next window starts there."""
        doc, units = self.doc, self.window
        cut = len(units) if len(self._ahead) <= WINDOW else likeliest_cut(analysis)
        for first, after, column, score in analysis.segments:
            label = self._labels[column]
            if after <= cut and label.kind != "outside":
                start, end = units[first][0], units[after - 1][1]
                is_word = label.kind == "word"
                doc.spans.append(Span(start, end, label.name, doc.text[start:end], score, is_word))
        for first, after, name, score in analysis.phrases:
            if after <= cut:
                start, end = units[first][0], units[after - 1][1]
                doc.phrases.append(Phrase(start, end, name, doc.text[start:end], score))
        if analysis.intent is not None and doc.intent is None:
            doc.intent, doc.intent_score = analysis.intent
        self._advance(cut)
        if not self.window and doc.tokens is not None:
            _number_tokens(doc.spans, doc.tokens)

    def _advance(self, count: int) -> None:
        del self._ahead[:count]
        self._ahead += islice(self._units, WINDOW + 1 - len(self._ahead))
        self.window = self._ahead[:WINDOW]


def likeliest_cut(analysis: Analysis) -> int:
    """The boundary in the overlap, and under no phrase, whose two segments are surest.

    The window's last units lack their right context, so a boundary among them is a last resort.
    """
    length = analysis.segments[-1][1]
    covered = {at for start, end, _, _ in analysis.phrases for at in range(start + 1, end)}
    sureness = {
        left[1]: left[3] * right[3]
        for left, right in pairwise(analysis.segments)
        if left[1] not in covered
    }
    inside = [at for at in sureness if length - OVERLAP <= at <= length - _LOOKAHEAD]
    return max(inside, key=sureness.__getitem__) if inside else max(sureness, default=length)


def _number_tokens(spans: Sequence[Span], tokens: Sequence[Offsets]) -> None:
    starts = [start for start, _ in tokens]
    for span in spans:
        span.token_start = max(bisect_right(starts, span.start) - 1, 0)
        span.token_end = bisect_left(starts, span.end)

"""Find out what a file's offsets count, and whether their ends are inclusive."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from spanwise.errors import DataError
from spanwise.formats.annotation.standoff import RawSpan, is_word_aligned
from spanwise.formats.options import Notes, quote
from spanwise.formats.spacing import Offsets, visible
from spanwise.text.units import graphemes

# Not inside a sequence of emoji, nor before an accent.
_GRAPHEME_EDGE = regex.compile(r"(?<!\u200d)(?![\p{GCB=Extend}\u200d])")
_ENCODINGS = {"UTF-16 units": ("utf-16-le", 2), "bytes": ("utf-8", 1)}


class Annotated(NamedTuple):
    """A text, its spans as they were stored, and the offsets of any tokens that came with it."""

    text: str
    spans: list[RawSpan]
    tokens: Offsets | None = None


class Counting(NamedTuple):
    """``unit`` is code points, UTF-16 units, bytes, grapheme clusters or tokens."""

    unit: str
    is_inclusive: bool = False

    def __str__(self) -> str:
        return self.unit + ", with inclusive ends" * self.is_inclusive

    def convert(self, record: Annotated) -> Iterator[RawSpan | None]:
        """The spans with string indices. ``None`` is one that lies outside, or cuts a character."""
        start_of, end_of = self._indices(record)
        for span in record.spans:
            start, end = start_of(span.start), end_of(span.end + self.is_inclusive)
            if start is None or end is None or not 0 <= start <= end:
                yield None
            else:
                yield span._replace(start=start, end=end)

    def _indices(self, record: Annotated) -> tuple[Callable[[int], int | None], ...]:
        text = record.text
        if self.unit == "tokens":
            units = record.tokens or []
        elif self.unit == "code points" or (text.isascii() and "\r\n" not in text):
            return (lambda offset: offset if offset <= len(text) else None,) * 2
        elif self.unit == "grapheme clusters":
            units = list(graphemes(text))
        else:
            name, size = _ENCODINGS[self.unit]
            widths = (len(each.encode(name, "surrogatepass")) // size for each in text)
            return ({at: i for i, at in enumerate(accumulate(widths, initial=0))}.get,) * 2
        starts = {number: start for number, (start, _) in enumerate(units)}
        return starts.get, {number: end for number, (_, end) in enumerate(units, 1)}.get


def best_counting(records: Sequence[Annotated], countings: Sequence[Counting]) -> Counting:
    """The first counting, unless another clearly fits the file better.

    A span fits if it covers its mention or, without one, starts and ends at the edges of words.
    """
    first = countings[0]
    if not (misfits := _misfits(records, first)):
        return first
    # A few slips among many spans are no sign of other ends, which would move every span.
    is_common = 50 * misfits >= sum(len(record.spans) for record in records)
    rivals = [
        each
        for each in countings[1:]
        if is_common or (each.is_inclusive == first.is_inclusive and each.unit != "tokens")
    ]
    counts = {each: _misfits(records, each) for each in rivals}
    best = min(counts, key=counts.__getitem__, default=first)
    # A mention that matches is proof, where the edge of a word may be chance.
    margin = 1 if any(span.mention for record in records for span in record.spans) else 2
    return best if margin * counts.get(best, misfits) < misfits else first


def placed(record: Annotated, counting: Counting, notes: Notes) -> list[RawSpan]:
    """The spans with string indices. One that is not where it says it is, is refused."""
    spans = []
    for stored, span in zip(record.spans, counting.convert(record), strict=True):
        stretch = f"counted in {counting}, {quote(stored.start)} to {quote(stored.end)}"
        if span is None:
            fault = f"is not a stretch of the text, which has {len(record.text)} characters"
        elif span.mention is not None and not _fits(record.text, span):
            fault = f"is {quote(record.text[span.start : span.end])}, not {quote(span.mention)}"
        else:
            spans.append(span)
            continue
        remedy = "mend the span, or restore the text that was annotated"
        notes.refuse(DataError(f"{stretch} {fault}; {remedy}", stored.source))
    return spans


def _misfits(records: Sequence[Annotated], counting: Counting) -> int:
    marked = (record for record in records if record.spans)
    return sum(not _fits(r.text, span) for r in marked for span in counting.convert(r))


def _fits(text: str, span: RawSpan | None) -> bool:
    if span is None:
        return False
    if span.mention is None:
        edges = (span.start, span.end)
        is_whole = text.isascii() or all(_GRAPHEME_EDGE.match(text, edge) for edge in edges)
        return is_whole and is_word_aligned(text, *edges)
    return visible(text[span.start : span.end]).lower() == visible(span.mention).lower()

"""Check the spans of standoff annotation, and convert their offsets to string indices."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spanwise.doc import Span, in_order, is_plain_word, outermost
from spanwise.errors import DataError, Source
from spanwise.formats.options import Notes, quote
from spanwise.formats.spacing import trim
from spanwise.formats.tokens.splitting import in_word

UNLABELLED = "_"
"""The label of a word without a tag, as the tools have no span without one."""
INSIDE_A_WORD = "a span starts or ends inside a word, and is kept as it is"
OVERLAPPING = "a span overlaps another, and both are kept"
AS_UTF16 = "offsets fit their text as UTF-16 units, and are read so"

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class RawSpan(NamedTuple):
    """A labelled span as a tool stored it. ``mention`` is the text that the tool says it has."""

    start: int
    end: int
    label: str
    source: Source
    score: float | None = None
    mention: str | None = None


class OffsetMap:
    """Between string indices and offsets that count some characters as two.

    ``doubles`` holds those characters' indices, and ``skipped`` is the offset of the first index.
    """

    def __init__(self, doubles: Iterable[int] = (), skipped: int = 0) -> None:
        self._doubles = sorted(doubles)
        self._skipped = skipped
        self._starts = [index + before for before, index in enumerate(self._doubles)]

    def index(self, offset: int) -> int:
        """An offset in the middle of a character gives that character's index."""
        offset -= self._skipped if offset else 0
        return offset - bisect_left(self._starts, offset)

    def convert(self, mark: RawSpan) -> RawSpan:
        return mark._replace(start=self.index(mark.start), end=self.index(mark.end))

    def offset(self, index: int) -> int:
        return self._skipped + index + bisect_left(self._doubles, index)


def astral(text: str) -> list[int]:
    """The indices of the characters that take two UTF-16 units, such as most emoji."""
    return [match.start() for match in _ASTRAL.finditer(text)]


def label_of(span: Span) -> str:
    return span.label or UNLABELLED


def is_word_aligned(text: str, start: int, end: int) -> bool:
    """Whether a stretch has no whitespace at its edges, and cuts no word."""
    is_trimmed = 0 <= start < end <= len(text) and trim(text, start, end) == (start, end)
    return is_trimmed and not in_word(text, start) and not in_word(text, end)


def note_parted_accent(text: str, start: int, end: int, source: Source, notes: Notes) -> None:
    if any(map(unicodedata.combining, text[start] + text[end : end + 1])):
        notes.add(
            "a span parts a letter from its accent; check that the offsets were counted in this "
            "text's normal form",
            source,
            text[start:end],
        )


def spans_of(
    text: str, marks: Sequence[RawSpan], notes: Notes, *, notes_overlaps: bool = True
) -> list[Span]:
    """Trim the spans, and keep each once. Those that cut a word or overlap stay, and are noted."""
    found: dict[tuple[int, int, str], tuple[Span, Source]] = {}
    for mark in marks:
        if (span := _span(text, mark, notes)) is None:
            continue
        if (key := (span.start, span.end, mark.label)) in found:
            notes.add("a repeated span is kept once", mark.source, span.text)
            continue
        found[key] = span, mark.source
        note_parted_accent(text, span.start, span.end, mark.source, notes)
        if not is_plain_word(span) and not is_word_aligned(text, span.start, span.end):
            notes.add(INSIDE_A_WORD, mark.source, span.text)
    spans = in_order(span for span, _ in found.values())
    covered = outermost(span for span in spans if not is_plain_word(span))[1]
    for span in covered if notes_overlaps else []:
        notes.add(OVERLAPPING, found[span.start, span.end, label_of(span)][1], span.text)
    return spans


def _span(text: str, mark: RawSpan, notes: Notes) -> Span | None:
    if not 0 <= mark.start <= mark.end <= len(text):
        message = (
            f"{quote(mark.start)} to {quote(mark.end)} is not a stretch of the text's {len(text)} "
            "characters; check that the text is the one that was annotated"
        )
        notes.refuse(DataError(message, mark.source))
        return None
    start, end = trim(text, mark.start, mark.end)
    if start == end:
        notes.add("a span that is empty or whitespace alone is left out", mark.source, mark.label)
        return None
    if not mark.label:
        notes.add("a span without a label is left out", mark.source, text[start:end])
        return None
    if (start, end) != (mark.start, mark.end):
        marked = text[mark.start : mark.end]
        notes.add("whitespace at the edge of a span is trimmed", mark.source, marked)
    label = None if mark.label == UNLABELLED else mark.label
    return Span(start, end, label, text[start:end], mark.score, is_word=label is None)

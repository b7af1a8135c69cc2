"""Plain text. It is tagged by line, paragraph or file, and rewritten in overlapping stretches."""

import re
import time
from collections.abc import Iterator
from functools import partial
from itertools import groupby

from spanwise.doc import Doc
from spanwise.documents.base import PAUSE, Input, Part, Piece, Results, verbatim, whole_text
from spanwise.documents.file import PAUSE_SECONDS, File, unmarked
from spanwise.errors import Source
from spanwise.formats.lines import Line
from spanwise.formats.span_tables.layout import Columns

_STRETCH = 80_000
_AHEAD, _BEHIND = 4096, 256
"""The characters on either side that a stretch is read with. A private key is about 3,300 long."""
_SLOW_SECONDS = 2.0
"""A pipe that sends a little at a time is answered this often."""
_UNFINISHED = re.compile(
    r"""(?x) (?: (?<![\w.:,/+(-]) (?<!\d[ )]) (?<!\d\)[ ])
                 (?: \+ (?:[-.()\s]{0,3}\d){1,10}               # a telephone number
                   | \(? \d{2} (?:[-.()\s]{0,3}\d){1,7}          # that, or another short number
                   | \d{4} [-\s]+ (?:\d{4} [-\s]+ \d{4}|\d{6}) ) \)?  # a card
               | \b[A-Z]{2}\d{2} (?:\s+[A-Z0-9]{4}){0,7}         # an IBAN
               | \d-
               | -----BEGIN[ A-Z0-9]{1,20}PRIVATE[ ]KEY(?:[ ]BLOCK)?----- (?:[^-]|-(?!----))*+
             ) [-\s]*+ \Z"""
)
"""The end of a text that may be the start of a value which is wrapped over lines."""


class PlainText(Input):
    """A document keeps the line ends inside it as they are stored."""

    can_follow = True

    @property
    def _per(self) -> str:
        return self.options.per or ("line" if self.file.folder is None else "file")

    def columns(self) -> Columns:
        return self._columns_like([], None if self._per == "file" else 1)

    def docs(self) -> Iterator[Doc]:
        for stored, source in self._units(unmarked(self.file.lines())[1]):
            if self._per != "paragraph" or not stored.isspace():
                yield self._doc(
                    stored if self._per == "file" else stored.rstrip("\r\n"), {}, source
                )

    def parts(self) -> Iterator[Part]:
        mark, lines = unmarked(self.file.lines())
        yield verbatim(self.file, mark)
        if self.options.per is None:
            yield from self._overlapping(lines)
        else:
            yield from (
                whole_text(self.file, text, at.line or 1) for text, at in self._units(lines)
            )

    def _units(self, lines: Iterator[Line]) -> Iterator[tuple[str, Source]]:
        if self._per == "file":
            yield "".join(line.text for line in lines), self.file.source
        elif self._per == "line":
            yield from lines
        else:
            for _, group in groupby(lines, key=lambda line: line.text.isspace()):
                texts, sources = zip(*group, strict=True)
                yield "".join(texts), sources[0]

    def _overlapping(self, lines: Iterator[Line]) -> Iterator[Part]:
        """No cut hides anything from the search, and a slow pipe's lines are not held for long."""
        stretches, due = _Stretches(self.file), time.monotonic() + _SLOW_SECONDS
        for line in lines:
            stretches.add(line.text)
            if stretches.waiting > _STRETCH + _AHEAD:
                yield from stretches.cut(_AHEAD, least=_STRETCH)
            if self.file.is_drained():
                is_paused = self.file.is_drained(PAUSE_SECONDS)
                if is_paused or time.monotonic() > due:
                    yield from stretches.cut(0 if self.file.is_typed else stretches.unfinished())
                    yield PAUSE
                    due = time.monotonic() + _SLOW_SECONDS
        yield from stretches.cut(0)


class _Stretches:
    """Cuts a growing text into pieces that overlap, and joins their results without overlap."""

    def __init__(self, file: File) -> None:
        self._file, self.waiting = file, 0
        self._texts: list[str] = []
        self._line = 1
        self._written_ahead = 0

    def add(self, text: str) -> None:
        self._texts.append(text)
        self.waiting += len(text)

    def unfinished(self) -> int:
        """The length of the last lines, if they end in what the next line may go on with."""
        text = "".join(self._texts)
        match = _UNFINISHED.search(text, max(len(text) - _AHEAD, 0))
        if match is None or match[0].replace("\r", "").endswith("\n\n"):
            return 0
        return len(text) - text.rfind("\n", 0, match.start()) - 1

    def cut(self, held: int, least: int = 1) -> Iterator[Part]:
        """Give out all but the last ``held`` characters, in pieces of ``least`` or more."""
        text = "".join(self._texts)
        start, limit = len(text) - self.waiting, len(text) - held
        while limit - start >= least:
            end = min(start + _STRETCH, limit)
            if end < len(text):
                end = text.rfind("\n", start, end) + 1 or end
            first = max(start - _BEHIND, 0)
            line = self._line - text.count("\n", first, start)
            piece = Piece(text[first : end + _AHEAD], line=line, own=(start - first, end - first))
            yield Part([piece], partial(self._write, piece.text, start - first, end - first))
            self._line += text.count("\n", start, end)
            start = end
        self._texts, self.waiting = [text[max(start - _BEHIND, 0) :]], len(text) - start

    def _write(self, text: str, start: int, end: int, results: Results) -> bytes:
        """An edit that runs over the piece's end takes the start of the next piece with it."""
        spelt, at = [], start + self._written_ahead
        for edit in results[0].edits:
            if edit.end > at and edit.start < end:
                spelt += [text[at : edit.start], edit.stand_in]
                at = edit.end
        self._written_ahead = max(at - end, 0)
        return self._file.encode("".join([*spelt, text[at:end]]))

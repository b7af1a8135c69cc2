"""Text that is read as one piece but stored as several runs, and the way edits get back to them.

A name may be split over two tags, hold an escape, or be broken at a line's end. So each format
lists its runs as a reader sees them, and says how to change one. A stand-in goes into the first
run that its edit touches, and the other runs lose what the edit covers.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote_plus

from spanwise.documents.base import Input, Part, Piece, Results, split

if TYPE_CHECKING:
    from spanwise.redaction.edits import Edit

Splice = tuple[int, int, str]
"""A start, an end, and the text that takes their place."""
Put = Callable[[str], object]


class Run(NamedTuple):
    """A stretch of text, and how to change it. A gap, such as a paragraph's end, has no ``put``."""

    text: str
    put: Callable[[list[Splice]], object] | None = None


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """Apply splices, which are in order and do not overlap."""
    parts, read = list[str](), 0
    for start, end, new in splices:
        parts += text[read:start], new
        read = end
    return "".join([*parts, text[read:]])


def whole(text: str, put: Put) -> Run:
    """A run that is stored as one string. ``put`` gets the new string, if there is one."""
    return Run(text, lambda splices: put(spliced(text, splices)))


def text_of(runs: Iterable[Run]) -> str:
    return "".join(run.text for run in runs)


def apply_edits(runs: Sequence[Run], edits: Iterable["Edit"]) -> None:
    """Give each run its share of the edits, whose offsets count in the runs' joined text."""
    starts = [0, *accumulate(len(run.text) for run in runs)]
    shares: dict[int, list[Splice]] = {}
    for edit in edits:
        number, new = bisect_right(starts, edit.start) - 1, edit.stand_in
        while number < len(runs) and (at := starts[number]) < edit.end:
            if runs[number].put is not None:
                end = min(edit.end, starts[number + 1])
                shares.setdefault(number, []).append((max(edit.start - at, 0), end - at, new))
                new = ""
            number += 1
    for number, splices in shares.items():
        if (put := runs[number].put) is not None:
            put(splices)


class Syntax(NamedTuple):
    """How a text is stored: ``pattern`` finds what is not read as it stands.

    ``decode`` gives what a match is read as, or a gap if the match is markup that must stay.
    ``escape`` gives the stored form of a stand-in.
    """

    pattern: re.Pattern[str]
    decode: Callable[[str], str | Run]
    escape: Callable[[str], str] = str


VERBATIM = Syntax(re.compile("(?!)"), str)
URL = Syntax(
    # A plus sign is a space, except in an e-mail address or at the start of a phone number.
    re.compile(r"(?:%[0-9A-Fa-f]{2})+|(?<=\w)\+(?=\w)(?![^&/]{0,64}(?:@|%40))"),
    unquote_plus,
    partial(quote, safe="[]@:/?&=#+,;"),
)


class Stored:
    """A string whose slices are runs. What no edit touches stays exactly as it was."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.splices: list[Splice] = []

    def __str__(self) -> str:
        return spliced(self.text, sorted(self.splices))

    def replace(self, start: int, end: int, new: str) -> None:
        self.splices.append((start, end, new))

    def runs(self, syntax: Syntax, start: int = 0, end: int | None = None) -> list[Run]:
        """The runs of a slice."""
        text, runs, read = self.text[start:end], list[Run](), 0

        def keep(until: int) -> None:
            if read < until:
                runs.append(Run(text[read:until], partial(self._splice, start + read, syntax)))

        for match in syntax.pattern.finditer(text):
            keep(match.start())
            read = match.end()
            if isinstance(shown := syntax.decode(match[0]), str):
                put = partial(self._escaped, start + match.start(), start + read, syntax)
                shown = whole(shown, put)
            runs.append(shown)
        keep(len(text))
        return runs

    def _splice(self, origin: int, syntax: Syntax, splices: list[Splice]) -> None:
        for start, end, new in splices:
            self._escaped(origin + start, origin + end, syntax, new)

    def _escaped(self, start: int, end: int, syntax: Syntax, new: str) -> None:
        self.replace(start, end, syntax.escape(new))


@dataclass(slots=True)
class Passage:
    """The runs of one piece."""

    runs: list[Run]
    field: str | None = None
    place: str = ""
    names: tuple[str, ...] | None = None

    @property
    def text(self) -> str:
        return text_of(self.runs)

    def _part(self) -> Part:
        def write(results: Results) -> bytes:
            if results and results[0].edits:
                apply_edits(self.runs, results[0].edits)
            return b""

        text = self.text
        piece = Piece(text, self.field, self.place, names=self.names)
        return Part([piece] * any(map(str.isalnum, text)), write)


class Reading:
    """Collects the pieces of one record of a ``document``, and what follows from their edits."""

    def __init__(self, document: Input) -> None:
        self.document = document
        self._items: list[Passage | Part] = []
        self._steps: list[Callable[[], object]] = []

    def add(self, runs: list[Run], field: str | None = None, place: str = "") -> Passage:
        """Read runs as one piece. The passage may grow until ``part`` is called."""
        self._items.append(passage := Passage(runs, field, place))
        return passage

    def add_text(
        self, text: str, put: Put, field: str | None, place: str, syntax: Syntax = VERBATIM
    ) -> Passage:
        """Read one stored string. ``put`` gets the new one, if there is one."""
        return self.add(self.stored(text, put).runs(syntax), field, place)

    def add_part(self, part: Part, put: Callable[[bytes], object]) -> None:
        """Read a file that lies within the document. ``put`` gets its new bytes."""

        def write(results: Results) -> bytes:
            put(part.write(results))
            return b""

        self._items.append(Part(part.pieces, write))

    def stored(self, text: str, put: Put) -> Stored:
        """A string to take runs from. ``put`` gets the new one, if there is one."""
        stored = Stored(text)
        self.then(lambda: stored.splices and put(str(stored)))
        return stored

    def then(self, step: Callable[[], object]) -> None:
        """Take a step once the edits are made.

        The last step is taken first, so that a string within a string is ready before the outer.
        """
        self._steps.append(step)

    def part(self, save: Callable[[], bytes] = bytes) -> Part:
        """The record. ``save`` gives its new bytes."""
        parts = [each._part() if isinstance(each, Passage) else each for each in self._items]

        def write(results: Results) -> bytes:
            for part, own in split(parts, results):
                part.write(own)
            for step in reversed(self._steps):
                step()
            return save()

        return Part([piece for part in parts for piece in part.pieces], write)

"""Find the header and the delimiter of a CSV or TSV file in its first lines."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple, Self

from spanwise.documents.fields import find_column
from spanwise.errors import DataError
from spanwise.formats import quoting
from spanwise.formats.lines import Line

_DELIMITERS = ",;\t|"
_SEPARATOR_LINE = re.compile(r'"?sep=."?\s*', re.IGNORECASE)


class Header(NamedTuple):
    """``above`` counts the lines before it. ``is_padded`` says that spaces follow a delimiter."""

    above: int
    delimiter: str
    names: list[str]
    is_padded: bool

    @classmethod
    def of(cls, above: int, delimiter: str, cells: list[str]) -> Self:
        if len(cells) < 2:
            return cls(above, quoting.NO_DELIMITER, _names(cells), False)
        return cls(above, delimiter, _names(cells), all(cell[:1] == " " for cell in cells[1:]))

    def rows(
        self, lines: Iterable[Line], skip: Callable[[DataError], None]
    ) -> Iterator[quoting.Row]:
        return quoting.rows(lines, self.delimiter, self.is_padded, len(self.names), skip)


def filled_lines(lines: Sequence[Line]) -> list[int]:
    """The indices of the lines that hold more than delimiters, or Excel's ``sep=;``."""
    texts = ((at, text) for at, (text, _) in enumerate(lines) if text.strip(_DELIMITERS + ' "\r\n'))
    return [at for at, text in texts if not _SEPARATOR_LINE.fullmatch(text)]


def named_header(lines: Sequence[Line], column: str) -> Header | None:
    """The first row that names the column. A row that is no wider than one above it is data."""
    widest = 0
    for at in filled_lines(lines):
        readings = [Header.of(at, each, _first_cells(lines[at:], each)) for each in _DELIMITERS]
        readings.sort(key=lambda header: -len(header.names))
        for header in readings:
            if len(header.names) > widest and find_column(header.names, column) is not None:
                return header
        widest = max(widest, len(readings[0].names))
    return None


def likely_header(lines: Sequence[Line]) -> Header:
    """The first full row, by the delimiter that gives the most rows one width."""
    filled = filled_lines(lines) or [0]
    best, header = (
        (0, 0),
        Header.of(filled[0], "", _first_cells(lines[filled[0] :], quoting.NO_DELIMITER)),
    )
    places = {line.source: at for at, line in enumerate(lines)}
    for delimiter in _DELIMITERS:
        parsed = quoting.rows(lines[filled[0] :], delimiter, True, skip=lambda _: None)
        rows = [row for row in parsed if places[row.source] in filled]
        widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
        score = max(((count, width) for width, count in widths.items()), default=(0, 0))
        if score > best and 2 * widths.total() >= len(rows):
            # A title or a row of group headings fills few cells, and an index has no name.
            counts = [sum(map(bool, row.cells[1:])) for row in rows]
            pairs = zip(rows, counts, strict=True)
            full = (row for row, n in pairs if len(row.cells) >= score[1] and 2 * n > max(counts))
            at = places[next(full, rows[0]).source]
            best, header = score, Header.of(at, delimiter, _first_cells(lines[at:], delimiter))
    return header


def _first_cells(lines: Sequence[Line], delimiter: str) -> list[str]:
    with suppress(DataError):
        for row in quoting.rows(lines, delimiter, False):
            return row.cells
    return lines[0].text.rstrip("\r\n").split(delimiter) if lines else []


def _names(cells: list[str]) -> list[str]:
    """Distinct names for a header's cells, less the empty ones at its end."""
    count = max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)
    names: dict[str, None] = {}
    for place, cell in enumerate(cells[:count], 1):
        # A header is parsed before its padding is known, so quotes after a space are still there.
        name = (cell.strip().strip('"') if cell[:1] == " " else cell.strip()) or f"column_{place}"
        while name in names:
            name = f"{name}_{place}"
        names[name] = None
    return list(names)

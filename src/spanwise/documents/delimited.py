"""CSV and TSV as spreadsheets, databases and scripts save them. Every cell is a string."""

import io
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from spanwise.documents.base import Stretch, TextInput, find_column, no_column
from spanwise.documents.file import unmarked
from spanwise.errors import DataError
from spanwise.formats import quoting
from spanwise.formats.lines import Line
from spanwise.formats.span_tables.layout import Columns

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 30
_SEPARATOR_LINE = re.compile(r'"?sep=."?\s*', re.IGNORECASE)


class _Header(NamedTuple):
    """``line`` counts from 1, and ``column`` is the place of the text among the ``names``.

    ``is_padded`` says that spaces follow each delimiter, as in a table that was typed.
    """

    line: int
    delimiter: str
    names: list[str]
    column: int
    is_padded: bool


class Delimited(TextInput):
    """The header is the first row that names the text column, and it shows the delimiter."""

    def columns(self) -> Columns:
        header = self._header
        return self._columns_like(n for at, n in enumerate(header.names) if at != header.column)

    def stretches(self) -> Iterator[Stretch]:
        header = self._header
        mark, lines = unmarked(self.file.lines())
        yield mark + "".join(line.text for line in islice(lines, header.line - 1)), None
        rows = quoting.rows(lines, header.delimiter, header.is_padded, len(header.names))
        yield next(rows).stored, None
        for row in rows:
            if not any(map(str.strip, row.cells)):
                yield row.stored, None
                continue
            meta = dict(zip(header.names, self._fitted(row), strict=False))
            yield row.stored, self._doc(meta.pop(header.names[header.column]), meta, row.source)

    def replaced(self, stored: str, old: str, new: str) -> str:
        header = self._header
        lines = (Line(text, self.file.source) for text in io.StringIO(stored, newline=""))
        row = next(quoting.rows(lines, header.delimiter, header.is_padded, len(header.names)))
        start = end = -1
        for cell in row.cells[: header.column + 1]:
            start = end + 1
            while header.is_padded and not row.is_literal and stored.startswith(" ", start):
                start += 1
            is_quoted = not row.is_literal and stored.startswith('"', start)
            end = start + len(quoting.quoted(cell) if is_quoted else cell)
        needs_quotes = re.search(f'[\r\n{header.delimiter}]|^"', new) and not old.startswith('"')
        return (
            stored[:start]
            + (quoting.quoted(new) if is_quoted or needs_quotes else new)
            + stored[end:]
        )

    def _fitted(self, row: quoting.Row) -> list[str]:
        """A cell for each column. Some writers leave out a row's last cells when they are empty."""
        count = len(self._header.names)
        if len(row.cells) == count:
            return row.cells
        if len(row.cells) <= self._header.column or any(map(str.strip, row.cells[count:])):
            raise DataError(
                f"the header has {count} cells and this row {len(row.cells)}; name every "
                "column, and put quotes around a cell that holds the delimiter or a line break",
                row.source,
            )
        if len(row.cells) < count:
            self.options.notes.add("a row lacks its last cells, so they are empty", row.source)
        return row.cells + [""] * (count - len(row.cells))

    @cached_property
    def _header(self) -> _Header:
        lines = list(islice(unmarked(self.file.peek())[1], _MOST_TITLE_LINES))
        texts = [line.text for line in lines]
        filled = [at for at, text in enumerate(texts) if text.strip(_DELIMITERS + ' "\r\n')]
        filled = [at for at in filled if not _SEPARATOR_LINE.fullmatch(texts[at])]
        if not filled:
            raise DataError("the table is empty; check the path and the contents", self.file.source)
        widest: list[str] = []
        for at in filled:
            readings = [(_first_cells(lines[at:], each), each) for each in _DELIMITERS]
            for cells, delimiter in sorted(readings, key=lambda reading: -len(reading[0])):
                column = find_column(list(map(_bare_name, cells)), self.options.text_column)
                # A row that is no wider than one above it is data, whatever it holds.
                if column is not None and len(_names(cells)) > len(widest):
                    if at != filled[0]:
                        above = lines[filled[0]].source
                        self.options.notes.add("the lines above the header are not read", above)
                    delimiter = delimiter if len(cells) > 1 else quoting.NO_DELIMITER
                    is_padded = len(cells) > 1 and all(cell[:1] == " " for cell in cells[1:])
                    return _Header(at + 1, delimiter, _names(cells), column, is_padded)
            widest = max(widest, *(_names(cells) for cells, _ in readings), key=len)
        message = no_column(widest, self.options.text_column)
        raise DataError(f"{message}, or add a header row that names the columns", self.file.source)


def _first_cells(lines: list[Line], delimiter: str) -> list[str]:
    try:
        return next(quoting.rows(lines, delimiter, False)).cells
    except DataError:
        return []


def _bare_name(cell: str) -> str:
    """A header is parsed before its padding is known, so quotes after a space are still there."""
    return cell.strip().strip('"') if cell.startswith(" ") else cell.strip()


def _names(cells: list[str]) -> list[str]:
    """Distinct names for a header's cells, less the empty ones at its end."""
    count = max((place for place, cell in enumerate(cells, 1) if cell.strip()), default=0)
    names: dict[str, None] = {}
    for place, cell in enumerate(cells[:count], 1):
        name = _bare_name(cell) or f"column_{place}"
        while name in names:
            name = f"{name}_{place}"
        names[name] = None
    return list(names)

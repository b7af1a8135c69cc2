"""CSV and TSV as spreadsheets, databases and scripts save them. Every cell is a string."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import islice

from spanwise.doc import Doc
from spanwise.documents.base import Input, Part, Piece, Results, verbatim, whole_text
from spanwise.documents.fields import context_of, find_column, no_column
from spanwise.documents.file import PAUSE_SECONDS, unmarked
from spanwise.documents.headers import Header, filled_lines, likely_header, named_header
from spanwise.errors import DataError
from spanwise.formats.lines import Line
from spanwise.formats.quoting import Row, quoted
from spanwise.formats.span_tables.layout import Columns

_FIRST_LINES = 30


class Delimited(Input):
    """One column is tagged. Every cell is rewritten, in the header and above it too."""

    has_columns = True

    def columns(self) -> Columns:
        column = self._column
        return self._columns_like(n for at, n in enumerate(self._header.names) if at != column)

    def docs(self) -> Iterator[Doc]:
        header, name = self._header, self._header.names[self._column]
        lines = islice(unmarked(self.file.lines())[1], header.above, None)
        for row in islice(header.rows(lines, self.skip), 1, None):
            if any(map(str.strip, row.cells)) and (cells := self._fitted(row)):
                meta = dict(zip(header.names, cells, strict=False))
                yield self._doc(meta.pop(name), meta, row.source)

    def parts(self) -> Iterator[Part]:
        header, count = self._header, len(self._header.names)
        mark, lines = unmarked(self.file.lines())
        yield verbatim(self.file, mark)
        yield whole_text(self.file, "".join(line.text for line in islice(lines, header.above)), 1)
        columns = [(context_of((n,)), f"column {at}", (n,)) for at, n in enumerate(header.names, 1)]
        for number, row in enumerate(header.rows(lines, self.skip)):
            known, line = columns * (number > 0), row.source.line
            # The cells of a ragged row may be under the wrong names, so none is exempt by its name.
            fits = len(row.cells) >= count and not any(row.cells[count:])
            pieces = [
                Piece(cell, field, place, line, names if fits else ())
                for cell, (field, place, names) in zip(row.cells, known, strict=False)
            ]
            others = enumerate(row.cells[len(pieces) :], len(pieces) + 1)
            pieces += [Piece(cell, None, f"column {at}", line, ()) for at, cell in others]
            yield Part(pieces, partial(self._write, row))

    def _write(self, row: Row, results: Results) -> bytes:
        """Only the cells that changed are spelt anew, so all other quotes and spacing stay."""
        if not any(result.edits for result in results):
            return self.file.encode(row.stored)
        header, stored, spelt = self._header, row.stored, []
        written, end = 0, -1
        for old, new in zip(row.cells, (result.text for result in results), strict=True):
            start = end + 1
            while header.is_padded and not row.is_literal and stored.startswith(" ", start):
                start += 1
            is_quoted = not row.is_literal and stored.startswith('"', start)
            end = start + len(old) + (2 + old.count('"') if is_quoted else 0)
            if new != old:
                needs_quotes = self._needs_quotes.search(new) and old[:1] != '"'
                spelt += [stored[written:start], quoted(new) if is_quoted or needs_quotes else new]
                written = end
        return self.file.encode("".join([*spelt, stored[written:]]))

    def _fitted(self, row: Row) -> list[str]:
        """A cell for each column. Some writers leave out a row's last cells when they are empty."""
        count = len(self._header.names)
        if len(row.cells) <= self._column or any(map(str.strip, row.cells[count:])):
            message = (
                f"the header has {count} cells and this row {len(row.cells)}; name every "
                "column, and put quotes around a cell that holds the delimiter or a line break"
            )
            self.skip(DataError(message, row.source))
            return []
        if len(row.cells) < count:
            self.options.notes.add("a row lacks its last cells, so they are empty", row.source)
        return row.cells + [""] * (count - len(row.cells))

    @cached_property
    def _needs_quotes(self) -> re.Pattern[str]:
        return re.compile(f'[\r\n{self._header.delimiter}]|^"')

    @cached_property
    def _first_lines(self) -> list[Line]:
        lines = []
        for line in islice(unmarked(self.file.peek())[1], _FIRST_LINES):
            lines.append(line)
            if len(lines) > 1 and self.file.is_drained(PAUSE_SECONDS):
                break
        return lines

    @cached_property
    def _header(self) -> Header:
        lines = self._first_lines
        return named_header(lines, self.options.fields.text_column) or likely_header(lines)

    @cached_property
    def _column(self) -> int:
        """The place of the column to tag."""
        header, wanted = self._header, self.options.fields.text_column
        if not (filled := filled_lines(self._first_lines)):
            raise DataError("the table is empty; check the path and the contents", self.file.source)
        if (column := find_column(header.names, wanted)) is None:
            message = (
                f"{no_column(header.names, wanted)}, or add a header row that names the columns"
            )
            raise DataError(message, self.file.source)
        if filled[0] != header.above:
            above = self._first_lines[filled[0]].source
            self.options.notes.add("the lines above the header are not read", above)
        return column

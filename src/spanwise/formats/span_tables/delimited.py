"""A table of spans as CSV or TSV, safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

from spanwise.atomic_write import write_texts
from spanwise.formats.span_tables.layout import (
    SPAN_COLUMNS,
    Columns,
    SpanRows,
    as_text,
    free_names,
)

# Where a formula could start: at a cell's start, and after a semicolon, at which a spreadsheet
# starts a new cell in countries that write decimal commas. See OWASP's "CSV Injection".
_FORMULA = re.compile(r'(?:^|(?<=;))(?=[\s\0"]{0,256}+[-=+@－＝＋＠])|^(?=[\t\r\n]|[\s\0"]{257})')
_BUFFER_CHARACTERS = 2**16
_NEGATIVE = re.compile(r"-[0-9]+(?:[.,][0-9]+)?(?:[eE][-+]?[0-9]+)?")
_SUSPECT = re.compile(r"[-=+@－＝＋＠]|^\s")


def write(
    blocks: Iterable[SpanRows], columns: Columns, stream: BinaryIO, delimiter: str, marked: bool
) -> None:
    write_texts(["\ufeff" * marked], stream)
    write_texts(table_texts(chain.from_iterable(_rows(blocks, columns)), delimiter), stream)


def inert_cell(text: str | None) -> str | None:
    """Put an apostrophe before whatever a spreadsheet would run. A number cannot run."""
    if not text or not _SUSPECT.search(text) or _NEGATIVE.fullmatch(text):
        return text
    return _FORMULA.sub("'", text)


def _rows(blocks: Iterable[SpanRows], columns: Columns) -> Iterator[Iterable[Iterable[object]]]:
    yield [[inert_cell(str(name)) for name in (*free_names(columns), *SPAN_COLUMNS)]]
    first = 0
    for block in blocks:
        spans, places = dict(block.values), block.values["document"]
        for name in ("label", "text"):
            spans[name] = list(map(inert_cell, spans[name]))
        spans["document"] = [first + place for place in places]
        others = [_cells(block.other(name)) for name in columns]
        repeated = [[cells[place] for place in places] for cells in others]
        yield zip(*repeated, *spans.values(), strict=True)
        first += block.documents


def _cells(values: Any) -> list[str | None]:
    if not isinstance(values, list):
        from spanwise.formats.span_tables.parquet import plain_values

        values = plain_values(values)
    return [inert_cell(as_text(value)) for value in values]


def table_texts(rows: Iterable[Iterable[object]], delimiter: str) -> Iterator[str]:
    """A few rows at a time, since a long cell is repeated for each span of its document."""
    writer = csv.writer(buffer := io.StringIO(), delimiter=delimiter)
    for row in rows:
        writer.writerow(row)
        if buffer.tell() > _BUFFER_CHARACTERS:
            yield buffer.getvalue()
            buffer.truncate(buffer.seek(0))
    yield buffer.getvalue()

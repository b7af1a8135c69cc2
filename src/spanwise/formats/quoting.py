"""Split CSV into cells, and quote them, as spreadsheets and CSV libraries do."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from spanwise.errors import DataError, Source
from spanwise.formats.lines import MAX_LINE, Line
from spanwise.formats.options import Notes

NO_DELIMITER = "\udcff"
"""For a table of one column. No line holds a lone surrogate."""
_UNCLOSED = (
    f"a quoted cell does not end with its quote, or has over {MAX_LINE:,} characters, so the row "
    'is not CSV; write each quote inside it twice, as ""'
)
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


class Row(NamedTuple):
    """A row as it is ``stored``, and its cells. In a literal row, a quote is plain text."""

    stored: str
    cells: list[str]
    source: Source
    is_literal: bool = False


def rows(
    lines: Iterable[Line],
    delimiter: str,
    is_padded: bool,
    count: int = 0,
    skip: Callable[[DataError], None] | None = None,
) -> Iterator[Row]:
    """Parse lines that have their line ends. ``is_padded`` says that spaces follow a delimiter.

    Tab-separated files are often written with no quoting at all. There, a line that quoting makes
    no sense of is taken as it stands, if that gives ``count`` cells. ``skip`` is given the error
    of any other such line, which is then left out unless ``skip`` raises it.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=is_padded, strict=True)
    rest, taken, put_back = iter(lines), list[Line](), deque[Line]()

    def take() -> str | None:
        if (line := put_back.popleft() if put_back else next(rest, None)) is not None:
            taken.append(line)
        return None if line is None else line.text

    def literal() -> list[str] | None:
        cells = taken[0].text.rstrip("\r\n").split(delimiter)
        return cells if delimiter in ("\t", NO_DELIMITER) and len(cells) == count else None

    def are_rows() -> bool:
        """Whether two stray quotes have joined lines that each have a full row's tabs."""
        if delimiter != "\t" or len(taken) == 1 or count < 2:
            return False
        widths = {line.text.count("\t") + 1 for line in taken}
        return widths == {count} and sum(line.text.count('"') for line in taken) == 2

    while True:
        try:
            for cells in parse(iter(take, None)):
                if '"' in taken[0].text and (len(cells) != count or are_rows()) and literal():
                    raise csv.Error
                yield Row("".join([line.text for line in taken]), cells, taken[0].source)
                taken.clear()
            return
        except csv.Error:
            error = DataError(_UNCLOSED, taken[0].source)
            if (plain := literal()) is not None:
                yield Row(taken[0].text, plain, taken[0].source, is_literal=True)
            elif skip is None:
                raise error from None
            else:
                skip(error)
            put_back.extendleft(reversed(taken[1:]))
            taken.clear()


def csv_rows(lines: Iterable[Line], delimiter: str) -> Iterator[tuple[list[str], Source]]:
    """For lines without their ends: each row's trimmed cells, and the line that it starts on."""
    ended = (Line(text.rstrip(" \t") + "\n", source) for text, source in lines)
    return ((list(map(str.strip, row.cells)), row.source) for row in rows(ended, delimiter, True))


def quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def bare(cell: str) -> str:
    """The text of a cell, if it is ``quoted``."""
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell


def unquoted(lines: list[Line], notes: Notes) -> list[Line]:
    """Undo CSV quoting if the whole file follows it. In any other file a quote is plain text."""
    marked = [line for line in lines if '"' in line.text]
    cells = (cell for text, _ in marked for cell in text.split("\t"))
    if not all(_QUOTED.fullmatch(cell) for cell in cells if '"' in cell):
        return lines
    proof = next((line for line in marked if _needs_quotes(line.text.split("\t"))), None)
    if proof is None:
        return lines
    notes.add("cells are quoted as a spreadsheet does it, so the quotes are removed", proof.source)
    return [Line("\t".join(map(bare, text.split("\t"))), source) for text, source in lines]


def _needs_quotes(row: list[str]) -> bool:
    """A token such as ``"hi"`` proves nothing, as a writer would have left its text unquoted."""
    inner = [cell[1:-1] for cell in row if '"' in cell]
    return len(row) > 1 and (len(inner) == len(row) or any('"' in c or "," in c for c in inner))

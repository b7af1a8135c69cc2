"""Split labelled tables into cells, as spreadsheets and CSV libraries quote them."""

import csv
import re
from collections.abc import Iterator, Sequence

from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line
from spanwise.formats.options import Notes

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def csv_rows(lines: Sequence[Line], delimiter: str) -> Iterator[tuple[list[str], Source]]:
    """Each row's trimmed cells, and the line that it starts on."""
    texts = (line.text.rstrip(" \t") + "\n" for line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    done = 0
    try:
        for row in reader:
            yield [cell.strip() for cell in row], lines[done].source
            done = reader.line_num
    except csv.Error as error:
        message = f'the row is not CSV ({error}); write a quote inside a cell as "", within quotes'
        raise DataError(message, lines[done].source) from None


def unquoted(lines: list[Line], notes: Notes) -> list[Line]:
    """Undo CSV quoting if the whole file follows it. In any other file a quote is plain text."""
    marked = [line for line in lines if '"' in line.text]
    rows = (text.split("\t") for text, _ in marked)
    if not all(_QUOTED.fullmatch(cell) for row in rows for cell in row if '"' in cell):
        return lines
    proof = next((line for line in marked if _needs_quotes(line.text.split("\t"))), None)
    if proof is None:
        return lines
    notes.add("cells are quoted as a spreadsheet does it, so the quotes are removed", proof.source)
    return [Line("\t".join(map(_bare, text.split("\t"))), source) for text, source in lines]


def _needs_quotes(row: list[str]) -> bool:
    """A token such as ``"hi"`` proves nothing, as a writer would have left its text unquoted."""
    inner = [cell[1:-1] for cell in row if '"' in cell]
    return len(row) > 1 and (len(inner) == len(row) or any('"' in c or "," in c for c in inner))


def _bare(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if '"' in cell else cell

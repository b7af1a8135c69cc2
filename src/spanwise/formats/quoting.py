"""Remove the quotes that spreadsheets put around the cells of tab-separated files."""

import re

from spanwise.formats.lines import Line
from spanwise.formats.notes import Notes

_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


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

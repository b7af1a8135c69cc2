"""A PDF has no tables, only text in places. This finds the values that stand under a heading."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spanwise.documents.layout import is_label
from spanwise.documents.pdf.glyphs import Box, Glyph

_GAP = 0.65
"""A gap of this many times the font's size is wider than a space, and parts two cells."""


class _Cell(NamedTuple):
    glyphs: range
    text: str
    box: Box


def values_under_headings(glyphs: Sequence[Glyph]) -> Iterator[tuple[str, range]]:
    """Each cell that has a digit, as its heading and its glyphs. A number says little alone."""
    headings: list[_Cell] = []
    has_values = False
    for row in _rows(glyphs):
        are_labels = len(row) > 1 and all(is_label(cell.text) for cell in row)
        if are_labels and len(row) >= len(headings) + has_values:
            headings, has_values = row, False
            continue
        above = [[each for each in headings if _overlap(each.box, cell.box)] for cell in row]
        if len(row) == 1 and len(above[0]) > 1:  # A paragraph ends the table.
            headings, has_values = [], False
            continue
        values = [(cell, own) for cell, own in zip(row, above, strict=True) if len(own) == 1]
        for cell, [heading] in values:
            if any(map(str.isdigit, cell.text)):
                has_values = True
                yield heading.text, cell.glyphs


def _overlap(one: Box, other: Box) -> bool:
    margin = one.size
    return one.start - margin < other.end and other.start < one.end + margin


def _rows(glyphs: Sequence[Glyph]) -> Iterator[list[_Cell]]:
    row: list[_Cell] = []
    for index, (text, box) in enumerate(glyphs):
        if text == "\n" and row:
            yield row
            row = []
        if box is None or text.isspace():
            continue
        if row and box.start - (last := row[-1]).box.end < _GAP * box.size:
            text = last.text + " " * (last.glyphs.stop < index) + text
            row[-1] = _Cell(range(last.glyphs.start, index + 1), text, last.box.around(box))
        else:
            row.append(_Cell(range(index, index + 1), text, box))
    if row:
        yield row

"""The characters of a page with their places, in the page's own coordinates."""

import ctypes
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple, Self

import pypdfium2 as pdfium
import pypdfium2.raw as raw

Point = tuple[float, float]
UNKNOWN = "\ufffd"
"""What a glyph is read as if its font does not say which character it is."""
# A narrow cell breaks an e-mail address anywhere: before its domain is whole, or in its first part.
_BROKEN_ADDRESS = re.compile(
    r"(?<=\w)@[\w-]*(?:\.[a-z]?)?\n(?=[a-z.-])|\w[._]\w{1,64}\n(?=[\w.]{0,64}@)"
)


class Box(NamedTuple):
    """A box on a baseline. All is measured along the text's direction, and across it."""

    direction: Point
    start: float
    end: float
    bottom: float
    baseline: float
    top: float
    size: float

    def point(self, along: float, across: float) -> Point:
        x, y = self.direction
        return along * x - across * y, along * y + across * x

    @property
    def middle(self) -> Point:
        return self.point((self.start + self.end) / 2, self.baseline + self.size / 4)

    def corners(self, margin: float = 0) -> list[Point]:
        start, end = self.start - margin, self.end + margin
        bottom, top = self.bottom - margin, self.top + margin
        return [
            self.point(*at) for at in ((start, bottom), (end, bottom), (end, top), (start, top))
        ]

    def continues(self, other: Self) -> bool:
        """Whether this stands next to another on one line."""
        gap = max(self.start - other.end, other.start - self.end)
        is_level = abs(self.baseline - other.baseline) < 0.4 * self.size
        return self.direction == other.direction and is_level and gap < 1.5 * self.size

    def around(self, other: Self) -> Self:
        return self._replace(
            start=min(self.start, other.start),
            end=max(self.end, other.end),
            bottom=min(self.bottom, other.bottom),
            top=max(self.top, other.top),
        )


class Glyph(NamedTuple):
    """Its ``text`` is empty for a hyphen that breaks a word. A gap has no box."""

    text: str
    box: Box | None


def glyphs_of(page: pdfium.PdfPage) -> list[Glyph]:
    glyphs: list[Glyph] = []
    with closing(page.get_textpage()) as layer:
        handle = layer.raw
        for index in range(layer.count_chars()):
            code = raw.FPDFText_GetUnicode(handle, index)
            if raw.FPDFText_IsGenerated(handle, index) == 1:
                glyphs += [Glyph(chr(code), None)] * (code != ord("\r"))
                continue
            box = _box(layer, index)
            if raw.FPDFText_IsHyphen(handle, index) == 1:
                glyphs.append(Glyph("", box))
            elif raw.FPDFText_HasUnicodeMapError(handle, index) == 1 or not 0 < code < 0x110000:
                glyphs.append(Glyph(UNKNOWN, box))
            elif 0xDC00 <= code < 0xE000 and glyphs and "\ud800" <= glyphs[-1].text < "\udc00":
                pair = (glyphs[-1].text + chr(code)).encode("utf-16", "surrogatepass")
                glyphs[-1] = Glyph(pair.decode("utf-16"), box)
            else:
                glyphs.append(Glyph(chr(code), box))
    glyphs = [g._replace(text=UNKNOWN) if "\ud800" <= g.text < "\ue000" else g for g in glyphs]
    for at in range(1, len(glyphs) - 1):
        before, after = glyphs[at - 1].box, glyphs[at + 1].box
        if glyphs[at].text == " " and before and after and not after.continues(before):
            glyphs[at] = glyphs[at]._replace(text="\t")  # So wide a space parts two cells.
    text = "".join(glyph.text or "-" for glyph in glyphs)
    for match in _BROKEN_ADDRESS.finditer(text):
        glyphs[match.end() - 1] = Glyph("", None)
    return glyphs


def lines_of(glyphs: Sequence[Glyph]) -> Iterator[tuple[list[Glyph], Box]]:
    """Group the glyphs that follow each other on a line, with the box around each group."""
    group: list[Glyph] = []
    around = None
    for glyph in glyphs:
        if (box := glyph.box) is None:
            continue
        if around is not None and not box.continues(around):
            yield group, around
            group, around = [], None
        group.append(glyph)
        around = box if around is None else around.around(box)
    if around is not None:
        yield group, around


def _box(text: pdfium.PdfTextPage, index: int) -> Box:
    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    raw.FPDFText_GetMatrix(text.raw, index, matrix)
    raw.FPDFText_GetCharOrigin(text.raw, index, x, y)
    font_size = raw.FPDFText_GetFontSize(text.raw, index)
    angle = round(math.atan2(matrix.b, matrix.a) + math.pi * (font_size < 0), 3)
    cos, sin = (round(each, 3) for each in (math.cos(angle), math.sin(angle)))
    left, bottom, right, top = text.get_charbox(index)
    wide = text.get_charbox(index, loose=True)
    inked = [(left, bottom), (left, top), (right, bottom), (right, top)]
    along = [px * cos + py * sin for px, py in (*inked, wide[:2], wide[2:])]
    across = [py * cos - px * sin for px, py in inked]
    baseline = y.value * cos - x.value * sin
    # A Type 3 font may have any scale, so that its size says little.
    size = max(abs(font_size) * math.hypot(matrix.c, matrix.d), max(across) - min(across), 1)
    low, high = min(*across, baseline - 0.2 * size), max(*across, baseline + 0.8 * size)
    return Box((cos, sin), min(along), max(along), low, baseline, high, size)

"""Draws a new page: a picture of the old one without what is hidden, under searchable text.

Nothing of the old page's objects is copied. Even its fonts could give a name away, since a subset
often lists its glyphs in the order of their first use.
"""

import io
import math
import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import pypdfium2 as pdfium
from PIL import Image, ImageChops, ImageDraw
from pypdf import PageObject, PdfWriter
from pypdf.generic import (
    ArrayObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    PdfObject,
    RectangleObject,
    StreamObject,
)

from spanwise.documents.pdf.glyphs import Box, Glyph, lines_of

DOTS_PER_INCH = 200
_MOST_PIXELS = 25_000_000
_COVER = (228, 228, 228)
_COURIER_WIDTH = 0.6
_FIRST_CODE, _CODES = 33, 94


class StandIn(NamedTuple):
    text: str
    box: Box


def pdf_object(value: Any) -> PdfObject:
    """Strings are names here."""
    if isinstance(value, PdfObject):
        return value
    if isinstance(value, dict):
        return DictionaryObject({NameObject(f"/{k}"): pdf_object(v) for k, v in value.items()})
    if isinstance(value, list):
        return ArrayObject(map(pdf_object, value))
    return NameObject(f"/{value}") if isinstance(value, str) else NumberObject(value)


class Canvas:
    """Adds pages to a new file."""

    def __init__(self, writer: PdfWriter) -> None:
        self._writer = writer

    def add_page(
        self,
        old: pdfium.PdfPage,
        kept: Sequence[Glyph | StandIn],
        covered: Sequence[Box],
        has_photo: bool,
    ) -> PageObject:
        """``kept`` has the glyphs that stay and, in their order, stand-ins with their boxes."""
        left, bottom, right, top = bounds = old.get_bbox()
        words = list(_words(kept))
        rare = sorted({c for text, *_ in words for c in text if not c.encode("cp1252", "ignore")})
        codes = {character: number for number, character in enumerate(rare)}
        content = [f"q {right - left:.3f} 0 0 {top - bottom:.3f} {left:.3f} {bottom:.3f} cm"]
        content += ["/Page Do Q BT", *(_shown(*word, codes) for word in words), "ET"]
        fonts = {"F0": _courier("WinAnsiEncoding")}
        for at in range(0, len(rare), _CODES):
            fonts[f"F{at // _CODES + 1}"] = self._font_of(rare[at : at + _CODES])
        picture = self._image(_picture(old, bounds, covered), has_photo)
        page = self._writer.add_blank_page(1, 1)
        entries = {
            "MediaBox": RectangleObject(bounds),
            "Rotate": old.get_rotation(),
            "Resources": {"Font": fonts, "XObject": {"Page": picture}},
            "Contents": self._stream("\n".join(content).encode()),
        }
        page.update(pdf_object(entries))  # type: ignore[call-overload]
        return page

    def _font_of(self, characters: Sequence[str]) -> dict[str, Any]:
        pairs = (
            f"<{code:02x}> <{character.encode('utf-16-be').hex()}>"
            for code, character in enumerate(characters, _FIRST_CODE)
        )
        table = (
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
            "/CMapName /Characters def /CMapType 2 def\n"
            "1 begincodespacerange\n<00> <ff>\nendcodespacerange\n"
            f"{len(characters)} beginbfchar\n" + "\n".join(pairs) + "\nendbfchar\n"
            "endcmap CMapName currentdict /CMap defineresource pop end end"
        )
        names = [f"uni{ord(character):04X}" for character in characters]
        return _courier({"Differences": [_FIRST_CODE, *names]}) | {
            "FirstChar": _FIRST_CODE,
            "LastChar": _FIRST_CODE + len(names) - 1,
            "Widths": [round(1000 * _COURIER_WIDTH)] * len(names),
            "ToUnicode": self._stream(table.encode()),
        }

    def _image(self, picture: Image.Image, has_photo: bool) -> PdfObject:
        red, green, blue = picture.split()
        if not any(ImageChops.difference(red, other).getbbox() for other in (green, blue)):
            picture = red
        entries = {"Subtype": "Image", "Width": picture.width, "Height": picture.height}
        entries["ColorSpace"] = "DeviceGray" if picture is red else "DeviceRGB"
        entries["BitsPerComponent"] = 8
        if not has_photo:
            return self._stream(picture.tobytes(), entries)
        picture.save(packed := io.BytesIO(), "JPEG", quality=80)
        return self._stream(packed.getvalue(), entries | {"Filter": "DCTDecode"})

    def _stream(self, data: bytes, entries: dict[str, Any] | None = None) -> PdfObject:
        entries = {"Filter": "FlateDecode"} | (entries or {})
        stream = StreamObject()
        stream.set_data(zlib.compress(data, 4) if entries["Filter"] == "FlateDecode" else data)
        stream.update(pdf_object(entries))  # type: ignore[call-overload]
        return self._writer._add_object(stream)  # pypdf has no public way to add an object.


def _courier(encoding: object) -> dict[str, Any]:
    return {"Type": "Font", "Subtype": "Type1", "BaseFont": "Courier", "Encoding": encoding}


def _picture(
    page: pdfium.PdfPage, bounds: tuple[float, float, float, float], covered: Sequence[Box]
) -> Image.Image:
    """The page as if it were not rotated, with new pixels in the covered boxes."""
    left, bottom, right, top = bounds
    width, height = right - left, top - bottom
    scale = min(DOTS_PER_INCH / 72, math.sqrt(_MOST_PIXELS / (width * height)))
    turn = -page.get_rotation() % 360
    bitmap = page.render(scale, turn, may_draw_forms=False, draw_annots=False)
    picture = bitmap.to_pil().convert("RGB")
    across, down = picture.width / width, picture.height / height
    pen = ImageDraw.Draw(picture)
    for box in covered:
        corners = box.corners(margin=1.2 / scale)
        pen.polygon([((x - left) * across, (top - y) * down) for x, y in corners], _COVER)
    return picture


def _words(kept: Sequence[Glyph | StandIn]) -> Iterator[tuple[str, Box, bool]]:
    """Each word with its box, and whether it must be seen. The picture shows all but stand-ins."""
    last = None
    for is_glyph, group in groupby(kept, key=lambda each: isinstance(each, Glyph)):
        if not is_glyph:
            yield from (shown := [(text, box, True) for text, box in group if box is not None])
            text, last, _ = shown[-1]
            natural = last.start + len(text) * _COURIER_WIDTH * last.size
            last = last._replace(end=min(last.end, natural))
            continue
        glyphs = [Glyph(*each) for each in group]
        for is_space, word in groupby(glyphs, key=lambda glyph: glyph.text.isspace()):
            if is_space and last is not None:
                yield " ", last._replace(start=last.end, end=last.end + last.size / 5), False
            for line, last in () if is_space else lines_of(list(word)):
                first, final = line[0].box or last, line[-1].box or last
                # Text that runs from right to left is stored in the order in which it is seen.
                order = -1 if final.end < first.start + first.size / 10 < first.end else 1
                yield "".join(glyph.text or "-" for glyph in line[::order]), last, False


def _shown(text: str, box: Box, is_seen: bool, codes: dict[str, int]) -> str:
    """The operators that stretch a text over its box, or fit a stand-in into it."""
    width = max(box.end - box.start, 0.1) / (len(text) * _COURIER_WIDTH)
    height = box.size
    if is_seen:
        width = min(width, height)
        height = min(height, 2 * width)
    (cos, sin), (x, y) = box.direction, box.point(box.start, box.baseline)
    matrix = (width * cos, width * sin, -height * sin, height * cos, x, y)
    parts = [f"{0 if is_seen else 3} Tr", *(f"{each:.3f}" for each in matrix), "Tm"]
    for font, group in groupby(text, key=lambda c: codes[c] // _CODES + 1 if c in codes else 0):
        if font:
            data = bytes(_FIRST_CODE + codes[character] % _CODES for character in group)
        else:
            data = "".join(group).encode("cp1252")
        parts.append(f"/F{font} 1 Tf <{data.hex()}> Tj")
    return " ".join(parts)

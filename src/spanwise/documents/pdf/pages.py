"""One page of a PDF: its text, the values of its form, its notes and its links."""

import ctypes
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from pypdf import PageObject

from spanwise.documents.pdf.columns import values_under_headings
from spanwise.documents.pdf.drawing import Canvas, StandIn
from spanwise.documents.pdf.glyphs import UNKNOWN, Box, Glyph, glyphs_of, lines_of
from spanwise.documents.runs import URL, VERBATIM, Reading, Run, Splice, Stored
from spanwise.errors import DataError

Rectangle = tuple[float, float, float, float]
_SCAN_SHARE, _STAMP_LENGTH = 0.8, 100
"""A picture over this share of a page is a scan, and a text under this length is a stamp on it."""
_PLAIN_SHAPE = 12
"""A rule or a box has no more segments. Letters that are drawn as outlines have."""


@dataclass(slots=True)
class Annotation:
    """A note with its author, or a link to an address or to a page of the old file."""

    rectangle: Rectangle
    text: Stored
    author: Stored
    address: Stored
    page: int = -1


class Page:
    """Reads a page, whose annotations and form fields become a part of its content.

    Only the text is held, so the glyphs are found again when the page is drawn.
    """

    def __init__(self, reading: Reading, pdf: pdfium.PdfDocument, index: int) -> None:
        self._pdf, self.index, self._place = pdf, index, f"page {index + 1}"
        self._document = reading.document
        self._fields: list[tuple[str, Rectangle]] = []
        self._hidden: list[Splice] = []
        self.annotations: list[Annotation] = []
        self.attachments: list[pdfium.PdfAttachment] = []
        with closing(pdf[index]) as page:
            for handle in _annotations(page):
                self._read_annotation(handle)
            bounds = page.get_bbox()  # Flattening overlooks a size that the page inherits.
            page.set_mediabox(*bounds)
            page.set_cropbox(*bounds)
            if raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_FAIL:
                self._document.unread("the annotations' drawings are left out", self._place)
        with closing(pdf[index]) as page:
            glyphs = glyphs_of(page)
            self._has_photo = self._check(page, glyphs)
        reading.add([self._run(glyphs, range(len(glyphs)))], None, self._place)
        if self._document.options.rewrites:  # These values are read again, under their names.
            for name, own in (*self._values_of_fields(glyphs), *values_under_headings(glyphs)):
                reading.add([self._run(glyphs, own)], name, self._place)
        for each in self.annotations:
            reading.add(each.text.runs(VERBATIM), None, f"{self._place}, note")
            reading.add(each.author.runs(VERBATIM), "author", f"{self._place}, note")
            reading.add(each.address.runs(URL), None, f"{self._place}, link")

    def draw(self, canvas: Canvas) -> PageObject:
        with closing(self._pdf[self.index]) as page:
            glyphs = glyphs_of(page)
            covered = [glyph.box for glyph in glyphs if glyph.text == UNKNOWN and glyph.box]
            kept: dict[int, Glyph | StandIn] = dict(enumerate(glyphs))
            for first, last, text in self._hidden:
                boxes = [box for _, box in lines_of(glyphs[first:last])]
                covered += boxes
                # Where two readings hide the same glyphs, the first one's stand-in is shown.
                is_new = all(isinstance(kept.get(at), Glyph) for at in range(first, last))
                for at in range(first, last):
                    if isinstance(kept.get(at), Glyph):
                        del kept[at]
                if is_new and boxes and text.strip():
                    widest = max(boxes, key=lambda box: box.end - box.start)
                    kept[first] = StandIn(" ".join(text.split()), _with_room(widest, glyphs, page))
            return canvas.add_page(
                page, [kept[at] for at in sorted(kept)], covered, self._has_photo
            )

    def _run(self, glyphs: list[Glyph], own: Sequence[int]) -> Run:
        starts = array("i", (at for at in own if glyphs[at].text))

        def put(splices: list[Splice]) -> None:
            self._hidden += [
                (starts[start], starts[end - 1] + 1, new) for start, end, new in splices
            ]

        return Run("".join(glyphs[at].text for at in own), put)

    def _values_of_fields(self, glyphs: list[Glyph]) -> Iterator[tuple[str, Sequence[int]]]:
        middles = [(at, box.middle) for at, (_, box) in enumerate(glyphs) if box and self._fields]
        for name, (left, bottom, right, top) in self._fields:
            inside = [at for at, (x, y) in middles if left <= x <= right and bottom <= y <= top]
            if inside:
                own = range(inside[0], inside[-1] + 1)
                words = "".join(glyphs[at].text for at in own).split()
                # A field with a box for each character looks as if each were a word.
                yield name, inside if all(len(word) == 1 for word in words) else own

    def _check(self, page: pdfium.PdfPage, glyphs: list[Glyph]) -> bool:
        """Refuse a page whose text cannot be read, and say whether it is much like a photograph."""
        objects = list(page.get_objects())
        pictures = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_IMAGE]
        width, height = page.get_size()
        share = sum(map(_area, pictures)) / (width * height)
        unknown = sum(glyph.text == UNKNOWN for glyph in glyphs)
        known = sum(bool(glyph.text.strip()) for glyph in glyphs) - unknown
        texts = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_TEXT]
        modes = set(map(raw.FPDFTextObj_GetTextRenderMode, texts))
        is_scan = share > _SCAN_SHARE and raw.FPDF_TEXTRENDERMODE_INVISIBLE not in modes
        paths = [each for each in objects if each.type == raw.FPDF_PAGEOBJ_PATH]
        segments = list(map(raw.FPDFPath_CountSegments, paths))
        is_blank = not (pictures or unknown) and sum(segments) <= _PLAIN_SHAPE
        if not is_blank and known <= max(unknown, _STAMP_LENGTH * is_scan):
            message = f"{self._place} has no text layer that can be read; run OCR on it first"
            raise DataError(message, self._document.file.source)
        if pictures or sum(count for count in segments if count > _PLAIN_SHAPE) > 10 * _PLAIN_SHAPE:
            self._document.keeps_picture(self._place)
        if unknown:
            self._document.unread(
                "characters that their font does not name are left out", self._place
            )
        return share > 0.1

    def _read_annotation(self, handle: object) -> None:
        kind, box = raw.FPDFAnnot_GetSubtype(handle), raw.FS_RECTF()
        raw.FPDFAnnot_GetRect(handle, box)
        (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
        rectangle, address, target = (left, bottom, right, top), "", -1
        text, author = (_wide(raw.FPDFAnnot_GetStringValue, handle, k) for k in (b"Contents", b"T"))
        if kind == raw.FPDF_ANNOT_WIDGET:
            getters = (raw.FPDFAnnot_GetFormFieldAlternateName, raw.FPDFAnnot_GetFormFieldName)
            names = [_wide(get, self._pdf.formenv, handle) for get in getters if self._pdf.formenv]
            name = next(filter(None, names), author).rpartition("].")[2]
            self._fields.append((name, rectangle))
            return
        if kind == raw.FPDF_ANNOT_FILEATTACHMENT:
            if attached := raw.FPDFAnnot_GetFileAttachment(handle):
                self.attachments.append(pdfium.PdfAttachment(attached, self._pdf))
        elif kind == raw.FPDF_ANNOT_LINK:
            text, (address, target) = "", self._link(raw.FPDFAnnot_GetLink(handle))
        elif kind in (raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_STAMP):
            self._document.keeps_picture(self._place)
        is_drawn = kind == raw.FPDF_ANNOT_FREETEXT and raw.FPDFAnnot_HasKey(handle, b"AP")
        if (text or address or target >= 0) and not (is_drawn or kind == raw.FPDF_ANNOT_POPUP):
            stored = Stored(text), Stored(author), Stored(address)
            self.annotations.append(Annotation(rectangle, *stored, target))

    def _link(self, link: object) -> tuple[str, int]:
        action = raw.FPDFLink_GetAction(link)
        if action and raw.FPDFAction_GetType(action) == raw.PDFACTION_URI:
            buffer = ctypes.create_string_buffer(
                raw.FPDFAction_GetURIPath(self._pdf, action, None, 0)
            )
            raw.FPDFAction_GetURIPath(self._pdf, action, buffer, len(buffer))
            return buffer.value.decode(errors="replace"), -1
        place = raw.FPDFLink_GetDest(self._pdf, link)
        return "", raw.FPDFDest_GetDestPageIndex(self._pdf, place) if place else -1


def _with_room(box: Box, glyphs: list[Glyph], page: pdfium.PdfPage) -> Box:
    """A long stand-in, or a restored value, may use the empty space after its box."""
    if box.direction != (1, 0):
        return box
    boxes = (other for text, other in glyphs if other and text.strip())
    level = (each for each in boxes if each.bottom < box.top and box.bottom < each.top)
    starts = [each.start for each in level if each.end > box.end + box.size / 10]
    return box._replace(end=max(box.end, min([*starts, page.get_bbox()[2]]) - box.size / 3))


def _annotations(page: pdfium.PdfPage) -> Iterator[object]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if handle := raw.FPDFPage_GetAnnot(page, index):
            yield handle
            raw.FPDFPage_CloseAnnot(handle)


def _wide(get: Callable[..., int], *arguments: object) -> str:
    """Call one of PDFium's functions that fill a buffer with UTF-16."""
    buffer = (raw.FPDF_WCHAR * (get(*arguments, None, 0) // 2))()
    get(*arguments, buffer, ctypes.sizeof(buffer))
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _area(picture: pdfium.PdfObject) -> float:
    matrix, holder = picture.get_matrix(), picture.container
    area = abs(matrix.a * matrix.d - matrix.b * matrix.c)
    return float(area if holder is None else area * _area(holder))

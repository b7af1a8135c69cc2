"""A whole PDF. The new file has only what was read: pages, notes, outline, properties and files."""

import io
from collections.abc import Iterator
from functools import partial
from pathlib import PurePath
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw
from pypdf import PdfWriter
from pypdf.annotations import Link, Text
from pypdf.generic import NameObject, TextStringObject

from spanwise.documents.base import Input, Part
from spanwise.documents.folders import known_extension
from spanwise.documents.pdf.drawing import Canvas
from spanwise.documents.pdf.pages import Page
from spanwise.documents.runs import VERBATIM, Reading, Stored
from spanwise.errors import DataError

MAX_PAGES = 2_000
_PROPERTIES = ("Title", "Author", "Subject", "Keywords")


class Pdf(Input):
    """A file is one record."""

    def parts(self) -> Iterator[Part]:
        try:
            pdf = pdfium.PdfDocument(self.file.read_bytes())
            if len(pdf) > MAX_PAGES:
                message = f"the file has over {MAX_PAGES:,} pages; split it"
                raise DataError(message, self.file.source)
            reading = Reading(self)
            yield reading.part(_Contents(reading, pdf).__bytes__)
        except pdfium.PdfiumError as error:
            is_locked = error.err_code == raw.FPDF_ERR_PASSWORD
            cause = "has a password; save it without one" if is_locked else "is damaged, or no PDF"
            raise DataError(f"the file {cause}", self.file.source) from None


class _Contents:
    def __init__(self, reading: Reading, pdf: pdfium.PdfDocument) -> None:
        self._reading, self._document = reading, reading.document
        if pdf.get_formtype() in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND):
            self._document.unread("the data of an XFA form are left out")
        else:
            pdf.init_forms()  # This draws the values of fields that come without a drawing.
        self._pages: list[Page] = []
        for index in range(len(pdf)):
            try:
                self._pages.append(Page(reading, pdf, index))
            except DataError as error:
                self._document.skip(error)
        if not self._pages:
            raise DataError("no page of the file can be read", self._document.file.source)
        self._outline = [
            (each.level, self._read(each.get_title(), None, "outline"), _page_of(each))
            for each in pdf.get_toc()
        ]
        self._properties = {
            f"/{key}": self._read(value, key.lower(), "properties")
            for key in _PROPERTIES
            if (value := pdf.get_metadata_value(key))
        }
        attached = [pdf.get_attachment(index) for index in range(pdf.count_attachments())]
        attached += [each for page in self._pages for each in page.attachments]
        self._names: list[tuple[Stored, str]] = []
        self._files: dict[int, bytes] = {}
        for number, each in enumerate(attached, 1):
            self._attach(each, f"attachment {number}")

    def _read(self, text: str, field: str | None, place: str) -> Stored:
        stored = Stored(text)
        self._reading.add(stored.runs(VERBATIM), field, place)
        return stored

    def _attach(self, attachment: pdfium.PdfAttachment, place: str) -> None:
        name = PurePath(attachment.get_name())
        try:
            data = bytes(attachment.get_data())
        except pdfium.PdfiumError:
            self._document.unread("a damaged attachment is left out", place)
            return
        if part := self._document.embedded(data, name.name, place):
            self._reading.add_part(part, partial(self._files.__setitem__, len(self._names)))
            suffix = known_extension(name)
            stem = self._read(name.name.removesuffix(suffix), "file name", place)
            self._names.append((stem, suffix))

    def __bytes__(self) -> bytes:
        writer = PdfWriter()
        writer.pdf_header = "%PDF-1.7"
        canvas = Canvas(writer)
        numbers = {page.index: number for number, page in enumerate(self._pages)}
        for page in self._pages:
            page.draw(canvas)
        for number, page in enumerate(self._pages):
            for each in page.annotations:
                if each.text.text:
                    note = Text(rect=each.rectangle, text=str(each.text))
                    note[NameObject("/T")] = TextStringObject(str(each.author))
                    writer.add_annotation(number, note)
                elif each.address.text:
                    writer.add_annotation(number, Link(rect=each.rectangle, url=str(each.address)))
                elif each.page in numbers:
                    link = Link(rect=each.rectangle, target_page_index=numbers[each.page])
                    writer.add_annotation(number, link)
        parents: list[Any] = [None]
        for level, title, index in self._outline:
            del parents[level + 1 :]
            entry = {"title": str(title), "page_number": numbers.get(index), "parent": parents[-1]}
            parents.append(writer.add_outline_item(**entry))
        writer.metadata = {key: str(value) for key, value in self._properties.items()}
        for number, (stem, suffix) in enumerate(self._names):
            writer.add_attachment(f"{stem}{suffix}", self._files[number])
        writer.write(stream := io.BytesIO())
        return stream.getvalue()


def _page_of(bookmark: pdfium.PdfBookmark) -> int:
    place = bookmark.get_dest()
    return -1 if place is None or (index := place.get_index()) is None else int(index)

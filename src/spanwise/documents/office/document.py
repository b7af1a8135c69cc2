"""What Word and Excel files share. Each part is read, left out and named, or holds no text."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial
from pathlib import PurePosixPath

from spanwise.documents.base import Input, Part
from spanwise.documents.catalogue import format_of
from spanwise.documents.office.markup import Markup
from spanwise.documents.office.package import TYPES, Package, local, remove
from spanwise.documents.runs import Reading
from spanwise.errors import DataError

_PICTURE = re.compile(r"image/(png|jpe?g|gif|bmp|tiff|webp|vnd\.ms-photo)")
_FONT = re.compile(r"obfuscatedFont|x-font|font/", re.IGNORECASE)
# Nobody misses these, so they are named in a warning and do not count as unread.
_BY_PRODUCTS = {
    "a thumbnail is left out": re.compile(r"docProps/thumbnail\.", re.IGNORECASE),
    "the printer's settings are left out": re.compile(r"/printerSettings/"),
    "a digital signature is left out": re.compile(r"_xmlsignatures/"),
}
# These are XML, but their values are encoded, or have no column to give them a meaning.
_OPAQUE_ROOTS = {
    "DataMashup": "a data query is left out",
    "ink": "handwriting is left out",
    "ocx": "a control is left out",
}
# The program works these out again from what is read elsewhere.
_DERIVED = ("HLinks", "HeadingPairs", "TitlesOfParts", "mentions")
_ENCODED = ("binData", "blob", "fldData", "rPh")
_STYLE_TAGS = "basedOn link next numStyleLink pStyle rStyle style styleLink tblStyle"
_PART_NAME = re.compile(r"[A-Za-z]{1,24}\d{0,4}")


class Office(Input):
    """An Office file. ``main_type`` is in the content type of its main part."""

    main_type = ""

    def parts(self) -> Iterator[Part]:
        package = Package(self.file.read_bytes(), self.file.source)
        if not any(self.main_type in package.type_of(name) for name in package.trees):
            message = "the file is of another kind than its extension says"
            raise DataError(message, self.file.source)
        for root in package.trees.values():
            for element in list(root.iter(*(f"{{*}}{tag}" for tag in (*_DERIVED, *_ENCODED)))):
                if local(element.tag) in _ENCODED:
                    kind = "phonetic guides and fields' encoded data are left out"
                    self.options.notes.add(kind, self.file.source)
                remove(element)
        yield from self._parts(package, Markup())

    def _parts(self, package: Package, markup: Markup) -> Iterator[Part]:
        raise NotImplementedError

    def _read(self, package: Package, markup: Markup, skipped: list[str]) -> Reading:
        """Read all parts as one record, but for the cells of sheets and the ``skipped`` parts."""
        reading = Reading(self)
        for name in [*package.trees, *package.blobs]:
            for kind, pattern in _BY_PRODUCTS.items():
                if pattern.search(name):
                    self.options.notes.add(kind, self.file.source)
                    package.drop(name)
        for name, root in list(package.trees.items()):
            if why := _OPAQUE_ROOTS.get(local(root.tag)):
                self.unread(why, _place(name))
                package.drop(name)
        for number, name in enumerate(list(package.blobs), 1):
            self._read_blob(reading, package, name, number)
        for name in sorted(package.trees, key=lambda name: ".main+" not in package.type_of(name)):
            if name != TYPES and name not in skipped:
                markup.read(reading, package.trees[name], _place(name))
        return reading

    def _read_blob(self, reading: Reading, package: Package, name: str, number: int) -> None:
        kind, place = package.type_of(name), f"embedded file {number}"
        if not re.fullmatch(r"(image|font)\d+\.\w+", posixpath.basename(name)):
            name = package.rename(name, f"embedded{number}")
        if _FONT.search(kind):
            return
        if _PICTURE.fullmatch(kind):
            self.keeps_picture(place)
            return
        format = "mail" if kind == "message/rfc822" else format_of(PurePosixPath(name))
        if format is None and kind != "text/plain":
            what = "a drawing that may hold text" if "image" in kind else "a macro or an object"
            self.unread(f"{what} is left out", place)
        elif part := self.embedded(package.blobs[name], name, place, format):
            reading.add_part(part, partial(package.blobs.__setitem__, name))
            return
        package.drop(name)


class Word(Office):
    """A document is one record."""

    main_type = "wordprocessingml"

    def _parts(self, package: Package, markup: Markup) -> Iterator[Part]:
        def save() -> bytes:
            for root in package.trees.values() if markup.style_ids else ():
                for element in root.iter(*(f"{{*}}{tag}" for tag in _STYLE_TAGS.split())):
                    for key, value in element.items():
                        if key.endswith(("}val", "}styleId")):
                            element.set(key, markup.style_ids.get(value, value))
            return bytes(package)

        yield self._read(package, markup, []).part(save)


def _place(name: str) -> str:
    """A part's name is the program's, such as ``header2``, unless it has an odd form."""
    stem = posixpath.basename(name).partition(".")[0]
    stem = "properties" if name.startswith("docProps/") else stem
    stem = stem if _PART_NAME.fullmatch(stem) else "package"
    return f"{stem}, links" if name.endswith(".rels") else stem

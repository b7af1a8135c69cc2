"""The archive of an Office file: its parts, their types, and the links between them."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, TypeAlias
from urllib.parse import unquote

from lxml import etree

from spanwise.errors import DataError, Source

Element: TypeAlias = Any
"""An element of lxml, which has no type annotations."""

MAX_PARTS = 10_000
MAX_UNPACKED_BYTES = 256 * 2**20
TYPES = "[Content_Types].xml"
_NO_PART = re.compile(r"/$|^__MACOSX/|^\[trash\]/")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
# Such an element means nothing without the part that it links to, or without children.
_NEEDS_PART = {"OLEObject", "altChunk", "control", "customPr", "imagedata", "oleObject", "svgBlip"}
_NEEDS_PART |= {"objectEmbed", "imgLayer", "videoFile", "audioFile", "media", "contentPart"}
_NEEDS_CHILDREN = {"AlternateContent", "Choice", "Fallback", "controls", "customProperties"}
_NEEDS_CHILDREN |= {"ext", "extLst", "imgProps", "oleObjects"}


def local(name: str) -> str:
    """A tag or an attribute without its namespace."""
    return name.rpartition("}")[2]


def attribute(element: Element, name: str) -> str | None:
    """An attribute in whichever namespace."""
    return next((value for key, value in element.items() if local(key) == name), None)


def remove(element: Element) -> None:
    """Take an element out, with the parents that may not be empty."""
    if (parent := element.getparent()) is not None:
        parent.remove(element)
        if not len(parent) and local(parent.tag) in _NEEDS_CHILDREN:
            remove(parent)


class Package:
    """``trees`` has the parts that are XML, and ``blobs`` has the others."""

    def __init__(self, data: bytes, source: Source) -> None:
        self.trees: dict[str, Element] = {}
        self.blobs = _unpacked(data, source)
        self._order = list(self.blobs)
        if TYPES not in self.blobs:
            raise DataError("this archive is no Word or Excel file", source)
        self.trees[TYPES] = _parsed(self.blobs.pop(TYPES), source)
        self._types = {
            _key(each.get("PartName") or each.get("Extension", "")): each.get("ContentType", "")
            for each in self.trees[TYPES]
        }
        for name in list(self.blobs):
            kind = self.type_of(name)
            is_xml = kind.endswith(("+xml", "/xml", "vmlDrawing")) or name.endswith(".rels")
            if is_xml and not kind.startswith("image/") and "xhtml" not in kind:
                stored = self.blobs.pop(name)
                if kind.endswith("vmlDrawing"):  # Excel writes these as if they were HTML.
                    stored = stored.replace(b"<br>", b"<br/>")
                self.trees[name] = _parsed(stored, source)

    def type_of(self, name: str) -> str:
        name = _key(name)
        return self._types.get(f"/{name}") or self._types.get(name.rpartition(".")[2], "")

    def of_type(self, ending: str) -> list[str]:
        return [name for name in self.trees if self.type_of(name).endswith(f".{ending}+xml")]

    def links(self, owner: str) -> dict[str, str]:
        """The parts that one part links to, by their ids."""
        return {link.get("Id"): target for link, target in self._links(_links_part(owner))}

    def drop(self, name: str) -> None:
        """Leave a part out, with everything that points to it."""
        for gone in (name, _links_part(name)):
            self.trees.pop(gone, None)
            self.blobs.pop(gone, None)
            for override in self._overrides(gone):
                remove(override)
        for owner, link in self._links_to(name):
            remove(link)
            for element in list(self.trees[owner].iter()) if owner in self.trees else []:
                for key, value in element.items():
                    if value == link.get("Id") and ("relationships}" in key or "relid" in key):
                        del element.attrib[key]
                        if local(element.tag) in _NEEDS_PART:
                            remove(element)

    def rename(self, name: str, stem: str) -> str:
        """Give a part that is not XML another name in its folder, and return its new path."""
        new = posixpath.join(posixpath.dirname(name), stem + posixpath.splitext(name)[1])
        for owner, link in self._links_to(name):
            link.set("Target", posixpath.relpath(f"/{new}", f"/{posixpath.dirname(owner)}"))
        for override in self._overrides(name):
            override.set("PartName", f"/{new}")
        self.blobs[new] = self.blobs.pop(name)
        self._order[self._order.index(name)] = new
        return new

    def __bytes__(self) -> bytes:
        stream = io.BytesIO()
        with zipfile.ZipFile(stream, "w") as archive:
            for name in self._order:
                data = self.blobs.get(name)
                if (tree := self.trees.get(name)) is not None:
                    data = etree.tostring(tree, encoding="UTF-8", standalone=True)
                if data is not None:
                    archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
        return stream.getvalue()

    def _overrides(self, name: str) -> list[Element]:
        path = _key(f"/{name}")
        return [each for each in self.trees[TYPES] if _key(each.get("PartName", "")) == path]

    def _links(self, part: str) -> Iterator[tuple[Element, str]]:
        folder = posixpath.dirname(posixpath.dirname(part))
        for link in self.trees.get(part, ()):
            if link.get("TargetMode") != "External":
                path = posixpath.join("/", folder, unquote(link.get("Target", "")))
                yield link, posixpath.normpath(path).lstrip("/")

    def _links_to(self, name: str) -> list[tuple[str, Element]]:
        return [
            (part.replace("_rels/", "").removesuffix(".rels"), link)
            for part in self.trees
            if part.endswith(".rels")
            for link, target in self._links(part)
            if _key(target) == _key(name)
        ]


def _key(name: str) -> str:
    """Names of parts are compared in any case, and with or without their escapes."""
    return unquote(name).lower()


def _links_part(owner: str) -> str:
    folder, name = posixpath.split(owner)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _unpacked(data: bytes, source: Source) -> dict[str, bytes]:
    if data.startswith(_COMPOUND_FILE):
        message = "the file has a password or an old format; save it anew, without a password"
        raise DataError(message, source)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [each for each in archive.infolist() if not _NO_PART.search(each.filename)]
            if len(members) > MAX_PARTS:
                raise DataError(f"the file has over {MAX_PARTS:,} parts", source)
            if sum(each.file_size for each in members) > MAX_UNPACKED_BYTES:
                limit = f"{MAX_UNPACKED_BYTES // 2**20} MB"
                raise DataError(f"the file unpacks to over {limit}; split it, or use CSV", source)
            return {each.filename: archive.open(each).read(each.file_size) for each in members}
    except DataError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
        raise DataError("the file is damaged, or is no Word or Excel file", source) from None


def _parsed(data: bytes, source: Source) -> Element:
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError:
        root = None
    if root is None or root.getroottree().docinfo.doctype:
        raise DataError("a part of the file is damaged, or nests over 256 elements deep", source)
    return root

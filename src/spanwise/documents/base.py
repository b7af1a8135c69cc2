"""What every format of document does: it yields its pieces of text, and takes edits back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, NamedTuple

from spanwise.doc import Doc
from spanwise.documents.catalogue import format_of, reader_of
from spanwise.documents.fields import Fields
from spanwise.documents.file import File
from spanwise.errors import DataError, Source
from spanwise.formats.lines import STDIN
from spanwise.formats.options import Notes
from spanwise.formats.span_tables.layout import Block, Columns, blocks_of, columns_of

if TYPE_CHECKING:
    from spanwise.redaction.edits import Redacted

PER = ("line", "paragraph", "file")
MAX_DEPTH = 8
"""How deep a file may lie within other files, as an attachment does."""

Results = Sequence["Redacted"]


class Piece(NamedTuple):
    """A text, the name of the field that holds it, and its ``place`` in the file.

    The place is shown in reports, after the ``line`` on which the text starts, so it holds none of
    the file's own text. ``names`` are the column or the keys that lead to a value in a table or a
    record. If the text overlaps its neighbours, ``own`` is the stretch that belongs to it alone.
    """

    text: str
    field: str | None = None
    place: str = ""
    line: int | None = None
    names: tuple[str, ...] | None = None
    own: tuple[int, int] | None = None

    def where(self, offset: int = 0) -> str:
        """The line of the character at ``offset``, and the place."""
        if self.line is None:
            return self.place
        line = self.line + (self.text.count("\n", 0, offset) if self.own else 0)
        return f"line {line}, {self.place}" if self.place else f"line {line}"


class Part(NamedTuple):
    """One record of a file, such as a row or a message, and the way to write it anew.

    ``write`` takes a result for each piece. It is called once, in the order of the parts, though
    perhaps after later parts were read. The bytes of all the parts together are the new file.
    """

    pieces: Sequence[Piece]
    write: Callable[[Results], bytes]


PAUSE = Part([], lambda _: b"")
"""Says that a pipe is slow, so that the parts before it should not wait for more."""


def split(parts: Iterable[Part], results: Results) -> Iterator[tuple[Part, Results]]:
    """Deal out to each part the results for its own pieces."""
    rest = iter(results)
    return ((part, list(islice(rest, len(part.pieces)))) for part in parts)


def joined(parts: Iterable[Part]) -> Part:
    """Several parts as one record."""
    held = list(parts)
    return Part(
        [piece for part in held for piece in part.pieces],
        lambda results: b"".join(part.write(own) for part, own in split(held, results)),
    )


@dataclass(frozen=True, slots=True)
class TextOptions:
    """How to read documents.

    ``fields`` says which columns and keys are read. ``per`` is what makes one document in plain
    text. With ``origin``, a document without an id gets its path and line under ``meta``.
    ``rewrites`` says that the files will be written back, and ``restores`` that they get their
    originals back. ``unread`` collects a message for all that cannot be read, and ``skipped`` one
    for each error that ``skip_bad`` let pass.
    """

    format: str | None = None
    encoding: str = "utf-8"
    fields: Fields = field(default_factory=Fields)
    per: str | None = None
    origin: bool = False
    skip_bad: bool = False
    rewrites: bool = False
    restores: bool = False
    notes: Notes = field(default_factory=Notes)
    unread: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    def skip(self, error: DataError) -> None:
        """Raise the error of a bad record or file, unless such are to be listed and left out."""
        if not self.skip_bad:
            raise error
        self.skipped.append(f"{error} (left out)")


class Input:
    """One file in one format. ``can_follow`` says that two such files, joined, make one.

    ``added_suffix`` goes after the file's name if it is written back in another format.
    ``has_columns`` marks tables and records, and ``has_blocks`` a format with its own ``blocks``.
    """

    can_follow = has_columns = has_blocks = False
    added_suffix = ""

    def __init__(self, file: File, options: TextOptions) -> None:
        self.file, self.options = file, options

    def parts(self) -> Iterator[Part]:
        """Stream the whole file."""
        raise NotImplementedError

    def docs(self) -> Iterator[Doc]:
        """Stream the documents to tag. Unless a format knows better, each piece is one."""
        for piece in (each for part in self.parts() for each in part.pieces):
            if piece.text.strip() and self.options.fields.is_tagged(piece):
                meta = {"field": piece.field, "place": piece.where()}
                yield self._doc(piece.text, meta, self.file.source)

    def columns(self) -> Columns:
        """Every key that the documents will have under ``meta``."""
        return self._columns_like(["field", "place"], None)

    def unread(self, what: str, place: str = "") -> None:
        """Say that something was left out, or was kept without being read."""
        self.options.unread.append(f"{self.file.source}{', ' * bool(place)}{place}: {what}")

    def keeps_picture(self, place: str) -> None:
        """Say that a picture stays as it is. That does no harm where originals are put back."""
        if not self.options.restores:
            self.unread("a picture is kept unread", place)

    def skip(self, error: DataError) -> None:
        """Raise the error of a bad record, unless such records are to be listed and left out."""
        self.options.skip(error)

    def embedded(
        self,
        data: bytes,
        name: str,
        place: str,
        format: str | None = None,
        encoding: str | None = None,
    ) -> Part | None:
        """A file inside this one as one record, or ``None`` if it must be left out as unread."""
        where, depth = f"{self.file.source}, {place}", self.file.depth + 1
        file = File(where, encoding or self.options.encoding, data=data, depth=depth)
        format = format or format_of(PurePath(name)) or (None if file.is_binary() else "text")
        if depth > MAX_DEPTH:
            self.unread(f"a file that lies over {MAX_DEPTH} files deep is left out", place)
        elif format is None:
            self.unread("a file that is not text is left out", place)
        else:
            options = replace(self.options, format=format, per=None)
            try:
                pieces, write = joined(reader_of(format)(file, options).parts())
                places = (f"{place}, {piece.where()}".removesuffix(", ") for piece in pieces)
                pairs = zip(pieces, places, strict=True)
                return Part([piece._replace(place=at, line=None) for piece, at in pairs], write)
            except DataError as error:
                self.options.unread.append(f"{error} (left out)")
        return None

    def blocks(self) -> Iterator[Block]:
        """Stream the documents for a table of spans."""
        return blocks_of(self.docs())

    def _doc(self, text: str, meta: dict[str, Any], source: Source) -> Doc:
        if self._needs_origin(meta):
            origin: dict[str, Any] = {} if self.file.name == STDIN else {"path": self.file.path}
            meta = origin | ({} if source.line is None else {"line": source.line}) | meta
        return Doc(text, meta=meta, source=source)

    def _needs_origin(self, keys: Iterable[str]) -> bool:
        """An id is enough, except in a folder, where two files may well use the same ids."""
        if self.file.folder is not None:
            return "path" not in keys
        return self.options.origin and not any(key.lower() in ("id", "path") for key in keys)

    def _columns_like(self, names: Iterable[str], line: int | None = 1) -> Columns:
        """The columns of documents that all have strings under these names."""
        return columns_of([self._doc("", dict.fromkeys(names, ""), Source(self.file.name, line))])


def verbatim(file: File, stored: str) -> Part:
    """Punctuation, spacing or a byte order mark, which is written as it was."""
    return Part([], lambda _: file.encode(stored))


def whole_text(file: File, stored: str, line: int | None) -> Part:
    """A stretch of a file that is read as plain text."""
    piece = Piece(stored, line=line, own=(0, len(stored)))
    return Part([piece], lambda results: file.encode(results[0].text))

"""What every format of document does: it yields its pieces of text, and takes edits back."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice, tee
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, Self

from spanwise.atomic_write import write_texts
from spanwise.doc import Doc
from spanwise.documents.catalogue import format_of, reader_of
from spanwise.documents.file import File
from spanwise.errors import DataError, Source
from spanwise.formats.lines import STDIN
from spanwise.formats.options import Notes, quote
from spanwise.formats.span_tables.layout import Block, Columns, blocks_of, columns_of

if TYPE_CHECKING:
    from spanwise.redaction.edits import Redacted

PER = ("line", "paragraph", "file")
MAX_DEPTH = 8
"""How deep a file may lie within other files, as an attachment does."""

Results = Sequence["Redacted"]
Change = Callable[[Iterable[Doc]], Iterable["Redacted"]]
Stretch = tuple[str, Doc | None]


class Piece(NamedTuple):
    """A text, the name of the field that holds it, and its ``place`` in the file.

    The place is shown in reports, so it holds none of the file's own text.
    """

    text: str
    field: str | None = None
    place: str = ""


class Part(NamedTuple):
    """One record of a file, such as a row or a message, and the way to write it anew.

    ``write`` takes a result for each piece. It is called once, in the order of the parts, though
    perhaps after later parts were read. The bytes of all the parts together are the new file.
    """

    pieces: Sequence[Piece]
    write: Callable[[Results], bytes]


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

    ``text_column`` names a table's column or a record's key. ``per`` is what makes one document in
    plain text. With ``origin``, a document without an id gets its path and line under ``meta``.
    ``unread`` collects a message for everything that was not read.
    """

    format: str | None = None
    encoding: str = "utf-8"
    text_column: str | None = None
    per: str | None = None
    origin: bool = False
    skip_bad: bool = False
    notes: Notes = field(default_factory=Notes)
    unread: list[str] = field(default_factory=list)


class Input:
    """One file in one format. ``can_follow`` says that two such files, joined, make one."""

    can_follow = False

    def __init__(self, file: File, options: TextOptions) -> None:
        self.file, self.options = file, options

    def parts(self) -> Iterator[Part]:
        """Stream the whole file."""
        raise NotImplementedError

    def docs(self) -> Iterator[Doc]:
        """Stream the documents to tag. Unless a format knows better, each piece is one."""
        for text, name, place, *_ in (piece for part in self.parts() for piece in part.pieces):
            if text.strip():
                yield self._doc(text, {"field": name, "place": place}, self.file.source)

    def columns(self) -> Columns:
        """Every key that the documents will have under ``meta``."""
        return self._columns_like(["field", "place"], None)

    def rewrite(self, change: Change, stream: BinaryIO) -> None:
        """Write the file again with new texts, and all else as it is."""
        for part in self.parts():
            stream.write(part.write(list(change(Doc(piece.text) for piece in part.pieces))))

    def unread(self, what: str, place: str = "") -> None:
        """Say that something was left out, or was kept without being read."""
        self.options.unread.append(f"{self.file.source}{', ' * bool(place)}{place}: {what}")

    def skip(self, error: DataError) -> None:
        """Raise the error of a bad record, unless such records are to be listed and left out."""
        if not self.options.skip_bad:
            raise error
        self.options.unread.append(f"{error} (left out)")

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
            options = replace(self.options, format=format, text_column=None, per=None)
            try:
                pieces, write = joined(reader_of(format)(file, options).parts())
                inner = (f"{place}, {piece.place}".removesuffix(", ") for piece in pieces)
                return Part(
                    [p._replace(place=at) for p, at in zip(pieces, inner, strict=True)], write
                )
            except DataError as error:
                self.options.unread.append(f"{error} (left out)")
        return None

    @classmethod
    def blocks(cls, inputs: Iterable[Self]) -> Iterator[Block]:
        """Stream the documents of several such files for a table of spans."""
        return blocks_of(doc for each in inputs for doc in each.docs())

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


class TextInput(Input):
    """A file of text, as the parts that together spell it."""

    @abstractmethod
    def stretches(self) -> Iterator[Stretch]:
        """Stream the whole file."""

    @abstractmethod
    def replaced(self, stored: str, old: str, new: str) -> str:
        """A part as it is stored, with another text in place of its document's."""

    def docs(self) -> Iterator[Doc]:
        return (doc for _, doc in self.stretches() if doc is not None)

    def rewrite(self, change: Change, stream: BinaryIO) -> None:
        parts, ahead = tee(self.stretches())
        texts = iter(change(doc for _, doc in ahead if doc is not None))

        def spelt(stored: str, doc: Doc | None) -> str:
            if doc is None or (new := next(texts).text) == doc.text:
                return stored
            return self.replaced(stored, doc.text, new)

        try:
            write_texts((spelt(*part) for part in parts), stream, self.file.encoding)
        except UnicodeEncodeError as error:
            lost = quote(error.object[error.start : error.end])
            message = f"{self.file.encoding} cannot hold {lost}; save the file as UTF-8 first"
            raise DataError(message, self.file.source) from None


def find_column(names: Sequence[str], wanted: str | None) -> int | None:
    """The place of the text column. An exact name goes before one in another case."""
    wanted = wanted or "text"
    if wanted in names:
        return names.index(wanted)
    loose = [name.strip().casefold() for name in names]
    return loose.index(key) if (key := wanted.strip().casefold()) in loose else None


def no_column(names: Sequence[str], wanted: str | None) -> str:
    """The message for a table without the text column."""
    quoted = dict.fromkeys(quote(name, 30) for name in names[:20])  # redaction shows none
    shown = ", ".join(quoted) + ", …" * (len(names) > 20)
    return f"no column is named {wanted or 'text'!r:.60}; give --text-column one of {shown}"

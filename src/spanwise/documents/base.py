"""What every kind of input can do: give its documents, and write itself back with new texts."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, tee
from pathlib import Path
from typing import Any, BinaryIO, Self

from spanwise.doc import Doc
from spanwise.errors import DataError, Source
from spanwise.formats.atomic_write import write_texts
from spanwise.formats.lines import STDIN, Line, stored_lines
from spanwise.formats.options import Notes, quote
from spanwise.formats.span_tables.layout import Block, Columns, blocks_of, columns_of

PER = ("line", "paragraph", "file")
BOM = "\ufeff"

Change = Callable[[Iterable[Doc]], Iterable[str]]
"""Gives each document's new text, in order. It may read ahead."""

Part = tuple[str, Doc | None]
"""A stretch of a file exactly as it is stored, and the document in it if it has one."""


@dataclass(frozen=True, slots=True)
class TextOptions:
    """How to read documents that are to be tagged.

    ``text_column`` names a table's column or a record's key. ``per`` is what makes one document in
    plain text. With ``origin``, a document without an id gets its path and line under ``meta``.
    """

    format: str | None = None
    encoding: str = "utf-8"
    text_column: str | None = None
    per: str | None = None
    origin: bool = False
    notes: Notes = field(default_factory=Notes)


class File:
    """A named file or standard input. ``folder`` is the folder that was named in its place."""

    def __init__(self, name: str, encoding: str, folder: Path | None = None) -> None:
        self.name, self.encoding, self.folder = name, encoding, folder
        self.source = Source("standard input" if name == STDIN else name)
        self.is_stored = name != STDIN and Path(name).is_file()
        # A name need not be valid in any encoding, but what we write must be.
        self.path = Path(name).as_posix().encode(errors="backslashreplace").decode()
        self._pipe = None if self.is_stored else stored_lines(name, encoding, newline="")

    def lines(self) -> Iterator[Line]:
        """The lines with their own line ends, and any byte order mark."""
        return self._pipe or stored_lines(self.name, self.encoding, newline="")

    def peek(self) -> Iterator[Line]:
        """As ``lines``, but what is read from a pipe is held until ``lines`` gives it too."""
        if self._pipe is None:
            return self.lines()
        self._pipe, copy = tee(self._pipe)
        return copy


class Input(ABC):
    """One file in one format. ``can_follow`` says that two such files, joined, make one."""

    can_follow = False

    def __init__(self, file: File, options: TextOptions) -> None:
        self.file, self.options = file, options

    @abstractmethod
    def docs(self) -> Iterator[Doc]:
        """Stream the documents."""

    @abstractmethod
    def columns(self) -> Columns:
        """Every key that the documents will have under ``meta``."""

    @abstractmethod
    def rewrite(self, change: Change, stream: BinaryIO) -> None:
        """Write the file again with new texts, and all else as it is."""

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
    def parts(self) -> Iterator[Part]:
        """Stream the whole file."""

    @abstractmethod
    def replaced(self, stored: str, old: str, new: str) -> str:
        """A part as it is stored, with another text in place of its document's."""

    def docs(self) -> Iterator[Doc]:
        return (doc for _, doc in self.parts() if doc is not None)

    def rewrite(self, change: Change, stream: BinaryIO) -> None:
        parts, ahead = tee(self.parts())
        texts = iter(change(doc for _, doc in ahead if doc is not None))

        def spelt(stored: str, doc: Doc | None) -> str:
            if doc is None or (new := next(texts)) == doc.text:
                return stored
            return self.replaced(stored, doc.text, new)

        try:
            write_texts((spelt(*part) for part in parts), stream, self.file.encoding)
        except UnicodeEncodeError as error:
            lost = quote(error.object[error.start : error.end])
            message = f"{self.file.encoding} cannot hold {lost}; save the file as UTF-8 first"
            raise DataError(message, self.file.source) from None


def unmarked(lines: Iterator[Line]) -> tuple[str, Iterator[Line]]:
    """A file's byte order mark if it has one, and its lines without it."""
    if (first := next(lines, None)) is None:
        return "", lines
    rest = first.text.removeprefix(BOM)
    return first.text[: -len(rest) or None], chain([Line(rest, first.source)] * bool(rest), lines)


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

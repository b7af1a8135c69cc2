"""The bytes and lines of one input: a stored file, a pipe, or a file inside another."""

import codecs
import io
import select
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import chain, tee
from pathlib import Path
from typing import BinaryIO

import webencodings

from spanwise.errors import DataError, Source, quote
from spanwise.formats.lines import STDIN, Line, check_line, chunks, decoded, opened

BOM = "\ufeff"
PAUSE_SECONDS = 0.5
"""How long a pipe must be silent for what it has sent to be taken as whole."""
_SAMPLE_BYTES = 8192


class File:
    """A named file, standard input, or the ``data`` of a file that lies ``depth`` files deep.

    ``folder`` is the folder that was named in its place. ``position`` is how many bytes have been
    read. ``skip`` gets the error of a line that is not text, and raises it or lets the line go.
    """

    def __init__(
        self,
        name: str,
        encoding: str,
        folder: Path | None = None,
        *,
        data: bytes | None = None,
        depth: int = 0,
        skip: Callable[[DataError], None] | None = None,
    ) -> None:
        self.name, self.encoding, self.folder, self.depth = name, encoding, folder, depth
        self.source = Source("standard input" if name == STDIN else name)
        self.is_stored = data is None and name != STDIN and Path(name).is_file()
        self.size = Path(name).stat().st_size if self.is_stored else len(data or b"")
        # A name need not be valid in any encoding, but what we write must be.
        self.path = Path(name).as_posix().encode(errors="backslashreplace").decode()
        self.position = 0
        self._data, self._skip = data, skip
        self._pipe = None if self.is_stored or data is not None else self._decoded()
        self._stream: BinaryIO | None = None
        self._last_decoded: Line | None = None
        self._last_given: Line | None = None

    def open(self) -> AbstractContextManager[BinaryIO]:
        """The bytes from the start. A pipe can be opened only once."""
        return opened(self.name) if self._data is None else io.BytesIO(self._data)

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def lines(self) -> Iterator[Line]:
        """The lines with their own line ends, and any byte order mark."""
        return self._checked(self._pipe or self._decoded())

    def text(self) -> str:
        """All the lines as one string."""
        return "".join(line.text for line in self.lines())

    def peek(self) -> Iterator[Line]:
        """As ``lines``, but what is read from a pipe is held until ``lines`` gives it too."""
        if self._pipe is None:
            return self.lines()
        self._pipe, copy = tee(self._pipe)
        return self._checked(copy)

    def is_drained(self, wait: float = 0.0) -> bool:
        """Whether this is a pipe that has no further line, even after ``wait`` seconds."""
        if self._pipe is None or self._stream is None or self._last_given is not self._last_decoded:
            return False
        try:
            return not select.select([self._stream], [], [], wait)[0]
        except (OSError, ValueError):  # Windows can wait only for sockets.
            return self.is_typed

    @property
    def is_typed(self) -> bool:
        return self._stream is not None and not self._stream.closed and self._stream.isatty()

    def encode(self, text: str) -> bytes:
        """The next stretch of the new file, in the encoding that the old one was read in."""
        try:
            return self._encoder.encode(text, final=True)
        except UnicodeEncodeError as error:
            lost = quote(error.object[error.start : error.end])
            message = f"{self.encoding} cannot hold {lost}; save the file as UTF-8 first"
            raise DataError(message, self.source) from None

    def is_binary(self) -> bool:
        """Whether this is a picture, an archive or the like. Text in another encoding is not."""
        with self.open() as stream:
            sample = stream.read(_SAMPLE_BYTES)
        text = sample.decode(self._encoding_of(sample), "replace")
        return "\0" in text or text.startswith("%PDF-")

    @cached_property
    def _encoder(self) -> codecs.IncrementalEncoder:
        return codecs.getincrementalencoder(self.encoding)()

    def _decoded(self) -> Iterator[list[Line]]:
        with self.open() as stream:
            self._stream, rest = stream, chunks(stream)
            self.encoding = self._encoding_of(head := next(rest, b""))
            for lines in decoded(
                chain([head], rest) if head else [], self.source.path, self.encoding
            ):
                self.position = stream.tell() if self.is_stored else 0
                if lines:
                    self._last_decoded = lines[-1]
                    yield lines

    def _checked(self, decoded: Iterator[list[Line]]) -> Iterator[Line]:
        for line in chain.from_iterable(decoded):
            self._last_given = line
            try:
                check_line(line, self.encoding)
            except DataError as error:
                # The first line shows whether the file is text at all, and may name its columns.
                if self._skip is None or line.source.line == 1:
                    raise
                self._skip(error)
            else:
                yield line

    def _encoding_of(self, head: bytes) -> str:
        """A byte order mark goes before the encoding that was named."""
        codec = codecs.lookup(self.encoding)
        if codec.name.startswith("utf-32"):  # Its mark begins with that of UTF-16.
            return self.encoding
        named = webencodings.Encoding(self.encoding, codec)
        return str(webencodings.decode(head[:4], named)[1].name)


def unmarked(lines: Iterator[Line]) -> tuple[str, Iterator[Line]]:
    """A file's byte order mark if it has one, and its lines without it."""
    if (first := next(lines, None)) is None:
        return "", lines
    rest = first.text.removeprefix(BOM)
    return first.text[: -len(rest) or None], chain([Line(rest, first.source)] * bool(rest), lines)

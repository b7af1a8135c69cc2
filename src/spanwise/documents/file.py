"""The bytes and lines of one input: a stored file, a pipe, or a file inside another."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from itertools import chain, tee
from pathlib import Path
from typing import BinaryIO

import webencodings

from spanwise.errors import DataError, Source, quote
from spanwise.formats.lines import STDIN, Line, decoded_lines, opened

BOM = "\ufeff"
_SAMPLE_BYTES = 8192


class File:
    """A named file, standard input, or the ``data`` of a file that lies ``depth`` files deep.

    ``folder`` is the folder that was named in its place.
    """

    def __init__(
        self,
        name: str,
        encoding: str,
        folder: Path | None = None,
        *,
        data: bytes | None = None,
        depth: int = 0,
    ) -> None:
        self.name, self.encoding, self.folder, self.depth = name, encoding, folder, depth
        self.source = Source("standard input" if name == STDIN else name)
        self.is_stored = data is None and name != STDIN and Path(name).is_file()
        # A name need not be valid in any encoding, but what we write must be.
        self.path = Path(name).as_posix().encode(errors="backslashreplace").decode()
        self._data = data
        self._pipe = None if self.is_stored or data is not None else self._lines()

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The bytes from the start. A pipe can be opened only once."""
        data = self._data
        with opened(self.name) if data is None else nullcontext(io.BytesIO(data)) as stream:
            yield stream

    def read_bytes(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def lines(self) -> Iterator[Line]:
        """The lines with their own line ends, and any byte order mark."""
        return self._pipe or self._lines()

    def text(self) -> str:
        """All the lines as one string."""
        return "".join(line.text for line in self.lines())

    def peek(self) -> Iterator[Line]:
        """As ``lines``, but what is read from a pipe is held until ``lines`` gives it too."""
        if self._pipe is None:
            return self.lines()
        self._pipe, copy = tee(self._pipe)
        return copy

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

    def _lines(self) -> Iterator[Line]:
        with self.open() as stream:
            head = stream.peek(4) if isinstance(stream, io.BufferedReader) else self._data
            self.encoding = self._encoding_of(head or b"")
            yield from decoded_lines(stream, self.source.path, self.encoding, newline="")

    def _encoding_of(self, head: bytes) -> str:
        """A byte order mark goes before the encoding that was named."""
        codec = codecs.lookup(self.encoding)
        if codec.name.startswith("utf-32"):  # Its mark begins with that of UTF-16.
            return self.encoding
        return str(
            webencodings.decode(head[:4], webencodings.Encoding(self.encoding, codec))[1].name
        )


def unmarked(lines: Iterator[Line]) -> tuple[str, Iterator[Line]]:
    """A file's byte order mark if it has one, and its lines without it."""
    if (first := next(lines, None)) is None:
        return "", lines
    rest = first.text.removeprefix(BOM)
    return first.text[: -len(rest) or None], chain([Line(rest, first.source)] * bool(rest), lines)

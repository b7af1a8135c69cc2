"""Numbered lines out of a file."""

import codecs
import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain, count, groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats.options import quote

STDIN = "-"
MAX_LINE = 50_000_000
SURROGATE = re.compile("[\ud800-\udfff]")
_CHUNK_BYTES = 2**16
_PACKED = (".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst")


class Line(NamedTuple):
    """A line of text and its place."""

    text: str
    source: Source


def read_lines(path: str | Path, encoding: str) -> Iterator[Line]:
    """Yield the lines of a file, or of standard input for ``-``. LF, CRLF and CR end a line."""
    for text, source in _stored_lines(path, encoding):
        text = text.rstrip("\r\n")
        yield Line(text.removeprefix("\ufeff") if source.line == 1 else text, source)


def read_text(path: str | Path, encoding: str) -> str:
    """A whole file, with its own line ends and any byte order mark."""
    return "".join(text for text, _ in _stored_lines(path, encoding))


def blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """The runs of lines between blank lines."""
    groups = groupby(lines, lambda line: bool(line.text.strip()))
    return (list(block) for is_filled, block in groups if is_filled)


def filled(lines: Iterable[Line]) -> list[Line]:
    """The lines that are not blank."""
    return [line for line in lines if line.text.strip()]


def _stored_lines(path: str | Path, encoding: str) -> Iterator[Line]:
    check_encoding(encoding)
    with opened(path) as stream:
        name = "standard input" if path == STDIN else str(path)
        for line in chain.from_iterable(decoded(chunks(stream), name, encoding)):
            check_line(line, encoding)
            yield line


def chunks(stream: BinaryIO) -> Iterator[bytes]:
    """A stream's bytes as they arrive, so that a slow pipe is not waited for."""
    return iter(partial(getattr(stream, "read1", stream.read), _CHUNK_BYTES), b"")


def decoded(chunks: Iterable[bytes], name: str, encoding: str) -> Iterator[list[Line]]:
    """The lines that each chunk completes, with their own line ends. ``check_line`` each one."""
    # Undecodable bytes become lone surrogates, so that the error can name their line.
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape")
    unended, size, numbers = [""], 0, count(1)
    for chunk in chain(chunks, [b""]):
        try:
            text = decoder.decode(chunk, final=not chunk)
        except UnicodeError:
            raise _wrong_encoding(encoding, Source(name)) from None
        unended.append(text)
        if (size := size + len(text)) > MAX_LINE or not chunk or "\n" in text or "\r" in text:
            texts = io.StringIO("".join(unended), newline="").readlines()
            may_go_on = chunk and len(texts[-1]) <= MAX_LINE and not texts[-1].endswith("\n")
            unended = [texts.pop() if may_go_on else ""]
            size = len(unended[0])
            yield [Line(text, Source(name, next(numbers))) for text in texts]


def check_encoding(encoding: str) -> None:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise ConfigError(
            f"unknown encoding {quote(encoding)}; give --encoding a name such as utf-8 or gb18030"
        ) from None


def opened(path: str | Path) -> AbstractContextManager[BinaryIO]:
    """The bytes of a file, or of standard input for ``-``."""
    try:
        return nullcontext(sys.stdin.buffer) if path == STDIN else Path(path).open("rb")
    except OSError as error:
        message = f"cannot be read ({error.strerror}); check the path"
        raise DataError(message, Source(str(path))) from None


def check_line(line: Line, encoding: str) -> None:
    text, source = line.text.rstrip("\r\n"), line.source
    if len(text) > MAX_LINE:
        raise DataError(f"the line has over {MAX_LINE:,} characters; split it", source)
    # UTF-16 without a byte order mark is often valid UTF-8, with a NUL beside each letter.
    if SURROGATE.search(text) or (source.line == 1 and 3 * text.count("\0") > len(text)):
        raise _wrong_encoding(encoding, source)


def _wrong_encoding(encoding: str, source: Source) -> DataError:
    if source.path.lower().endswith(_PACKED):
        return DataError("the file is compressed; unpack it", Source(source.path))
    return DataError(
        f"this is not {encoding} text; name the file's encoding with --encoding "
        f"(such as gb18030, big5, cp1252 or utf-16), or save it as plain {encoding} text",
        source,
    )

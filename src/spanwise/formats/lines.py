"""Numbered lines out of a file."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

from spanwise.errors import ConfigError, DataError, Source
from spanwise.formats.options import quote

STDIN = "-"
MAX_LINE = 50_000_000
SURROGATE = re.compile("[\ud800-\udfff]")
_PACKED = (".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst")


class Line(NamedTuple):
    """A line without its line end."""

    text: str
    source: Source


def read_lines(path: str | Path, encoding: str) -> Iterator[Line]:
    """Yield the lines of a file, or of standard input for ``-``. LF, CRLF and CR end a line."""
    for text, source in stored_lines(path, encoding, newline=None):
        text = text.removesuffix("\n")
        yield Line(text.removeprefix("\ufeff") if source.line == 1 else text, source)


def read_text(path: str | Path, encoding: str) -> str:
    """A whole file, with its own line ends and any byte order mark."""
    return "".join(text for text, _ in stored_lines(path, encoding, newline=""))


def blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """The runs of lines between blank lines."""
    block: list[Line] = []
    for line in lines:
        if line.text.strip():
            block.append(line)
        elif block:
            yield block
            block = []
    if block:
        yield block


def filled(lines: Iterable[Line]) -> list[Line]:
    """The lines that are not blank."""
    return [line for line in lines if line.text.strip()]


def stored_lines(path: str | Path, encoding: str, newline: str | None) -> Iterator[Line]:
    """Yield lines with their line ends, which ``newline=""`` leaves as they are stored."""
    with opened(path) as stream:
        name = "standard input" if path == STDIN else str(path)
        yield from decoded_lines(stream, name, encoding, newline)


def decoded_lines(
    stream: BinaryIO, name: str, encoding: str, newline: str | None
) -> Iterator[Line]:
    """As ``stored_lines``, for a stream that is open already and stays so."""
    check_encoding(encoding)
    # Undecodable bytes become lone surrogates, so that the error can name their line.
    wrapper = io.TextIOWrapper(stream, encoding, "surrogateescape", newline)
    number = 0
    try:
        while text := wrapper.readline(MAX_LINE + 1):
            number += 1
            _check(text.removesuffix("\n"), source := Source(name, number), encoding)
            yield Line(text, source)
    except UnicodeError:
        raise _wrong_encoding(encoding, Source(name)) from None
    finally:
        if not wrapper.closed:
            wrapper.detach()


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


def _check(text: str, source: Source, encoding: str) -> None:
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

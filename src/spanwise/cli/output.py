"""Write a command's results to a file or standard output, and its messages to standard error."""

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from spanwise import formats
from spanwise.atomic_write import replacing
from spanwise.doc import Doc
from spanwise.errors import ConfigError
from spanwise.formats.reading import members
from spanwise.formats.span_tables import write_table
from spanwise.formats.span_tables.layout import Columns, SpanRows
from spanwise.views.safety import inert

_STANDARD = Path("-")
_BINARY_MARKS = (b"PAR1", b"PK\x03\x04", b"%PDF-")


class _Terminal:
    """Standard output, where a file's own text would otherwise steer the terminal."""

    def write(self, text: str, /) -> int:
        return sys.stdout.write(inert(text, keep="\t\n"))


class _TerminalBytes(io.BytesIO):
    """As ``_Terminal``, for what is encoded already. Each write holds whole characters."""

    def write(self, data: Any, /) -> int:
        if bytes(data).startswith(_BINARY_MARKS):
            raise ConfigError("this format cannot be shown on a terminal; give --output a file")
        _Terminal().write(bytes(data).decode(errors="backslashreplace").replace("\r\n", "\n"))
        return len(data)


def emit(
    docs: Iterable[Doc], format: str | None, output: Path | None, *, scheme: str = "iob2"
) -> None:
    """Write to ``output`` in the format of its extension, or else JSON Lines to standard output."""
    if output is not None and not is_standard(output):
        formats.write(docs, output, format=format, scheme=scheme)
    else:
        stream = _Terminal() if sys.stdout.isatty() else sys.stdout
        formats.dump(docs, stream, format or "jsonl", scheme=scheme)


def emit_table(
    blocks: Iterable[SpanRows], columns: Columns, format: str, output: Path | None
) -> None:
    """Write a table of spans to ``output``, or to standard output."""
    with bytes_to(output) as stream:
        write_table(blocks, columns, stream, format, is_file=not is_standard(output))


def show(texts: Iterable[str]) -> None:
    """Print each text on a line of its own."""
    stream = _Terminal() if sys.stdout.isatty() else sys.stdout
    for text in texts:
        stream.write(text + "\n")


def is_standard(output: Path | None) -> bool:
    return output in (None, _STANDARD)


@contextmanager
def bytes_to(output: Path | None) -> Iterator[BinaryIO]:
    if output is not None and not is_standard(output):
        with replacing(output) as stream:
            yield stream
    else:
        yield _TerminalBytes() if sys.stdout.isatty() else sys.stdout.buffer


def spare_inputs(output: Path | None, inputs: Iterable[Path | None], flag: str) -> None:
    """Refuse an output that would replace an input or a model's file.

    ``-`` stands for the file behind standard input or output, if there is one, and so does an
    output of ``None``. A pipe or a device has nothing to lose.
    """
    if output is not None and any(map(_is_model_file, (output, Path(os.path.realpath(output))))):
        raise ConfigError(f"{output} belongs to a model, which it would ruin; change {flag}")
    written = _identity(output or _STANDARD, sys.stdout)
    if written is None:
        return
    paths = (path for given in inputs if given is not None for path in members(given))
    if any(_identity(path, sys.stdin) == written for path in paths):
        if is_standard(output):
            raise ConfigError("standard output goes to a file of the input; send it elsewhere")
        raise ConfigError(f"{output} belongs to the input, and would be lost; change {flag}")


def _is_model_file(path: Path) -> bool:
    """The runtime is slow to import, and every model's folder has one of these two files."""
    if not any((path.parent / name).is_file() for name in ("spanwise.json", "config.json")):
        return False
    from spanwise.storage.folder import is_model_file

    return is_model_file(path)


def _identity(path: Path, standard: TextIO | None) -> tuple[int, int] | None:
    """What all names of one file or folder share. ``-`` names the stream ``standard``."""
    try:
        status = os.fstat(standard.fileno()) if standard and path == _STANDARD else path.stat()
    except OSError:
        return None
    is_stored = stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)
    return (status.st_dev, status.st_ino) if is_stored else None


def say(message: str) -> None:
    """Print a message on standard error."""
    print(inert(message, keep="\n"), file=sys.stderr, flush=True)

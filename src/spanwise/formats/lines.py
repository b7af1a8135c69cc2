"""Numbered lines out of a file, and the tally of what reading or writing changed."""

import io
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TextIO

from spanwise.errors import ConfigError, DataError, DataWarning, Source, located

STDIN = "-"
MAX_LINE = 50_000_000
SURROGATE = re.compile("[\ud800-\udfff]")
_PACKED = (".zip", ".gz", ".tgz", ".bz2", ".xz", ".zst")


class Line(NamedTuple):
    """A line without its line end."""

    text: str
    source: Source


@dataclass(slots=True)
class Notes:
    """Counts each kind of change, to give one warning a kind, with the first place.

    ``cases`` holds each kind's first place and example, or with ``keeps_all`` every one.
    """

    keeps_all: bool = False
    cases: dict[str, list[tuple[Source | None, str | None]]] = field(default_factory=dict)
    _counts: Counter[str] = field(default_factory=Counter)

    def add(self, kind: str, source: Source | None, example: str | None = None) -> None:
        self._counts[kind] += 1
        if self.keeps_all or kind not in self.cases:
            self.cases.setdefault(kind, []).append((source, example))

    def warn(self) -> None:
        for kind, count in self._counts.items():
            source, example = self.cases[kind][0]
            message = kind if example is None else f"{kind}: {quote(example)}"
            if count > 1:
                message += f" (the first of {count})"
            warnings.warn(located(message, source), DataWarning, stacklevel=3)


@dataclass(frozen=True, slots=True)
class Reading:
    """What every reader is given besides its lines.

    ``report_unread`` warns of annotation that a document has no place for, and
    ``report_lifting`` of non-projective trees, whose phrases come from lifted arcs.
    ``are_predictions`` says that the file is a system's output, in which a tag column may rightly
    mark nothing. ``texts_only`` says that the texts are to be tagged, so none needs annotations.
    """

    encoding: str = "utf-8"
    column: int | None = None
    report_lifting: bool = False
    report_unread: bool = False
    are_predictions: bool = False
    texts_only: bool = False
    notes: Notes = field(default_factory=Notes)

    def unread(self, what: str, places: Iterable[Source]) -> None:
        """Note the first of the places that hold ``what``, if there is one and it is asked for."""
        if self.report_unread and (place := next(iter(places), None)):
            self.notes.add(f"{what} are not read, so they are left out", place)


def quote(value: object, limit: int = 60) -> str:
    """A user's value for a message: short, with control characters escaped."""
    shown = repr(value[: limit + 1] if isinstance(value, str) else value)
    return shown if len(shown) <= limit + 2 else shown[:limit] + "…"


def read_lines(path: str | Path, encoding: str) -> Iterator[Line]:
    """Yield the lines of a file, or of standard input for ``-``. LF, CRLF and CR end a line."""
    for text, source in _stored_lines(path, encoding, newline=None):
        text = text.removesuffix("\n")
        yield Line(text.removeprefix("\ufeff") if source.line == 1 else text, source)


def read_text(path: str | Path, encoding: str) -> str:
    """A whole file, with its own line ends and any byte order mark."""
    return "".join(text for text, _ in _stored_lines(path, encoding, newline=""))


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


def _stored_lines(path: str | Path, encoding: str, newline: str | None) -> Iterator[Line]:
    name = "standard input" if path == STDIN else str(path)
    number = 0
    with _open(path, encoding, newline) as stream:
        try:
            while text := stream.readline(MAX_LINE + 1):
                number += 1
                _check(text.removesuffix("\n"), source := Source(name, number), encoding)
                yield Line(text, source)
        except UnicodeError:
            raise _wrong_encoding(encoding, Source(name)) from None


@contextmanager
def _open(path: str | Path, encoding: str, newline: str | None) -> Iterator[TextIO]:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise ConfigError(
            f"unknown encoding {quote(encoding)}; give --encoding a name such as utf-8 or gb18030"
        ) from None
    # Undecodable bytes become lone surrogates, so that the error can name their line.
    if path == STDIN:
        wrapper = io.TextIOWrapper(sys.stdin.buffer, encoding, "surrogateescape", newline)
        try:
            yield wrapper
        finally:
            if not wrapper.closed:
                wrapper.detach()
        return
    try:
        stream = Path(path).open(encoding=encoding, errors="surrogateescape", newline=newline)  # noqa: SIM115
    except OSError as error:
        message = f"cannot be read ({error.strerror}); check the path"
        raise DataError(message, Source(str(path))) from None
    with stream:
        yield stream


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

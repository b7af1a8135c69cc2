"""What the model found in each finished batch, kept so that a run can be resumed after a kill.

A resumed run reads and writes everything again, and spares only the model's work. So it serves
every format, and its output is that of a run that was never stopped.
"""

import hashlib
import io
import json
import os
import pickle
import struct
import zlib
from dataclasses import fields
from itertools import starmap
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO

from spanwise.doc import Doc, Span
from spanwise.errors import ConfigError

_HEAD = struct.Struct("<16sQI")
"""Before each result: the digest of its batch, its length and its checksum."""
_HARMLESS = {
    "spanwise.doc": ("Alternative", "Phrase", "Span"),
    "spanwise.redaction.stretches": ("Stretch",),
    "spanwise.formats.span_tables.layout": ("SpanRows",),
    __name__: ("_doc",),
}
_OF_DOC = [field.name for field in fields(Doc) if field.kw_only]
_DOC_VALUES = attrgetter(*_OF_DOC)
_SPAN_VALUES = attrgetter(*(field.name for field in fields(Span)))


class Journal:
    """``settings`` are all that a result depends on besides its batch.

    The file is made when a second batch is done, so a short run leaves none.
    """

    def __init__(self, path: Path, settings: object, *, resume: bool) -> None:
        self.path, self.reused = path, 0
        self._held = [digest(settings)]
        self._stream: BinaryIO | None = None
        self._is_replaying = resume and path.exists() and path.stat().st_size > len(self._held[0])
        if self._is_replaying:
            self._stream = path.open("r+b")
            if self._stream.read(len(self._held[0])) != self._held.pop():
                self._stream.close()
                raise ConfigError(
                    "The unfinished run had another model, or other rules or options. Give the "
                    "same ones, or leave out --resume to start again."
                )

    def take(self, batch: bytes) -> bytes | None:
        """The next result, as long as the input has been the same as before."""
        if not (self._is_replaying and self._stream):
            return None
        start, head = self._stream.tell(), self._stream.read(_HEAD.size)
        if len(head) == _HEAD.size and head.startswith(batch):
            _, size, checksum = _HEAD.unpack(head)
            if zlib.crc32(result := self._stream.read(size)) == checksum:
                self.reused += 1
                return result
        self._is_replaying = False
        self._stream.truncate(self._stream.seek(start))
        return None

    def add(self, batch: bytes, result: bytes) -> None:
        self._held.append(_HEAD.pack(batch, len(result), zlib.crc32(result)) + result)
        if self._stream is None and len(self._held) > 2:
            self.path.unlink(missing_ok=True)
            flags = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
            self._stream = os.fdopen(os.open(self.path, flags, 0o600), "wb")
        if self._stream is not None:
            self._stream.writelines(self._held)
            self._stream.flush()
            self._held = []

    def close(self) -> bool:
        """Whether there is anything to resume from."""
        if self._stream is not None:
            self._stream.close()
        return self._stream is not None


def digest(value: object) -> bytes:
    return hashlib.blake2b(
        json.dumps(value, default=str, check_circular=False).encode(), digest_size=16
    ).digest()


def packed(result: object) -> bytes:
    pickler = pickle.Pickler(stream := io.BytesIO())
    pickler.dispatch_table = {Doc: _reduced}
    pickler.dump(result)
    return stream.getvalue()


def _reduced(doc: Doc) -> tuple[Any, ...]:
    """Spans are stored as tuples, which is several times as fast as a dataclass's own way."""
    return _doc, (doc.text, list(map(_SPAN_VALUES, doc.spans)), _DOC_VALUES(doc))


def _doc(text: str, spans: list[Any], values: tuple[Any, ...]) -> Doc:
    return Doc(text, list(starmap(Span, spans)), **dict(zip(_OF_DOC, values, strict=True)))


def unpacked(result: bytes) -> Any:
    return _PlainUnpickler(io.BytesIO(result)).load()


class _PlainUnpickler(pickle.Unpickler):
    """A journal lies where others may be able to write, so it can name nothing that runs."""

    def find_class(self, module: str, name: str) -> Any:
        if name in _HARMLESS.get(module, ()):
            return super().find_class(module, name)
        raise ConfigError("The unfinished run is damaged. Leave out --resume to start again.")

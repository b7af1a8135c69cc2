"""The strings and long numbers of JSON as pieces. Only what changes is spelt anew."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

from spanwise.documents.annotations import Annotations, Path
from spanwise.documents.base import Part, Piece, Results, verbatim
from spanwise.documents.fields import context_of, distinct, field_of_key, path_of
from spanwise.documents.file import File
from spanwise.errors import Source
from spanwise.formats.records import scanning
from spanwise.formats.records.fields import encode

LONG_NUMBER = 6
"""A whole number of this many digits is read, as it may be a card's or a telephone's."""
_LONG = re.compile(rf"-?(\d{{{LONG_NUMBER},}})(?:\.0)?")
_SHORT_CODES = re.compile(
    r"(?i)(?<![a-z])(?:zip|pin|plz|cv[cv]|otp|(?:post|postal|zip|pin)_?code)$"
)
"""Under such a key, a shorter number is read too."""
_MOST_CHARACTERS = 50_000

Scanned = tuple[Any, Source, int]


class _Slot(NamedTuple):
    """Where a key or a value is stored, and its text."""

    path: Path
    start: int
    end: int
    is_key: bool
    text: str


def value_parts(file: File, stored: str, values: Sequence[Scanned]) -> Iterator[Part]:
    """A part for each of the ``values`` scanned in ``stored``, or several for a long one."""
    writer = _Writer(file, stored)
    scalars = scanning.scalars(stored)
    scalar = next(scalars, None)
    for value, source, value_end in values:
        annotations = Annotations.of(value)
        slots: list[_Slot] = []
        copies: list[_Slot] = []
        while scalar is not None and scalar[1] < value_end:
            (path, start, end, is_key), scalar = scalar, next(scalars, None)
            if annotations and not is_key and annotations.follows(path):
                copies.append(_Slot(path, start, end, is_key, ""))
            elif (text := _text(stored[start:end], path, is_key)) is not None:
                if slots and not annotations and start - slots[0].start > _MOST_CHARACTERS:
                    yield writer.part(slots, source)
                    slots = []
                slots.append(_Slot(path, start, end, is_key, text))
        yield writer.part(slots, source, annotations, copies)
    yield verbatim(file, stored[writer.read :])


def _text(literal: str, path: Path, is_key: bool) -> str | None:
    """The text to read, if there is any. Null is empty, so that its field is known to be there."""
    if is_key:
        return str(path[-1])
    if literal.startswith('"'):
        return str(json.loads(literal)) if "\\" in literal else literal[1:-1]
    number = _LONG.fullmatch(literal)
    if not number and literal.isdigit() and _has_short_codes(path[-1:]):
        return literal
    return number[1] if number else "" if literal == "null" else None


class _Writer:
    def __init__(self, file: File, stored: str) -> None:
        self._file, self._stored, self.read = file, stored, 0
        self._new_keys = defaultdict[Path, Counter[str]](Counter)

    def part(
        self,
        slots: list[_Slot],
        source: Source,
        annotations: Annotations | None = None,
        copies: Sequence[_Slot] = (),
    ) -> Part:
        pieces = []
        for slot in slots:
            field, place, names = _described(slot.path)
            field = field_of_key(slot.text) if slot.is_key else field
            pieces.append(Piece(slot.text, field, place, source.line, names))
        if annotations:
            pieces.append(
                Piece(annotations.text, None, annotations.key, source.line, (annotations.key,))
            )
        start, self.read = self.read, max([self.read, *(slot.end for slot in (*slots, *copies))])
        return Part(pieces, partial(self._write, start, self.read, slots, annotations, copies))

    def _write(
        self,
        at: int,
        end: int,
        slots: list[_Slot],
        annotations: Annotations | None,
        copies: Sequence[_Slot],
        results: Results,
    ) -> bytes:
        pairs = zip(slots, results, strict=False)
        changes: list[tuple[_Slot, object]] = [
            (slot, self._distinct(slot, new.text)) for slot, new in pairs if new.text != slot.text
        ]
        # Of a key that is given twice, only the last value was read.
        if annotations and (results[-1].edits or len({s.path for s in copies}) < len(copies)):
            changes += [(slot, annotations.moved(slot.path, results[-1])) for slot in copies]
        spelt = []
        for slot, new in sorted(changes, key=lambda change: change[0].start):
            is_escaped = self._stored.isascii()
            literal = json.dumps(new) if is_escaped else encode({"": new}, None)[5:-1]
            spelt += [self._stored[at : slot.start], literal]
            at = slot.end
        return self._file.encode("".join([*spelt, self._stored[at:end]]))

    def _distinct(self, slot: _Slot, new: str) -> str:
        return distinct(new, self._new_keys[slot.path[:-1]]) if slot.is_key else new


@lru_cache(maxsize=4096)
def _has_short_codes(keys: Path) -> bool:
    return any(_SHORT_CODES.search(str(key)) for key in keys)


@lru_cache(maxsize=4096)
def _described(path: Path) -> tuple[str | None, str, tuple[str, ...]]:
    names = tuple(key for key in path if isinstance(key, str))
    return context_of(names), path_of(path), names

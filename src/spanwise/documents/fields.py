"""The names of columns and keys: which fields the user wants read, and which names are context."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING

from spanwise.errors import ConfigError, quote
from spanwise.formats.options import Notes

if TYPE_CHECKING:
    from spanwise.documents.base import Piece

KEY_FIELD = "\0identifier"
"""The field of a piece that is a key, and looks like one that a programmer chose."""
_IDENTIFIER = re.compile(r"(?!.*\d{4})[A-Za-z_$@#][A-Za-z0-9_$:-]{0,63}")
_HEADING = re.compile(r"(?!.*(?:\d{3}|\w@))(?=.*[^\W\d_]).{1,48}")
_VAGUE = {"name", "first", "last", "middle", "id", "number", "no", "date", "value", "code"}
_MOST_NAMED = 20


class Fields:
    """``only`` are the text columns, if any were named, and ``kept`` are never read.

    A name matches in any case. In nested data it may be any key on the way to a value, or a path
    such as ``user.id``.
    """

    def __init__(self, only: Iterable[str] | None = None, kept: Iterable[str] | None = None):
        self.only, self.kept = list(dict.fromkeys(only or ())), list(kept or ())
        self._only, self._kept = set(map(_loose, self.only)), set(map(_loose, self.kept))
        if self._only & self._kept:
            raise ConfigError("--text-column and --keep-field name the same field. Choose one.")
        self._met: set[str] = set()
        self._has_columns = False
        self._left: dict[str, None] = {}

    @property
    def text_column(self) -> str:
        return self.only[0] if self.only else "text"

    def to_read(self, pieces: Sequence["Piece"]) -> list[bool]:
        """For each piece of a record. A record that has none of the text columns is read whole."""
        if not (self._only or self._kept):
            return [True] * len(pieces)
        matches = [self._matches(piece) for piece in pieces]
        pairs = list(zip(pieces, matches, strict=True))
        has_text = any(match & self._only for piece, match in pairs if piece.field != KEY_FIELD)
        wanted = []
        for piece, match in pairs:
            is_left = has_text and bool(piece.names) and not match
            if is_left and piece.names and len(self._left) <= _MOST_NAMED:
                self._left[piece.names[0]] = None
            wanted.append(not (is_left or match & self._kept))
        return wanted

    def is_tagged(self, piece: "Piece") -> bool:
        if piece.field == KEY_FIELD:
            return False
        return not self._only or piece.names is None or bool(self._matches(piece))

    def finish(self, notes: Notes) -> None:
        """Refuse a text column that never came, and name the fields that were not read."""
        for name in self.only:
            if self._has_columns and _loose(name) not in self._met:
                raise ConfigError(f"No field is named {name!r:.60}. Check --text-column.")
        for name in self.kept:
            if _loose(name) not in self._met:
                notes.add(f"no field is named {name!r:.60}; check --keep-field", None)
        if self._left:
            names = [name if is_heading(name) else "(not shown)" for name in self._left]
            listed = ", ".join(names[:_MOST_NAMED] + ["…"] * (len(names) > _MOST_NAMED))
            notes.add(f"as --text-column was given, these fields were not read: {listed}", None)

    def _matches(self, piece: "Piece") -> frozenset[str]:
        self._has_columns |= bool(piece.names)
        names = (piece.field or "",) if piece.names is None else piece.names
        match = _spellings(names) & (self._kept if piece.names is None else self._only | self._kept)
        self._met |= match
        return match


@lru_cache(maxsize=4096)
def is_identifier(key: str) -> bool:
    """Whether a key looks like one that a programmer chose."""
    return _IDENTIFIER.fullmatch(key) is not None


def field_of_key(key: str) -> str | None:
    return KEY_FIELD if is_identifier(key) else None


def distinct(new: str, given: Counter[str]) -> str:
    """Two hidden keys must not become one, or a parser would lose a value."""
    given[new] += 1
    return new if given[new] == 1 else f"{new} ({given[new]})"


def is_heading(name: str) -> bool:
    """Whether a text may be the name of a field, and not a value in a table with no header."""
    return _HEADING.fullmatch(name) is not None


@lru_cache(maxsize=4096)
def context_of(names: tuple[str, ...]) -> str | None:
    """The innermost name, after its parent if it says little alone: ``customer name``."""
    headings = list(filter(is_heading, names))
    return " ".join(headings[-1 - (headings[-1].lower() in _VAGUE) :]) if headings else None


def path_of(path: Iterable[str | int]) -> str:
    """The way to a nested value for a report, without the keys that may be data."""
    return ".".join(str(key) if isinstance(key, int) or is_identifier(key) else "*" for key in path)


def find_column(names: Sequence[str], wanted: str) -> int | None:
    """The place of a column. An exact name goes before one in another case."""
    if wanted in names:
        return names.index(wanted)
    loose = list(map(_loose, names))
    return loose.index(key) if (key := _loose(wanted)) in loose else None


def no_column(names: Sequence[str], wanted: str) -> str:
    """The message for a table without the text column."""
    quoted = dict.fromkeys(quote(name, 30) for name in names[:_MOST_NAMED])
    shown = ", ".join(quoted) + ", …" * (len(names) > _MOST_NAMED)
    return f"no column is named {wanted!r:.60}; give --text-column one of {shown}"


def _loose(name: str) -> str:
    return name.strip().casefold()


@lru_cache(maxsize=4096)
def _spellings(names: tuple[str, ...]) -> frozenset[str]:
    loose = list(map(_loose, names))
    return frozenset([*loose, *accumulate(loose, "{}.{}".format)])

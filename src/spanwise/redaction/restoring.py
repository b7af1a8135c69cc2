"""Find the stand-ins in a text, as a language model may have rewritten them, and undo them."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from os import PathLike
from typing import NamedTuple

from spanwise.redaction.edits import Edit, Redacted
from spanwise.redaction.key import Entries, Entry, Key
from spanwise.redaction.mentions import Mentions

_OPEN, _CLOSE = r"(?:\\?[\[【［〔{<]|%5B)", r"(?:\\?[\]】］〕}>]|%5D)"
_NUMBER = re.compile(r"[0-9](?:(?<=_.)| ?[\\\]】］〕}>%])")
"""Every numbered stand-in holds this, which is far quicker to look for."""
_CONTEXT = 24


class Sighting(NamedTuple):
    """Characters that read as a ``stand_in``, which is in the form in which it is given out."""

    start: int
    end: int
    stand_in: str
    label: str


class Reader:
    """Finds what reads as one of a key's stand-ins. Redaction and restoring must agree on that."""

    def __init__(self) -> None:
        self._fakes, self._last_row = Mentions[Entry](), 0
        self._numbered = _numbered_forms(frozenset())

    def catch_up(self, entries: Entries, labels: Iterable[str] = ()) -> None:
        """Learn the key's labels and new fakes, and any other ``labels`` that may be given out."""
        self._numbered = _numbered_forms(frozenset([*entries.labels(), *labels]))
        for self._last_row, entry in entries.fakes_after(self._last_row):  # noqa: B020
            self.add_fake(entry)

    def add_fake(self, entry: Entry) -> None:
        if not entry.stand_in.startswith("["):
            self._fakes.add(entry.stand_in, entry)
            self._fakes.add(entry.stand_in.upper(), entry)

    def may_find(self, text: str) -> bool:
        return bool(self._fakes.values or _NUMBER.search(text))

    def find(self, text: str) -> Iterator[Sighting]:
        """In order, and without overlap."""
        done = 0
        for match in self._numbered.finditer(text):
            yield from self._fakes_in(text, done, match.start())
            label = re.sub(r"[\W_]+", "_", match["label"] or match["bare"] or match["any"]).upper()
            number = int(match["number"] or match["bare_number"] or match["any_number"])
            yield Sighting(*match.span(), f"[{label}_{number}]", label)
            done = match.end()
        yield from self._fakes_in(text, done, len(text))

    def _fakes_in(self, text: str, origin: int, end: int) -> Iterator[Sighting]:
        for start, stop, entry in self._fakes.find(text[origin:end]):
            yield Sighting(origin + start, origin + stop, entry.stand_in, entry.label)


@lru_cache(maxsize=32)
def _numbered_forms(labels: frozenset[str]) -> re.Pattern[str]:
    """In brackets of any kind, a stand-in may have any case and spaces, and Markdown's escapes.

    Without brackets it must be ``PERSON_1`` or ``Person_1``, as ``Person 1`` is ordinary prose.
    """
    parts = [[re.escape(word) for word in label.split("_")] for label in sorted(labels)]
    loose = "|".join(r"(?:\\?_|[ -])".join(words) for words in parts) or "(?!)"
    cased = (each for words in parts for each in (words, [word.title() for word in words]))
    strict = "|".join(r"\\?_".join(words) for words in cased) or "(?!)"
    return re.compile(
        rf"{_OPEN} ?(?P<label>(?i:{loose}))(?:\\?_|[ -])?#?(?P<number>[0-9]{{1,9}}) ?{_CLOSE}"
        rf"|\[(?P<any>[A-Z][A-Z_]{{0,60}})_(?P<any_number>[0-9]{{1,9}})\]"
        rf"|(?<![A-Za-z0-9])(?P<bare>{strict})\\?_(?P<bare_number>[0-9]{{1,9}})(?![A-Za-z0-9])"
    )


def place_of(text: str, start: int, end: int) -> bytes | None:
    """A digest of a stand-in with the text beside it in its line, if there is any.

    A value has one stand-in however it is spelt, so its other spellings are remembered by place.
    """
    before = re.split("[\r\n]", text[max(start - _CONTEXT, 0) : start])[-1]
    after = re.split("[\r\n]", text[end : end + _CONTEXT])[0]
    if not (before + after).strip():
        return None
    place = f"{before}{text[start:end]}{after}\0{len(before)}"
    return hashlib.blake2b(place.encode("utf-8", "surrogatepass"), digest_size=12).digest()


def restored(text: str, reader: Reader, entries: Entries) -> Redacted:
    """The text with its originals. Each edit has one in the place of its ``stand_in``."""
    reader.catch_up(entries)
    edits = []
    for start, end, stand_in, label in reader.find(text):
        if (entry := entries.of_stand_in(stand_in)) and (original := entry.original) is not None:
            if not stand_in.startswith("[") and text[start:end] != stand_in:
                original = original.upper()
            place = place_of(text, start, end)
            edits.append(
                Edit(start, end, label, 1.0, (place and entries.spelling(place)) or original)
            )
    return Redacted.of(text, edits)


def restorer(path: str | PathLike[str]) -> Callable[[str], Redacted]:
    """A function that restores texts from a key. It needs no model, and never changes the key."""
    key, reader = Key(path, writes=False), Reader()

    def restore(text: str) -> Redacted:
        with key.opened() as entries:
            return restored(text, reader, entries)

    return restore

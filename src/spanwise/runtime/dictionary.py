"""A user's dictionary, compiled for matching. It belongs to no model, and changes none."""

import math
import unicodedata
import warnings
from collections.abc import Iterable, Mapping
from functools import cache
from os import PathLike
from typing import NamedTuple

import numpy as np
import regex

from spanwise.errors import DataError, DataWarning, Source, located
from spanwise.matching import occurrences
from spanwise.matching.hashing import EMPTY, Keys, bucket_table
from spanwise.text.entries import LONGEST_ENTRY, Entry
from spanwise.text.joined import Indices, JoinedTexts
from spanwise.text.normalise import folded_points, normalise
from spanwise.text.points import Points, PointTable, code_points

_KIND = regex.compile(r"(\s)|([\p{Cc}\p{DI}])|(\p{Latin})|(\d)|([\p{L}\p{N}])|(.)", regex.DOTALL)
"""A group for each kind of ``matching.occurrences``."""


class Rule(NamedTuple):
    """What entries may share: all but the text."""

    label: str | None
    weight: float
    is_word: bool


class Matches(NamedTuple):
    """Occurrences of entries, in order: their first and last units, and their rules' numbers."""

    first: Indices
    last: Indices
    rule: Indices


class Dictionary:
    """Texts that a model must, should or must not find as spans.

    ``entries`` maps texts to labels, or lists texts and ``Entry`` objects. Compile a large one
    once, and give it to any number of calls and models.
    """

    def __init__(
        self,
        entries: Mapping[str, str | None] | Iterable[str | Entry],
        *,
        ignore_case: bool = False,
    ) -> None:
        listed = _listed(entries)
        self._size, self._ignore_case = len(listed), ignore_case
        numbers: dict[tuple[str | None, float, bool], int] = {}
        rules = [numbers.setdefault((e.label, e.weight, e.is_word), len(numbers)) for e in listed]
        self._rules = [Rule(*each) for each in numbers]
        self._forces = np.array([rule.weight == math.inf for rule in self._rules], np.bool_)
        texts, owners = _spellings(listed)
        points, sizes = code_points("".join(texts)), np.fromiter(map(len, texts), np.int64)
        keys, self._prefixes = occurrences.compile_keys(
            self._plain(points), _kinds()[points], sizes
        )
        for owner in owners[keys == EMPTY][:1]:
            message = f"The entry {listed[owner].text!a} is invisible. Remove it."
            raise DataError(message, listed[owner].source)
        rows = np.array(rules, np.int64)[owners]
        kept = self._distinct(keys, rows, owners, listed)
        self._tables = keys[kept], bucket_table(keys[kept]), rows[kept].astype(np.uint32)

    @classmethod
    def read(
        cls,
        path: str | PathLike[str],
        *,
        format: str | None = None,
        encoding: str = "utf-8",
        ignore_case: bool = False,
    ) -> "Dictionary":
        """Read a file. Its ``format`` is ``list`` or ``jieba``, and else follows from its look."""
        from spanwise.formats.dictionaries import parse_entries
        from spanwise.formats.lines import read_lines

        entries = list(parse_entries(read_lines(str(path), encoding), format))
        if not entries:
            warnings.warn(f"{path}: the dictionary is empty.", DataWarning, stacklevel=2)
        return cls(entries, ignore_case=ignore_case)

    @classmethod
    def parse(
        cls, content: str, *, format: str | None = None, ignore_case: bool = False
    ) -> "Dictionary":
        """Like ``read``, for what a file would hold."""
        from spanwise.formats.dictionaries import parse_entries

        texts = regex.split(r"\r\n?|\n", content.removeprefix("\ufeff"))
        lines = ((text, Source("the dictionary", at)) for at, text in enumerate(texts, 1))
        return cls(parse_entries(lines, format), ignore_case=ignore_case)

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<spanwise.Dictionary: {self._size:,} entries>"

    def _find(self, joined: JoinedTexts) -> Matches:
        """Of forced matches that overlap, the longest stands, and of equals the first."""
        text = (
            self._plain(joined.points),
            _kinds()[joined.points],
            joined.starts,
            joined.ends,
            joined.bounds,
        )
        found = occurrences.find(*text, LONGEST_ENTRY, self._prefixes, *self._tables)
        first, last, rule = found.T
        forced = self._forces[rule]
        shortness = (first - last).astype(np.int16)
        order = np.flatnonzero(forced)[shortness[forced].argsort(kind="stable")]
        standing = occurrences.settle(found, order, len(joined.starts))
        return Matches(first[standing], last[standing], rule[standing])

    def _plain(self, points: Points) -> Points:
        return (folded_points(True) if self._ignore_case else _plain_points())[points]

    def _distinct(self, keys: Keys, rows: Indices, owners: Indices, listed: list[Entry]) -> Indices:
        """In order of key: the last forced entry of each text, and the last of each other label."""
        labels: dict[str | None, int] = {}
        topics = np.array([labels.setdefault(rule.label, len(labels)) for rule in self._rules])
        topic = np.where(self._forces, -1, topics)[rows]
        order = np.lexsort((owners, topic, keys))
        early, late = order[:-1], order[1:]
        repeated = (keys[early] == keys[late]) & (topic[early] == topic[late])
        if len(losers := np.unique(owners[early[repeated & (rows[early] != rows[late])]])):
            entry = listed[losers[0]]
            message = f"{entry.text[:40]!r} gives way to a later entry with the same text."
            message = located(f"{message} Such entries: {len(losers):,}.", entry.source)
            warnings.warn(message, DataWarning, stacklevel=3)
        return np.delete(order, np.flatnonzero(repeated))


def _listed(entries: Mapping[str, str | None] | Iterable[str | Entry]) -> list[Entry]:
    if isinstance(entries, str | bytes | PathLike):
        raise TypeError("A dictionary is a mapping or a list. For a file, use Dictionary.read.")
    if isinstance(entries, Mapping):
        return [Entry(text, label) for text, label in entries.items()]
    return [each if isinstance(each, Entry) else Entry(each) for each in entries]


def _spellings(entries: list[Entry]) -> tuple[list[str], Indices]:
    """Each text with its accents as given, composed and decomposed, and the entry of each."""
    texts, owners = [entry.text for entry in entries], list(range(len(entries)))
    for number, entry in enumerate(entries):
        for form in ("NFC", "NFD"):
            if not unicodedata.is_normalized(form, entry.text):
                texts.append(unicodedata.normalize(form, entry.text))
                owners.append(number)
    return texts, np.array(owners, np.int64)


@cache
def _plain_points() -> PointTable:
    return PointTable(lambda each: ord(normalise(each, simplify=True)[0]), np.uint32)


@cache
def _kinds() -> PointTable:
    def kind(character: str) -> int:
        match = _KIND.match(" " if character.isspace() else character)
        assert match is not None
        return match.lastindex or 0

    return PointTable(kind, np.int8)

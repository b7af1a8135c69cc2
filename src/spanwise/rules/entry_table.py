"""A dictionary's entries as a hash table, and their occurrences in texts."""

import math
import unicodedata
import warnings
from copy import copy
from functools import cache, cached_property
from itertools import pairwise

import numpy as np
import regex

from spanwise.errors import DataError, DataWarning, located, quote
from spanwise.jit.arrays import Array, Indices
from spanwise.rules import occurrences
from spanwise.rules.entries import LONGEST_ENTRY, Entry, Rule, rule_of
from spanwise.rules.search_form import STRAIGHT_PUNCTUATION
from spanwise.text.code_points import PointTable, code_points
from spanwise.text.concatenation import JoinedTexts
from spanwise.text.hashing import EMPTY, Keys, bucket_table
from spanwise.text.normalise import fold, normalise

_KIND = regex.compile(r"(\s)|([\p{Cc}\p{DI}])|(\p{Latin})|(\d)|([\p{L}\p{N}])|(.)", regex.DOTALL)
"""A group for each kind of ``rules.occurrences``."""


class EntryTable:
    """Keeps the hash of each entry's text, and the number of its rule among ``rules``."""

    def __init__(self, entries: list[Entry], ignore_case: bool) -> None:
        numbers: dict[tuple[str | None, float, bool, bool], int] = {}
        rules = [numbers.setdefault(rule_of(entry), len(numbers)) for entry in entries]
        self._rules = np.array(rules, np.uint32)
        firsts = np.unique(self._rules, return_index=True)[1].tolist()
        self.rules = [Rule(*rule_of(entries[at]), entries[at].source) for at in firsts]
        texts = [entry.text for entry in entries]
        # The texts are kept, in little room, because redaction wants them in any case.
        self._texts, self._sizes = "".join(texts), np.fromiter(map(len, texts), np.uint16)
        invisible, losers = self._compile(texts, ignore_case)
        for entry in (entries[at] for at in invisible[:1]):
            raise DataError(f"The entry {entry.text!a} is invisible. Remove it.", entry.source)
        for entry in (entries[at] for at in losers[:1]):
            message = f"{quote(entry.text, 40)} gives way to a later entry with the same text."
            message = located(f"{message} Such entries: {len(losers):,}.", entry.source)
            warnings.warn(message, DataWarning, stacklevel=3)

    @cached_property
    def in_any_case(self) -> "EntryTable":
        """A table of the same entries that ignores case."""
        other = copy(self)
        if not self._ignore_case:
            ends = pairwise([0, *self._sizes.cumsum(dtype=np.int64).tolist()])
            other._compile([self._texts[start:end] for start, end in ends], ignore_case=True)
        return other

    def _compile(self, entries: list[str], ignore_case: bool) -> tuple[Indices, Indices]:
        """Fill the table. Give the entries that are invisible, and those that others displace."""
        texts, owners = _spellings(entries, ignore_case)
        points, sizes = code_points("".join(texts)), np.fromiter(map(len, texts), np.int64)
        keys, self._prefixes = occurrences.compile_keys(
            _plain_points(ignore_case)[points], _kinds()[points], sizes
        )
        rows, self._ignore_case = self._rules[owners], ignore_case
        kept, losers = self._distinct(keys, rows, owners)
        self._tables = keys[kept], bucket_table(keys[kept]), rows[kept]
        return owners[keys == EMPTY], losers

    def find(self, joined: JoinedTexts) -> Indices:
        """Every occurrence, as rows of (first unit, last unit, rule) in order.

        A unit such as ``Mr.`` is searched as two, so that it matches with or without its period.
        """
        dotted = joined.points.take(joined.ends - 1) == ord(".")
        if not (dotted.any() and (dotted := dotted & (joined.ends - joined.starts > 1)).any()):
            return self._find(joined)
        periods = joined.ends[dotted] - 1
        finer = copy(joined).cut(
            np.union1d(joined.starts, periods), np.union1d(joined.ends, periods)
        )
        found, unit = self._find(finer), joined.ends.searchsorted(finer.starts, "right")
        found = found[finer.starts[found[:, 0]] == joined.starts[unit[found[:, 0]]]]
        found = found[np.lexsort((-found[:, 1], unit[found[:, 1]], found[:, 0]))]  # Mr. before Mr
        found[:, :2] = unit[found[:, :2]]
        return found[np.sort(np.unique(found, axis=0, return_index=True)[1])]

    def _find(self, joined: JoinedTexts) -> Indices:
        points, kinds = _plain_points(self._ignore_case)[joined.points], _kinds()[joined.points]
        units = joined.starts, joined.ends, joined.bounds
        found = occurrences.find(
            points, kinds, *units, LONGEST_ENTRY, self._prefixes, *self._tables
        )
        if joined.words is None or not len(found):
            return found
        words = joined.words()
        dots = words.ends[joined.points.take(words.ends - 1) == ord(".")] - 1
        starts, ends = joined.starts[found[:, 0]], joined.ends[found[:, 1]]
        return found[np.isin(starts, words.starts) & np.isin(ends, np.append(words.ends, dots))]

    def _distinct(self, keys: Keys, rows: Array, owners: Indices) -> tuple[Indices, Indices]:
        """In order of key: the last forced entry of each text, and the last of each other label.

        Also the entries that give way to one with another rule.
        """
        labels: dict[str | None, int] = {}
        topics = [
            -1 if rule.weight == math.inf else labels.setdefault(rule.label, len(labels))
            for rule in self.rules
        ]
        topic = np.array(topics)[rows]
        order = np.lexsort((owners, topic, keys))
        early, late = order[:-1], order[1:]
        repeated = (keys[early] == keys[late]) & (topic[early] == topic[late])
        losers = np.unique(owners[early[repeated & (rows[early] != rows[late])]])
        return np.delete(order, np.flatnonzero(repeated)), losers


def _spellings(entries: list[str], ignore_case: bool) -> tuple[list[str], Indices]:
    """Each text with its accents as given, composed and decomposed, and the entry of each.

    Where case is ignored, ``Strauß`` is also spelt ``STRAUSS``.
    """
    texts, owners = entries.copy(), list(range(len(entries)))
    for number, text in enumerate(entries):
        for form in ("NFC", "NFD"):
            if not unicodedata.is_normalized(form, text):
                texts.append(unicodedata.normalize(form, text))
                owners.append(number)
        if ignore_case and len(text.upper()) != len(text):
            texts.append(text.upper())
            owners.append(number)
    return texts, np.array(owners, np.int64)


@cache
def _plain_points(ignore_case: bool) -> PointTable:
    def plain(character: str) -> int:
        form = normalise(character.translate(STRAIGHT_PUNCTUATION), simplify=True)
        return ord((fold(form) if ignore_case else form)[0])

    return PointTable(plain, np.uint32)


@cache
def _kinds() -> PointTable:
    def kind(character: str) -> int:
        match = _KIND.match(" " if character.isspace() else character)
        assert match is not None
        return match.lastindex or 0

    return PointTable(kind, np.int8)

"""Where a dictionary's entries and patterns, and a document's own spans, lie among the units."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from spanwise.jit.arrays import Indices, Mask
from spanwise.rules import nested_matches, occurrences
from spanwise.rules.dictionary import Dictionary
from spanwise.rules.entries import LONGEST_ENTRY
from spanwise.rules.patterns import find_all
from spanwise.rules.unit_cuts import cut_units, touched_units
from spanwise.text.concatenation import JoinedTexts

_NO_ROWS = np.empty((0, 3), np.int64)


class Matches(NamedTuple):
    """Matches in order: their first and last units, and their rules' numbers."""

    first: Indices
    last: Indices
    rule: Indices


class Matcher:
    """Finds the matches of a dictionary's rules, or only of those that are ``wanted`` [R]."""

    def __init__(self, dictionary: Dictionary, wanted: Mask | None = None) -> None:
        self.rules, self._tables = dictionary._rules, dictionary._tables
        self.weights = np.array([rule.weight for rule in self.rules])
        self._wanted = wanted
        self._first_pattern = len(self.rules) - len(dictionary._patterns)
        self._patterns = {
            number: pattern
            for number, pattern in enumerate(dictionary._patterns, self._first_pattern)
            if wanted is None or wanted[number]
        }

    def standing(
        self,
        joined: JoinedTexts,
        texts: Sequence[str],
        kept: Indices | None = None,
        layers: Indices | None = None,
    ) -> Matches:
        """Of forced matches that overlap, the longest stands, and of equals the first.

        ``kept`` are rows of (start, end, rule) in characters. They are forced, and go before all.
        With a nested model's ``RuleTable.nested_layers``, one match may lie inside another.
        """
        if kept is not None:
            cut_units(joined, kept[:, 0], kept[:, 1])
        found = self.all(joined, texts)
        first_kept, units = len(found), len(joined.starts)
        forced = np.flatnonzero(self.weights[found[:, 2]] == math.inf)
        shortness = found[forced, 0] - found[forced, 1]
        is_small = shortness.min(initial=0) > -(2**15)  # NumPy sorts 16-bit numbers in linear time
        order = forced[
            (shortness.astype(np.int16) if is_small else shortness).argsort(kind="stable")
        ]
        if kept is not None:
            own = _in_units(joined, kept)
            order = np.concatenate([len(found) + np.arange(len(own)), order])
            found = np.concatenate([found, own])
        if layers is None or not len(found):
            stands = occurrences.settle(found, order, units)
        else:
            own = layers[found[:, 2]]
            stands = nested_matches.settle(found, order, own, units, first_kept, LONGEST_ENTRY)
        if kept is not None:
            return Matches(*np.ascontiguousarray(_sorted(found[stands]).T))
        return Matches(*(part[stands] for part in found.T))

    def all(self, joined: JoinedTexts, texts: Sequence[str]) -> Indices:
        """Every match, as rows of (first unit, last unit, rule). Patterns cut the units first."""
        parts = [self._of_patterns(joined, texts)] if self._patterns else []
        offset = 0
        for index, table in enumerate(self._tables):
            found = table.find(joined)
            found[:, 2] += offset
            offset += len(table.rules)
            parts.insert(index, found if self._wanted is None else found[self._wanted[found[:, 2]]])
        if len(parts) == 1 and not self._patterns:
            return parts[0]
        return self._without_exceptions(_sorted(np.concatenate([_NO_ROWS, *parts])))

    def _of_patterns(self, joined: JoinedTexts, texts: Sequence[str]) -> Indices:
        """A match that is weighed down cuts nothing, and counts only if it is whole units."""
        numbers, origins = list(self._patterns), joined.origins.tolist()
        rows = [
            (origins[text] + start, origins[text] + end, numbers[index])
            for text, index, offsets in find_all(list(self._patterns.values()), texts)
            for start, end in offsets
        ]
        found = np.array(rows, np.int64).reshape(-1, 3)
        is_for = self.weights[found[:, 2]] > 0
        cut_units(joined, found[is_for, 0], found[is_for, 1])
        units = _in_units(joined, found[~is_for], exactly=True)
        return np.concatenate([_in_units(joined, found[is_for]), units])

    def _without_exceptions(self, found: Indices) -> Indices:
        """Drop a pattern's match where something else forbids just that span."""
        weights = self.weights[found[:, 2]]
        patterns = np.flatnonzero((found[:, 2] >= self._first_pattern) & (weights > 0))
        forbidding = found[weights == -math.inf].tolist() if len(patterns) else []
        if not (banned := {(first, last, self.rules[r].label) for first, last, r in forbidding}):
            return found
        is_banned = [
            (first, last, None) in banned or (first, last, self.rules[rule].label) in banned
            for first, last, rule in found[patterns].tolist()
        ]
        return np.delete(found, patterns[is_banned], axis=0)


def _in_units(joined: JoinedTexts, rows: Indices, *, exactly: bool = False) -> Indices:
    """From rows of (start, end, rule) in characters. Blank stretches are dropped."""
    first, last = touched_units(joined, rows[:, 0], rows[:, 1])
    visible = first <= last
    first, last, rows = first[visible], last[visible], rows[visible]
    units = np.column_stack([first, last, rows[:, 2]])
    if exactly:
        return units[(joined.starts[first] >= rows[:, 0]) & (joined.ends[last] <= rows[:, 1])]
    return units


def _sorted(rows: Indices) -> Indices:
    return rows[np.lexsort((rows[:, 1], rows[:, 0]))]

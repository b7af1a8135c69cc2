"""The features of units and of words, and the hash tables that hold their rows of weights.

A row's first cell is a check number, which is 0 if the row is free. A feature that finds another's
check number has no weights.
"""

from functools import reduce

from spanwise.backends.tables import word_list
from spanwise.backends.tables.path import frequency
from spanwise.backends.tables.sheet import ROW, Sheet
from spanwise.backends.tables.units import ADDRESS, mixed
from spanwise.backends.tables.word_list import COUNT, MARKS, TAGS
from spanwise.jit.tracing import INTEGER, SINGLE, Operand, Tensor, Value, minimum, where

SCALE = 1 / 16
"""What a stored weight of 1 adds to a score."""
CUTS = {1: -1, 2: 0, 3: 1, 4: 2}
"""The cells of a unit's row that score a cut, and how far from the unit that boundary is."""
SINGLES = {5: -1, 6: 0, 7: 1}
"""The same for the cells that score a unit's being a word by itself."""


def unit_features(sheet: Sheet, at: Value) -> list[Value]:
    """The keys of a unit's features: the characters around it, and what the word list says."""
    left, own, right, further = (sheet.shape[at + step] for step in range(-1, 3))
    role, sort = sheet.role[at], sheet.sort[at]
    before, after = sheet.sort_before[at], sheet.sort_after[at]
    kinds = [_outline(sheet, at + step) for step in range(-1, 2)]
    repeats = _packed(1, own == left, own == right, own == further, left == right)
    lone = _packed(1, sheet.role[at - 1] == 0, sheet.role[at + 1] == 0)
    edges = _packed(8, sheet.starting[at], sheet.ending[at], sheet.crossing[at], role)
    return _keys(
        [own],
        [_packed(25, own, right)],
        [_packed(25, left, own), right],
        [sheet.word[at], role],
        [_packed(12, own, role, lone)],
        [_packed(12, own, role, before)],
        [_packed(12, own, role, after)],
        [_packed(12, sort, role, sheet.frequency[at])],
        [_packed(12, sort, role, before, after)],
        [edges],
        [_packed(25, kinds[0], kinds[1]), _packed(25, kinds[2], repeats)],
    )


def word_features(sheet: Sheet, entries: Tensor, first: Value, end: Value) -> list[Value]:
    """The keys of the features that choose a span's label."""
    word, width = word_list.key_of(sheet, first, end), minimum(end - first, 5)
    slot = word_list.find(entries, word)
    tag = entries[slot, MARKS] & (TAGS - 1)
    left, right = sheet.shape[first - 1], sheet.shape[end]
    head, tail = sheet.shape[first], sheet.shape[end - 1]
    before, after = sheet.sort[first - 1], sheet.sort[end]
    inner = [where(width > 1, sheet.shape[at], 0) for at in (first + 1, end - 2)]
    return _keys(
        [word],
        [word, left],
        [word, right],
        [word, before],
        [word, after],
        [_packed(12, head, width)],
        [_packed(12, tail, width)],
        [_packed(12, tail, tag)],
        [_packed(25, head, inner[0])],
        [_packed(25, tail, inner[1])],
        [_packed(12, tag, width, frequency(entries[slot, COUNT]))],
        [_packed(12, left, tag)],
        [_packed(12, right, tag)],
        [_packed(12, tag, before, after)],
        [_packed(12, sheet.sort[first], sheet.sort[end - 1], width)],
        [_packed(12, sheet.kind[first], sheet.kind[end - 1], width)],
    )


def slot_of(table: Tensor, key: Value) -> Value:
    return (key >> 32) * table.shape[0] >> 32


def check_of(key: Value) -> Value:
    """A signed byte that is not 0."""
    check = (key & 255) - 128
    return where(check == 0, 1, check)


def has_row(table: Tensor, key: Value) -> Value:
    return table[slot_of(table, key), 0].to(INTEGER) == check_of(key)


def summed(table: Tensor, keys: list[Value], cell: Operand = 0) -> Value:
    """The sum of ``ROW`` cells of the features' rows, as scores."""
    rows = (table.lanes(slot_of(table, key), cell, count=ROW).to(SINGLE) for key in keys)
    kept = (row * has_row(table, key).to(INTEGER) for row, key in zip(rows, keys, strict=True))
    return reduce(Value.__add__, kept) * SCALE


def _outline(sheet: Sheet, at: Value) -> Value:
    """A unit's kind, or a run's shape."""
    return where(sheet.kind[at] >= ADDRESS, sheet.shape[at], sheet.kind[at])


def _packed(bits: int, *parts: Value) -> Value:
    """Numbers side by side. Each but the first has at most this many bits."""
    return reduce(lambda whole, part: whole.to(INTEGER) * 2**bits + part, parts)


def _keys(*features: list[Value]) -> list[Value]:
    return [
        reduce(mixed, rest, mixed(first, (number + 1) * 0x2545F4914F6CDD1D % 2**63))
        for number, (first, *rest) in enumerate(features)
    ]

"""Find a dictionary's entries in the joined texts, by the hashes of ``hashing``.

A text is hashed without its invisible characters, and with one space for whitespace between two
letters or digits. A Bloom filter of the entries' prefixes says when to stop looking.
"""

import numpy as np
from numpy.typing import NDArray

from spanwise.jit.arrays import Indices, Mask
from spanwise.jit.compiler import kernel
from spanwise.jit.lanes import prefetch
from spanwise.text.hashing import (
    EMPTY,
    Keys,
    Points,
    bloom_bits,
    bucket_end,
    bucket_of,
    bucket_start,
    mixed,
)

Kinds = NDArray[np.int8]

SPACE, INVISIBLE, LATIN, DIGIT, LETTER, SYMBOL = range(1, 7)
_BLANK = ord(" ")
_HALF = np.uint64(32)
_BLOCK = 512


@kernel
def _step(key: np.uint64, state: int, point: int, kind: int) -> tuple[np.uint64, int]:
    """``state`` is 1 after a letter or a digit, 2 after whitespace that follows one, or else 0."""
    if kind <= INVISIBLE:
        return key, 2 if kind == SPACE and state else state
    if state == 2 and kind != SYMBOL:
        key = mixed(key, _BLANK)
    return mixed(key, point), int(kind != SYMBOL)


@kernel
def _prefix_marks(key: np.uint64) -> np.uint64:
    return bloom_bits(key) << _HALF | bloom_bits(key >> np.uint64(10))


@kernel
def compile_keys(points: Points, kinds: Kinds, sizes: Indices) -> tuple[Keys, Keys]:
    """The key of each of the texts that stand end to end, and the filter of their prefixes."""
    keys, prefixes = np.empty(len(sizes), np.uint64), np.zeros(len(points) // 8 + 2, np.uint64)
    start = 0
    for entry in range(len(sizes)):
        key, state = EMPTY, 0
        for at in range(start, start + sizes[entry]):
            key, state = _step(key, state, points[at], kinds[at])
            prefixes[bucket_of(key, prefixes)] |= _prefix_marks(key)
        keys[entry], start = key, start + sizes[entry]
    return keys, prefixes


@kernel
def _splits_a_run(kinds: Kinds, at: int) -> bool:
    return 0 < at < len(kinds) and kinds[at - 1] == kinds[at] and LATIN <= kinds[at] <= DIGIT


@kernel
def find(
    points: Points,
    kinds: Kinds,
    starts: Indices,
    ends: Indices,
    bounds: Indices,
    longest: int,
    prefixes: Keys,
    keys: Keys,
    table: Keys,
    rules: Points,
) -> Indices:
    """Rows of (first unit, last unit, rule), in order of their first and then their last unit.

    All the matches that start in a block grow together, so that waits for memory overlap.
    """
    found, size = np.empty((len(starts) + _BLOCK, 3), np.int64), 0
    hashes, growing = np.empty(_BLOCK, np.uint64), np.empty((_BLOCK, 3), np.int64)
    text = 0
    for block in range(0, len(starts), _BLOCK):
        count = 0
        for unit in range(block, min(block + _BLOCK, len(starts))):
            while bounds[text + 1] <= unit:
                text += 1
            hashes[count], growing[count, 0], growing[count, 1] = EMPTY, unit, 0
            growing[count, 2] = min(bounds[text + 1] - unit, longest)
            count += not _splits_a_run(kinds, starts[unit])
        for w in range(longest):
            for each in range(count):
                key, unit, state = hashes[each], growing[each, 0] + w, growing[each, 1]
                for at in range(ends[unit - 1] if w else starts[unit], ends[unit]):
                    key, state = _step(key, state, points[at], kinds[at])
                hashes[each], growing[each, 1] = key, state
                prefetch(prefixes, (bucket_of(key, prefixes),))
                prefetch(table, (bucket_of(key, table),))
            count = _keep_prefixes(hashes, growing, count, prefixes)
            for each in range(count):
                at = bucket_start(hashes[each], table)
                prefetch(keys, (at + 1,))
                prefetch(rules, (at + 1,))
            going_on = 0
            for each in range(count):
                key, first = hashes[each], growing[each, 0]
                for at in range(bucket_start(key, table), bucket_end(key, table)):
                    if keys[at] == key and not _splits_a_run(kinds, ends[first + w]):
                        found = _with_room(found, size)
                        found[size, 0], found[size, 1], found[size, 2] = first, first + w, rules[at]
                        size += 1
                _move(hashes, growing, each, going_on)
                going_on += w + 1 < growing[going_on, 2]
            count = going_on
            if count == 0:
                break
    return _by_first(found[:size], len(starts))


@kernel
def _keep_prefixes(hashes: Keys, growing: Indices, count: int, prefixes: Keys) -> int:
    kept = 0
    for each in range(count):
        marks = _prefix_marks(hashes[each])
        passes = prefixes[bucket_of(hashes[each], prefixes)] & marks == marks
        _move(hashes, growing, each, kept)
        kept += passes
    return kept


@kernel
def _move(hashes: Keys, growing: Indices, source: int, target: int) -> None:
    hashes[target] = hashes[source]
    for field in range(3):
        growing[target, field] = growing[source, field]


@kernel
def _with_room(rows: Indices, size: int) -> Indices:
    if size < len(rows):
        return rows
    larger = np.empty((2 * size, 3), np.int64)
    for row in range(size):
        for field in range(3):
            larger[row, field] = rows[row, field]
    return larger


@kernel
def _by_first(rows: Indices, units: int) -> Indices:
    """A stable counting sort."""
    places, ordered = np.zeros(units + 1, np.int64), np.empty_like(rows)
    for row in range(len(rows)):
        places[rows[row, 0] + 1] += 1
    for unit in range(units):
        places[unit + 1] += places[unit]
    for row in range(len(rows)):
        for field in range(3):
            ordered[places[rows[row, 0]], field] = rows[row, field]
        places[rows[row, 0]] += 1
    return ordered


@kernel
def settle(found: Indices, forced: Indices, units: int) -> Mask:
    """Which matches stand: the ``forced`` take their units in turn, and others avoid those."""
    taken, standing = np.zeros(units, np.bool_), np.zeros(len(found), np.bool_)
    for turn in range(len(forced) + len(found)):
        takes = turn < len(forced)
        match = forced[turn] if takes else turn - len(forced)
        free = True
        for unit in range(found[match, 0], found[match, 1] + 1):
            free &= not taken[unit]
        standing[match] |= free
        for unit in range(found[match, 0], found[match, 1] + 1 if free and takes else 0):
            taken[unit] = True
    return standing

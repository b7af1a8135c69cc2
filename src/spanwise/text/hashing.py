"""Find a word list's words in a text by their 64-bit hashes.

Sorted hashes load at once and take ten bytes a word. A stretch that is no word passes for one of a
million words about once in 10 ** 13 tries. Exported models store the hashes, so they must never
change.
"""

import numpy as np
from numpy.typing import NDArray

from spanwise.jit.compiler import kernel
from spanwise.jit.lanes import prefetch

Points = NDArray[np.uint32]
Keys = NDArray[np.uint64]
Indices = NDArray[np.int64]

EMPTY = np.uint64(0x243F6A8885A308D3)
_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_SPACE = ord(" ")
_ONE = np.uint64(1)
_BLOOM_BITS = np.uint64(31)


@kernel
def bucket_table(keys: Keys) -> Keys:
    """Group sorted keys into buckets by their top bits, about four to a bucket.

    A bucket's high half says where its keys begin. Its low half is a Bloom filter in which each
    key sets two bits, so most absent keys are rejected without reading the keys.
    """
    table = np.zeros(len(keys) // 4 + 2, np.uint64)
    for key in keys:
        table[bucket_of(key, table)] |= bloom_bits(key)
        table[bucket_of(key, table) + 1] += _ONE << _HALF
    for bucket in range(1, len(table)):
        table[bucket] += table[bucket - 1] >> _HALF << _HALF
    return table


@kernel
def bucket_of(key: np.uint64, table: Keys) -> int:
    return int(np.int64((key >> _HALF) * np.uint64(len(table) - 1) >> _HALF))


@kernel
def bucket_range(key: np.uint64, table: Keys) -> tuple[int, int]:
    """Where the keys of this key's bucket begin and end."""
    bucket = bucket_of(key, table)
    return int(np.int64(table[bucket] >> _HALF)), int(np.int64(table[bucket + 1] >> _HALF))


@kernel
def bloom_bits(key: np.uint64) -> np.uint64:
    return _ONE << (key & _BLOOM_BITS) | _ONE << (key >> np.uint64(5) & _BLOOM_BITS)


@kernel
def mixed(key: np.uint64, point: int) -> np.uint64:
    key = (key ^ np.uint64(point)) * _FACTOR
    return key ^ (key >> _HALF)


@kernel
def _extended(key: np.uint64, points: Points, start: int, end: int) -> np.uint64:
    for at in range(start, end):
        key = mixed(key, points[at])
    return key


@kernel
def hashes(points: Points, sizes: Indices) -> Keys:
    """The key of each word, for words of these sizes that stand end to end."""
    keys, start = np.empty(len(sizes), np.uint64), 0
    for word in range(len(sizes)):
        keys[word] = _extended(EMPTY, points, start, start + sizes[word])
        start += sizes[word]
    return keys


@kernel
def find(
    points: Points,
    starts: Indices,
    ends: Indices,
    firsts: Indices,
    lengths: Indices,
    spaced: bool,
    longest: int,
    keys: Keys,
    table: Keys,
    rows: Points,
) -> NDArray[np.int32]:
    """``found[b, i, w]``: the row of the key of units ``[i, i + w + 1)`` of run ``b``, or 0.

    Units are ``points[start:end]``, and if ``spaced`` a key has a space between each two. The
    time goes in waiting for memory, so each pass asks for what the next will read.
    """
    found = np.zeros((len(lengths), max(lengths), longest), np.int32)
    cells, room = found.reshape(-1), found.shape[1] * longest
    probes, places = np.empty(room, np.uint64), np.empty(room, np.int64)
    for run in range(len(lengths)):
        tried = count = 0
        for i in range(lengths[run]):
            key = EMPTY
            for w in range(min(longest, lengths[run] - i)):
                unit = firsts[run] + i + w
                key = mixed(key, _SPACE) if spaced and w else key
                key = _extended(key, points, starts[unit], ends[unit])
                probes[tried], places[tried] = key, run * room + i * longest + w
                prefetch(table, (bucket_of(key, table),))
                tried += 1
        for each in range(tried):
            key = probes[count] = probes[each]
            places[count] = places[each]
            count += table[bucket_of(key, table)] & bloom_bits(key) == bloom_bits(key)
        for probe in range(count):
            at = bucket_range(probes[probe], table)[0]
            prefetch(keys, (at + 1,))
            prefetch(rows, (at + 1,))
        for probe in range(count):
            key = probes[probe]
            at, end = bucket_range(key, table)
            while at < end and keys[at] < key:
                at += 1
            if at < end and keys[at] == key:
                cells[places[probe]] = rows[at]
    return found

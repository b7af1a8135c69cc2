"""Find a word list's words in a text by their 64-bit hashes.

Sorted hashes load at once and take ten bytes a word. A stretch that is no word passes for one of a
million words about once in 10 ** 13 tries. Exported models store the hashes, so they must never
change.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from spanwise.jit.arrays import Array
from spanwise.jit.tracing import (
    Operand,
    Tensor,
    Value,
    Variable,
    also_in_numba,
    loop,
    repeat_while,
    traced,
    when,
)
from spanwise.text.code_points import code_points

Points = NDArray[np.uint32]
Keys = NDArray[np.uint64]

EMPTY = np.uint64(0x243F6A8885A308D3)
_FACTOR = 0x9E3779B97F4A7C15
_HALF = 32
_BLOOM_BITS = 31


class HashTable(NamedTuple):
    """Sorted keys, their ``bucket_table``, and a number for each key."""

    keys: Any
    buckets: Any
    values: Any

    @classmethod
    def of(cls, keys: Keys, values: Array) -> "HashTable":
        return cls(np.array(keys), bucket_table(keys), values.astype(np.uint32))


class Probes:
    """In a kernel, keys that are looked up together, so that their waits for memory overlap.

    ``room`` [2, the most keys] holds each key, and the cell that its number is for.
    """

    def __init__(self, table: HashTable, room: Tensor) -> None:
        self._table, self._room, self._count = table, room, Variable(0)

    def add(self, key: Value, cell: Operand) -> None:
        self._room[0, self._count], self._room[1, self._count] = key, cell
        self._table.buckets.prefetch(bucket_of(key, self._table.buckets))
        self._count += 1

    def write(self, cells: Tensor) -> None:
        """Set the cells, counted as if flattened, of those keys that the table has."""
        (keys, buckets, values), room, kept = self._table, self._room, Variable(0)
        for probe in loop(self._count):
            key = room[0, probe]
            room[0, kept], room[1, kept] = key, room[1, probe]
            kept += buckets[bucket_of(key, buckets)] & bloom_bits(key) == bloom_bits(key)
        for probe in loop(kept):
            for array in keys, values:
                array.prefetch(bucket_start(room[0, probe], buckets) + 1)
        for probe in loop(kept):
            key = room[0, probe]
            at, last = Variable(bucket_start(key, buckets)), bucket_end(key, buckets) - 1
            for _ in repeat_while(lambda: (at < last) & (keys[at] != key)):  # noqa: B023
                at.set(at + 1)
            with when(keys[at] == key):
                cells.flat[room[1, probe]] = values[at]


def bucket_table(keys: Keys) -> Keys:
    """Group sorted keys into buckets by their top bits, about four to a bucket.

    A bucket's high half says where its keys begin. Its low half is a Bloom filter in which each
    key sets two bits, so most absent keys are rejected without reading the keys.
    """
    table = np.zeros(len(keys) // 4 + 2, np.uint64)
    _fill_buckets(np.require(keys, requirements="W"), table)
    return table


def hashes(words: Sequence[str]) -> Keys:
    """The key of each word."""
    keys = np.fromiter(map(len, words), np.uint64, len(words))
    _hash_words(code_points("".join(words)), keys)
    return keys


@also_in_numba(types.int64)
def bucket_of(key: Value, table: Tensor) -> Value:
    return (key >> _HALF) * (table.shape[0] - 1) >> _HALF


@also_in_numba(types.int64)
def bucket_start(key: Value, table: Tensor) -> Value:
    return table[bucket_of(key, table)] >> _HALF


@also_in_numba(types.int64)
def bucket_end(key: Value, table: Tensor) -> Value:
    return table[bucket_of(key, table) + 1] >> _HALF


@also_in_numba(types.uint64)
def bloom_bits(key: Value) -> Value:
    return 1 << (key & _BLOOM_BITS) | 1 << (key >> 5 & _BLOOM_BITS)


@also_in_numba(types.uint64)
def mixed(key: Any, point: Any) -> Any:
    """The key of a text that has one more character. It works on Python's integers too."""
    key = (key ^ point) * _FACTOR & (2**64 - 1)
    return key ^ key >> _HALF


@traced
def _fill_buckets(keys: Tensor, table: Tensor) -> None:
    for at in loop(keys.shape[0]):
        bucket = bucket_of(keys[at], table)
        table[bucket] |= bloom_bits(keys[at])
        table[bucket + 1] += 1 << _HALF
    for bucket in loop(1, table.shape[0]):
        table[bucket] += table[bucket - 1] >> _HALF << _HALF


@traced
def _hash_words(points: Tensor, sizes: Tensor) -> None:
    """Replace the size of each of the words, which stand end to end, with its key."""
    start = Variable(0)
    for word in loop(sizes.shape[0]):
        key = Variable(int(EMPTY))
        for at in loop(start, start + sizes[word]):
            key.set(mixed(key, points[at]))
        start += sizes[word]
        sizes[word] = key

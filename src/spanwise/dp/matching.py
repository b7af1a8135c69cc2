"""Find a word list's words in a text by their 64-bit hashes.

Sorted hashes load at once and take ten bytes a word. A stretch that is no word passes for one of a
million words about once in 10 ** 13 tries. Exported models store the hashes, so they must never
change.
"""

import numpy as np
from numpy.typing import NDArray

from spanwise.dp.jit import kernel

Points = NDArray[np.uint32]
Keys = NDArray[np.uint64]
Indices = NDArray[np.int64]

_SEED = np.uint64(0x243F6A8885A308D3)
_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_SPACE = ord(" ")
_SHELF_BITS = 16
_SHIFT = np.uint64(64 - _SHELF_BITS)


def shelves(keys: Keys) -> Points:
    """Where the sorted keys with each value of the top bits begin."""
    counts = np.bincount((keys >> _SHIFT).astype(np.int64), minlength=2**_SHELF_BITS)
    return np.concatenate([[0], counts.cumsum()]).astype(np.uint32)


@kernel
def _mixed(key: np.uint64, point: int) -> np.uint64:
    key = (key ^ np.uint64(point)) * _FACTOR
    return key ^ (key >> _HALF)


@kernel
def _extended(key: np.uint64, points: Points, start: int, end: int) -> np.uint64:
    for at in range(start, end):
        key = _mixed(key, points[at])
    return key


@kernel
def hashes(points: Points, sizes: Indices) -> Keys:
    """The key of each word, for words of these sizes that stand end to end."""
    keys, start = np.empty(len(sizes), np.uint64), 0
    for word in range(len(sizes)):
        keys[word] = _extended(_SEED, points, start, start + sizes[word])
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
    shelf_starts: Points,
    rows: Points,
) -> NDArray[np.int32]:
    """``found[b, i, w]``: the row of the key of units ``[i, i + w + 1)`` of run ``b``, or 0.

    Units are ``points[start:end]``, and if ``spaced`` a key has a space between each two.
    """
    found = np.zeros((len(lengths), lengths.max(), longest), np.int32)
    for run in range(len(lengths)):
        for i in range(lengths[run]):
            key = _SEED
            for w in range(min(longest, lengths[run] - i)):
                unit = firsts[run] + i + w
                key = _mixed(key, _SPACE) if spaced and w else key
                key = _extended(key, points, starts[unit], ends[unit])
                shelf = np.int64(key >> _SHIFT)
                for at in range(shelf_starts[shelf], shelf_starts[shelf + 1]):
                    if keys[at] == key:
                        found[run, i, w] = rows[at]
    return found

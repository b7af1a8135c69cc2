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
_SHELF_BITS = 16
_SHIFT = np.uint64(64 - _SHELF_BITS)


def code_points(text: str) -> Points:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def shelves(keys: Keys) -> Indices:
    """Where the sorted keys with each value of the top bits begin."""
    counts = np.bincount((keys >> _SHIFT).astype(np.int64), minlength=2**_SHELF_BITS)
    return np.concatenate([[0], counts.cumsum()])


@kernel
def _extended(key: np.uint64, points: Points, start: int, end: int) -> np.uint64:
    for at in range(start, end):
        key = (key ^ np.uint64(points[at])) * _FACTOR
        key ^= key >> _HALF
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
    sizes: Indices,
    gap: int,
    longest: int,
    keys: Keys,
    starts: Indices,
    rows: Points,
) -> Indices:
    """``found[i, w]``: the row of the key of units ``[i, i + w + 1)``, or 0.

    The units have these sizes, and ``gap`` code points between each two.
    """
    found, origin = np.zeros((len(sizes), longest), np.int64), 0
    for unit in range(len(sizes)):
        key, done, end = _SEED, origin, origin - gap
        for w in range(min(longest, len(sizes) - unit)):
            end += gap + sizes[unit + w]
            key, done = _extended(key, points, done, end), end
            shelf = np.int64(key >> _SHIFT)
            for at in range(starts[shelf], starts[shelf + 1]):
                if keys[at] == key:
                    found[unit, w] = rows[at]
        origin += sizes[unit] + gap
    return found

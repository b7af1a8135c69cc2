"""Matrix products in probability space, which is how the label transitions are summed over.

Rows here are padded to a multiple of `LANES`, so that no load needs a mask.
"""

import numpy as np

from spanwise.jit.arrays import Reals
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.fastexp import FLOOR, NEVER, exp
from spanwise.jit.lanes import (
    LANES,
    Lanes,
    largest,
    load,
    maximum,
    splat,
    spread,
    store,
    total,
    whole,
)

# Outer products are summed this many at a time, so that their rows stay in the first-level cache.
OUTER_ROWS = 32


@inline
def padded(labels: int) -> int:
    return -(-labels // LANES) * LANES


@kernel
def exponentiate(matrix: Reals, least: float) -> tuple[Reals, float]:
    """`max(exp(matrix - peak), least)` padded with ones, and the peak: NaN for a NaN or +inf."""
    (rows, labels), tops, check = matrix.shape, splat(FLOOR), splat(0.0)
    for p in range(rows):
        for c in range(0, labels, LANES):
            tops = maximum(tops, load(matrix, (p, c), NEVER))
    factors, peak = np.empty((rows, padded(labels))), largest(tops) if rows else 0.0
    for p in range(rows):
        for c in range(0, labels, LANES):
            row = exp(load(matrix, (p, c), NEVER) - peak)
            store(factors, (p, c), maximum(row, least))
            check += row
        for c in range(labels, factors.shape[1]):
            factors[p, c] = 1.0
    return factors, peak + 0.0 * total(check)


@inline
def product(vectors: Reals, row: int, factors: Reals, c: int) -> Lanes:
    """`vectors[row] @ factors`, from column c on. Empty factors stand for a matrix of ones."""
    even, odd, rows = splat(0.0), splat(0.0), len(factors)
    if rows == 0:
        for p in range(0, vectors.shape[1], LANES):
            even += whole(vectors, (row, p))
        return splat(total(even))
    for p in range(0, rows - 1, 2):  # two chains of sums, as each waits for its last result
        even += whole(factors, (p, c)) * spread(vectors, (row, p))
        odd += whole(factors, (p + 1, c)) * spread(vectors, (row, p + 1))
    if rows % 2:
        even += whole(factors, (rows - 1, c)) * spread(vectors, (row, rows - 1))
    return even + odd


@inline
def add_counts(before: Reals, after: Reals, rows: int, factors: Reals, counts: Reals) -> None:
    """`counts[p, c] += factors[p, c] * sum over t < rows of before[t, p] * after[t, c]`."""
    labels = len(counts)
    for first in range(0, rows, OUTER_ROWS):
        for p in range(0, labels, 2):
            q = min(p + 1, labels - 1)
            for c in range(0, labels, LANES):
                upper, lower = splat(0.0), splat(0.0)
                for t in range(first, min(first + OUTER_ROWS, rows)):
                    upper += whole(after, (t, c)) * spread(before, (t, p))
                    lower += whole(after, (t, c)) * spread(before, (t, q))
                upper = upper * whole(factors, (p, c)) + load(counts, (p, c), 0.0)
                store(counts, (q, c), lower * whole(factors, (q, c)) + load(counts, (q, c), 0.0))
                store(counts, (p, c), upper)

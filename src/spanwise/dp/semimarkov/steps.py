"""Applies the label transitions at one segment boundary, from one row of a chart to the next.

This is done once for each position, not each span. A backward pass gives it transposed transitions.
"""

import math

from spanwise.dp.semimarkov.products import product
from spanwise.jit.arrays import Reals
from spanwise.jit.compiler import inline
from spanwise.jit.fastexp import FLOOR, NEVER, decay, log
from spanwise.jit.lanes import (
    LANES,
    any_above,
    largest,
    load,
    maximum,
    put,
    splat,
    store,
    total,
)

# Sums run on exponentials scaled to at most 1, where float64 loses terms below exp(-708). A sum
# above this has lost nothing that counts; a smaller one is done again in log space.
LEAST_SUM = math.exp(-600.0)


@inline
def row_max(chart: Reals, row: int) -> float:
    top = splat(NEVER)
    for c in range(0, chart.shape[1], LANES):
        top = maximum(top, load(chart, (row, c), NEVER))
    return largest(top)


@inline
def row_logsumexp(chart: Reals, row: int) -> float:
    top, sums = max(row_max(chart, row), FLOOR), splat(0.0)
    for c in range(0, chart.shape[1], LANES):
        sums += decay(load(chart, (row, c), NEVER) - top)
    return top + log(total(sums))


@inline
def fill_row(chart: Reals, row: int, value: float) -> None:
    for c in range(0, chart.shape[1], LANES):
        store(chart, (row, c), value)


@inline
def max_step(source: Reals, row: int, transitions: Reals, target: Reals, into: int) -> None:
    """`target[into, c] = max over p of source[row, p] + transitions[p, c]`."""
    labels = len(transitions)
    if labels == 0:
        fill_row(target, into, row_max(source, row))
    for c in range(0, labels, LANES):
        top = splat(NEVER)
        for p in range(labels):
            if source[row, p] > NEVER:
                top = maximum(top, load(transitions, (p, c), NEVER) + source[row, p])
        store(target, (into, c), top)


@inline
def sum_step(
    source: Reals,
    row: int,
    transitions: Reals,
    factors: Reals,
    peak: float,
    scaled: Reals,
    target: Reals,
    into: int,
) -> None:
    """`max_step` with log-sum-exp, computed as a product with `factors`. `scaled` is scratch."""
    labels = len(transitions)
    top = row_max(source, row) if labels else row_logsumexp(source, row)
    if labels == 0 or top == NEVER:
        fill_row(target, into, top)
        return
    for c in range(0, labels, LANES):
        put(scaled, (0, c), decay(load(source, (row, c), NEVER) - top))
    for c in range(0, labels, LANES):
        sums = product(scaled, 0, factors, c)
        if any_above(splat(LEAST_SUM), sums):
            _sum_in_log_space(source, row, transitions, target, into, c)
        else:
            store(target, (into, c), log(sums) + (top + peak))


@inline
def _sum_in_log_space(
    source: Reals, row: int, transitions: Reals, target: Reals, into: int, c: int
) -> None:
    top, sums = splat(FLOOR), splat(0.0)
    for p in range(len(transitions)):
        if source[row, p] > NEVER:
            top = maximum(top, load(transitions, (p, c), NEVER) + source[row, p])
    for p in range(len(transitions)):
        if source[row, p] > NEVER:
            sums += decay(load(transitions, (p, c), NEVER) + source[row, p] - top)
    store(target, (into, c), top + log(sums))

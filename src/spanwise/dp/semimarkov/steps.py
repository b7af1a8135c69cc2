"""Applies the label transitions at one segment boundary, from one row of a chart to the next.

It is taken once a position, never once a span. A backward pass gives it transposed transitions.
"""

import math

import numpy as np

from spanwise.dp.semimarkov.arguments import Reals
from spanwise.kernels.fastexp import FLOOR, NEVER, decay, exp, log
from spanwise.kernels.jit import kernel
from spanwise.kernels.lanes import LANES, any_above, largest, load, maximum, splat, store, total

# Sums run on exponentials scaled to at most 1, where float64 loses terms below exp(-708). A sum
# above exp(-RANGE) has lost nothing that counts; a smaller one is done again in log space.
RANGE = 600.0


@kernel
def row_max(chart: Reals, row: int) -> float:
    top = splat(NEVER)
    for c in range(0, chart.shape[1], LANES):
        top = maximum(top, load(chart, (row, c), NEVER))
    return largest(top)


@kernel
def row_logsumexp(chart: Reals, row: int) -> float:
    top, sums = max(row_max(chart, row), FLOOR), splat(0.0)
    for c in range(0, chart.shape[1], LANES):
        sums += decay(load(chart, (row, c), NEVER) - top)
    return top + log(total(sums))


@kernel
def fill_row(chart: Reals, row: int, value: float) -> None:
    for c in range(0, chart.shape[1], LANES):
        store(chart, (row, c), value)


@kernel
def exponentiate(transitions: Reals) -> tuple[Reals, float]:
    """`exp(transitions - peak)`, and the peak, which is NaN if any transition is NaN or +inf."""
    labels, peak, check = len(transitions), FLOOR, splat(0.0)
    for p in range(labels):
        peak = max(peak, row_max(transitions, p))
    factors = np.empty((labels, labels))
    for p in range(labels):
        for c in range(0, labels, LANES):
            row = exp(load(transitions, (p, c), NEVER) - peak)
            store(factors, (p, c), row)
            check += row
    return factors, peak + 0.0 * total(check)


@kernel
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


@kernel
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
    """As `max_step` with log-sum-exp, by a product with `factors`. `scaled` [C] is scratch."""
    labels = len(transitions)
    top = row_max(source, row) if labels else row_logsumexp(source, row)
    if labels == 0 or top == NEVER:
        fill_row(target, into, top)
        return
    for c in range(0, labels, LANES):
        store(scaled, (c,), decay(load(source, (row, c), NEVER) - top))
    for c in range(0, labels, LANES):
        sums = splat(0.0)
        for p in range(labels):
            if scaled[p] > 0.0:
                sums += load(factors, (p, c), 1.0) * scaled[p]
        if any_above(splat(math.exp(-RANGE)), sums):
            _sum_in_log_space(source, row, transitions, target, into, c)
        else:
            store(target, (into, c), log(sums) + (top + peak))


@kernel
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


@kernel
def count_block(
    ending: Reals,
    starting: Reals,
    first: int,
    flipped: Reals,
    factors: Reals,
    peak: float,
    log_z: float,
    counts: Reals,
) -> None:
    """Add the probability of each transition at the boundaries `ending[first:]`.

    Where the range allows, a boundary gives an outer product times `factors`, and else its terms
    are taken in log space. `flipped`, `factors` and `counts` are indexed [next, previous].
    """
    rows, labels = ending.shape
    before, after = np.empty((rows, labels)), np.empty((rows, labels))
    for t in range(first, rows):
        top = max(row_max(ending, t), FLOOR)
        shift = top + peak - log_z
        in_range = row_max(starting, t) + shift <= RANGE
        for c in range(0, labels, LANES):
            store(before, (t, c), decay(load(ending, (t, c), NEVER) - top))
            store(
                after, (t, c), exp(load(starting, (t, c), NEVER) + (shift if in_range else NEVER))
            )
        for c in range(0 if in_range else labels):
            for p in range(0, labels, LANES):
                into = load(ending, (t, p), NEVER) + load(flipped, (c, p), NEVER)
                store(
                    counts, (c, p), exp(into + (starting[t, c] - log_z)) + load(counts, (c, p), 0.0)
                )
    for c in range(0, labels, 2):  # two rows at a time, for two independent chains of sums
        d = min(c + 1, labels - 1)
        for p in range(0, labels, LANES):
            sums, others = splat(0.0), splat(0.0)
            for t in range(first, rows):
                scaled = load(before, (t, p), 0.0)
                sums, others = sums + scaled * after[t, c], others + scaled * after[t, d]
            sums = sums * load(factors, (c, p), 0.0) + load(counts, (c, p), 0.0)
            store(counts, (d, p), others * load(factors, (d, p), 0.0) + load(counts, (d, p), 0.0))
            store(counts, (c, p), sums)

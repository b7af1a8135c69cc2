"""Forward and backward passes over all paths.

Charts hold float64 logarithms whatever the input, so neither long input nor large scores cost
accuracy. Only `exp` of a difference, the bulk of the work, runs in the precision of the scores.
"""

import numpy as np

from spanwise.dp.fastexp import exp, log
from spanwise.dp.jit import kernel
from spanwise.dp.lanes import LANES, any_above, like, load, maximum, splat, store, total
from spanwise.dp.semimarkov.batch import Floats, Integers
from spanwise.dp.semimarkov.steps import (
    FLOOR,
    NEVER,
    RANGE,
    exponentiate,
    fill_row,
    row_logsumexp,
    row_max,
    sum_step,
)


@kernel
def forward(
    first: int,
    last: int,
    scores: Floats,
    transitions: Floats,
    lengths: Integers,
    totals: Floats,
    endings: Floats,
    enterings: Floats,
) -> None:
    """Fill a `Chart` with log-sums."""
    _, _, widths, labels = scores.shape
    factors, peak = exponentiate(transitions)
    shares = np.empty(labels)
    for b in range(first, last):
        item, ending, entering, length = scores[b], endings[b], enterings[b], lengths[b]
        fill_row(entering, 0, 0.0)
        check = splat(0.0 * peak)  # becomes NaN or +inf if any score is
        for t in range(1, length + 1):
            for c in range(0, labels, LANES):
                top, sums = splat(FLOOR), like(0.0, item)
                for w in range(min(widths, t)):
                    cell = load(item, (t - 1 - w, w, c), NEVER)
                    check += cell
                    top = maximum(top, cell + load(entering, (t - 1 - w, c), NEVER))
                if not any_above(top, FLOOR):
                    store(ending, (t, c), NEVER)
                    continue
                for w in range(min(widths, t)):
                    cell = load(item, (t - 1 - w, w, c), NEVER)
                    sums += exp(like(cell + load(entering, (t - 1 - w, c), NEVER) - top, item))
                store(ending, (t, c), top + log(sums))
            if t < length:
                sum_step(ending, t, transitions, factors, peak, shares, entering, t)
        totals[b] = row_logsumexp(ending, length) if length else 0.0
        if not total(check) < np.inf:
            totals[b] = np.nan


@kernel
def backward(
    first: int,
    last: int,
    scores: Floats,
    transitions: Floats,
    lengths: Integers,
    totals: Floats,
    endings: Floats,
    enterings: Floats,
    weights: Floats,
    suffixes: Floats,
    marginals: Floats,
    counts: Floats,
) -> None:
    """Fill those of the last three arrays that are not empty.

    suffixes   [B, N + 1, C]  log-sum of the suffixes from t, after a segment with label c
    marginals  [B, N, W, C]   probability of each segment, times the item's weight
    counts     [B, C, C]      expected uses of each transition; must come zeroed
    """
    _, _, widths, labels = scores.shape
    flipped = np.ascontiguousarray(transitions.T)
    factors, peak = exponentiate(flipped)
    # Unless the suffixes are wanted, a ring of the latest rows does.
    rows = 2
    while rows <= widths:
        rows *= 2
    wrap = -1 if suffixes.size else rows - 1
    ring, shares = np.empty((rows, labels)), np.empty(labels)
    starting = np.empty((1, labels))  # suffixes from t whose first label is c
    scaled = np.empty((labels, labels) if counts.size else (0, 0))
    for b in range(first, last):
        item, entering, log_z = scores[b], enterings[b], totals[b]
        length = lengths[b] if log_z > NEVER else 0
        suffix = suffixes[b] if suffixes.size else ring
        fill_row(suffix, length & wrap, 0.0)
        _fill(scaled, 0.0)
        for t in range(length - 1, -1, -1):
            reach = min(widths, length - t)
            for c in range(0, labels, LANES):
                top, sums = splat(FLOOR), like(0.0, item)
                before = load(entering, (t, c), NEVER) - log_z
                for w in range(reach):
                    rest = load(item, (t, w, c), NEVER)
                    rest += load(suffix, ((t + w + 1) & wrap, c), NEVER)
                    top = maximum(top, rest)
                    if marginals.size:
                        store(marginals, (b, t, w, c), exp(like(before + rest, item)) * weights[b])
                if not any_above(top, FLOOR):
                    store(starting, (0, c), NEVER)
                    continue
                for w in range(reach):
                    rest = load(item, (t, w, c), NEVER)
                    rest += load(suffix, ((t + w + 1) & wrap, c), NEVER)
                    sums += exp(like(rest - top, item))
                store(starting, (0, c), top + log(sums))
            if t > 0:
                sum_step(starting, 0, flipped, factors, peak, shares, suffix, t & wrap)
                if counts.size:
                    _count(
                        endings[b], t, starting, transitions, peak, log_z, shares, scaled, counts[b]
                    )
        if marginals.size:
            clear_padding(marginals[b], length, np.nan if np.isnan(log_z) else 0.0)
        for p in range(len(scaled)):
            for c in range(labels):
                counts[b, p, c] += np.nan if np.isnan(log_z) else scaled[p, c] * factors[c, p]


@kernel
def _count(
    ending: Floats,
    t: int,
    starting: Floats,
    transitions: Floats,
    peak: float,
    log_z: float,
    shares: Floats,
    scaled: Floats,
    counts: Floats,
) -> None:
    """Add the probability of each transition at boundary t.

    Where the range allows, that is an outer product added to `scaled`, which leaves out the
    factor `exp(transitions - peak)` that all boundaries have in common.
    """
    labels, top = len(transitions), row_max(ending, t)
    if top == NEVER:
        return
    for c in range(0, labels, LANES):
        store(shares, (c,), exp(load(ending, (t, c), NEVER) - top))
    for c in range(0, labels, LANES):
        rest = load(starting, (0, c), NEVER) - log_z
        if any_above(rest + (top + peak), RANGE):
            for p in range(labels):
                uses = exp(rest + load(transitions, (p, c), NEVER) + ending[t, p])
                store(counts, (p, c), uses + load(counts, (p, c), 0.0))
        elif any_above(rest, NEVER):
            column = exp(rest + (top + peak))
            for p in range(labels):
                store(scaled, (p, c), column * shares[p] + load(scaled, (p, c), 0.0))


@kernel
def _fill(matrix: Floats, value: float) -> None:
    for row in range(len(matrix)):
        fill_row(matrix, row, value)


@kernel
def clear_padding(item: Floats, length: int, value: float) -> None:
    """Set the cells of [N, W, C] that reach past the length."""
    positions, widths, labels = item.shape
    for t in range(max(0, length - widths), positions):
        for w in range(max(0, length - t), widths):
            for c in range(0, labels, LANES):
                store(item, (t, w, c), value)


@kernel
def segment_probabilities(
    scores: Floats,
    lengths: Integers,
    totals: Floats,
    entering: Floats,
    suffixes: Floats,
    segments: Integers,
    offsets: Integers,
) -> Floats:
    """The marginal of each row of `segments`."""
    _, _, widths, labels = scores.shape
    result = np.zeros(len(segments))
    for b in range(len(lengths)):
        for row in range(max(offsets[b], 0), min(offsets[b + 1], len(segments))):
            start, end, c = segments[row, 0], segments[row, 1], segments[row, 2]
            if not (0 <= start < end <= min(lengths[b], start + widths) and 0 <= c < labels):
                raise ValueError("paths holds a segment that lies outside the scores")
            if totals[b] > NEVER:
                inside = entering[b, start, c] + scores[b, start, end - start - 1, c]
                result[row] = min(1.0, exp(inside + suffixes[b, end, c] - totals[b]))
    return result

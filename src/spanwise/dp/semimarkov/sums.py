"""The forward-backward algorithm: the log partition and the marginals of dense segment scores.

Charts hold float64 logarithms whatever the input, so neither long input nor large scores cost
accuracy. Only `exp` of a difference, the bulk of the work, runs in the precision of the scores.
The backward pass is backpropagation through the forward one (Eisner, 2016). It reuses those
exponentials, and all that it passes back is probabilities, which cannot overflow.
"""

import numpy as np

from spanwise.dp.semimarkov.arguments import Chart, KernelArguments
from spanwise.dp.semimarkov.products import OUTER_ROWS, add_counts, exponentiate, padded, product
from spanwise.dp.semimarkov.steps import LEAST_SUM, fill_row, row_logsumexp, row_max, sum_step
from spanwise.jit.arrays import Reals
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.fastexp import FLOOR, NEVER, decay, log
from spanwise.jit.lanes import (
    LANES,
    any_above,
    like,
    load,
    maximum,
    prefetch,
    put,
    splat,
    store,
    total,
    whole,
    zero_below,
)

_NORMALISE_EVERY = 64


@kernel
def forward(first: int, last: int, given: KernelArguments, chart: Chart, kept: Reals) -> None:
    """Fill a `Chart` with log-sums, by the recurrence of Sarawagi and Cohen (2004).

    Unless it is empty, `kept` [B, N, W, C] gets the weight of the prefixes that end with each
    segment, relative to the heaviest segment that has the same end and label.
    """
    (scores, transitions, lengths, _), (totals, endings, enterings) = given, chart
    _, _, widths, labels = scores.shape
    factors, peak = exponentiate(transitions, 0.0)
    scaled, terms = np.empty((1, padded(labels))), np.empty((widths, LANES))
    for b in range(first, last):
        item, ending, entering, length = scores[b], endings[b], enterings[b], lengths[b]
        fill_row(entering, 0, 0.0)
        check = like(0.0 * peak, item)  # becomes NaN or +inf if any score is, and only then
        for t in range(1, length + 1):
            for c in range(0, labels, LANES):
                top, sums = splat(FLOOR), like(0.0, item)
                for w in range(min(widths, t) - 1, -1, -1):
                    prefetch(item, (t + 1, w, c))
                    cell = load(item, (t - 1 - w, w, c), NEVER)
                    term = cell + load(entering, (t - 1 - w, c), NEVER)
                    put(terms, (w, 0), term)
                    top, check = maximum(top, term), check + like(cell, item) * 2.0**-40
                for w in range(min(widths, t)):
                    weight = decay(like(whole(terms, (w, 0)) - top, item))
                    sums += weight
                    if len(kept):
                        prefetch(kept, (b, t + 1, w, c))
                        store(kept, (b, t - 1 - w, w, c), weight)
                store(ending, (t, c), top + log(sums))
            if t < length:
                sum_step(ending, t, transitions, factors, peak, scaled, entering, t)
        totals[b] = row_logsumexp(ending, length) if length else 0.0
        if not total(check) < np.inf:
            totals[b] = np.nan


@kernel
def backward(
    first: int,
    last: int,
    given: KernelArguments,
    chart: Chart,
    weights: Reals,
    marginals: Reals,
    counts: Reals,
) -> None:
    """Turn what `forward` kept into marginals, in place, and fill `counts` unless it is empty.

    marginals  [B, N, W, C]   probability of each segment, times the item's weight
    counts     [B, C, C]      expected uses of each transition; comes zeroed
    """
    (scores, transitions, lengths, _), (totals, endings, _) = given, chart
    _, positions, widths, labels = scores.shape
    factors, _ = exponentiate(transitions, 0.0)
    flipped, _ = exponentiate(np.ascontiguousarray(transitions.T), 0.0)
    # The probability that a segment of each label starts at t, at t & wrap; and that one ends here.
    wrap = 1
    while wrap < min(widths, positions):
        wrap = 2 * wrap + 1
    starts, ends = np.empty((wrap + 1, padded(labels)), scores.dtype), np.empty(padded(labels))
    before, after = np.empty((OUTER_ROWS, len(ends))), np.empty((OUTER_ROWS, len(ends)))
    # Marginals near the subnormal range become 0: they are slow, here and in the network.
    least = like(np.finfo(scores.dtype).tiny * 2.0**20, scores)
    for b in range(first, last):
        item, ending, weight, pending = marginals[b], endings[b], weights[b], 0
        length = lengths[b] if totals[b] > NEVER else 0
        starts[:] = 0.0
        for t in range(length, 0, -1):
            top, mass, boundary = max(row_max(ending, t), FLOOR), splat(0.0), splat(0.0)
            for c in range(0, labels, LANES):
                scaled = decay(load(ending, (t, c), NEVER) - top)
                put(before, (pending, c), scaled)
                mass += scaled
                boundary += load(starts, (t & wrap, c), 0.0)
            if t == length or len(transitions) == 0:
                ratio = (1.0 if t == length else total(boundary)) / max(total(mass), 0.5)
                for c in range(0, labels, LANES):
                    put(ends, (c,), whole(before, (pending, c)) * ratio)
            elif _divide(starts, t & wrap, before, factors, after, pending):
                for c in range(0, labels, LANES):
                    leaving = product(after, pending, flipped, c)
                    put(ends, (c,), whole(before, (pending, c)) * leaving)
                pending += 1
            else:
                _ends_in_log_space(starts[t & wrap], ending[t], transitions, ends, counts[b])
            if pending == OUTER_ROWS or t == 1:
                add_counts(before, after, pending, factors, counts[b])
                pending = 0
            for c in range(0, labels, LANES):
                put(starts, (t & wrap, c), 0.0)
                sums = like(0.0, item)
                for w in range(min(widths, t)):
                    prefetch(item, (t - widths - 2, w, c))
                    sums += like(load(item, (t - 1 - w, w, c), 0.0), item)
                scale = zero_below(like(whole(ends, (c,)), item), least) / maximum(sums, 0.5)
                limit = least / scale
                for w in range(min(widths, t)):
                    cell, start = (t - 1 - w, w, c), ((t - 1 - w) & wrap, c)
                    probability = zero_below(like(load(item, cell, 0.0), item), limit) * scale
                    put(starts, start, whole(starts, start) + probability)
                    store(item, cell, probability * weight)
            if t % _NORMALISE_EVERY == 0:
                _normalise(starts)
        clear_padding(item, length, np.nan if np.isnan(totals[b]) else 0.0)


@inline
def _normalise(starts: Reals) -> None:
    """Rescale the segments that cover a position to a total of 1, or rounding errors add up."""
    mass = splat(0.0)
    for row in range(len(starts)):
        for c in range(0, starts.shape[1], LANES):
            mass += whole(starts, (row, c))
    for row in range(len(starts) if total(mass) > 0 else 0):
        for c in range(0, starts.shape[1], LANES):
            put(starts, (row, c), whole(starts, (row, c)) * (1 / total(mass)))


@inline
def _divide(starts: Reals, row: int, before: Reals, factors: Reals, after: Reals, at: int) -> bool:
    """`after[at] = starts[row] / (before[at] @ factors)`; false if a needed divisor underflows."""
    for c in range(0, after.shape[1], LANES):
        sums, probabilities = product(before, at, factors, c), load(starts, (row, c), 0.0)
        if any_above(zero_below(splat(LEAST_SUM), sums) / LEAST_SUM * probabilities, 0.0):
            return False
        put(after, (at, c), probabilities / maximum(sums, LEAST_SUM))
    return True


@kernel
def _ends_in_log_space(
    starts: Reals, ending: Reals, transitions: Reals, ends: Reals, counts: Reals
) -> None:
    """Divide the probability of each next label among the previous ones."""
    labels, terms = len(ending), np.empty(len(ending))
    ends[:] = 0.0
    for c in range(len(transitions)):
        if starts[c] > 0:
            top, mass = FLOOR, 0.0
            for p in range(labels):
                top = max(top, ending[p] + transitions[p, c])
            for p in range(labels):
                terms[p] = decay(ending[p] + transitions[p, c] - top)
                mass += terms[p]
            for p in range(labels):
                ends[p] += terms[p] * starts[c] / mass
                if len(counts):
                    counts[p, c] += terms[p] * starts[c] / mass


@kernel
def clear_padding(item: Reals, length: int, value: float) -> None:
    """Set the cells of [N, W, C] that reach past the length."""
    positions, widths, labels = item.shape
    for t in range(max(0, length - widths), positions):
        for w in range(max(0, length - t), widths):
            for c in range(0, labels, LANES):
                store(item, (t, w, c), value)

"""The forward-backward algorithm: the log partition and the marginals of dense segment scores.

Charts hold float64 logarithms whatever the input, so neither long input nor large scores cost
accuracy. Only `exp` of a difference, the bulk of the work, runs in the precision of the scores.
"""

import numpy as np

from spanwise.dp.semimarkov.arguments import Chart, KernelArguments, Reals
from spanwise.dp.semimarkov.steps import (
    count_block,
    exponentiate,
    fill_row,
    row_logsumexp,
    sum_step,
)
from spanwise.kernels.fastexp import FLOOR, NEVER, decay, log
from spanwise.kernels.jit import kernel
from spanwise.kernels.lanes import (
    LANES,
    any_above,
    like,
    load,
    maximum,
    splat,
    store,
    total,
    zero_below,
)

# Transitions are counted this many boundaries at a time, so that the sums stay in registers.
BLOCK = 32


@kernel
def forward(first: int, last: int, given: KernelArguments, chart: Chart) -> None:
    """Fill a `Chart` with log-sums, by the recurrence of Sarawagi and Cohen (2004)."""
    (scores, transitions, lengths, _), (totals, endings, enterings) = given, chart
    _, _, widths, labels = scores.shape
    factors, peak = exponentiate(transitions)
    scaled, terms = np.empty(labels), np.empty((widths, LANES))
    for b in range(first, last):
        item, ending, entering, length = scores[b], endings[b], enterings[b], lengths[b]
        fill_row(entering, 0, 0.0)
        check = like(0.0 * peak, item)  # becomes NaN or +inf if any score is, and only then
        for t in range(1, length + 1):
            for c in range(0, labels, LANES):
                top, sums = splat(FLOOR), like(0.0, item)
                for w in range(min(widths, t)):
                    cell = load(item, (t - 1 - w, w, c), NEVER)
                    term = cell + load(entering, (t - 1 - w, c), NEVER)
                    store(terms, (w, 0), term)
                    top, check = maximum(top, term), check + like(cell, item) * 2.0**-40
                for w in range(min(widths, t) if any_above(top, FLOOR) else 0):
                    sums += decay(like(load(terms, (w, 0), NEVER) - top, item))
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
    """Fill `marginals`, and `counts` unless it is empty.

    marginals  [B, N, W, C]   probability of each segment, times the item's weight
    counts     [B, C, C]      expected uses of each transition, [next, previous]; comes zeroed

    With the forward chart known, each term can be taken as a probability, so no maximum is sought.
    Segments too unlikely for the precision of the scores drop out, of the suffixes too.
    """
    (scores, transitions, lengths, _), (totals, endings, enterings) = given, chart
    _, _, widths, labels = scores.shape
    flipped = np.ascontiguousarray(transitions.T)
    factors, peak = exponentiate(flipped)
    rows = 2
    while rows <= widths:
        rows *= 2
    # The log-sum of the suffixes from t, after a segment with label c, at t & wrap.
    suffix, wrap = np.empty((rows, labels)), rows - 1
    scaled = np.empty(labels)
    starting = np.empty((BLOCK, labels))  # suffixes from t whose first label is c, at t % BLOCK
    # Marginals near the subnormal range become 0: they are slow, here and in the network.
    least = like(np.finfo(scores.dtype).tiny * 2.0**20, scores)
    for b in range(first, last):
        item, entering, log_z, weight = scores[b], enterings[b], totals[b], weights[b]
        length = lengths[b] if log_z > NEVER else 0
        fill_row(suffix, length & wrap, 0.0)
        for t in range(length - 1, -1, -1):
            for c in range(0, labels, LANES):
                before = maximum(load(entering, (t, c), NEVER) - log_z, FLOOR)
                sums = like(0.0, item)
                for w in range(min(widths, length - t)):
                    after = load(suffix, ((t + w + 1) & wrap, c), NEVER)
                    term = load(item, (t, w, c), NEVER) + (before + after)
                    probability = zero_below(decay(like(term, item)), least)
                    sums += probability
                    store(marginals, (b, t, w, c), probability * weight)
                store(starting, (t % BLOCK, c), like(log(sums), entering) - before)
            if t > 0:
                sum_step(starting, t % BLOCK, flipped, factors, peak, scaled, suffix, t & wrap)
            if counts.size and t % BLOCK == 0:
                ending = endings[b, t : min(t + BLOCK, length)]
                count_block(ending, starting, int(t == 0), flipped, factors, peak, log_z, counts[b])
        clear_padding(marginals[b], length, np.nan if np.isnan(log_z) else 0.0)


@kernel
def clear_padding(item: Reals, length: int, value: float) -> None:
    """Set the cells of [N, W, C] that reach past the length."""
    positions, widths, labels = item.shape
    for t in range(max(0, length - widths), positions):
        for w in range(max(0, length - t), widths):
            for c in range(0, labels, LANES):
                store(item, (t, w, c), value)

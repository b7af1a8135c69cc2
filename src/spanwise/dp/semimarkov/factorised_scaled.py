"""Forward-backward for factorised scores in probability space, where no cell needs an `exp`.

This is the recurrence of Sarawagi and Cohen (2004), rescaled at each position as Rabiner (1989)
does for hidden Markov models. With capitals for the exponentials of the scores:

    open[t, 0, c] = entering[t, c] * FIRST[t, c] * INSIDE[t, c]
    open[t, w, c] = open[t - 1, w - 1, c] * INSIDE[t, c]
    ending[t, c]  = LAST[t, c] * sum over w of open[t, w, c] * WIDTH_BIAS[w, c]
    entering[t + 1] = ending[t] @ TRANSITIONS

`LEAST` is added to every product, so nothing underflows and both passes give upper bounds. That
raises the partition, in proportion, by at most `LEAST` times the product's backward weight. So if
the backward weights sum to less than `MOST`, the results are exact to rounding. Otherwise the item
is marked unsafe, to be done again by `factorised_logs`.
"""

import math

import numpy as np

from spanwise.dp.semimarkov.factorised import (
    FIRST,
    INSIDE,
    LAST,
    FactorisedArguments,
    Prefixes,
    Suffixes,
    Sums,
)
from spanwise.dp.semimarkov.products import add_counts, exponentiate, product
from spanwise.jit.arrays import Reals
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.fastexp import NEVER, decay, log
from spanwise.jit.lanes import (
    LANES,
    Lanes,
    largest,
    like,
    load,
    maximum,
    put,
    splat,
    store,
    total,
    whole,
    zero_below,
)

LEAST, MOST = 1e-140, 1e100
NEGLIGIBLE = 1e-30  # smaller probabilities become 0: subnormal gradients slow a network down

# The factors of the recurrence, its cells that the backward pass needs, and the backward weights
# of `entering[t + 1]`: rows of one array [6, N, L].
_OPENING, _GROWING, _CLOSING, _OPENED, _ENDING, _ENTERED = range(6)
# `Prefixes.scales`. A true weight is `open * reciprocal * exp(log_scale)`, or
# `entering * exp(log_scale + pending)`.
_LOG_SCALE, _RECIPROCAL, _PENDING = range(3)


@kernel
def sweep(
    first: int,
    last: int,
    given: FactorisedArguments,
    prefixes: Prefixes,
    suffixes: Suffixes,
    sums: Sums,
    marginals: Reals,
) -> None:
    """Take `prefixes` over the stretch, and `suffixes` back unless `marginals` is empty.

    `marginals` [B, N, 3, C] gets the gradient of the log partition with respect to the parts.
    """
    bias, bias_peak = exponentiate(given.width_bias, LEAST)
    factors, peak = exponentiate(given.transitions, LEAST)
    flipped, _ = exponentiate(np.ascontiguousarray(given.transitions.T), LEAST)
    positions = given.parts.shape[1]
    # An odd number of positions keeps the six from competing for the same lines of the cache.
    rows, widths = np.empty((6, positions | 1, bias.shape[1])), np.empty_like(bias)
    for b in range(first, last):
        length = given.lengths[b]
        size = max(min(length, positions), 0)
        _exponentiate(given.parts[b, :size], bias_peak + peak, prefixes.scales[b], rows)
        _forward(size, bias, factors, prefixes, b, rows)
        log_scale, _, pending = prefixes.scales[b]
        if not abs(log_scale) < np.inf or math.isnan(pending):
            sums.unsafe[b] = True
        final = 0.0
        if 0 < length <= positions:
            final = 1 / sum(rows[_ENDING, size - 1])
            sums.totals[b] = log_scale + pending - peak - math.log(final)
        if len(marginals):
            weights = _backward(rows, size, final, bias, flipped, suffixes, b, widths, marginals)
            sums.unsafe[b] |= not weights + final < MOST
            for w in range(len(bias)):
                for c in range(0, bias.shape[1], LANES):
                    more = whole(widths, (w, c)) * whole(bias, (w, c))
                    store(sums.widths, (b, w, c), load(sums.widths, (b, w, c), 0.0) + more)
            boundaries = min(length - 1, size)
            add_counts(rows[_ENDING], rows[_ENTERED], boundaries, factors, sums.transitions[b])


@inline
def _part(parts: Reals, t: int, part: int, c: int) -> Lanes:
    return like(load(parts, (t, part, c), NEVER), parts)


@inline
def _factor(score: Lanes, rows: Reals) -> Lanes:
    """`exp` of a score of at most 0, in float64. Its fourth root reaches `LEAST` in float32 too."""
    root = like(decay(score * 0.25), rows)
    return (root * root) * (root * root)


@inline
def _exponentiate(parts: Reals, peaks: float, scales: Reals, rows: Reals) -> None:
    """Fill in the factors of each position, divided by their largest, which goes to `scales`."""
    labels, log_scale, pending = rows.shape[2], scales[_LOG_SCALE], scales[_PENDING]
    check = like(0.0, parts)  # becomes NaN or +inf if any score is
    for t in range(len(parts)):
        firsts = lasts = insides = like(NEVER, parts)
        for c in range(0, labels, LANES):
            first, last = _part(parts, t, FIRST, c), _part(parts, t, LAST, c)
            inside = _part(parts, t, INSIDE, c)
            firsts, lasts = maximum(firsts, first), maximum(lasts, last)
            insides, check = maximum(insides, inside), check + (first + last + inside) * 2.0**-40
        first_top, last_top, inside_top = largest(firsts), largest(lasts), largest(insides)
        lead = pending + first_top  # of the segments that open here over those that are open
        behind = decay(lead)
        opening, growing = (1.0, behind) if lead > 0 else (behind, 1.0)
        for c in range(0, labels, LANES):
            of_inside = _factor(_part(parts, t, INSIDE, c) - inside_top, rows) + LEAST
            of_first = _factor(_part(parts, t, FIRST, c) - first_top, rows) + LEAST
            put(rows, (_OPENING, t, c), (of_first * opening + LEAST) * of_inside + LEAST)
            put(rows, (_GROWING, t, c), of_inside * growing + LEAST)
            put(rows, (_CLOSING, t, c), _factor(_part(parts, t, LAST, c) - last_top, rows) + LEAST)
        log_scale += inside_top + max(lead, 0.0)
        pending = last_top + peaks
    scales[_LOG_SCALE], scales[_PENDING] = log_scale if total(check) < np.inf else np.nan, pending


@inline
def _forward(
    size: int, bias: Reals, factors: Reals, prefixes: Prefixes, b: int, rows: Reals
) -> None:
    opened, entering, ending = prefixes.open[b], prefixes.entering[b], rows[_ENDING]
    (widths, labels), reciprocal = bias.shape, prefixes.scales[b, _RECIPROCAL]
    for t in range(size):
        mass = splat(0.0)
        for c in range(0, labels, LANES):
            growing, closed = whole(rows, (_GROWING, t, c)) * reciprocal, splat(LEAST)
            put(rows, (_GROWING, t, c), growing)
            for w in range(widths - 1, 0, -1):
                cell = whole(opened, (w - 1, c)) * growing + LEAST
                put(opened, (w, c), cell)
                closed, mass = closed + cell * whole(bias, (w, c)), mass + cell
            cell = whole(entering, (c,)) * whole(rows, (_OPENING, t, c)) + LEAST
            put(opened, (0, c), cell)
            put(rows, (_OPENED, t, c), cell)
            put(ending, (t, c), closed + cell * whole(bias, (0, c)))
            mass += cell
        reciprocal = 1 / total(mass)
        prefixes.scales[b, _LOG_SCALE] += log(total(mass))
        for c in range(0, labels, LANES):
            closing = whole(rows, (_CLOSING, t, c)) * reciprocal
            put(rows, (_CLOSING, t, c), closing)
            put(ending, (t, c), whole(ending, (t, c)) * closing + LEAST)
        for c in range(0, labels, LANES):
            put(entering, (c,), product(ending, t, factors, c) + LEAST)
    prefixes.scales[b, _RECIPROCAL] = reciprocal


@inline
def _backward(
    rows: Reals,
    size: int,
    final: float,
    bias: Reals,
    flipped: Reals,
    suffixes: Suffixes,
    b: int,
    widths: Reals,
    marginals: Reals,
) -> float:
    """Returns the sum of the backward weights. `final` is that of the item's end, if it is here.

    `widths` [W, L] gets the expected number of segments, less their factor of the width bias.
    """
    ahead, starting, continuing = suffixes.open[b], suffixes.starting[b], suffixes.continuing[b]
    labels, weights, negligible = bias.shape[1], splat(0.0), splat(NEGLIGIBLE)
    widths[:] = 0.0
    for t in range(size - 1, -1, -1):
        for c in range(0, labels, LANES):
            is_end = final > 0 and t == size - 1
            leaving = splat(final) if is_end else product(starting, 0, flipped, c) + LEAST
            ends = whole(rows, (_ENDING, t, c)) * leaving
            covered = whole(continuing, (c,)) + ends
            put(rows, (_ENTERED, t, c), whole(starting, (0, c)))
            put(ahead, (0, c), leaving * whole(rows, (_CLOSING, t, c)) + LEAST)
            put(continuing, (c,), covered)
            store(marginals, (b, t, LAST, c), zero_below(ends, negligible))
            store(marginals, (b, t, INSIDE, c), zero_below(covered, negligible))
        for c in range(0, labels, LANES):
            growing, opened = whole(rows, (_GROWING, t, c)), whole(rows, (_OPENED, t, c))
            rest = splat(LEAST)
            for w in range(len(bias)):
                cell = whole(ahead, (w, c))
                rest += cell * whole(bias, (w, c))
                put(widths, (w, c), whole(widths, (w, c)) + cell * opened)
            for w in range(len(bias) - 1, -1, -1):
                cell = whole(ahead, (w, c))
                weights += cell
                put(ahead, (w + 1, c), cell * growing + LEAST)
            put(starting, (0, c), rest * whole(rows, (_OPENING, t, c)) + LEAST)
            put(continuing, (c,), whole(continuing, (c,)) - rest * opened)
            store(marginals, (b, t, FIRST, c), zero_below(rest * opened, negligible))
    marginals[b, size:] = 0.0
    return total(weights)

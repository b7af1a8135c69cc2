"""Forward-backward for factorised scores in log space: slower, but right for any scores.

It redoes the items that `factorised_scaled` marks as unsafe, by the same recurrence.
"""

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
from spanwise.dp.semimarkov.factorised_scaled import NEGLIGIBLE
from spanwise.dp.semimarkov.products import exponentiate
from spanwise.dp.semimarkov.steps import row_logsumexp, sum_step
from spanwise.jit.arrays import Reals
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.fastexp import FLOOR, NEVER, decay, log
from spanwise.jit.lanes import LANES, Lanes, load, maximum, splat, store, total, zero_below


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
    """Redo `factorised_scaled.sweep` for the items that it marked as unsafe."""
    _, positions, _, labels = given.parts.shape
    opened, ending = np.empty((positions, labels)), np.empty((positions, labels))
    for b in range(first, last):
        if not sums.unsafe[b]:
            continue
        length = given.lengths[b]
        size = max(min(length, positions), 0)
        _forward(given, b, prefixes, opened[:size], ending)
        if 0 < length <= positions:
            sound = prefixes.scales[b, 0] < np.inf
            sums.totals[b] = row_logsumexp(ending, size - 1) if sound else np.nan
        if len(marginals):
            marginals[b] = 0.0
            if sums.totals[b] > NEVER:
                _backward(given, b, suffixes, opened[:size], ending, sums, marginals[b])
            elif np.isnan(sums.totals[b]):
                marginals[b, :size] = sums.widths[b] = sums.transitions[b] = np.nan


@inline
def _over_widths(cells: Reals, bias: Reals, c: int) -> Lanes:
    """The log-sum over w of `cells[w] + bias[w]`."""
    top, mass = splat(FLOOR), splat(0.0)
    for w in range(len(bias)):
        top = maximum(top, load(cells, (w, c), NEVER) + load(bias, (w, c), NEVER))
    for w in range(len(bias)):
        mass += decay(load(cells, (w, c), NEVER) + load(bias, (w, c), NEVER) - top)
    return top + log(mass)


@inline
def _probability(log_weight: Lanes, log_z: float) -> Lanes:
    return zero_below(decay(log_weight - log_z), splat(NEGLIGIBLE))


@kernel
def _forward(
    given: FactorisedArguments, b: int, prefixes: Prefixes, opened: Reals, ending: Reals
) -> None:
    """The forward pass over a stretch. A score of NaN or +inf spreads to `prefixes.scales`."""
    parts, bias, transitions, cells = given.parts[b], *given[1:3], prefixes.open[b]
    factors, peak = exponentiate(transitions, 0.0)
    (widths, labels), scratch = bias.shape, np.empty((1, cells.shape[1]))
    check = splat(0.0 * (peak + exponentiate(bias, 0.0)[1]))
    for t in range(len(opened)):
        for c in range(0, labels, LANES):
            inside, closing = load(parts, (t, INSIDE, c), NEVER), load(parts, (t, LAST, c), NEVER)
            opening = load(parts, (t, FIRST, c), NEVER) + inside
            for w in range(widths - 1, 0, -1):
                store(cells, (w, c), load(cells, (w - 1, c), NEVER) + inside)
            store(cells, (0, c), load(prefixes.entering, (b, c), NEVER) + opening)
            store(opened, (t, c), load(cells, (0, c), NEVER))
            store(ending, (t, c), _over_widths(cells, bias, c) + closing)
            check += opening + closing
        sum_step(ending, t, transitions, factors, peak, scratch, prefixes.entering, b)
    prefixes.scales[b, 0] += total(check)


@kernel
def _backward(
    given: FactorisedArguments,
    b: int,
    suffixes: Suffixes,
    opened: Reals,
    ending: Reals,
    sums: Sums,
    marginals: Reals,
) -> None:
    parts, bias, transitions, log_z = given.parts[b], *given[1:3], sums.totals[b]
    ahead, continuing = suffixes.open[b], suffixes.continuing[b]
    (widths, labels), starting = bias.shape, suffixes.starting[b]
    flipped = np.ascontiguousarray(transitions.T)
    factors, peak = exponentiate(flipped, 0.0)
    scratch, leaving = np.empty_like(starting), np.zeros((1, labels))
    for t in range(len(opened) - 1, -1, -1):
        if t < given.lengths[b] - 1:
            sum_step(starting, 0, flipped, factors, peak, scratch, leaving, 0)
        for c in range(0, labels, LANES):
            for p in range(len(transitions)):
                onward = load(transitions, (p, c), NEVER) + load(starting, (0, c), NEVER)
                uses = _probability(onward + ending[t, p], log_z)
                store(sums.transitions, (b, p, c), load(sums.transitions, (b, p, c), 0.0) + uses)
            after, before = load(leaving, (0, c), NEVER), load(opened, (t, c), NEVER)
            inside, starts = load(parts, (t, INSIDE, c), NEVER), splat(0.0)
            store(ahead, (0, c), after + load(parts, (t, LAST, c), NEVER))
            rest = _over_widths(ahead, bias, c)
            store(starting, (0, c), rest + inside + load(parts, (t, FIRST, c), NEVER))
            for w in range(widths - 1, -1, -1):
                cell = load(ahead, (w, c), NEVER)
                uses = _probability(before + cell + load(bias, (w, c), NEVER), log_z)
                store(sums.widths, (b, w, c), load(sums.widths, (b, w, c), 0.0) + uses)
                store(ahead, (w + 1, c), cell + inside)
                starts += uses
            ends = _probability(load(ending, (t, c), NEVER) + after, log_z)
            covered = load(continuing, (c,), 0.0) + ends
            store(continuing, (c,), covered - starts)
            store(marginals, (t, FIRST, c), starts)
            store(marginals, (t, LAST, c), ends)
            store(marginals, (t, INSIDE, c), zero_below(covered, splat(NEGLIGIBLE)))

"""The log-likelihood of a linear chain and its gradient, in one sweep over each item.

A chain is a semi-Markov model of width 1, which `sums` solves too. This form is about three times
as fast at 63 tags: it takes no logarithm for each cell, and each pass reads only one matrix. It
multiplies rescaled probabilities, and vouches for them as `factorised_scaled` does.

    scores  [B, N, T]
    steps   [T + 2, T]  the transitions, then the scores of each tag as the first and as the last
"""

from typing import NamedTuple

import numpy as np

from spanwise.dp.semimarkov.arguments import run_over_batch
from spanwise.dp.semimarkov.factorised_scaled import LEAST, MOST, NEGLIGIBLE
from spanwise.dp.semimarkov.products import add_counts, exponentiate, product
from spanwise.jit.arrays import Doubles, Indices, Reals
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.fastexp import NEVER, decay, log
from spanwise.jit.lanes import (
    LANES,
    largest,
    load,
    maximum,
    put,
    splat,
    store,
    total,
    whole,
    zero_below,
)

START, END = -2, -1


class Chain(NamedTuple):
    """Checked and C-ordered input."""

    scores: Reals
    steps: Doubles
    tags: Indices  # [B, N]
    lengths: Indices  # [B]
    threads: int


class Likelihoods(NamedTuple):
    """Each item's result and its own gradients."""

    totals: Doubles  # [B] not finite where the item has to be solved in log space
    scores: Reals  # [B, N, T]
    steps: Doubles  # [B, T + 2, T]


def likelihoods(given: Chain) -> Likelihoods:
    items, positions, tags = given.scores.shape
    to_steps = np.empty((items, *given.steps.shape))
    found = Likelihoods(np.zeros(items), np.empty_like(given.scores), to_steps)
    run_over_batch(_sweep, given, (found,), positions, tags * max(tags, 16) // 8)
    return found


@kernel
def _sweep(first: int, last: int, given: Chain, found: Likelihoods) -> None:
    (scores, steps, tags, lengths, _), count = given, given.scores.shape[2]
    factors, peak = exponentiate(steps[:count], LEAST)
    flipped, _ = exponentiate(np.ascontiguousarray(steps[:count].T), LEAST)
    rows, negated = np.empty((2, scores.shape[1] | 1, factors.shape[1])), -factors
    reciprocals = np.empty(scores.shape[1])
    for b in range(first, last):
        length, to_scores, to_steps = lengths[b], found.scores[b], found.steps[b]
        to_scores[length:], to_steps[:] = 0.0, 0.0
        if length == 0:
            continue
        partition = _forward(scores[b, :length], steps, factors, rows[0], rows[1], reciprocals)
        weights = _backward(flipped, rows[0], rows[1], reciprocals, to_scores[:length])
        add_counts(rows[0], rows[1, 1:], length - 1, negated, to_steps[:count])
        gold = steps[END, tags[b, length - 1]]
        for t in range(length):
            before, tag = tags[b, t - 1] if t else START, tags[b, t]
            gold += steps[before, tag] + scores[b, t, tag]
            to_scores[t, tag] += 1
            to_steps[before, tag] += 1  # The row of START is written again below.
        for c in range(count):
            to_steps[START, c], to_steps[END, c] = to_scores[0, c], to_scores[length - 1, c]
        found.totals[b] = gold - partition - (length - 1) * peak if weights < MOST else np.nan


@inline
def _forward(
    scores: Reals, steps: Reals, factors: Reals, prefixes: Reals, emitted: Reals, reciprocals: Reals
) -> float:
    """Return the log partition, less the peak of the transitions at each step.

    `prefixes[t]` is the distribution of the tag at t given the scores up to t. `emitted[t]` is the
    exponential of the scores at t, times `reciprocals[t]`, which rescaled `prefixes[t]`.
    """
    size, count, partition, check = prefixes.shape[1], len(factors), 0.0, splat(0.0)
    for t in range(len(scores)):
        tops, mass = splat(NEVER), splat(0.0)
        for c in range(0, size, LANES):
            score = load(scores, (t, c), NEVER)
            if t == 0:
                score += load(steps, (count, c), 0.0)
            if t == len(scores) - 1:
                score += load(steps, (count + 1, c), 0.0)
            put(emitted, (t, c), score)
            tops, check = maximum(tops, score), check + score  # NaN or +inf if any score is
        top = largest(tops)
        for c in range(0, size, LANES):
            factor = decay(whole(emitted, (t, c)) - top) + LEAST
            put(emitted, (t, c), factor)
            cell = (product(prefixes, t - 1, factors, c) * factor if t else factor) + LEAST
            put(prefixes, (t, c), cell)
            mass += cell
        reciprocals[t] = reciprocal = 1 / total(mass)
        for c in range(0, size, LANES):
            put(prefixes, (t, c), whole(prefixes, (t, c)) * reciprocal)
            put(emitted, (t, c), whole(emitted, (t, c)) * reciprocal)
        partition += top + log(total(mass))
    return partition if total(check) < np.inf else np.nan


@inline
def _backward(
    flipped: Reals, prefixes: Reals, emitted: Reals, reciprocals: Reals, gradient: Reals
) -> float:
    """Write minus the marginals, take `emitted` on to the suffixes, and sum the weights."""
    weights, length = splat(0.0), len(gradient)
    for t in range(length - 1, -1, -1):
        for c in range(0, prefixes.shape[1], LANES):
            suffix = product(emitted, t + 1, flipped, c) if t < length - 1 else splat(1.0)
            put(emitted, (t, c), whole(emitted, (t, c)) * suffix + LEAST)
            marginal = zero_below(whole(prefixes, (t, c)) * suffix, splat(NEGLIGIBLE))
            store(gradient, (t, c), marginal * -1.0)
            weights += suffix * reciprocals[t]
    return total(weights)

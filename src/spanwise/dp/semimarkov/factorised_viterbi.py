"""The best path for factorised scores, by the recurrence of `factorised_scaled` with maxima.

It runs in the precision of the scores, which doubles the labels in a register for float32. The best
open segment's score is taken out every few positions, so rounding does not grow with the length.
Widths are tried from the narrowest up, until a bound shows that no wider segment can do better.
"""

import numpy as np

from spanwise.dp.semimarkov.arguments import Paths
from spanwise.dp.semimarkov.factorised import FIRST, INSIDE, LAST, FactorisedArguments
from spanwise.dp.semimarkov.products import padded
from spanwise.jit.arrays import Indices, Reals
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.fastexp import NEVER
from spanwise.jit.lanes import (
    LANES,
    any_above,
    find,
    largest,
    like,
    load,
    maximum,
    put,
    splat,
    spread,
    total,
    whole,
)

_SHIFT_EVERY = 16
# The chart [4, N + 1, L] has the best prefix that goes on to a segment at t, that has just opened
# one there, and that ends one there; and an upper bound on all that are inside a segment at t.
_ENTERING, _OPENED, _ENDING, _BOUND = range(4)


def best_paths(given: FactorisedArguments) -> Paths:
    """Each item's best path, with its score."""
    items, positions = given.parts.shape[:2]
    totals, counts = np.zeros(items), np.zeros(items, np.int64)
    rows = np.empty((items, positions, 3), np.int64)
    given.run(_solve, totals, counts, rows, cheap=True)
    return Paths(totals, *_joined(rows, counts))


@kernel
def _joined(rows: Indices, counts: Indices) -> tuple[Indices, Indices]:
    """Each item's rows, which are last segment first, in order and end to end; and the offsets."""
    segments, offsets = np.empty((sum(counts), 3), np.int64), np.zeros(len(counts) + 1, np.int64)
    for b, count in enumerate(counts):
        offsets[b + 1] = offsets[b] + count
        for i in range(count):
            for column in range(3):
                segments[offsets[b] + i, column] = rows[b, count - 1 - i, column]
    return segments, offsets


@kernel
def _converted(matrix: Reals, parts: Reals, spare: int) -> tuple[Reals, float]:
    """The matrix in the precision of `parts`, with padding and `spare` rows of -inf; and 0, or NaN
    if it has a NaN or +inf."""
    result = np.full((len(matrix) + spare, padded(parts.shape[3])), NEVER, parts.dtype)
    check = splat(0.0)
    for p in range(len(matrix)):
        for c in range(0, matrix.shape[1], LANES):
            put(result, (p, c), load(matrix, (p, c), NEVER))
            check += load(matrix, (p, c), NEVER)
    return result, 0.0 if total(check) < np.inf else np.nan


@kernel
def _solve(
    first: int,
    last: int,
    given: FactorisedArguments,
    totals: Reals,
    counts: Indices,
    rows: Indices,
) -> None:
    bias, bias_check = _converted(given.width_bias, given.parts, 1)
    transitions, check = _converted(given.transitions, given.parts, 0)
    flipped, _ = _converted(np.ascontiguousarray(given.transitions.T), given.parts, 0)
    positions, labels = given.parts.shape[1], bias.shape[1]
    chart = np.empty((4, positions + 1, labels), bias.dtype)
    shifts = np.zeros(positions, bias.dtype)
    for w in range(1, len(bias) - 1):
        for c in range(0, labels, LANES):
            greatest = (len(bias) - 1, c)
            put(bias, greatest, maximum(whole(bias, greatest), whole(bias, (w, c))))
    for b in range(first, last):
        if given.lengths[b]:
            item = given.parts[b, : given.lengths[b]]
            best = _forward(item, bias, transitions, chart, shifts)
            totals[b] = best + bias_check + check
            if totals[b] > NEVER:
                counts[b] = _trace(item, bias[:-1], flipped, chart, shifts, rows[b])


@inline
def _forward(parts: Reals, bias: Reals, transitions: Reals, chart: Reals, shifts: Reals) -> float:
    """Fill `chart`, each row less the `shifts` [N] up to its position.

    The last row of `bias` [W + 1, L] is the greatest bias of a segment that is wider than 1.
    """
    widths, labels, never, shifted = len(bias) - 1, bias.shape[1], like(NEVER, bias), 0.0
    check, tops = like(0.0, bias), never  # the check becomes NaN or +inf if any score is
    for c in range(0, labels, LANES):
        put(chart, (_ENTERING, 0, c), 0.0)
    for t in range(len(parts)):
        if t % _SHIFT_EVERY == _SHIFT_EVERY - 1:
            tops = never
            for c in range(0, labels, LANES):
                tops = maximum(tops, whole(chart, (_BOUND, t - 1, c)))
            shifts[t] = largest(tops) if largest(tops) > NEVER else 0.0
            shifted += shifts[t]
        shift, tops = spread(shifts, (t,)), never
        for c in range(0, labels, LANES):
            inside = like(load(parts, (t, INSIDE, c), NEVER), bias)
            opening = like(load(parts, (t, FIRST, c), NEVER), bias) + inside
            closing = like(load(parts, (t, LAST, c), NEVER), bias)
            check, grown = check + (opening + closing) * 2.0**-40, inside - shift
            bound = whole(chart, (_ENTERING, t, c)) - shift + opening
            put(chart, (_OPENED, t, c), bound)
            top = bound + whole(bias, (0, c))
            for start in range(t - 1, max(t - widths, -1), -1):
                wider = whole(chart, (_BOUND, start, c)) + grown
                if not any_above(wider + whole(bias, (widths, c)), top):
                    bound = maximum(bound, wider)
                    break
                cell = whole(chart, (_OPENED, start, c)) + grown
                top, bound = maximum(top, cell + whole(bias, (t - start, c))), maximum(bound, cell)
                inside = like(load(parts, (start, INSIDE, c), NEVER), bias)
                grown += inside - spread(shifts, (start,))
            put(chart, (_BOUND, t, c), bound)
            put(chart, (_ENDING, t, c), top + closing)
            tops = maximum(tops, top + closing)
        for c in range(0, labels, LANES):
            top = never if len(transitions) else like(largest(tops), bias)
            for p in range(len(transitions)):
                top = maximum(top, whole(transitions, (p, c)) + spread(chart, (_ENDING, t, p)))
            put(chart, (_ENTERING, t + 1, c), top)
    return shifted + largest(tops) if total(check) < np.inf else np.nan


@inline
def _trace(
    parts: Reals, bias: Reals, flipped: Reals, chart: Reals, shifts: Reals, rows: Indices
) -> int:
    """Write the best path, last segment first, and return its number of rows."""
    end, label, count, labels = len(parts), 0, 0, bias.shape[1]
    tops = like(NEVER, bias)
    for c in range(0, labels, LANES):
        tops = maximum(tops, whole(chart, (_ENDING, end - 1, c)))
    top = largest(tops)
    while end > 0:
        following = label
        for c in range(labels - LANES, -1, -LANES):
            options = whole(chart, (_ENDING, end - 1, c))
            if count and len(flipped):
                options += whole(flipped, (following, c))
            label = c + find(options, top) if find(options, top) < LANES else label
        start, grown = end - 1, 0.0
        best = chart[_OPENED, start, label] + bias[0, label]
        if best + parts[start, LAST, label] < chart[_ENDING, start, label]:
            for t in range(end - 2, max(end - len(bias), 0) - 1, -1):
                grown += parts[t + 1, INSIDE, label] - shifts[t + 1]
                option = chart[_OPENED, t, label] + grown + bias[end - 1 - t, label]
                if option > best:
                    start, best = t, option
        rows[count, 0], rows[count, 1], rows[count, 2] = start, end, label
        end, count, top = start, count + 1, chart[_ENTERING, start, label]
    return count

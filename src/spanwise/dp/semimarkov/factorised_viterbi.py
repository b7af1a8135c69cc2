"""The best path for factorised scores, by the recurrence of `factorised_scaled` with maxima.

It runs in the precision of the scores, which doubles the labels in a register for float32. The best
open segment's score is taken out every few positions, so rounding does not grow with the length.
"""

import numpy as np

from spanwise.dp.semimarkov.arguments import Integers, Paths, Reals
from spanwise.dp.semimarkov.factorised import FIRST, INSIDE, LAST, FactorisedArguments
from spanwise.dp.semimarkov.products import padded
from spanwise.kernels.fastexp import NEVER
from spanwise.kernels.jit import inline, kernel
from spanwise.kernels.lanes import (
    LANES,
    find,
    largest,
    like,
    load,
    maximum,
    put,
    spread,
    total,
    whole,
)

_SHIFT_EVERY = 16
# The best prefix that goes on to a segment at t, has just opened one, or ends one: [3, N + 1, L].
_ENTERING, _OPENED, _ENDING = range(3)


def best_paths(given: FactorisedArguments) -> Paths:
    """As `semimarkov.viterbi`."""
    items, positions = given.parts.shape[:2]
    totals, counts = np.zeros(items), np.zeros(items, np.int64)
    rows = np.empty((items, positions, 3), np.int64)
    given.run(_solve, totals, counts, rows, cheap=True)
    return Paths(totals, *_joined(rows, counts))


@kernel
def _joined(rows: Integers, counts: Integers) -> tuple[Integers, Integers]:
    """Each item's rows, which are last segment first, in order and end to end; and the offsets."""
    segments, offsets = np.empty((sum(counts), 3), np.int64), np.zeros(len(counts) + 1, np.int64)
    for b, count in enumerate(counts):
        offsets[b + 1] = offsets[b] + count
        for i in range(count):
            for column in range(3):
                segments[offsets[b] + i, column] = rows[b, count - 1 - i, column]
    return segments, offsets


@kernel
def _converted(matrix: Reals, parts: Reals) -> tuple[Reals, float]:
    """The matrix in the precision of `parts`, padded with -inf; and NaN for a NaN or +inf."""
    result, check = np.full((len(matrix), padded(parts.shape[3])), NEVER, parts.dtype), 0.0
    for p in range(len(matrix)):
        for c in range(matrix.shape[1]):
            result[p, c] = matrix[p, c]
            check = check if matrix[p, c] < np.inf else np.nan
    return result, check


@kernel
def _solve(
    first: int,
    last: int,
    given: FactorisedArguments,
    totals: Reals,
    counts: Integers,
    rows: Integers,
) -> None:
    bias, bias_check = _converted(given.width_bias, given.parts)
    transitions, check = _converted(given.transitions, given.parts)
    flipped, _ = _converted(np.ascontiguousarray(given.transitions.T), given.parts)
    positions, labels = given.parts.shape[1], bias.shape[1]
    chart = np.empty((3, positions + 1, labels), bias.dtype)
    shifts, cells = np.zeros(positions, bias.dtype), np.empty_like(bias)
    for b in range(first, last):
        if given.lengths[b]:
            item = given.parts[b, : given.lengths[b]]
            best = _forward(item, bias, transitions, chart, shifts, cells)
            totals[b] = best + bias_check + check
            if totals[b] > NEVER:
                counts[b] = _trace(item, bias, flipped, chart, shifts, rows[b])


@inline
def _forward(
    parts: Reals, bias: Reals, transitions: Reals, chart: Reals, shifts: Reals, cells: Reals
) -> float:
    """Fill `chart`, each row less the `shifts` [N] up to its position. `cells` is [W, L]."""
    (widths, labels), never, shifted = bias.shape, like(NEVER, bias), 0.0
    check, tops = like(0.0, bias), never  # the check becomes NaN or +inf if any score is
    for c in range(0, labels, LANES):
        put(chart, (_ENTERING, 0, c), 0.0)
        for w in range(widths):
            put(cells, (w, c), never)
    for t in range(len(parts)):
        shift = like(0.0, bias)
        if t % _SHIFT_EVERY == _SHIFT_EVERY - 1:
            tops = never
            for w in range(widths):
                for c in range(0, labels, LANES):
                    tops = maximum(tops, whole(cells, (w, c)))
            shifts[t] = largest(tops) if largest(tops) > NEVER else 0.0
            shift, shifted = spread(shifts, (t,)), shifted + shifts[t]
        tops = never
        for c in range(0, labels, LANES):
            inside = like(load(parts, (t, INSIDE, c), NEVER), bias)
            opening = like(load(parts, (t, FIRST, c), NEVER), bias) + inside
            closing, top = like(load(parts, (t, LAST, c), NEVER), bias), never
            check, inside = check + (opening + closing) * 2.0**-40, inside - shift
            for w in range(widths - 1, 0, -1):
                cell = whole(cells, (w - 1, c)) + inside
                put(cells, (w, c), cell)
                top = maximum(top, cell + whole(bias, (w, c)))
            cell = whole(chart, (_ENTERING, t, c)) - shift + opening
            put(cells, (0, c), cell)
            put(chart, (_OPENED, t, c), cell)
            top = maximum(top, cell + whole(bias, (0, c))) + closing
            put(chart, (_ENDING, t, c), top)
            tops = maximum(tops, top)
        for c in range(0, labels, LANES):
            top = never if len(transitions) else like(largest(tops), bias)
            for p in range(len(transitions)):
                top = maximum(top, whole(transitions, (p, c)) + spread(chart, (_ENDING, t, p)))
            put(chart, (_ENTERING, t + 1, c), top)
    return shifted + largest(tops) if total(check) < np.inf else np.nan


@inline
def _trace(
    parts: Reals, bias: Reals, flipped: Reals, chart: Reals, shifts: Reals, rows: Integers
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

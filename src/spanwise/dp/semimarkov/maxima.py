"""The Viterbi pass and the max-marginals. No back-pointers are kept: see `trace`."""

import numpy as np

from spanwise.dp.semimarkov.arguments import Chart, KernelArguments
from spanwise.dp.semimarkov.steps import fill_row, max_step, row_max
from spanwise.dp.semimarkov.sums import clear_padding
from spanwise.jit.arrays import Reals
from spanwise.jit.compiler import kernel
from spanwise.jit.fastexp import NEVER
from spanwise.jit.lanes import LANES, load, maximum, splat, store, total


@kernel
def forward(first: int, last: int, given: KernelArguments, chart: Chart) -> None:
    """Fill a `Chart` with maxima."""
    (scores, transitions, lengths, _), (totals, endings, enterings) = given, chart
    _, _, widths, labels = scores.shape
    sound = splat(0.0)  # a sum that becomes NaN or +inf if any term is
    for p in range(len(transitions)):
        for c in range(0, labels, LANES):
            sound += load(transitions, (p, c), NEVER)
    for b in range(first, last):
        item, ending, entering, length = scores[b], endings[b], enterings[b], lengths[b]
        fill_row(entering, 0, 0.0)
        check = sound
        for t in range(1, length + 1):
            for c in range(0, labels, LANES):
                top = splat(NEVER)
                for w in range(min(widths, t) - 1, -1, -1):
                    cell = load(item, (t - 1 - w, w, c), NEVER)
                    check += cell
                    top = maximum(top, cell + load(entering, (t - 1 - w, c), NEVER))
                store(ending, (t, c), top)
            if t < length:
                max_step(ending, t, transitions, entering, t)
        totals[b] = row_max(ending, length) if length else 0.0
        if not total(check) < np.inf:
            totals[b] = np.nan


@kernel
def backward(first: int, last: int, given: KernelArguments, chart: Chart, through: Reals) -> None:
    """Fill `through` [B, N, W, C] with the score of the best path through each segment."""
    (scores, transitions, lengths, _), (totals, _, enterings) = given, chart
    _, positions, widths, labels = scores.shape
    flipped = np.ascontiguousarray(transitions.T)
    suffix = np.empty((positions + 1, labels))  # from t, after a segment with label c
    starting = np.empty((1, labels))  # from t, with first label c
    for b in range(first, last):
        length = lengths[b] if totals[b] > NEVER else 0
        fill_row(suffix, length, 0.0)
        for t in range(length - 1, -1, -1):
            for c in range(0, labels, LANES):
                top, before = splat(NEVER), load(enterings, (b, t, c), NEVER)
                for w in range(min(widths, length - t)):
                    rest = load(scores, (b, t, w, c), NEVER) + load(suffix, (t + w + 1, c), NEVER)
                    top = maximum(top, rest)
                    store(through, (b, t, w, c), before + rest)
                store(starting, (0, c), top)
            max_step(starting, 0, flipped, suffix, t)
        clear_padding(through[b], length, np.nan if np.isnan(totals[b]) else NEVER)

"""Allocates for the kernels and calls them."""

import numpy as np

from spanwise.dp.semimarkov import maxima, sums, unlabelled
from spanwise.dp.semimarkov.batch import Batch, Chart, Floats, Integers, Paths
from spanwise.dp.semimarkov.trace import trace


def viterbi(scores: Floats, transitions: Floats | None, lengths: Integers) -> Paths:
    """Each item's best path. From the end back, a tie goes to the lower label, then width."""
    return best_paths(Batch.of(scores, transitions, lengths))


def log_partition(scores: Floats, transitions: Floats | None, lengths: Integers) -> Floats:
    """[B] The log of the summed weight of all paths, in float64."""
    return sum_chart(Batch.of(scores, transitions, lengths)).totals


def marginals(scores: Floats, transitions: Floats | None, lengths: Integers) -> Floats:
    """[B, N, W, C] The probability of each segment; 0 in the padding."""
    batch = Batch.of(scores, transitions, lengths)
    return expectations(batch, sum_chart(batch), np.ones(len(batch.lengths)), count=False)[0]


def expected_counts(
    scores: Floats, transitions: Floats, lengths: Integers
) -> tuple[Floats, Floats]:
    """The marginals, and how often each transition is expected in each item, [B, C, C]."""
    batch = Batch.of(scores, transitions, lengths)
    return expectations(batch, sum_chart(batch), np.ones(len(batch.lengths)), count=True)


def sum_chart(batch: Batch) -> Chart:
    chart = batch.empty_chart()
    if batch.labelled:
        batch.run(sums.forward, *chart)
    else:
        batch.run(unlabelled.forward, *chart, True)
    return chart


def max_chart(batch: Batch) -> Chart:
    chart = batch.empty_chart()
    if batch.labelled:
        batch.run(maxima.forward, *chart, cheap=True)
    else:
        batch.run(unlabelled.forward, *chart, False, cheap=True)
    return chart


def max_marginals(batch: Batch) -> Floats:
    """[B, N, W, C] The score of the best path through each segment; `-inf` in the padding."""
    chart, through = max_chart(batch), np.empty_like(batch.scores)
    batch.run(maxima.backward, chart.totals, chart.entering, through, cheap=True)
    return through


def expectations(
    batch: Batch, chart: Chart, weights: Floats, *, count: bool
) -> tuple[Floats, Floats]:
    """Marginals times each item's weight, and each item's expected transitions [B, C, C].

    The latter are not weighted, and are [B, 0, 0] without `count` or without transitions.
    """
    labels = len(batch.transitions) if count else 0
    result, counts = np.empty_like(batch.scores), np.zeros((len(weights), labels, labels))
    backward = sums.backward if batch.labelled else unlabelled.backward
    batch.run(backward, *chart, weights, result, counts)
    np.minimum(counts, batch.scores.shape[1], out=counts)  # rounding, with scores like -1e30
    counts[np.isnan(chart.totals)] = np.nan
    return result, counts.transpose(0, 2, 1)


def best_paths(batch: Batch) -> Paths:
    return read_paths(batch, max_chart(batch), np.empty((len(batch.lengths), 0, 2)))


def read_paths(batch: Batch, chart: Chart, uniforms: Floats) -> Paths:
    """Trace one path an item; see `trace`. The scores are the chart's totals."""
    rows = trace(batch.scores, batch.transitions, batch.lengths, *chart, uniforms)
    return Paths(chart.totals, *rows)

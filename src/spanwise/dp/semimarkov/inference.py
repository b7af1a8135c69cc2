"""Semi-Markov inference: allocates the charts, chooses the kernels and runs them."""

import numpy as np

from spanwise.dp.semimarkov import maxima, single_label, sums
from spanwise.dp.semimarkov.arguments import Chart, KernelArguments, Paths
from spanwise.dp.semimarkov.trace import trace
from spanwise.jit.arrays import Indices, Reals


def viterbi(scores: Reals, transitions: Reals | None, lengths: Indices) -> Paths:
    """Each item's best path. From the end back, a tie goes to the lower label, then width."""
    return best_paths(KernelArguments.of(scores, transitions, lengths))


def log_partition(scores: Reals, transitions: Reals | None, lengths: Indices) -> Reals:
    """[B] The log of the summed weight of all paths, in float64."""
    return sum_chart(KernelArguments.of(scores, transitions, lengths)).totals


def marginals(scores: Reals, transitions: Reals | None, lengths: Indices) -> Reals:
    """[B, N, W, C] The probability of each segment; 0 in the padding."""
    return _unweighted(KernelArguments.of(scores, transitions, lengths), count=False)[0]


def expected_counts(scores: Reals, transitions: Reals, lengths: Indices) -> tuple[Reals, Reals]:
    """The marginals, and how often each transition is expected in each item, [B, C, C]."""
    return _unweighted(KernelArguments.of(scores, transitions, lengths), count=True)


def _unweighted(given: KernelArguments, *, count: bool) -> tuple[Reals, Reals]:
    kept = np.empty_like(given.scores)
    return expectations(given, sum_chart(given, kept), kept, np.ones(len(kept)), count=count)


def sum_chart(given: KernelArguments, kept: Reals | None = None) -> Chart:
    """The forward pass. `kept`, an array like the scores, gets what `expectations` needs."""
    chart = given.empty_chart()
    if given.labelled:
        given.run(sums.forward, chart, np.empty_like(given.scores[:0]) if kept is None else kept)
    else:
        given.run(single_label.forward, chart, True)
    return chart


def max_chart(given: KernelArguments) -> Chart:
    chart = given.empty_chart()
    if given.labelled:
        given.run(maxima.forward, chart, cheap=True)
    else:
        given.run(single_label.forward, chart, False, cheap=True)
    return chart


def max_marginals(given: KernelArguments) -> Reals:
    """[B, N, W, C] The score of the best path through each segment; `-inf` in the padding."""
    chart, through = max_chart(given), np.empty_like(given.scores)
    given.run(maxima.backward, chart, through, cheap=True)
    return through


def expectations(
    given: KernelArguments, chart: Chart, kept: Reals, weights: Reals, *, count: bool
) -> tuple[Reals, Reals]:
    """Marginals times each item's weight, and each item's expected transitions [B, C, C].

    The former overwrite `kept`, which comes from `sum_chart`. The latter are not weighted, and
    are [B, 0, 0] without `count` or without transitions.
    """
    labels = len(given.transitions) if count else 0
    counts = np.zeros((len(weights), labels, labels))
    backward = sums.backward if given.labelled else single_label.backward
    given.run(backward, chart, weights, kept, counts)
    np.minimum(counts, given.scores.shape[1], out=counts)  # rounding, with scores like -1e30
    counts[np.isnan(chart.totals)] = np.nan
    return kept, counts


def best_paths(given: KernelArguments) -> Paths:
    return read_paths(given, max_chart(given), np.empty((len(given.lengths), 0, 2)))


def read_paths(given: KernelArguments, chart: Chart, uniforms: Reals) -> Paths:
    """Trace one path for each item; see `trace`. The scores are the chart's totals."""
    return Paths(chart.totals, *trace(given, chart, uniforms))

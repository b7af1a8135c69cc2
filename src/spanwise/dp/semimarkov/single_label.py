"""Forward-backward and Viterbi for a single label, as in word segmentation.

With one label all lanes but one would idle, and each position would wait on a vector's latency.
These kernels save about a quarter of the time of `SemiCRF`'s loss and gradient, and of its `mode`,
for scores of the shapes [32, 128, 8, 1] and [16, 512, 16, 1] on one core.
"""

import math

import numpy as np

from spanwise.dp.semimarkov.arguments import Chart, KernelArguments
from spanwise.jit.arrays import Reals
from spanwise.jit.compiler import kernel
from spanwise.jit.fastexp import NEVER, exp


@kernel
def _logsumexp(terms: Reals, count: int, top: float) -> float:
    if top == NEVER:
        return NEVER
    mass = 0.0
    for w in range(count):
        if terms[w] - top > -40.0:  # below this a term is lost in rounding
            mass += exp(terms[w] - top)
    return top + math.log(mass)


@kernel
def forward(first: int, last: int, given: KernelArguments, chart: Chart, summed: bool) -> None:
    """Fill a `Chart` with log-sums or with maxima."""
    (scores, transitions, lengths, _), (totals, ending, entering) = given, chart
    widths, link = scores.shape[2], transitions[0, 0] if len(transitions) else 0.0
    terms = np.empty(widths)
    for b in range(first, last):
        entering[b, 0, 0], top, check = 0.0, 0.0, link
        for t in range(1, lengths[b] + 1):
            top = NEVER
            for w in range(min(widths, t) - 1, -1, -1):
                terms[w] = entering[b, t - 1 - w, 0] + scores[b, t - 1 - w, w, 0]
                top, check = max(top, terms[w]), check + scores[b, t - 1 - w, w, 0]
            if summed:
                top = _logsumexp(terms, min(widths, t), top)
            ending[b, t, 0], entering[b, t, 0] = top, top + link
        totals[b] = top if check < np.inf else np.nan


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
    """Fill the marginals and the expected transitions, as `sums.backward` does."""
    (scores, transitions, lengths, _), (totals, _, entering) = given, chart
    _, positions, widths, _ = scores.shape
    link = transitions[0, 0] if len(transitions) else 0.0
    terms, suffix = np.empty(widths), np.empty(positions + 1)
    least = math.log(np.finfo(scores.dtype).tiny) + 14.0
    for b in range(first, last):
        length = lengths[b] if totals[b] > NEVER else 0
        suffix[length] = 0.0
        marginals[b] = np.nan if np.isnan(totals[b]) else 0.0
        for t in range(length - 1, -1, -1):
            reach, top, before = min(widths, length - t), NEVER, entering[b, t, 0] - totals[b]
            for w in range(reach):
                terms[w] = scores[b, t, w, 0] + suffix[t + w + 1]
                top = max(top, terms[w])
                if before + terms[w] > least:
                    marginals[b, t, w, 0] = exp(min(before + terms[w], 0.0)) * weights[b]
            starting = _logsumexp(terms, reach, top)
            suffix[t] = starting + link
            if counts.size and t > 0:
                counts[b, 0, 0] += exp(before + starting)

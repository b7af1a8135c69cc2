"""Second derivatives of the log partition, which are the gradient of the marginals.

Give each segment and each transition a value, and a path the sum of its values. The Hessian times
those values is the covariance of the path's value with the use of each segment and transition.
"""

import math

import numpy as np

from spanwise.dp.semimarkov.arguments import Chart, KernelArguments
from spanwise.dp.semimarkov.products import exponentiate, padded
from spanwise.dp.semimarkov.steps import sum_step
from spanwise.jit.arrays import Reals
from spanwise.jit.compiler import kernel
from spanwise.jit.fastexp import NEVER


def covariances(
    given: KernelArguments, chart: Chart, values: Reals, transition_values: Reals
) -> tuple[Reals, Reals]:
    """Covariances [B, N, W, C] and [B, C, C] for values of those shapes ([B, 0, 0] if unlinked)."""
    values = np.ascontiguousarray(values, given.scores.dtype)
    transition_values = np.ascontiguousarray(transition_values, np.float64)
    result = np.zeros_like(values), np.zeros_like(transition_values)
    given.run(_covary, chart, values, transition_values, *result)
    result[0][np.isnan(chart.totals)] = result[1][np.isnan(chart.totals)] = np.nan
    return result


@kernel
def _term(log_probability: float, value: float) -> float:
    """Probability times value, where what cannot happen counts for nothing whatever its value."""
    return math.exp(min(log_probability, 0.0)) * value if log_probability > -700.0 else 0.0


@kernel
def _prefix_means(
    given: KernelArguments, chart: Chart, b: int, values: Reals, transition_values: Reals
) -> tuple[Reals, Reals]:
    """The mean value of the prefixes that each cell of `ending` and of `entering` stands for."""
    item, transitions, length = given.scores[b], given.transitions, given.lengths[b]
    ending, entering, (_, widths, labels) = chart.ending[b], chart.entering[b], item.shape
    ended, entered = np.zeros((length + 1, labels)), np.zeros((length + 1, labels))
    linked = len(transitions) > 0
    for t in range(1, length + 1):
        for w in range(min(widths, t)):
            i = t - 1 - w
            for c in range(labels):
                log_probability = entering[i, c] + item[i, w, c] - ending[t, c]
                ended[t, c] += _term(log_probability, entered[i, c] + values[i, w, c])
        for p in range(labels if t < length else 0):
            for c in range(labels):
                step = ending[t, p] + (transitions[p, c] if linked else 0.0) - entering[t, c]
                entered[t, c] += _term(
                    step, ended[t, p] + (transition_values[p, c] if linked else 0)
                )
    return ended, entered


@kernel
def _covary(
    first: int,
    last: int,
    given: KernelArguments,
    chart: Chart,
    values: Reals,
    transition_values: Reals,
    result: Reals,
    transition_result: Reals,
) -> None:
    (scores, transitions, lengths, _), (totals, endings, enterings) = given, chart
    _, _, widths, labels = scores.shape
    linked, flipped = len(transitions) > 0, np.ascontiguousarray(transitions.T)
    factors, peak = exponentiate(flipped, 0.0)
    scaled, starting, ahead = np.empty((1, padded(labels))), np.empty((1, labels)), np.empty(labels)
    for b in range(first, last):
        item, length, log_z = scores[b], lengths[b], totals[b]
        if length == 0 or not log_z > NEVER:
            continue
        ending, entering, suffix = endings[b], enterings[b], np.zeros((length + 1, labels))
        ended, entered = _prefix_means(given, chart, b, values[b], transition_values[b])
        mean = 0.0
        for c in range(labels):
            mean += _term(ending[length, c] - log_z, ended[length, c])
        later = np.zeros((length + 1, labels))  # the mean value of each cell of `suffix`
        for t in range(length - 1, -1, -1):
            for w in range(min(widths, length - t)):
                for c in range(labels):
                    rest = item[t, w, c] + suffix[t + w + 1, c]
                    value = values[b, t, w, c] + later[t + w + 1, c]
                    excess = entered[t, c] + value - mean
                    result[b, t, w, c] = _term(entering[t, c] + rest - log_z, excess)
            for c in range(labels):
                starting[0, c], ahead[c] = _starting(item, length, suffix, values[b], later, t, c)
            sum_step(starting, 0, flipped, factors, peak, scaled, suffix, t)
            for c in range(labels if t > 0 else 0):
                for p in range(labels):
                    step = starting[0, c] + (transitions[p, c] if linked else 0.0)
                    gain = ahead[c] + (transition_values[b, p, c] if linked else 0.0)
                    later[t, p] += _term(step - suffix[t, p], gain)
                    if linked:
                        excess = ended[t, p] + gain - mean
                        transition_result[b, p, c] += _term(ending[t, p] + step - log_z, excess)


@kernel
def _starting(
    item: Reals, length: int, suffix: Reals, values: Reals, later: Reals, t: int, c: int
) -> tuple[float, float]:
    """The log-sum and the mean value of the suffixes from t whose first label is c."""
    reach, top, mass, value = min(item.shape[1], length - t), NEVER, 0.0, 0.0
    for w in range(reach):
        top = max(top, item[t, w, c] + suffix[t + w + 1, c])
    if top == NEVER:
        return NEVER, 0.0
    for w in range(reach):
        log_probability = item[t, w, c] + suffix[t + w + 1, c] - top
        mass += math.exp(log_probability)
        value += _term(log_probability, values[t, w, c] + later[t + w + 1, c])
    return top + math.log(mass), value / mass

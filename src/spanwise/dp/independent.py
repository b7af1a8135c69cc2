"""What ``dp.sparse`` computes, for labels that do not depend on one another.

Without transitions, each span's labels reduce to one number, so a boundary has one state. The
arguments are those of ``dp.sparse``.
"""

import numpy as np

from spanwise.jit.arrays import Doubles, Indices, Singles
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.fastexp import FLOOR, NEVER, decay, exp, log
from spanwise.jit.lanes import LANES, largest, like, load, maximum, total


@inline
def _largest(scores: Singles, span: int) -> float:
    top = like(NEVER, scores)
    for c in range(0, scores.shape[1], LANES):
        top = maximum(top, like(load(scores, (span, c), NEVER), scores))
    return largest(top)


@kernel
def viterbi(
    first: Indices, last: Indices, scores: Singles, lengths: Indices, length: int
) -> tuple[Indices, Indices]:
    """The spans of every item's best path, in order, and their labels."""
    positions, count = len(lengths) * length, sum(lengths)
    ending, chosen = np.full(positions, NEVER), np.full(positions, -1)
    for span, start in enumerate(first):
        value = (ending[start - 1] if start % length else 0.0) + _largest(scores, span)
        if value >= ending[last[span]] and value > NEVER:
            ending[last[span]], chosen[last[span]] = value, span
    spans, columns = np.empty(count, np.int64), np.empty(count, np.int64)
    for item in range(len(lengths) - 1, -1, -1):
        at = item * length + lengths[item] - 1
        while at >= item * length:
            span, label = chosen[at], 0
            if span < 0:
                raise ValueError("the scores allow no path")
            top = _largest(scores, span)
            while scores[span, label] != top:
                label += 1
            count -= 1
            spans[count], columns[count], at = span, label, first[span] - 1
    return spans[count:], columns[count:]


@kernel
def posteriors(
    first: Indices,
    last: Indices,
    scores: Singles,
    lengths: Indices,
    length: int,
    spans: Indices,
    columns: Indices,
) -> Doubles:
    """The marginal probability of each of ``spans`` with its label.

    A sum is kept as ``weight * exp(scale)``, which spares a logarithm at each step.
    """
    own = np.zeros((len(first), 2))
    for span in range(len(first)):
        top, weights = _largest(scores, span), like(0, scores)
        for c in range(0, scores.shape[1] if top > NEVER else 0, LANES):
            weights += decay(like(load(scores, (span, c), NEVER), scores) - top)
        own[span, 0], own[span, 1] = top, total(weights)
    before, after = _empty_sums(lengths, length), _empty_sums(lengths, length)
    for item in range(len(lengths)):
        start, end = item * (length + 1), item * (length + 1) + lengths[item]
        before[start, 0], before[start, 1], after[end, 0], after[end, 1] = 0.0, 1.0, 0.0, 1.0
    items = np.empty(len(first), np.int64)
    for span, start in enumerate(first):
        item = items[span] = start // length
        _extend(before, start + item, last[span] + item + 1, own[span, 0], own[span, 1])
    for span in range(len(first) - 1, -1, -1):
        item = items[span]
        _extend(after, last[span] + item + 1, first[span] + item, own[span, 0], own[span, 1])
    result = np.empty(len(spans))
    for k, span in enumerate(spans):
        i, j = first[span] + items[span], last[span] + items[span] + 1
        whole = items[span] * (length + 1)
        scale = before[i, 0] + scores[span, columns[k]] + after[j, 0] - after[whole, 0]
        result[k] = min(exp(scale) * before[i, 1] * after[j, 1] / after[whole, 1], 1.0)
    return result


@kernel
def _empty_sums(lengths: Indices, length: int) -> Doubles:
    """The scale and the weight at each boundary of each item."""
    sums = np.zeros((len(lengths) * (length + 1), 2))
    for at in range(len(sums)):
        sums[at, 0] = FLOOR
    return sums


@inline
def _extend(sums: Doubles, source: int, target: int, scale: float, weight: float) -> None:
    """Add the paths that reach ``source`` and go on by one span to the sum at ``target``."""
    scale, weight = scale + sums[source, 0], weight * sums[source, 1]
    if weight > 1e20:
        scale, weight = scale + log(weight), 1.0
    if weight == 0:
        return
    gap = scale - sums[target, 0]
    if gap > 0:
        sums[target, 0], sums[target, 1] = scale, weight + sums[target, 1] * exp(-gap)
    else:
        sums[target, 1] += weight * exp(gap)

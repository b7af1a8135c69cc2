"""The best path and its posteriors over a list of spans, which is how a model tags.

    first, last  [S]     the places of each span's first and last unit in the flattened [B * N]
    scores       [S, C]  ``-inf`` forbids
    transitions  [C, C]  finite, in float64, indexed ``[previous, next]``

Spans are in order of their first unit. The work follows their number, so it shrinks with pruning.
"""

import numpy as np
from numpy.typing import NDArray

from spanwise.kernels.fastexp import FLOOR, NEVER, decay, exp, log
from spanwise.kernels.jit import kernel
from spanwise.kernels.lanes import LANES, largest, like, load, maximum, splat, store, total

Places = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]


@kernel
def _by_end(last: Places, places: int) -> tuple[Places, Places]:
    """Linked lists: a span that ends at each place, and for each span the next such, or -1."""
    heads, links = np.full(places, -1), np.empty(len(last), np.int64)
    for span in range(len(last)):
        links[span], heads[last[span]] = heads[last[span]], span
    return heads, links


@kernel
def viterbi(
    first: Places, last: Places, scores: Floats, transitions: Doubles, lengths: Places, length: int
) -> tuple[Places, Places]:
    """The spans of every item's best path, in order, and their labels."""
    labels, count = scores.shape[1], sum(lengths)
    heads, links = _by_end(last, len(lengths) * length)
    ending, entering = np.empty((length, labels)), np.zeros((length + 1, labels))
    spans, columns = np.empty(count, np.int64), np.empty(count, np.int64)
    for item in range(len(lengths) - 1, -1, -1):
        base = item * length
        for t in range(lengths[item]):
            for c in range(0, labels, LANES):
                top, span = splat(NEVER), heads[base + t]
                while span >= 0:
                    before = load(entering, (first[span] - base, c), NEVER)
                    top, span = maximum(top, before + load(scores, (span, c), NEVER)), links[span]
                store(ending, (t, c), top)
            for c in range(0, labels, LANES):
                top = splat(NEVER)
                for p in range(labels):
                    top = maximum(top, load(transitions, (p, c), NEVER) + ending[t, p])
                store(entering, (t + 1, c), top)
        t, following = lengths[item] - 1, -1
        while t >= 0:
            best, label = NEVER, 0
            for p in range(labels):
                value = ending[t, p] + (transitions[p, following] if following >= 0 else 0.0)
                if value > best:
                    best, label = value, p
            best, chosen, span = NEVER, -1, heads[base + t]
            while span >= 0:
                value = entering[first[span] - base, label] + scores[span, label]
                if value > best:
                    best, chosen = value, span
                span = links[span]
            if chosen < 0:
                raise ValueError("the scores allow no path")
            count -= 1
            spans[count], columns[count] = chosen, label
            t, following = first[chosen] - base - 1, label
    return spans[count:], columns[count:]


@kernel
def posteriors(
    first: Places,
    last: Places,
    scores: Floats,
    transitions: Doubles,
    lengths: Places,
    length: int,
    spans: Places,
    columns: Places,
) -> Doubles:
    """The marginal probability of each of ``spans``, which are in order, with its label.

    Sums run on probabilities that are scaled at each boundary, so a score takes one ``exp``.
    That is taken in float32, so the transitions must lie within about 80 of one another.
    """
    labels, peak, done = scores.shape[1], max(transitions.ravel()), 0
    heads, links = _by_end(last, len(lengths) * length)
    factors, flipped = np.empty((labels, labels)), np.empty((labels, labels))
    for p in range(labels):
        for c in range(labels):
            factors[p, c] = flipped[c, p] = exp(transitions[p, c] - peak)
    weights, result = np.empty_like(scores), np.empty(len(spans))
    ending, entering = np.empty((1, labels)), np.ones((length + 1, labels))
    leaving, starting = np.empty((length, labels)), np.empty((length, labels))
    scales, norms = np.zeros(length + 1), np.empty(length)
    for item in range(len(lengths)):
        base, size = item * length, lengths[item]
        for t in range(size):
            tops, span = splat(FLOOR), heads[base + t]
            while span >= 0:
                for c in range(0, labels, LANES):
                    cells = load(scores, (span, c), NEVER)
                    tops = maximum(tops, cells + scales[first[span] - base])
                span = links[span]
            top, whole = largest(tops), 0.0
            for c in range(0, labels, LANES):
                sums, span = splat(0.0), heads[base + t]
                while span >= 0:
                    start = first[span] - base
                    cells = load(scores, (span, c), NEVER) + (scales[start] - top)
                    weight = decay(like(cells, scores))
                    store(weights, (span, c), weight)
                    sums, span = sums + load(entering, (start, c), 0.0) * weight, links[span]
                store(ending, (0, c), sums)
                store(starting, (t, c), 0.0)
                whole += total(sums)
            norms[t], scales[t + 1] = 1 / whole if whole > 0 else 0.0, top + log(whole) + peak
            _step(ending, 0, factors, norms[t], entering, t + 1)
        for t in range(size - 1, -1, -1):
            if t < size - 1:
                _step(starting, t + 1, flipped, norms[t], leaving, t)
            for c in range(0, labels, LANES):
                if t == size - 1:
                    store(leaving, (t, c), norms[t])
                after, span = load(leaving, (t, c), 0.0), heads[base + t]
                while span >= 0:
                    cell = (first[span] - base, c)
                    more = after * load(weights, (span, c), 0.0)
                    store(starting, cell, load(starting, cell, 0.0) + more)
                    span = links[span]
        while done < len(spans) and first[spans[done]] < base + length:
            span, c = spans[done], columns[done]
            around = entering[first[span] - base, c] * leaving[last[span] - base, c]
            result[done] = min(around * weights[span, c], 1.0)
            done += 1
    return result


@kernel
def _step(source: Doubles, row: int, factors: Doubles, scale: float, out: Doubles, to: int) -> None:
    """``out[to] = scale * source[row] @ factors``."""
    for c in range(0, len(factors), LANES):
        sums = splat(0.0)
        for p in range(len(factors)):
            sums += load(factors, (p, c), 0.0) * source[row, p]
        store(out, (to, c), sums * scale)

"""Semi-Markov Viterbi and posteriors (Sarawagi and Cohen, 2004) over a list of candidate spans.

    first, last  [S]     the indices of each span's first and last unit in the flattened [B * N]
    scores       [S, C]  ``-inf`` forbids
    transitions  [C, C]  in float64, indexed ``[previous, next]``; or ``None``

Spans are in order of their first unit. The work follows their number, so it shrinks with pruning.
Tagging with ``zh`` takes 28% less time than it would with posteriors from the dense chart.
"""

import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from spanwise.jit.arrays import Doubles, Indices, Singles
from spanwise.jit.fastexp import FLOOR, NEVER
from spanwise.jit.lanes import LANES
from spanwise.jit.tracing import (
    DOUBLE,
    SINGLE,
    Operand,
    Tensor,
    Value,
    Variable,
    decay,
    log,
    loop,
    maximum,
    minimum,
    reduced,
    repeat_while,
    splat,
    traced,
    when,
    where,
)

# A float32 weight is 0 below exp(-87). The transitions into and out of a span can each raise its
# probability by the exponential of their range, so up to this range such a span is negligible.
_SCALED_RANGE = 32.0


def viterbi(
    first: Indices,
    last: Indices,
    scores: Singles,
    transitions: Doubles | None,
    lengths: Indices,
    length: int,
) -> tuple[Indices, Indices]:
    """The spans of every item's best path, in order, and their labels."""
    links, path = (
        np.empty(len(first) + len(lengths) * length, np.int64),
        np.empty((2, len(lengths) * length), np.int64),
    )
    charts = np.empty((2, length + 1, _padded(scores)))
    if (start := find_best(first, last, scores, transitions, lengths, links, charts, path)) < 0:
        raise ValueError("the scores allow no path")
    return path[0, start:], path[1, start:]


def suits(transitions: Doubles | None) -> bool:
    """Whether the transitions lie close enough together for ``posteriors`` to be exact."""
    return transitions is None or bool(transitions.max() - transitions.min() <= _SCALED_RANGE)


def posteriors(
    first: Indices,
    last: Indices,
    scores: Singles,
    transitions: Doubles | None,
    lengths: Indices,
    length: int,
    spans: Indices,
    columns: Indices,
) -> Doubles:
    """The marginal probability of each of ``spans``, which are in order, with its label.

    Forward-backward runs on probabilities that are rescaled at each boundary, so that a score costs
    one ``exp``. See ``suits`` for the transitions that this can take.
    """
    factors = None
    if transitions is not None:
        factors = np.exp(transitions - transitions.max())
        factors = np.stack([factors, factors.T])
    links, result = np.empty(len(first) + len(lengths) * length, np.int64), np.empty(len(spans))
    weights = np.empty((len(first), _padded(scores)), np.float32)
    room = links, weights, np.empty((4, length + 1, weights.shape[1]))
    peak = 0.0 if transitions is None else float(transitions.max())
    find_posteriors(first, last, scores, factors, peak, lengths, *room, spans, columns, result)
    return result


def _padded(scores: Singles) -> int:
    return scores.shape[1] + -scores.shape[1] % LANES


class _Ends(NamedTuple):
    """Linked lists: for each span the next that ends with it, and a first for each position."""

    links: Any  # [S + B * N], with -1 at the end of a list
    spans: Any  # S

    @classmethod
    def of(cls, last: Tensor, links: Tensor) -> "_Ends":
        spans = last.shape[0]
        for at in loop(spans, links.shape[0]):
            links[at] = -1
        for span in loop(spans):
            links[span], links[spans + last[span]] = links[spans + last[span]], span
        return cls(links, spans)

    def at(self, position: Value) -> Iterator[Value]:
        """Loop over the spans that end at a position."""
        span = Variable(self.links[self.spans + position])
        for _ in repeat_while(lambda: span >= 0):
            yield span
            span.set(self.links[span])


def _keep_best(best: Variable, choice: Variable, value: Value, option: Value) -> None:
    choice.set(where(value > best, option, choice))
    best.set(maximum(best, value))


@traced
def find_best(
    first: Tensor,
    last: Tensor,
    scores: Tensor,
    transitions: Tensor | None,
    lengths: Tensor,
    links: Tensor,
    charts: Tensor,
    path: Tensor,
) -> Value:
    """Where the spans start in ``path``, which is filled from its end, or -1 if there are none.

    ``ending[t, c]`` is the best score up to unit t if a span of label c ends there, and
    ``entering[t, c]`` is that before unit t, with the transition to c.
    """
    ends, labels, length = _Ends.of(last, links), scores.shape[1], charts.shape[1] - 1
    ending, entering = charts.part(0), charts.part(1)
    count, is_stuck = Variable(path.shape[1]), Variable(False)
    for c in loop(0, labels, LANES):
        entering[0, c] = splat(0, DOUBLE)
    for item in loop(lengths.shape[0] - 1, -1, -1):
        base = item * length
        for t in loop(lengths[item]):
            tops = Variable(splat(NEVER, DOUBLE))
            for c in loop(0, labels, LANES):
                top = Variable(splat(NEVER, DOUBLE))
                for span in ends.at(base + t):
                    before = entering.lanes(first[span] - base, c)
                    top.set(maximum(top, before + scores.lanes_or(NEVER, span, c)))
                ending[t, c] = top
                tops.set(maximum(tops, top))
            best = reduced(maximum, tops) if transitions is None else NEVER
            for c in loop(0, labels, LANES):
                top = Variable(splat(best, DOUBLE))
                if transitions is not None:
                    for p in loop(labels):
                        top.set(maximum(top, transitions.lanes_or(NEVER, p, c) + ending[t, p]))
                entering[t + 1, c] = top
        unit, following = Variable(lengths[item] - 1), Variable(-1)
        for _ in repeat_while(lambda: (unit >= 0) & ~is_stuck):  # noqa: B023
            top, label = Variable(NEVER), Variable(0)
            for p in loop(labels):
                value = ending[unit, p]
                if transitions is not None:
                    value += where(following >= 0, transitions[p, maximum(following, 0)], 0)
                _keep_best(top, label, value, p)
            top, chosen = Variable(NEVER), Variable(-1)
            for span in ends.at(base + unit):
                value = entering[first[span] - base, label] + scores[span, label]
                _keep_best(top, chosen, value, span)
            is_stuck.set(chosen < 0)
            with when(~is_stuck):
                count += -1
                path[0, count], path[1, count] = chosen, label
                unit.set(first[chosen] - base - 1)
                following.set(label)
    return where(is_stuck, -1, count)


@traced
def find_posteriors(
    first: Tensor,
    last: Tensor,
    scores: Tensor,
    factors: Tensor | None,  # [2, C, C]: the transitions' weights, and their transpose
    peak: Value,  # the log of what those were divided by
    lengths: Tensor,
    links: Tensor,
    weights: Tensor,
    charts: Tensor,
    spans: Tensor,
    columns: Tensor,
    result: Tensor,
) -> None:
    """``entering`` sums the paths before a unit, ``leaving`` those after it, and ``starting`` those
    from it on, each by the label of the span at that unit. ``scales[t]`` has the log of what the
    sums before unit t are divided by, and the factor that unit t adds to that.
    """
    ends, labels, length = _Ends.of(last, links), scores.shape[1], charts.shape[1] - 1
    entering, leaving, starting, scales = map(charts.part, range(4))
    done, scales[0, 0] = Variable(0), 0.0
    for c in loop(0, labels, LANES):
        entering[0, c] = splat(1, DOUBLE)
    for item in loop(lengths.shape[0]):
        base, size = item * length, lengths[item]
        for t in loop(size):
            top = Variable(FLOOR)
            for span in ends.at(base + t):
                tops = Variable(splat(NEVER))
                for c in loop(0, labels, LANES):
                    tops.set(maximum(tops, scores.lanes_or(NEVER, span, c)))
                top.set(maximum(top, reduced(maximum, tops) + scales[first[span] - base, 0]))
            totals = Variable(splat(0, DOUBLE))
            for c in loop(0, labels, LANES):
                sums = Variable(splat(0, DOUBLE))
                for span in ends.at(base + t):
                    start = first[span] - base
                    cells = scores.lanes_or(NEVER, span, c) + (scales[start, 0] - top)
                    weight = weights[span, c] = decay(cells.to(SINGLE))
                    sums += entering.lanes(start, c) * weight
                leaving[t, c], starting[t, c] = sums, splat(0, DOUBLE)
                totals += sums
            total = reduced(operator.add, totals)
            scales[t + 1, 0], scales[t, 1] = top + log(total) + peak, where(total > 0, 1 / total, 0)
            _step(leaving.part(t), factors and factors.part(0), scales[t, 1], entering.part(t + 1))
        for c in loop(0, labels, LANES):
            leaving[size - 1, c] = splat(scales[size - 1, 1], DOUBLE)
        for t in loop(size - 1, -1, -1):
            with when(t < size - 1):
                _step(
                    starting.part(t + 1), factors and factors.part(1), scales[t, 1], leaving.part(t)
                )
            for c in loop(0, labels, LANES):
                for span in ends.at(base + t):
                    cell, more = (
                        (first[span] - base, c),
                        leaving.lanes(t, c) * weights.lanes(span, c),
                    )
                    starting[cell] = starting.lanes(*cell) + more
        with when(spans.shape[0] > 0):
            for _ in repeat_while(lambda: _is_before(spans, done, first, base + length)):  # noqa: B023
                span, c = spans[done], columns[done]
                around = entering[first[span] - base, c] * leaving[last[span] - base, c]
                result[done] = minimum(around * weights[span, c], 1.0)
                done.set(done + 1)


def _is_before(spans: Tensor, at: Value, first: Tensor, position: Value) -> Value:
    return (at < spans.shape[0]) & (first[spans[minimum(at, spans.shape[0] - 1)]] < position)


def _step(source: Tensor, factors: Tensor | None, scale: Operand, out: Tensor) -> None:
    """``out = scale * source @ factors``, where no factors stand for a matrix of ones."""
    whole = Variable(splat(0, DOUBLE))
    for c in loop(0, out.shape[0], LANES) if factors is None else ():
        whole += source.lanes(c)
    for c in loop(0, out.shape[0], LANES):
        sums = Variable(splat(reduced(operator.add, whole), DOUBLE))
        if factors is not None:
            for p in loop(factors.shape[0]):
                sums += factors.lanes_or(0, p, c) * source[p]
        out[c] = sums * scale

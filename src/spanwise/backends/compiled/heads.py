"""Kernels that score spans, from what the encoder's kernel gives for each unit.

Spans are sorted by the position of their first unit and then of their last. Scores are written in
whole lanes, each row over the spare end of the one before, so their array needs spare cells.
"""

from typing import Any, NamedTuple

from spanwise.backends.compiled.activations import tanh
from spanwise.backends.compiled.encoder import Table
from spanwise.backends.compiled.products import Linear, product, put_input
from spanwise.jit.lanes import LANES
from spanwise.jit.tracing import (
    SINGLE,
    Tensor,
    Variable,
    loop,
    minimum,
    splat,
    traced,
    when,
    where,
)

FIRST, INNER, LAST, ONLY, BEFORE, AFTER, MEAN = ROLES = range(7)
"""What a unit may add to a span's score. See ``nn.hybrid``."""
SPANS_AT_ONCE = 48


class Roles(NamedTuple):
    """The readout has a score for each role and column, from its output ``start`` on."""

    start: Any
    widths: Any  # [widest, columns]


class Endpoints(NamedTuple):
    """A scoring network over a span's first and last states, their product, and its word."""

    words: Table | None
    hidden: Linear
    output: Linear


@traced
def score_roles(
    roles: Roles,
    outputs: Tensor,  # [B * N, outputs of the readout]
    lengths: Tensor,  # [B]
    length: Any,  # N
    first: Tensor,  # [S]
    last: Tensor,  # [S]
    scratch: Tensor,
    scores: Tensor,  # [S, C]
) -> None:
    """Spans that start together share their running sums, so all widths cost the same."""
    columns, sums = scores.shape[1], scratch.part(0)
    start, summed = Variable(-1), Variable(0)

    def score(unit: Any, role: int, c: Any) -> Any:
        return outputs.lanes(unit, roles.start + role * columns + c)

    for span in loop(first.shape[0]):
        i, j = first[span], last[span]
        with when((i != start) | (j <= summed)):
            for c in loop(0, columns, LANES):
                sums[0, c], sums[1, c] = score(i, FIRST, c), score(i, MEAN, c)
            start.set(i)
            summed.set(i)
        for unit in loop(summed + 1, j):
            for c in loop(0, columns, LANES):
                sums[0, c] = sums.lanes(0, c) + score(unit, INNER, c)
                sums[1, c] = sums.lanes(1, c) + score(unit, MEAN, c)
            summed.set(unit)
        has_before, has_after = i % length > 0, j % length + 1 < lengths[i // length]
        width, share = minimum(j - i, roles.widths.shape[0] - 1), 1 / (j - i + 1).to(SINGLE)
        for c in loop(0, columns, LANES):
            mean = (sums.lanes(1, c) + score(j, MEAN, c)) * share
            several = sums.lanes(0, c) + score(j, LAST, c) + mean
            inside = where(j > i, several, score(i, ONLY, c) + score(i, MEAN, c))
            before = where(has_before, score(i - has_before, BEFORE, c), splat(0))
            after = where(has_after, score(j + has_after, AFTER, c), splat(0))
            scores[span, c] = inside + before + after + roles.widths.lanes(width, c)


@traced
def score_endpoints(
    network: Endpoints,
    states: Tensor,  # [B * N, size]
    first: Tensor,  # [S]
    last: Tensor,  # [S]
    word_rows: Tensor | None,  # [S]
    scratch: Tensor,
    scores: Tensor,  # [S, C]
) -> None:
    (words, hidden, output), size, spans = network, states.shape[1], first.shape[0]
    inputs, results = scratch.part(0), scratch.part(1)
    for base in loop(0, spans, SPANS_AT_ONCE):
        count = minimum(spans - base, SPANS_AT_ONCE)
        for s in loop(count):
            for c in loop(0, size, LANES):
                a, b = states.lanes(first[base + s], c), states.lanes(last[base + s], c)
                for part, lanes in enumerate((a, b, a * b)):
                    put_input(inputs, s, part * size + c, lanes, hidden)
            if words is not None and word_rows is not None:
                words.prefetch(word_rows[minimum(base + s + SPANS_AT_ONCE, spans - 1)])
                for c in loop(0, words.rows.shape[1], LANES):
                    put_input(inputs, s, 3 * size + c, words.lanes(word_rows[base + s], c), hidden)
        product(inputs, count, hidden, results)
        for s in loop(count):
            for c in loop(0, hidden.outputs.shape[1], LANES):
                lanes = tanh(results.lanes(s, c), rough=output.is_integer())
                put_input(inputs, s, c, lanes, output)
        product(inputs, count, output, results)
        for s in loop(count):
            for c in loop(0, scores.shape[1], LANES):
                scores[base + s, c] = results.lanes(s, c)

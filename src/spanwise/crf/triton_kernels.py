"""Triton kernels for dense scores: forward, backward and Viterbi, one program an item.

The charts mean what they mean in `spanwise.dp.semimarkov`, and are float64 too. Widths and
previous labels are read `TILE` at a time, so a program holds `TILE * BLOCK` values, where `BLOCK`
is the number of labels rounded up to a power of two. A barrier follows each row that is written,
because other threads of the program read it next.
"""

# Triton reads annotations as its own types, so only its compile-time constants carry one.
# mypy: allow-untyped-defs, allow-incomplete-defs

import triton
import triton.language as tl

NEVER = tl.constexpr(float("-inf"))
INFINITY = tl.constexpr(float("inf"))


@triton.jit
def empty_sum(BLOCK: tl.constexpr):
    """A running maximum, and the sum of exponentials relative to it, over no terms."""
    return tl.full([BLOCK], NEVER, tl.float64), tl.zeros([BLOCK], tl.float64)


@triton.jit
def absorb(top, mass, terms, like, SUMMED: tl.constexpr):
    """Take in the rows of `terms`. The bulk of the exponentials has the precision of `like`."""
    higher = tl.maximum(top, tl.max(terms, 0))
    if SUMMED:
        base = tl.where(higher == NEVER, 0.0, higher)
        scaled = tl.exp((terms - base[None, :]).to(like.dtype.element_ty))
        mass = mass * tl.exp(top - base) + tl.sum(scaled.to(tl.float64), 0)
    return higher, mass


@triton.jit
def log_sum(top, mass, SUMMED: tl.constexpr):
    if SUMMED:
        top += tl.log(tl.maximum(mass, 1.0))  # the mass is at least 1 unless the top is -inf
    return top


@triton.jit
def over_labels(row, SUMMED: tl.constexpr):
    top = tl.max(row, 0)
    mass = tl.sum(tl.exp(row - tl.where(top == NEVER, 0.0, top)), 0)
    return log_sum(top, mass, SUMMED)


@triton.jit
def step(
    source, transitions, like, C, SUMMED: tl.constexpr, TILE: tl.constexpr, BLOCK: tl.constexpr
):
    """Reduce `source[p] + transitions[p, c]` over p."""
    c = tl.arange(0, BLOCK)[None, :]
    top, mass = empty_sum(BLOCK)
    for first in range(0, BLOCK, TILE):
        p = first + tl.arange(0, TILE)[:, None]
        terms = tl.load(transitions + p * C + c, (p < C) & (c < C), NEVER)
        top, mass = absorb(top, mass, terms + tl.load(source + p, p < C, NEVER), like, SUMMED)
    return log_sum(top, mass, SUMMED)


@triton.jit
def probability(logarithm):
    return tl.exp(tl.minimum(logarithm, 0.0))


@triton.jit
def forward(
    scores, transitions, lengths, totals, ending, entering, N, W, C,
    HAS_TRANSITIONS: tl.constexpr, SUMMED: tl.constexpr, TILE: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Fill a chart with log-sums or with maxima."""
    b, c = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    scores += b * N * W * C
    ending += b * (N + 1) * C
    entering += b * (N + 1) * C
    length = tl.load(lengths + b)
    row = tl.where(c == 0, tl.zeros([BLOCK], tl.float64), NEVER)  # the one empty path
    check = tl.zeros([TILE, BLOCK], tl.float64)  # becomes NaN or +inf if any score is
    tl.store(entering + c, tl.zeros([BLOCK], tl.float64), c < C)
    t = tl.full([], 1, tl.int64)
    while t <= length:
        tl.debug_barrier()
        top, mass = empty_sum(BLOCK)
        first = tl.full([], 0, tl.int64)
        while first < tl.minimum(t, W):
            w = first + tl.arange(0, TILE)[:, None]
            start, real = t - 1 - w, (w < tl.minimum(t, W)) & (c[None, :] < C)
            cells = tl.load(scores + (start * W + w) * C + c[None, :], real, NEVER).to(tl.float64)
            before = tl.load(entering + start * C + c[None, :], real, NEVER)
            top, mass = absorb(top, mass, before + cells, scores, SUMMED)
            check += cells
            first += TILE
        row = log_sum(top, mass, SUMMED)
        tl.store(ending + t * C + c, row, c < C)
        if HAS_TRANSITIONS:
            tl.debug_barrier()
            onward = step(ending + t * C, transitions, scores, C, SUMMED, TILE, BLOCK)
        else:
            onward = tl.zeros([BLOCK], tl.float64) + over_labels(row, SUMMED)
        tl.store(entering + t * C + c, onward, c < C)
        t += 1
    sound = tl.sum(tl.sum(check, 0), 0) < INFINITY
    tl.store(totals + b, tl.where(sound, over_labels(row, SUMMED), float("nan")))


@triton.jit
def backward(
    scores, flipped, lengths, totals, ending, entering, weights,
    suffix, starting, marginals, counts, N, W, C,
    HAS_TRANSITIONS: tl.constexpr, COUNT: tl.constexpr, TILE: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Fill `marginals` and `counts` [B, next, previous]. They and `suffix` come zeroed."""
    b, c = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    scores += b * N * W * C
    marginals += b * N * W * C
    ending += b * (N + 1) * C
    entering += b * (N + 1) * C
    suffix += b * (N + 1) * C
    starting += b * C
    log_z, weight = tl.load(totals + b), tl.load(weights + b)
    length = tl.where(log_z > NEVER, tl.load(lengths + b), 0)
    t = length - 1
    while t >= 0:
        tl.debug_barrier()
        before = tl.load(entering + t * C + c, c < C, NEVER) - log_z
        top, mass = empty_sum(BLOCK)
        first = tl.full([], 0, tl.int64)
        while first < tl.minimum(length - t, W):
            w = first + tl.arange(0, TILE)[:, None]
            cell = (t * W + w) * C + c[None, :]
            real = (w < tl.minimum(length - t, W)) & (c[None, :] < C)
            terms = tl.load(scores + cell, real, NEVER).to(tl.float64)
            terms += tl.load(suffix + (t + w + 1) * C + c[None, :], real, NEVER)
            marginal = probability((before[None, :] + terms).to(scores.dtype.element_ty))
            tl.store(marginals + cell, marginal * weight.to(scores.dtype.element_ty), real)
            top, mass = absorb(top, mass, terms, scores, True)
            first += TILE
        row = log_sum(top, mass, True)
        if HAS_TRANSITIONS:
            tl.store(starting + c, row, c < C)
            tl.debug_barrier()
            onward = step(starting, flipped, scores, C, True, TILE, BLOCK)
        else:
            onward = tl.zeros([BLOCK], tl.float64) + over_labels(row, True)
        tl.store(suffix + t * C + c, onward, c < C)
        if COUNT:
            earlier = tl.load(ending + t * C + c, c < tl.where(t > 0, C, 0), NEVER) - log_z
            count_transitions(earlier, starting, flipped, counts + b * C * C, C, TILE, BLOCK)
        t -= 1


@triton.jit
def count_transitions(
    earlier, starting, flipped, counts, C, TILE: tl.constexpr, BLOCK: tl.constexpr
):
    p = tl.arange(0, BLOCK)[None, :]
    for first in range(0, BLOCK, TILE):
        c = first + tl.arange(0, TILE)[:, None]
        cell, real = c * C + p, (c < C) & (p < C)
        later = tl.load(flipped + cell, real, NEVER) + tl.load(starting + c, c < C, NEVER)
        uses = tl.load(counts + cell, real, 0.0)
        tl.debug_barrier()  # a small tile is read by more threads than write it
        tl.store(counts + cell, uses + probability(earlier[None, :] + later), real)


@triton.jit
def trace(
    scores, transitions, lengths, totals, ending, entering, rows, N, W, C,
    HAS_TRANSITIONS: tl.constexpr, WIDTHS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Write each segment of the best path to `rows[b, start]`, as (start, end, label)."""
    b, c, w = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK), tl.arange(0, WIDTHS)
    scores += b * N * W * C
    ending += b * (N + 1) * C
    entering += b * (N + 1) * C
    end = tl.where(tl.load(totals + b) > NEVER, tl.load(lengths + b), 0)
    onward = tl.zeros([BLOCK], tl.float64)  # the transitions into the label chosen last
    while end > 0:
        label = tl.argmax(tl.load(ending + end * C + c, c < C, NEVER) + onward, 0)
        starts, real = end - 1 - w, w < tl.minimum(end, W)
        cells = tl.load(scores + (starts * W + w) * C + label, real, NEVER).to(tl.float64)
        start = end - 1 - tl.argmax(tl.load(entering + starts * C + label, real, NEVER) + cells, 0)
        row = rows + (b * N + start) * 3
        tl.store(row, start)
        tl.store(row + 1, end)
        tl.store(row + 2, label.to(tl.int64))
        if HAS_TRANSITIONS:
            onward = tl.load(transitions + c * C + label, c < C, NEVER)
        end = start

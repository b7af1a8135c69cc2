"""Triton kernels for factorised scores: forward, backward and Viterbi, one program an item.

They follow `spanwise.dp.semimarkov.factorised_logs`, as log space needs no second attempt and so no
wait for the host. The open segments stay in registers, as a ring with a slot for each start (or, on
the way back, each end) modulo W. `WIDTHS` and `BLOCK` are W and C rounded up to a power of two.
"""

# Triton reads annotations as its own types, so only its compile-time constants carry one.
# mypy: allow-untyped-defs, allow-incomplete-defs

import triton
import triton.language as tl

from spanwise.crf.triton_kernels import (
    INFINITY,
    NEVER,
    absorb,
    count_transitions,
    empty_sum,
    log_sum,
    over_labels,
    probability,
    step,
)


@triton.jit
def _parts(parts, t, C, BLOCK: tl.constexpr):
    """A position's scores as the first of a segment, as the last, and inside one."""
    c = tl.arange(0, BLOCK)
    row = parts + t * 3 * C + c
    first, last = tl.load(row, c < C, NEVER), tl.load(row + C, c < C, NEVER)
    inside = tl.load(row + 2 * C, c < C, NEVER)
    return first.to(tl.float64), last.to(tl.float64), inside.to(tl.float64)


@triton.jit
def _over_widths(terms, like, SUMMED: tl.constexpr, BLOCK: tl.constexpr):
    top, mass = empty_sum(BLOCK)
    top, mass = absorb(top, mass, terms, like, SUMMED)
    return log_sum(top, mass, SUMMED)


@triton.jit
def forward(
    parts, transitions, lengths, bias, totals, ending, opened, N, W, C,
    HAS_TRANSITIONS: tl.constexpr, SUMMED: tl.constexpr,
    TILE: tl.constexpr, WIDTHS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Fill `ending` and `opened` [B, N, C], the prefixes that end or open a segment at each t."""
    b, c = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    parts += b * N * 3 * C
    ending += b * N * C
    opened += b * N * C
    slot, length = tl.arange(0, WIDTHS)[:, None], tl.load(lengths + b)
    real = (slot < W) & (c[None, :] < C)
    ring = tl.full([WIDTHS, BLOCK], NEVER, tl.float64)
    entering, check = tl.zeros([BLOCK], tl.float64), tl.zeros([BLOCK], tl.float64)
    row = tl.where(c == 0, entering, NEVER)  # the one empty path
    t = tl.full([], 0, tl.int64)
    while t < length:
        first, last, inside = _parts(parts, t, C, BLOCK)
        check += first + last + inside  # becomes NaN or +inf if any score is
        ring = tl.where(slot == t % W, (entering + first)[None, :], ring) + inside[None, :]
        terms = ring + tl.load(bias + (t + W - slot) % W * C + c[None, :], real, NEVER)
        row = _over_widths(terms, bias, SUMMED, BLOCK) + last
        tl.store(opened + t * C + c, entering + first + inside, c < C)
        tl.store(ending + t * C + c, row, c < C)
        if HAS_TRANSITIONS:
            tl.debug_barrier()
            entering = step(ending + t * C, transitions, bias, C, SUMMED, TILE, BLOCK)
        else:
            entering = tl.zeros([BLOCK], tl.float64) + over_labels(row, SUMMED)
        t += 1
    sound = tl.sum(check, 0) < INFINITY
    tl.store(totals + b, tl.where(sound, over_labels(row, SUMMED), float("nan")))


@triton.jit
def backward(
    parts, flipped, lengths, bias, totals, ending, opened, starting, marginals, widths, counts,
    N, W, C,
    HAS_TRANSITIONS: tl.constexpr, TILE: tl.constexpr, WIDTHS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Fill `marginals` [B, N, 3, C], `widths` [B, W, C] and `counts` [B, next, previous].

    They come zeroed. `starting` [B, C] is scratch.
    """
    b, c = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK)
    parts += b * N * 3 * C
    marginals += b * N * 3 * C
    ending += b * N * C
    opened += b * N * C
    starting += b * C
    widths += b * W * C
    slot, log_z = tl.arange(0, WIDTHS)[:, None], tl.load(totals + b)
    real = (slot < W) & (c[None, :] < C)
    ring = tl.full([WIDTHS, BLOCK], NEVER, tl.float64)
    leaving, covered = tl.zeros([BLOCK], tl.float64), tl.zeros([BLOCK], tl.float64)
    t = tl.where(log_z > NEVER, tl.load(lengths + b), 0) - 1
    while t >= 0:
        first, last, inside = _parts(parts, t, C, BLOCK)
        ring = tl.where(slot == t % W, (leaving + last)[None, :], ring)
        cell = (slot + W - t % W) % W * C + c[None, :]
        terms = ring + tl.load(bias + cell, real, NEVER)
        before = tl.load(opened + t * C + c, c < C, NEVER) - log_z
        uses, so_far = probability(terms + before[None, :]), tl.load(widths + cell, real, 0.0)
        tl.debug_barrier()  # a small tile is read by more threads than write it
        tl.store(widths + cell, so_far + uses, real)
        ends = probability(tl.load(ending + t * C + c, c < C, NEVER) + leaving - log_z)
        starts, out = tl.sum(uses, 0), marginals + t * 3 * C + c
        tl.store(out, starts, c < C)
        tl.store(out + C, ends, c < C)
        tl.store(out + 2 * C, covered + ends, c < C)
        covered += ends - starts
        row = _over_widths(terms, bias, True, BLOCK) + first + inside
        ring += inside[None, :]
        if HAS_TRANSITIONS:
            tl.store(starting + c, row, c < C)
            tl.debug_barrier()
            leaving = step(starting, flipped, bias, C, True, TILE, BLOCK)
            earlier = tl.load(ending + (t - 1) * C + c, c < tl.where(t > 0, C, 0), NEVER) - log_z
            count_transitions(earlier, starting, flipped, counts + b * C * C, C, TILE, BLOCK)
        else:
            leaving = tl.zeros([BLOCK], tl.float64) + over_labels(row, True)
        tl.debug_barrier()
        t -= 1


@triton.jit
def trace(
    parts, transitions, lengths, bias, totals, ending, opened, rows, N, W, C,
    HAS_TRANSITIONS: tl.constexpr, WIDTHS: tl.constexpr, BLOCK: tl.constexpr,
):  # fmt: skip
    """Write each segment of the best path to `rows[b, start]`, as (start, end, label)."""
    b, c, w = tl.program_id(0).to(tl.int64), tl.arange(0, BLOCK), tl.arange(0, WIDTHS)
    parts += b * N * 3 * C
    ending += b * N * C
    opened += b * N * C
    end = tl.where(tl.load(totals + b) > NEVER, tl.load(lengths + b), 0)
    onward = tl.zeros([BLOCK], tl.float64)  # the transitions into the label chosen last
    while end > 0:
        label = tl.argmax(tl.load(ending + (end - 1) * C + c, c < C, NEVER) + onward, 0)
        starts, real = end - 1 - w, w < tl.minimum(end, W)
        inside = tl.load(parts + ((starts + 1) * 3 + 2) * C + label, real & (w > 0), 0.0)
        options = tl.load(opened + starts * C + label, real, NEVER)
        options += tl.cumsum(inside.to(tl.float64), 0) + tl.load(bias + w * C + label, real, NEVER)
        start = end - 1 - tl.argmax(options, 0)
        row = rows + (b * N + start) * 3
        tl.store(row, start)
        tl.store(row + 1, end)
        tl.store(row + 2, label.to(tl.int64))
        if HAS_TRANSITIONS:
            onward = tl.load(transitions + c * C + label, c < C, NEVER)
        end = start

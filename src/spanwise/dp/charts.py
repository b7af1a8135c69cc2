"""Which segments are legal, as a mask over a chart [B, N, W, C] and as a list of spans.

lengths   [B]
chunks    [B, N]  counts the stretches of whitespace before each unit
limits    [C]     the widest segment of each label
unbroken  [C]     whether a label's segments may hold no whitespace

A dictionary adds:

breaks    [B, N]  how much of a gate's belief that a unit goes on with a span is taken from it
wanted    [., 2]  the first and last places of spans that are scored whatever the rest says
"""

import numpy as np
from numpy.typing import NDArray

from spanwise.kernels.jit import kernel

Mask = NDArray[np.bool_]
Places = NDArray[np.int64]
Floats = NDArray[np.float32]

OPEN_GATE = np.empty((0, 0, 0, 3), np.float32)


@kernel
def legal_cells(lengths: Places, chunks: Places, limits: Places, unbroken: Mask) -> Mask:
    items, length = chunks.shape
    allowed = np.zeros((items, length, min(length, limits.max()), len(limits)), np.bool_)
    for item in range(items):
        for i in range(lengths[item]):
            for w in range(min(allowed.shape[2], lengths[item] - i)):
                broken = chunks[item, i + w] != chunks[item, i]
                for c in range(len(limits)):
                    allowed[item, i, w, c] = (w < limits[c]) & ~(broken & unbroken[c])
    return allowed


@kernel
def candidates(reach: Places, gate: Floats, threshold: float) -> tuple[Places, Places]:
    """The places of spans' first and last units, in the flattened [B * N].

    ``reach`` [B, N] is the widest span from each unit. ``gate`` [B, N, K, 3] holds, for K kinds of
    span, the probability that a unit is outside one, begins one, or goes on with one. A span of
    several units is left out unless that gives it ``threshold`` as some kind.
    """
    items, length = reach.shape
    most = sum(reach.ravel())
    first, last = np.empty(most, np.int64), np.empty(most, np.int64)
    kinds, size = gate.shape[2], 0
    running = np.empty(kinds)
    for item in range(items):
        for i in range(length):
            for w in range(reach[item, i]):
                alive = passes = w == 0 or kinds == 0
                goes_on = i + w + 1 < length and reach[item, i + w + 1] > 0
                for k in range(kinds):
                    running[k] = running[k] * gate[item, i + w, k, 2] if w else gate[item, i, k, 1]
                    stops = 1.0 - gate[item, i + w + 1, k, 2] if goes_on else 1.0
                    alive |= running[k] >= threshold
                    passes |= running[k] * stops >= threshold
                if not alive:
                    break
                if passes:
                    first[size], last[size] = item * length + i, item * length + i + w
                    size += 1
    return first[:size], last[:size]


def steered_candidates(
    reach: Places, gate: Floats, threshold: float, steering: tuple[Floats, Places] | None
) -> tuple[Places, Places]:
    """As ``candidates``, with a dictionary's ``breaks`` and ``wanted`` if there are any."""
    if steering is None:
        return candidates(reach, gate, threshold)
    breaks, wanted = steering
    spans = candidates(reach, _with_breaks(gate, breaks), threshold)
    return _with_wanted(*spans, wanted, reach.shape[1])


def _with_breaks(gate: Floats, breaks: Floats) -> Floats:
    if not gate.size:
        return gate
    moved, gate = gate[..., 2] * breaks[..., None], gate.copy()
    gate[..., 1] += moved
    gate[..., 2] -= moved
    return gate


def _with_wanted(first: Places, last: Places, wanted: Places, length: int) -> tuple[Places, Places]:
    """Add spans to a list, in order and once each."""
    keys = first * length + last - first
    more = wanted[:, 0] * length + wanted[:, 1] - wanted[:, 0]
    if not len(more := more[keys.take(keys.searchsorted(more), mode="clip") != more]):
        return first, last
    more.sort()
    more = more[np.diff(more, prepend=-1) > 0]
    first, extra = np.divmod(np.insert(keys, keys.searchsorted(more), more), length)
    return first, first + extra


@kernel
def reach_of(lengths: Places, chunks: Places, limits: Places, unbroken: Mask) -> Places:
    """[B, N] The width of the widest legal span from each unit."""
    reach, widest, widest_broken = np.zeros_like(chunks), max(limits), 0
    for c in range(len(limits)):
        widest_broken = max(widest_broken, 0 if unbroken[c] else limits[c])
    for item in range(len(lengths)):
        run, size = 0, lengths[item]
        for i in range(size - 1, -1, -1):
            run = run + 1 if i + 1 < size and chunks[item, i + 1] == chunks[item, i] else 1
            reach[item, i] = max(min(run, widest), min(size - i, widest_broken))
    return reach


@kernel
def forbid(
    scores: Floats, first: Places, last: Places, chunks: Places, limits: Places, unbroken: Mask
) -> None:
    """Put ``-inf`` in the illegal cells of [S, columns]. A label may have several columns."""
    flat, copies = chunks.ravel(), scores.shape[1] // len(limits)
    for span in range(len(scores)):
        w, broken = last[span] - first[span], flat[last[span]] != flat[first[span]]
        for c in range(len(limits) if w else 0):
            if w >= limits[c] or (broken and unbroken[c]):
                for copy in range(copies):
                    scores[span, c * copies + copy] = -np.inf

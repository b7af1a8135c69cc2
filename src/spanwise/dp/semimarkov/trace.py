"""Reads paths off a forward chart, from the end back.

Finding each choice again costs `W + C` a segment, far less than a back-pointer in every cell.
A chart of maxima gives the best path. A chart of log-sums and random numbers give a sample.
"""

import math

import numpy as np

from spanwise.dp.jit import kernel
from spanwise.dp.semimarkov.batch import Floats, Integers
from spanwise.dp.semimarkov.steps import NEVER


@kernel
def _choose(options: Floats, count: int, uniform: float) -> int:
    """The first of the best options or, given a number in [0, 1), a draw from their softmax."""
    choice, top = 0, options[0]
    for i in range(1, count):
        if options[i] > top:
            choice, top = i, options[i]
    if uniform < 0.0:
        return choice
    mass = 0.0
    for i in range(count):
        mass += math.exp(options[i] - top)
        options[i] = mass
    for i in range(count):
        if options[i] > uniform * mass:
            return i
    return choice


@kernel
def trace_prefix(
    item: Floats,
    transitions: Floats,
    ending: Floats,
    entering: Floats,
    end: int,
    following: int,
    uniforms: Floats,
    rows: Integers,
) -> int:
    """Write, last segment first, a prefix that stops at `end`, and return its number of rows.

    `following` is the label after it, or -1. `uniforms` is [N, 2], or empty for the best prefix.
    """
    _, widths, labels = item.shape
    options, count = np.empty(max(widths, labels)), 0
    while end > 0:
        for c in range(labels):
            linked = following >= 0 and len(transitions) > 0
            options[c] = ending[end, c] + (transitions[c, following] if linked else 0.0)
        label = _choose(options, labels, uniforms[count, 0] if len(uniforms) else -1.0)
        for w in range(min(widths, end)):
            options[w] = entering[end - 1 - w, label] + item[end - 1 - w, w, label]
        w = _choose(options, min(widths, end), uniforms[count, 1] if len(uniforms) else -1.0)
        rows[count, 0], rows[count, 1], rows[count, 2] = end - 1 - w, end, label
        end, following, count = end - 1 - w, label, count + 1
    return count


@kernel
def trace(
    scores: Floats,
    transitions: Floats,
    lengths: Integers,
    totals: Floats,
    endings: Floats,
    enterings: Floats,
    uniforms: Floats,
) -> tuple[Integers, Integers]:
    """The segments and offsets of one path an item. `uniforms` is [B, N, 2] or [B, 0, 2]."""
    items, positions, _, _ = scores.shape
    segments = np.empty((items * positions, 3), np.int64)
    rows, offsets = np.empty((positions, 3), np.int64), np.empty(items + 1, np.int64)
    offsets[0] = 0
    for b in range(items):
        end = lengths[b] if totals[b] > NEVER else 0
        count = trace_prefix(
            scores[b], transitions, endings[b], enterings[b], end, np.int64(-1), uniforms[b], rows
        )
        for i in range(count):
            for column in range(3):
                segments[offsets[b] + i, column] = rows[count - 1 - i, column]
        offsets[b + 1] = offsets[b] + count
    return segments[: offsets[items]], offsets

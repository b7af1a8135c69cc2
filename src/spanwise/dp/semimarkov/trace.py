"""Backtracking: reads the best path, or samples one, from a forward chart.

Finding each choice again costs `W + C` a segment, far less than a back-pointer in every cell.
A chart of maxima gives the best path. A chart of log-sums and random numbers give a sample.
"""

import math

import numpy as np

from spanwise.dp.semimarkov.arguments import Chart, KernelArguments
from spanwise.jit.arrays import Indices, Reals
from spanwise.jit.compiler import kernel
from spanwise.jit.fastexp import NEVER


@kernel
def _advance(option: float, cell: float, left: float) -> float:
    """Walk the options that a chart cell combines: the result is negative at the chosen one.

    `left` starts as inf, to choose the first that equals the cell, or as a draw from [0, 1).
    """
    if left == math.inf:
        return -1.0 if option >= cell else left
    return left - math.exp(option - cell)


@kernel
def trace_prefix(
    given: KernelArguments,
    chart: Chart,
    b: int,
    end: int,
    following: int,
    uniforms: Reals,
    rows: Indices,
) -> int:
    """Write, last segment first, a prefix of item b that stops at `end`; return its row count.

    `following` is the label after the prefix, or -1 at the item's end.
    `uniforms` is [N, 2], or empty for the best prefix.
    """
    item, transitions, whole = given.scores[b], given.transitions, chart.totals[b]
    ending, entering, count = chart.ending[b], chart.entering[b], 0
    _, widths, labels = item.shape
    while end > 0:
        # A cell's probabilities add up to 1 only within rounding, so a draw may outlast them:
        # then the last possible option stands.
        label, left = 0, uniforms[count, 0] if len(uniforms) else math.inf
        cell = entering[end, following] if following >= 0 else whole
        for c in range(labels):
            linked = following >= 0 and len(transitions) > 0
            option = ending[end, c] + (transitions[c, following] if linked else 0.0)
            if option > NEVER:
                label, left = c, _advance(option, cell, left)
                if left < 0.0:
                    break
        start, left = end - 1, uniforms[count, 1] if len(uniforms) else math.inf
        for w in range(min(widths, end)):
            option = entering[end - 1 - w, label] + item[end - 1 - w, w, label]
            if option > NEVER:
                start, left = end - 1 - w, _advance(option, ending[end, label], left)
                if left < 0.0:
                    break
        rows[count, 0], rows[count, 1], rows[count, 2] = start, end, label
        end, following, count = start, label, count + 1
    return count


@kernel
def trace(given: KernelArguments, chart: Chart, uniforms: Reals) -> tuple[Indices, Indices]:
    """The segments and offsets of one path for each item. `uniforms` is [B, N, 2] or [B, 0, 2]."""
    items, positions, _, _ = given.scores.shape
    segments = np.empty((items * positions, 3), np.int64)
    rows, offsets = np.empty((positions, 3), np.int64), np.empty(items + 1, np.int64)
    offsets[0] = 0
    for b in range(items):
        end = given.lengths[b] if chart.totals[b] > NEVER else 0
        following = int(np.int64(-1))  # a literal would compile a second copy
        count = trace_prefix(given, chart, b, end, following, uniforms[b], rows)
        for i in range(count):
            for column in range(3):
                segments[offsets[b] + i, column] = rows[count - 1 - i, column]
        offsets[b + 1] = offsets[b] + count
    return segments[: offsets[items]], offsets

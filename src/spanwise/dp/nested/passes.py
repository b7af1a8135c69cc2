"""The inside and outside passes (Baker, 1979) over spans that do not cross.

Let `Z(i, j)` be the summed weight of all sets within the units `[i, j)`, and `g(i, j)` that of all
choices of labels for that span, `prod_c (1 + exp s(i, j, c))`. A set that lacks the span `[i, j)`
itself either leaves the last unit bare, or has one widest span `[k, j)` that ends there:

    Z(i, j) = g(i, j) * (Z(i, j - 1) + sum_{i < k < j} Z(i, k) * Z(k, j) * (1 - 1 / g(k, j)))

This is the semi-Markov recurrence (Sarawagi and Cohen, 2004), run once from each start as far as
its widest span reaches, and from an item's first unit to its end. It takes `N * W * W / 2` steps.
Values are logarithms in float64, and a span's `gain` is `log g`. With maxima in place of the sums,
the gain is the total of the span's positive scores.
"""

import math
from typing import NamedTuple

import numpy as np

from spanwise.jit.arrays import Doubles, Indices, Mask
from spanwise.jit.compiler import kernel
from spanwise.jit.fastexp import decay


class Layout(NamedTuple):
    """Spans grouped by last unit, the narrowest first, and where each start's chart row lies."""

    spans: Indices  # [S] the span in each slot
    starts: Indices  # [S] the first unit of the span in each slot
    slots: Indices  # [B * N + 1] spans that end with unit t have the slots from slots[t] on
    rows: Indices  # [B * N + 1] Z(i, j) is the chart's cell rows[i] + j - i


class Chart(NamedTuple):
    """The results of the inside pass."""

    totals: Doubles  # [B] log Z of each item
    whole: Doubles  # [cells] log Z(i, j)
    inner: Doubles  # [cells] the same for the sets that lack the span [i, j) itself
    values: Doubles  # [S] by slot: log Z(i, j) over the span's own units
    labelled: Doubles  # [S] by slot: 1 - 1 / g, the probability of a label if nothing crosses


@kernel
def lay_out(first: Indices, last: Indices, items: int, length: int) -> Layout:
    count, positions = len(first), items * length
    slots, rows = np.zeros(positions + 1, np.int64), np.zeros(positions + 1, np.int64)
    for span in range(count):
        slots[last[span]] += 1
        for i in (first[span], first[span] - first[span] % length):
            rows[i + 1] = max(rows[i + 1], last[span] - i + 2)
    for t in range(positions):
        slots[t + 1] += slots[t]
        rows[t + 1] += rows[t]
    spans, starts = np.empty(count, np.int64), np.empty(count, np.int64)
    for span in range(count):
        slots[last[span]] -= 1
        spans[slots[last[span]]], starts[slots[last[span]]] = span, first[span]
    return Layout(spans, starts, slots, rows)


@kernel
def inside(layout: Layout, gains: Doubles, items: int, length: int, maximise: bool) -> Chart:
    """Fill the rows from the last start to the first, so that inner spans are ready in time."""
    spans, starts, slots, rows = layout
    totals, whole, inner = np.zeros(items), np.zeros(rows[-1]), np.zeros(rows[-1])
    values, labelled = np.empty(len(spans)), np.empty(len(spans))
    for slot in range(len(spans)):
        labelled[slot] = 1.0 - decay(gains[spans[slot]])
    for i in range(items * length - 1, -1, -1):
        row = rows[i] - i
        for j in range(i + 1, rows[i + 1] - row):
            top, own = whole[row + j - 1], slots[j - 1]
            while own < slots[j] and starts[own] > i:
                top, own = max(top, whole[row + starts[own]] + values[own]), own + 1
            if not maximise and own > slots[j - 1]:
                mass = decay(whole[row + j - 1] - top)
                for slot in range(slots[j - 1], own):
                    mass += labelled[slot] * decay(whole[row + starts[slot]] + values[slot] - top)
                top += math.log(mass)
            whole[row + j] = inner[row + j] = top
            if own < slots[j] and starts[own] == i:
                whole[row + j] = values[own] = top + gains[spans[own]]
        if i % length == 0 and rows[i + 1] > rows[i]:
            totals[i // length] = whole[rows[i + 1] - 1]
    return Chart(totals, whole, inner, values, labelled)


@kernel
def uncrossed(layout: Layout, chart: Chart, length: int) -> Doubles:
    """[S] The probability that no span of the set crosses each span: the outside pass for sums."""
    spans, starts, slots, rows = layout
    _, whole, inner, values, labelled = chart
    result, by_slot = np.empty(len(spans)), np.zeros(len(spans))
    used = np.zeros(len(whole))  # the probability that a set's derivation passes through a cell
    for i in range(len(rows) - 1):
        row = rows[i] - i
        if i % length == 0 and rows[i + 1] > rows[i]:
            used[rows[i + 1] - 1] = 1.0
        for j in range(rows[i + 1] - row - 1, i, -1):
            mass, own, total = used[row + j], slots[j - 1], inner[row + j]
            while own < slots[j] and starts[own] > i:
                own += 1
            if own < slots[j] and starts[own] == i:
                result[spans[own]] = min(by_slot[own] + mass, 1.0)
                mass += by_slot[own] * labelled[own]
            used[row + j - 1] += mass * decay(whole[row + j - 1] - total)
            for slot in range(slots[j - 1], own):
                part = mass * decay(whole[row + starts[slot]] + values[slot] - total)
                by_slot[slot] += part
                used[row + starts[slot]] += part * labelled[slot]
    return result


@kernel
def regrets(layout: Layout, chart: Chart, length: int) -> Doubles:
    """[S] What the best score loses if nothing may cross each span: the outside pass for maxima."""
    spans, starts, slots, rows = layout
    _, whole, inner, values, _ = chart
    result, by_slot = np.empty(len(spans)), np.full(len(spans), math.inf)
    lost = np.full(len(whole), math.inf)  # by the best derivation that passes through a cell
    for i in range(len(rows) - 1):
        row = rows[i] - i
        if i % length == 0 and rows[i + 1] > rows[i]:
            lost[rows[i + 1] - 1] = 0.0
        for j in range(rows[i + 1] - row - 1, i, -1):
            loss, own, best = lost[row + j], slots[j - 1], inner[row + j]
            while own < slots[j] and starts[own] > i:
                own += 1
            if own < slots[j] and starts[own] == i:
                result[spans[own]] = loss = min(by_slot[own], loss)
            lost[row + j - 1] = min(lost[row + j - 1], loss + (best - whole[row + j - 1]))
            for slot in range(slots[j - 1], own):
                more = loss + (best - (whole[row + starts[slot]] + values[slot]))
                by_slot[slot] = min(by_slot[slot], more)
                lost[row + starts[slot]] = min(lost[row + starts[slot]], more)
    return result


@kernel
def trace(layout: Layout, chart: Chart, length: int) -> Mask:
    """[S] The spans in the derivation of each item's best set, from a chart of maxima."""
    spans, starts, slots, rows = layout
    _, whole, _, values, _ = chart
    chosen, reached = np.zeros(len(spans), np.bool_), np.zeros(len(whole), np.bool_)
    for i in range(len(rows) - 1):
        row = rows[i] - i
        if i % length == 0 and rows[i + 1] > rows[i]:
            reached[rows[i + 1] - 1] = True
        for j in range(rows[i + 1] - row - 1, i, -1):
            if not reached[row + j]:
                continue
            best, split, slot = whole[row + j - 1], -1, slots[j - 1]
            while slot < slots[j] and starts[slot] > i:
                if whole[row + starts[slot]] + values[slot] > best:
                    best, split = whole[row + starts[slot]] + values[slot], starts[slot]
                slot += 1
            if slot < slots[j] and starts[slot] == i:
                chosen[spans[slot]] = True
            reached[row + (j - 1 if split < 0 else split)] = True
            if split >= 0:
                reached[rows[split] + j - split] = True
    return chosen

"""The kernels that take a text to its words, and words to their labels."""

from collections.abc import Iterator
from typing import Any

from spanwise.backends.tables import lattice, word_list
from spanwise.backends.tables.features import summed, word_features
from spanwise.backends.tables.path import MASK_BITS, Listed, bit, find_words, steps
from spanwise.backends.tables.sheet import ROW, WIDEST, Sheet
from spanwise.backends.tables.units import GAP, POINT, SYMBOL, read_units
from spanwise.jit.tracing import (
    Tensor,
    Value,
    Variable,
    loop,
    minimum,
    repeat_while,
    traced,
    when,
    where,
)

BEST, SEARCH, FULL = range(3)
"""Which words ``cut`` gives: the best analysis, with likely words too, or with all listed ones."""
REFUSED = -1
"""What ``cut`` gives for a text that must be marked first."""
_LIKELY = 0.05


@traced
def cut(
    points: Tensor,
    characters: Tensor,
    entries: Tensor,
    log_total: Any,
    weights: Tensor,
    table: Tensor,
    integers: Tensor,
    reals: Tensor,
    mode: Any,
    as_text: Any,
    output: Tensor,
) -> Value:
    """Write each word's code points and a 0, or else its start and end. Gives the cells needed."""
    sheet, size = Sheet(integers, reals), Variable(REFUSED)

    def put(value: Any) -> None:
        output[minimum(size, output.shape[0] - 1)] = value
        size.set(size + 1)

    def write(first: Value, end: Value) -> None:
        with when(as_text != 0):
            for at in loop(sheet.start[first], sheet.start[end]):
                put(points[at] & POINT)
            put(0)
        with when(as_text == 0):
            put(sheet.start[first])
            put(sheet.start[end])

    with when(read_units(sheet, points, characters, 0, points.shape[0])):
        size.set(0)
        lattice.score_spans(sheet, Listed(entries, log_total), weights, table)
        lattice.best_words(sheet)
        with when(mode == SEARCH):
            lattice.marginalise(sheet)
        for first, end in steps(sheet, sheet.end):
            with when(mode == SEARCH):
                _write_likely(sheet, first, end, write)
            with when(mode == FULL):
                _write_listed(sheet, first, end, write)
            with when(mode != FULL):
                write(first, end)
    return size


def _write_likely(sheet: Sheet, first: Value, end: Value, write: Any) -> None:
    """The other words that start in one of the result, the narrowest first.

    They are the listed words and the runs inside it, the likely words, and the word of the list's
    path that is made of it and some that follow.
    """
    count, widths = sheet.count[0], Variable(0)
    for unit in loop(first, end):
        inside = bit(minimum(end - unit + 1, MASK_BITS - 1)) - 1
        is_run = (sheet.start[unit + 1] - sheet.start[unit] > 1) & (sheet.kind[unit] > SYMBOL)
        own = Variable(sheet.listed[unit] & inside & -4 | where(is_run, 2, 0))
        for width in range(2, WIDEST + 1):
            is_likely = (unit + width <= count) & (sheet.spans[unit + width, width - 1] >= _LIKELY)
            is_bare = (sheet.kind[unit] > SYMBOL) & (sheet.kind[unit + width - 1] > SYMBOL)
            own.set(own | where(is_likely & is_bare, 2**width, 0))
        with when(unit == first):
            stop = sheet.path_end[unit]
            is_whole = (stop > end) & ((stop == count) | (sheet.end[stop] != 0))
            own.set((own | where(is_whole, bit(stop - unit), 0)) & ~bit(end - first))
        sheet.extra[unit] = own
        widths.set(widths | own)
    for size in _widths(widths):
        for unit in loop(first, end):
            with when(sheet.extra[unit] & bit(size) != 0):
                write(unit, unit + size)


def _write_listed(sheet: Sheet, first: Value, end: Value, write: Any) -> None:
    """A word of the result and the listed words that start in it, by start and then by end."""
    for unit in loop(first, end):
        for width in _widths(sheet.listed[unit] & -4 | where(unit == first, bit(end - first), 0)):
            write(unit, unit + width)
        with when((unit == first) & (end - first >= MASK_BITS)):
            write(first, end)


def _widths(mask: Value) -> Iterator[Value]:
    """A loop over the widths in a mask."""
    width = Variable(1)
    for _ in repeat_while(lambda: mask >> width != 0):
        with when(mask >> width & 1 != 0):
            yield Value(width.code)
        width.set(width + 1)


@traced
def label_words(
    entries: Tensor, table: Tensor, labels: Any, integers: Tensor, reals: Tensor, output: Tensor
) -> Value:
    """After ``cut``, write each word's label, counting from 1. Whitespace has 0."""
    sheet, size = Sheet(integers, reals), Variable(0)
    for first, end in steps(sheet, sheet.end):
        keys, best, top = word_features(sheet, entries, first, end), Variable(1), Variable(-1e30)
        for base in loop(0, table.shape[1], ROW):
            sheet.sums[0] = summed(table, keys, base)
            for cell in range(ROW):
                label, score = base + cell, sheet.sums[0, cell]
                is_better = (label > 0) & (label <= labels) & (score > top)
                best.set(where(is_better, label, best))
                top.set(where(is_better, score, top))
        output[size] = where((sheet.kind[first] == GAP) & (end == first + 1), 0, best)
        size += 1
    return size


@traced
def list_spans(
    points: Tensor,  # marked
    characters: Tensor,
    entries: Tensor,
    log_total: Any,
    weights: Tensor,
    table: Tensor,
    label_table: Tensor,
    integers: Tensor,
    reals: Tensor,
    least: Any,
    places: Tensor,  # [S, 2]
    scores: Tensor,  # [S, cells of a row of labels]
) -> Value:
    """Write the offsets of each word that is not negligible, and give their number.

    A word's first score is its probability given a cut at its end. Its labels' scores follow.
    """
    sheet, size = Sheet(integers, reals), Variable(0)
    read_units(sheet, points, characters, 0, points.shape[0])
    lattice.score_spans(sheet, Listed(entries, log_total), weights, table)
    lattice.condition(sheet)
    for end in loop(1, sheet.count[0] + 1):
        for w in loop(minimum(end, WIDEST)):
            with when((sheet.spans[end, w] >= least) & (sheet.kind[end - 1] != GAP)):
                keys = word_features(sheet, entries, end - w - 1, end)
                for base in loop(0, label_table.shape[1], ROW):
                    scores[size, base] = summed(label_table, keys, base)
                places[size, 0], places[size, 1] = sheet.start[end - w - 1], sheet.start[end]
                scores[size, 0] = sheet.spans[end, w]
                size += 1
    return size


@traced
def weigh(
    points: Tensor,
    ends: Tensor,
    characters: Tensor,
    entries: Tensor,
    log_total: Any,
    weights: Tensor,
    integers: Tensor,
    reals: Tensor,
    counts: Tensor,
    paths: Tensor,
) -> Value:
    """Write each word's count and its best path's log probability. Gives 0 to ask for marks."""
    sheet, is_read, start = Sheet(integers, reals), Variable(True), Variable(0)
    for word in loop(ends.shape[0]):
        is_read.set(is_read & read_units(sheet, points, characters, start, ends[word]))
        find_words(sheet, Listed(entries, log_total), weights)
        key = word_list.key_of(sheet, 0, sheet.count[0])
        counts[word] = entries[word_list.find(entries, key), word_list.COUNT]
        paths[word] = sheet.route[0]
        start.set(ends[word] + 1)
    return is_read

"""Score every span of a text as a word, and find the best analysis or each word's probability."""

from functools import reduce

from spanwise.backends.tables.features import CUTS, SINGLES, slot_of, summed, unit_features
from spanwise.backends.tables.path import Listed, bit, find_words, follow_path, steps
from spanwise.backends.tables.sheet import NEVER, WIDEST, Sheet
from spanwise.jit.tracing import (
    SINGLE,
    Tensor,
    Value,
    Variable,
    llvm_function,
    loop,
    maximum,
    repeat_while,
    when,
    where,
)

_IMPOSSIBLE = -1e30


def score_spans(sheet: Sheet, words: Listed, weights: Tensor, table: Tensor) -> int:
    """Fill ``spans`` with scores. Gives the number of features that a unit has."""
    find_words(sheet, words, weights)
    follow_path(sheet, words.entries)
    count, room = sheet.count[0], Variable(0)
    for at in loop(count):
        keys = unit_features(sheet, at)
        for number, key in enumerate(keys):
            sheet.keys[at, number] = key
            table.prefetch(slot_of(table, key))
    for at in loop(count):
        sheet.sums[at] = summed(table, [sheet.keys[at, number] for number in range(len(keys))])
    for beyond in range(2):
        sheet.sums[count + beyond] = sheet.sums.lanes(-1)
    for end in loop(1, count + 1):
        room.set(where(sheet.is_cut[end - 1] != 0, 1, room + 1))
        cut = sum(sheet.sums[end - away, cell] for cell, away in CUTS.items())
        alone = sum(sheet.sums[end - 1 - away, cell] for cell, away in SINGLES.items())
        sheet.spans[end, 0] = sheet.spans[end, 0] + cut + alone
        for w in range(1, WIDEST):
            sheet.spans[end, w] = where(room > w, sheet.spans[end, w] + cut, NEVER)
    return len(keys)


def _start_chart(sheet: Sheet) -> None:
    for w in range(WIDEST):
        sheet.chart[-w] = _IMPOSSIBLE if w else 0.0


def _arrivals(sheet: Sheet, end: Value) -> list[Value]:
    """The score of the analyses up to a boundary, by the width of their last word."""
    return [sheet.chart[end - w - 1] + sheet.spans[end, w] for w in range(WIDEST)]


def best_words(sheet: Sheet) -> None:
    """Fill ``end`` with the best analysis. ``chart`` has the best score up to each boundary."""
    _start_chart(sheet)
    for end in loop(1, sheet.count[0] + 1):
        *narrower, best = _arrivals(sheet, end)
        source = end - WIDEST
        for w, value in reversed([*enumerate(narrower)]):
            source, best = where(value >= best, end - w - 1, source), maximum(best, value)
        sheet.chart[end], sheet.source[end], sheet.end[end - 1] = best, source, 0
    at = Variable(sheet.count[0])
    for _ in repeat_while(lambda: at > 0):
        sheet.end[sheet.source[at]] = at
        at.set(sheet.source[at])
    _join_users_words(sheet)


def _join_users_words(sheet: Sheet) -> None:
    """A user's word stands if it is forced, or if the model's words start and end with it."""
    count = sheet.count[0]
    for first, end in steps(sheet, sheet.end):
        is_forced, longest, reach = sheet.is_forced[first] != 0, Variable(end), Variable(end)
        with when(is_forced | (sheet.users[first] != 0)):

            def may_grow(first: Value = first, reach: Variable = reach) -> Value:
                return (reach < count) & (sheet.is_forced[reach] == 0) & (bit(reach - first) != 0)

            for _ in repeat_while(may_grow):
                reach.set(sheet.end[reach])
                longest.set(where(sheet.users[first] & bit(reach - first) != 0, reach, longest))
            sheet.end[first] = where(is_forced, sheet.path_end[first], longest)
            for inner in loop(first + 1, sheet.end[first]):
                sheet.end[inner] = 0


def condition(sheet: Sheet) -> None:
    """Turn the scores in ``spans`` into each word's probability, given a cut at its end."""
    _start_chart(sheet)
    for end in loop(1, sheet.count[0] + 1):
        values = _arrivals(sheet, end)
        top = reduce(maximum, values)
        for w, value in enumerate(values):
            sheet.spans[end, w] = 0.0
            with when(value - top > -20.0):
                sheet.spans[end, w] = llvm_function("exp", (value - top).to(SINGLE))
        total = reduce(Value.__add__, (sheet.spans[end, w] for w in range(WIDEST)))
        sheet.chart[end], sheet.mass[end] = top + llvm_function("log", total), 0.0
        sheet.spans[end] = sheet.spans.lanes(end) / total


def marginalise(sheet: Sheet) -> None:
    """Turn the scores in ``spans`` into each word's probability. ``mass`` gets that of each cut."""
    condition(sheet)
    sheet.mass[0], sheet.mass[sheet.count[0]] = 0.0, 1.0
    for end in loop(sheet.count[0], 0, -1):
        sheet.spans[end] = sheet.spans.lanes(end) * sheet.mass[end]
        for w in range(WIDEST):
            sheet.mass[end - w - 1] = sheet.mass[end - w - 1] + sheet.spans[end, w]

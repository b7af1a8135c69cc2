"""Find a text's listed words, and the likeliest path through them by their counts alone.

The path is jieba's. The model takes it as evidence, and for a user's words it has the last say:
one that lies on it is cut out, and one that it cuts into pieces is not.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from spanwise.backends.tables import word_list
from spanwise.backends.tables.sheet import NEVER, WIDEST, Sheet
from spanwise.backends.tables.units import mixed
from spanwise.backends.tables.word_list import COUNT, IS_USERS, MARKS, NUMBER_SHIFT, SEED, TAGS
from spanwise.jit.tracing import (
    DOUBLE,
    INTEGER,
    Tensor,
    Value,
    Variable,
    llvm_function,
    loop,
    maximum,
    minimum,
    repeat_while,
    when,
    where,
)

MASK_BITS = 63
"""No mask of widths has a bit for a wider word."""
_FREQUENCIES = 16
_AHEAD = 4
_BY_FREQUENCY = WIDEST
_BY_TAG = _BY_FREQUENCY + _FREQUENCIES * WIDEST
FIRST_WORD = _BY_TAG + TAGS * _FREQUENCIES * WIDEST
"""The weights of spans are by width, by frequency too, by tag too, and from here on by word."""


class Listed(NamedTuple):
    """A word list, as a kernel takes it."""

    entries: Tensor
    log_total: Any


def log_count(count: Value) -> Value:
    return llvm_function("log", maximum(count, 1).to(DOUBLE))


def frequency(count: Value) -> Value:
    """A number that grows with the logarithm of a count, and is 0 only for none."""
    return where(count > 0, minimum(log_count(count).to(INTEGER) + 1, _FREQUENCIES - 1), 0)


def word_weights(marks: Value, count: Value, width: Value) -> list[Value]:
    """The places of the weights that a span gains by being a listed word."""
    sized = frequency(count) * WIDEST + width - 1
    tagged = (marks & (TAGS - 1)) * (_FREQUENCIES * WIDEST) + sized
    return [_BY_FREQUENCY + sized, _BY_TAG + tagged, FIRST_WORD + (marks >> NUMBER_SHIFT)]


def bit(width: Value) -> Value:
    """A word's bit in a mask of widths."""
    return where(width < MASK_BITS, 1 << minimum(width, MASK_BITS), 0)


def find_words(sheet: Sheet, words: Listed, weights: Tensor) -> None:
    """Give each span its weights as a word, and each unit the likeliest path from it onwards."""
    count, entries = sheet.count[0], words.entries
    for at in loop(count + 1):
        sheet.ending[at] = sheet.crossing[at] = sheet.starting[at] = 0
        sheet.spans[at] = weights.lanes(0, count=WIDEST)
    sheet.route[count] = 0.0
    for first in loop(count - 1, -1, -1):
        best, step, chosen = Variable(sheet.route[first + 1]), Variable(first + 1), Variable(-1)
        listed, users = Variable(0), Variable(0)
        _prefetch(sheet, entries, first - _AHEAD)
        for end, slot in word_list.matches(sheet, entries, first):
            width, number, marks = end - first, entries[slot, COUNT], entries[slot, MARKS]
            is_users, value = (marks & IS_USERS != 0) & (width > 1), log_count(number)
            with when(width <= WIDEST):
                gain = sum(weights[place] for place in word_weights(marks, number, width))
                score = sheet.spans[end, width - 1] + gain
                sheet.spans[end, width - 1] = where(is_users & (number == 0), NEVER, score)
            with when(number > 0):
                listed.set(listed | bit(width))
                users.set(users | where(is_users, bit(width), 0))
                is_better = value + sheet.route[end] >= best
                for variable, new in (step, end), (chosen, slot), (best, value + sheet.route[end]):
                    variable.set(where(is_better, new, variable))
                with when(width > 1):
                    _note_ends(sheet, first, end, frequency(number) // 2 * 4 + minimum(width, 4))
        sheet.route[first] = best - words.log_total
        sheet.step[first], sheet.step_entry[first] = step, chosen
        sheet.listed[first], sheet.users[first] = listed, users
        with when(users != 0):
            _forbid_beaten(sheet, first)


def _prefetch(sheet: Sheet, entries: Tensor, first: Value) -> None:
    key = mixed(sheet.code[first], SEED)
    for step in range(1, 4):
        word_list.prefetch(entries, key)
        key = mixed(key, sheet.code[first + step])


def _note_ends(sheet: Sheet, first: Value, end: Value, strength: Value) -> None:
    sheet.starting[first] = maximum(sheet.starting[first], strength)
    sheet.ending[end] = maximum(sheet.ending[end], strength)
    for inner in loop(first + 1, end):
        sheet.crossing[inner] = maximum(sheet.crossing[inner], strength)


def _forbid_beaten(sheet: Sheet, first: Value) -> None:
    """Forbid each user's word from here whose count is too low for it to beat its own pieces."""
    end = Variable(sheet.step[first])
    for _ in repeat_while(lambda: (end < sheet.count[0]) & (end - first < MASK_BITS)):
        end.set(sheet.step[end])
        own = sheet.users[first] & bit(end - first)
        sheet.users[first] = sheet.users[first] ^ own
        with when((own != 0) & (end - first <= WIDEST)):
            sheet.spans[end, end - first - 1] = NEVER


def follow_path(sheet: Sheet, entries: Tensor) -> None:
    """Tell each unit about its word on the text's likeliest path, and force the user's words."""
    count, before, previous = sheet.count[0], Variable(0), Variable(0)
    for first, end in steps(sheet, sheet.step):
        slot = sheet.step_entry[first]
        marks, number = (where(slot < 0, 0, entries[maximum(slot, 0), c]) for c in (MARKS, COUNT))
        width, key = end - first, word_list.key_of(sheet, first, end)
        tag = where(number > 0, marks & (TAGS - 1), TAGS + sheet.kind[first])
        sort, common = tag * 8 + minimum(width, 5), frequency(number)
        for unit in loop(previous, first):
            sheet.sort_after[unit] = sort
        for unit in loop(first, end):
            sheet.role[unit] = minimum(unit - first, 3) * 4 + minimum(end - unit - 1, 3)
            sheet.word[unit], sheet.sort[unit], sheet.frequency[unit] = key, sort, common
            sheet.sort_before[unit], sheet.sort_after[unit] = before, 0
            sheet.path_end[unit] = sheet.is_forced[unit] = 0
        sheet.path_end[first] = end
        with when((marks & IS_USERS != 0) & (width > 1)):
            sheet.is_forced[first] = sheet.is_cut[first] = sheet.is_cut[end] = 1
        before.set(sort)
        previous.set(first)
    sheet.role[count] = sheet.sort[count] = sheet.is_forced[count] = 0


def steps(sheet: Sheet, ends: Any) -> Iterator[tuple[Value, Value]]:
    """A loop over the words of a path, given the column that has their ends."""
    first = Variable(0)
    for _ in repeat_while(lambda: first < sheet.count[0]):
        yield Value(first.code), ends[first]
        first.set(ends[first])

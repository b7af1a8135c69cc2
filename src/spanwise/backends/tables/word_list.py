"""A word list as a hash table of words and their prefixes, and the search for them in a text."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from spanwise.backends.tables.sheet import Memory, Sheet
from spanwise.backends.tables.units import CHARACTERS, marked, mixed, read_units
from spanwise.jit.arrays import Array, Ids, Indices
from spanwise.jit.tracing import (
    Operand,
    Tensor,
    Value,
    Variable,
    loop,
    repeat_while,
    traced,
    when,
    where,
)
from spanwise.text.code_points import code_points

_HOME, _CHECK, COUNT, MARKS = range(4)
"""The cells of an entry. The first two hold its key."""
TAGS = 64
"""The lowest bits of ``MARKS`` hold the number of a word's tag."""
IS_WORD, IS_PREFIX, IS_USERS = TAGS, 2 * TAGS, 4 * TAGS
NUMBER_SHIFT = 9
"""The highest bits of ``MARKS`` count the model's words from 1, and are 0 for any other."""
MOST_WORDS = 2 ** (31 - NUMBER_SHIFT) - 1
LARGEST_COUNT = 2**31 - 1
SEED = 0x243F6A8885A308D3
_FULLEST = 0.7
_SLOTS_A_WORD = 2.2


class WordList:
    """Threads may search it while one of them adds to it."""

    def __init__(self, entries: Ids, used: int, total: int) -> None:
        self.entries, self._used, self.total = entries, used, total
        self.log_total = math.log(max(total, 2))

    @classmethod
    def of(cls, lines: str, counts: Array, tags: Array) -> "WordList":
        """A model's words, each with a line feed after it. Of two alike, the commoner stays."""
        slots = 2 ** math.ceil(math.log2(_SLOTS_A_WORD * (len(counts) + 1)))
        words = cls(np.zeros((slots, 4), np.int32), 0, int(counts.sum(dtype=np.int64)))
        points = code_points(lines)
        ends = (points == ord("\n")).nonzero()[0]
        CHARACTERS.learn(np.bincount(points).nonzero()[0].astype(np.uint32))
        marks = np.arange(1, len(counts) + 1) << NUMBER_SHIFT | tags | IS_WORD
        longest = int(np.diff(ends, prepend=0).max(initial=0))
        words._insert(lines, np.column_stack([ends, counts, marks]), longest)
        return words

    def copy(self) -> "WordList":
        return WordList(self.entries.copy(), self._used, self.total)

    def add(self, words: Sequence[str], counts: Array, *, to_total: bool = True) -> None:
        """Make some words the user's, with counts of ``LARGEST_COUNT`` at most."""
        text, ends = joined_words(words)
        rows = np.column_stack([ends, counts, np.full_like(ends, IS_WORD | IS_USERS)])
        self._insert(text, rows, max(map(len, words), default=0))
        self.total += int(counts.sum()) * to_total
        self.log_total = math.log(max(self.total, 2))

    def _insert(self, text: str, rows: Array, longest: int) -> None:
        """Each row has the end of a word in the text, its count and its marks."""
        points, memory, done = code_points(text), Memory.for_points(longest), 0
        while done < len(rows):
            if (room := int(_FULLEST * len(self.entries)) - self._used) < longest:
                larger = np.zeros((2 * len(self.entries), 4), np.int32)
                _move(self.entries, larger)
                self.entries = larger
                continue
            state = np.array([done, room])
            if not _insert(points, CHARACTERS.values, rows, state, self.entries, *memory):
                points = marked(text)
            done, self._used = int(state[0]), self._used + room - int(state[1])


def joined_words(words: Sequence[str]) -> tuple[str, Indices]:
    """Some words with a line feed after each, and where each ends."""
    sizes = np.fromiter(map(len, words), np.int64, len(words))
    return "\n".join(words) + "\n", (sizes + 1).cumsum() - 1


def find(entries: Tensor, key: Value) -> Value:
    """The slot that has a key, or else the empty one where it belongs."""
    return _probe(entries, *_halves(key))


def prefetch(entries: Tensor, key: Value) -> None:
    entries.prefetch(_halves(key)[0] & (entries.shape[0] - 1))


def matches(sheet: Sheet, entries: Tensor, first: Value) -> Iterator[tuple[Value, Value]]:
    """A loop over the end and the slot of each word that starts at a unit."""
    key, end, goes_on = Variable(SEED), Variable(first), Variable(True)
    for _ in repeat_while(lambda: goes_on & (end < sheet.count[0])):
        key.set(mixed(key, sheet.code[end]))
        end.set(end + 1)
        slot = find(entries, key)
        goes_on.set(entries[slot, MARKS] & IS_PREFIX != 0)
        with when(entries[slot, MARKS] & IS_WORD != 0):
            yield Value(end.code), slot


def key_of(sheet: Sheet, first: Operand, end: Value) -> Value:
    """The key of the word over some units."""
    key = Variable(SEED)
    for unit in loop(first, end):
        key.set(mixed(key, sheet.code[unit]))
    return Value(key.code)


def _halves(key: Value) -> tuple[Value, Value]:
    return key >> 33, key & LARGEST_COUNT | 1


def _probe(entries: Tensor, home: Value, check: Value) -> Value:
    last = entries.shape[0] - 1
    slot = Variable(home & last)
    for _ in repeat_while(lambda: (entries[slot, _CHECK] != check) & (entries[slot, _CHECK] != 0)):
        slot.set(slot + 1 & last)
    return Value(slot.code)


@traced
def _insert(
    points: Tensor,
    characters: Tensor,
    rows: Tensor,
    state: Tensor,  # the next row, and how many more slots may be filled
    entries: Tensor,
    integers: Tensor,
    reals: Tensor,
) -> Value:
    """Stops where the room runs out. Gives 0 if it stops because the text must be marked."""
    sheet, is_read, fits = Sheet(integers, reals), Variable(True), Variable(True)
    for _ in repeat_while(lambda: is_read & fits & (state[0] < rows.shape[0])):
        row, slot, key = state[0], Variable(0), Variable(SEED)
        start = where(row > 0, rows[row - (row > 0), 0] + 1, 0)
        is_read.set(read_units(sheet, points, characters, start, rows[row, 0]))
        fits.set(sheet.count[0] <= state[1])
        with when(is_read & fits):
            for unit in loop(sheet.count[0]):
                with when(unit > 0):
                    entries[slot, MARKS] = entries[slot, MARKS] | IS_PREFIX
                key.set(mixed(key, sheet.code[unit]))
                slot.set(find(entries, key))
                state[1] = state[1] - (entries[slot, _CHECK] == 0)
                entries[slot, _HOME], entries[slot, _CHECK] = _halves(key)
            count, marks, old = rows[row, 1], rows[row, 2], entries[slot, MARKS]
            is_users = marks & IS_USERS != 0
            with when(is_users | (old & IS_WORD == 0) | (count > entries[slot, COUNT])):
                entries[slot, COUNT] = count
                entries[slot, MARKS] = where(is_users, old, old & IS_PREFIX) | marks
            state[0] = row + 1
    return is_read


@traced
def _move(entries: Tensor, larger: Tensor) -> None:
    for old in loop(entries.shape[0]):
        with when(entries[old, _CHECK] != 0):
            slot = _probe(larger, entries[old, _HOME], entries[old, _CHECK])
            for cell in range(4):
                larger[slot, cell] = entries[old, cell]

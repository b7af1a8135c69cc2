"""The working memory of the kernels: a row of numbers for each unit of one text.

Boundary ``i`` lies before unit ``i``, and shares its row.
"""

import threading
from typing import NamedTuple

import numpy as np

from spanwise.jit.arrays import Doubles, Indices
from spanwise.jit.tracing import Operand, Tensor, Value

WIDEST = 8
"""The most units in a word that the model finds by itself. A user's word may have more."""
ROW = 8
"""The cells that are read from a table at once."""
MARGIN = WIDEST
"""The spare rows on each side of a text."""
NEVER = -1e4
"""The score of a forbidden span."""
_INTEGERS, _REALS = 40, 24
_KEPT_ROWS = 8192


class Column:
    """Some neighbouring cells of each row. An index is a row, or a row and one of those cells."""

    def __init__(self, cells: Tensor, stride: int, offset: int) -> None:
        self._cells, self._stride, self._offset = cells, stride, MARGIN * stride + offset

    def _place(self, index: Operand | tuple[Operand, Operand]) -> Operand:
        row, cell = index if isinstance(index, tuple) else (index, 0)
        return row * self._stride + cell + self._offset

    def __getitem__(self, index: Operand | tuple[Operand, Operand]) -> Value:
        return self._cells[self._place(index)]

    def __setitem__(self, index: Operand | tuple[Operand, Operand], value: Operand) -> None:
        self._cells[self._place(index)] = value

    def lanes(self, row: Operand) -> Value:
        """A row's ``ROW`` cells."""
        return self._cells.lanes(self._place(row), count=ROW)


class Sheet:
    """The columns, as a kernel sees them while it is traced."""

    def __init__(self, integers: Tensor, reals: Tensor) -> None:
        columns = (Column(integers, _INTEGERS, at) for at in range(_INTEGERS))
        self.count = next(columns)
        """In row 0, the number of units."""

        self.start, self.kind = next(columns), next(columns)
        self.code = next(columns)
        """What a word list knows the unit by."""
        self.shape = next(columns)
        """What features know it by. Runs of letters or digits of one length share a shape."""
        self.is_cut = next(columns)
        """Whether a word must end at the boundary."""

        self.listed, self.users = next(columns), next(columns)
        """Bit ``w`` is set if a word of ``w`` units starts here: any listed one, and a user's."""
        self.starting, self.ending, self.crossing = next(columns), next(columns), next(columns)
        """How common and how long the commonest listed word is that so meets the boundary."""
        self.step, self.step_entry = next(columns), next(columns)
        """The end and the entry of the first word on the list's likeliest path from here."""

        self.role, self.word = next(columns), next(columns)
        """The unit's place in its word on the likeliest path of the text, and that word's key."""
        self.sort, self.frequency = next(columns), next(columns)
        """That word's tag with its width, and how common it is."""
        self.sort_before, self.sort_after = next(columns), next(columns)
        self.path_end = next(columns)
        """The end of the word of that path that starts here, or else 0."""
        self.is_forced = next(columns)
        """Whether that word is a user's."""

        self.source = next(columns)
        """Where the last word starts, in the best analysis up to the boundary."""
        self.end = next(columns)
        """The end of the result's word that starts here, or else 0."""
        self.extra = next(columns)
        """As ``listed``, the words that are given besides the result's."""
        self.keys = next(columns)
        """The rest of the row, with the key of each of the unit's features."""

        self.spans = Column(reals, _REALS, 0)
        """``[j, w]`` is the score or probability of the word of ``w + 1`` units that ends at j."""
        self.sums = Column(reals, _REALS, WIDEST)
        """The sum of the rows of the unit's features."""
        rest = (Column(reals, _REALS, WIDEST + ROW + at) for at in range(3))
        self.route, self.chart, self.mass = rest


class Memory(NamedTuple):
    """The arrays of a ``Sheet``."""

    integers: Indices
    reals: Doubles

    @classmethod
    def for_points(cls, count: int) -> "Memory":
        rows = count + 2 * MARGIN + 1
        return cls(np.zeros(rows * _INTEGERS, np.int64), np.zeros(rows * _REALS))


class Scratch(threading.local):
    """Each thread's own memory, which is kept from call to call."""

    def __init__(self) -> None:
        self._memory = Memory.for_points(_KEPT_ROWS)
        self.output = np.empty(4 * _KEPT_ROWS, np.uint32)

    def memory(self, points: int) -> Memory:
        return self._memory if points <= _KEPT_ROWS else Memory.for_points(points)

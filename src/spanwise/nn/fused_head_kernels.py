"""The span head's element-wise steps in training, each fused with its gather or its scatter.

`first` and `last` [S] give the rows of each span's end units in tables [units, size]. The other
arrays have a row for each span. All are C-ordered float32.
"""

from spanwise.jit.arrays import Indices, Singles
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.fastexp import exp
from spanwise.jit.lanes import LANES, Lanes, like, load, store


@inline
def _at(rows: Singles, row: int, c: int) -> Lanes:
    return like(load(rows, (row, c), 0.0), rows)


@kernel
def multiply(first: Indices, last: Indices, states: Singles, out: Singles) -> None:
    """`out = states[first] * states[last]`"""
    for s in range(len(first)):
        for c in range(0, states.shape[1], LANES):
            store(out, (s, c), _at(states, first[s], c) * _at(states, last[s], c))


@kernel
def multiply_backward(
    first: Indices, last: Indices, states: Singles, outer: Singles, to: Singles
) -> None:
    """Add the gradient of `multiply` with respect to `states` to `to`."""
    for s in range(len(first)):
        i, j = first[s], last[s]
        for c in range(0, states.shape[1], LANES):
            store(to, (i, c), _at(to, i, c) + _at(outer, s, c) * _at(states, j, c))
            store(to, (j, c), _at(to, j, c) + _at(outer, s, c) * _at(states, i, c))


@kernel
def activate(
    first: Indices, last: Indices, of_first: Singles, of_last: Singles, hidden: Singles
) -> None:
    """`hidden = tanh(hidden + of_first[first] + of_last[last])`"""
    for s in range(len(first)):
        i, j = first[s], last[s]
        for c in range(0, hidden.shape[1], LANES):
            total = _at(hidden, s, c) + _at(of_first, i, c) + _at(of_last, j, c)
            store(hidden, (s, c), like(-2, hidden) / (exp(total + total) + 1) + 1)


@kernel
def activate_backward(
    first: Indices,
    last: Indices,
    hidden: Singles,
    outer: Singles,
    to_first: Singles,
    to_last: Singles,
) -> None:
    """Take the gradient `outer` back through the tanh, in place, and add it to both tables'."""
    for s in range(len(first)):
        i, j = first[s], last[s]
        for c in range(0, hidden.shape[1], LANES):
            inner = _at(outer, s, c) * (like(1, hidden) - _at(hidden, s, c) * _at(hidden, s, c))
            store(outer, (s, c), inner)
            store(to_first, (i, c), _at(to_first, i, c) + inner)
            store(to_last, (j, c), _at(to_last, j, c) + inner)

"""Kernels that are traced: their Python runs once, on symbolic values, and emits machine code.

Numba takes about ten milliseconds to compile a line, which every fresh installation pays. A traced
function skips its type inference, and so compiles several times sooner. Within one:

- ``for i in loop(n)`` and ``with when(test)`` happen at run time, whereas Python's own ``for`` and
  ``if`` happen while tracing, and so unroll a loop or choose by the arguments' types;
- a number that changes within a loop is a ``Variable``;
- an array is a ``Tensor``, which is in C order and is neither allocated nor checked.
"""

from spanwise.jit.tracing.kernels import also_in_numba, loop, repeat_while, traced, when
from spanwise.jit.tracing.tensors import CACHE_LINE, Arena, Tensor
from spanwise.jit.tracing.values import (
    DOUBLE,
    INTEGER,
    SINGLE,
    Operand,
    Value,
    Variable,
    builder,
    decay,
    exp,
    llvm_function,
    log,
    maximum,
    minimum,
    reduced,
    splat,
    where,
)

__all__ = [
    "CACHE_LINE",
    "DOUBLE",
    "INTEGER",
    "SINGLE",
    "Arena",
    "Operand",
    "Tensor",
    "Value",
    "Variable",
    "also_in_numba",
    "builder",
    "decay",
    "exp",
    "llvm_function",
    "log",
    "loop",
    "maximum",
    "minimum",
    "reduced",
    "repeat_while",
    "splat",
    "traced",
    "when",
    "where",
]

"""Symbolic arrays."""

import operator
from functools import reduce
from typing import Any

import numba
import numpy as np
from llvmlite import ir

from spanwise.jit.lanes import LANES, llvm_call, llvm_suffix
from spanwise.jit.tracing.values import (
    DOUBLE,
    INTEGER,
    SINGLE,
    Operand,
    Value,
    Variable,
    as_value,
    builder,
    converted,
    is_float,
    shaped,
    splat,
)

CACHE_LINE = 64
_INDEX = ir.IntType(32)


class Tensor:
    """An array. An integer cell is read as 64 bits, and a value is converted as it is written."""

    def __init__(self, data: Any, shape: tuple[Value, ...], dtype: Any) -> None:
        self._data, self.shape, self.dtype = data, shape, dtype

    def part(self, *index: Operand) -> "Tensor":
        """The array that some leading indices leave."""
        return Tensor(self.address(*index), self.shape[len(index) :], self.dtype)

    @property
    def flat(self) -> "Tensor":
        """The same cells along one axis."""
        return self.as_shape(reduce(operator.mul, self.shape))

    def as_shape(self, *shape: Operand) -> "Tensor":
        """The first cells, as an array of another shape."""
        return Tensor(self._data, tuple(Value(as_value(each).code) for each in shape), self.dtype)

    def rows_from(self, start: Operand) -> "Tensor":
        """The same array from a row on. The rows before it have negative numbers."""
        return Tensor(self.address(start), (self.shape[0] - start, *self.shape[1:]), self.dtype)

    def address(self, *index: Operand, kind: Any = None) -> Any:
        """A pointer to a cell, or to the first cell of a part, which may point to another type."""
        offset = as_value(index[0])
        for axis, size in enumerate(self.shape[1:], 1):
            offset = offset * size + (index[axis] if axis < len(index) else 0)
        cell = builder().gep(self._data, [offset.code])
        return cell if kind is None else builder().bitcast(cell, kind.as_pointer())

    def __getitem__(self, index: Any) -> Value:
        cell = builder().load(self.address(*_indices(index)))
        if is_float(cell.type) or cell.type == INTEGER:
            return Value(cell)
        extend = builder().sext if getattr(self.dtype, "signed", False) else builder().zext
        return Value(extend(cell, INTEGER))

    def __setitem__(self, index: Any, value: Operand) -> None:
        kind = shaped(self._data.type.pointee, as_value(value).code.type)
        builder().store(converted(value, kind), self.address(*_indices(index), kind=kind), 1)

    def lanes(self, *index: Operand, count: int = LANES) -> Value:
        """The ``count`` cells from an index on."""
        kind = ir.VectorType(self._data.type.pointee, count)
        return Value(builder().load(self.address(*index, kind=kind), align=1))

    def lanes_or(self, fill: float, *index: Operand) -> Value:
        """The same, with ``fill`` in the lanes that lie past the end of the row."""
        rest, kind = splat(fill, self._data.type.pointee).code, ir.VectorType(INTEGER, LANES)
        inside = Value(kind(list(range(LANES)))).to(_INDEX) < (self.shape[-1] - index[-1]).to(
            _INDEX
        )
        name, cell = f"llvm.masked.load.{llvm_suffix(rest.type)}.p0", self.address(*index)
        return Value(llvm_call(builder(), name, rest.type, cell, _INDEX(1), inside.code, rest))

    def prefetch(self, *index: Operand) -> None:
        """Start to bring a cell into the processor's cache. The index need not be valid."""
        cell, flags = self.address(*index, kind=ir.IntType(8)), map(_INDEX, (0, 3, 1))
        llvm_call(builder(), "llvm.prefetch.p0", ir.VoidType(), cell, *flags)


class Arena:
    """Makes a kernel's arrays out of some bytes. They may be used if ``size`` is within those."""

    def __init__(self, room: Tensor) -> None:
        self._room, self.size = room, Variable(0)

    def empty(self, dtype: Any, *shape: Operand) -> Tensor:
        """An array whose cells are unset. A cache line or more of spare room follows it."""
        width, is_real = np.dtype(dtype).itemsize, np.dtype(dtype).kind == "f"
        kind = (SINGLE if width == 4 else DOUBLE) if is_real else ir.IntType(8 * width)
        data = self._room.address(self.size, kind=kind)
        tensor = Tensor(data, (), numba.from_dtype(dtype)).as_shape(*shape)
        self.size += (tensor.flat.shape[0] * width // CACHE_LINE + 2) * CACHE_LINE
        return tensor


def _indices(index: Any) -> tuple[Operand, ...]:
    return index if isinstance(index, tuple) else (index,)

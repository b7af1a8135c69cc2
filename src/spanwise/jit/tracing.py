"""Kernels that are traced: their Python runs once, on symbolic values, and emits machine code.

Numba takes about ten milliseconds to compile a line, which every fresh installation pays. A traced
function skips its type inference, and so compiles several times sooner. Within one:

- ``for i in loop(n)`` and ``with when(test)`` happen at run time, whereas Python's own ``for`` and
  ``if`` happen while tracing, and so unroll a loop or choose by the arguments' types;
- a number that changes within a loop is a ``Variable``;
- an array is a ``Tensor``, which is in C order and is neither allocated nor checked.
"""

import operator
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import partial, reduce
from typing import Any, Self

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from spanwise.jit.compiler import entry
from spanwise.jit.fastexp import emitted
from spanwise.jit.lanes import LANES, llvm_call, llvm_suffix, shuffle

INTEGER, SINGLE, DOUBLE = ir.IntType(64), ir.FloatType(), ir.DoubleType()
_INDEX = ir.IntType(32)
_BUILDER = ContextVar[Any]("builder")
_RANKS = {SINGLE: 100, DOUBLE: 101}

builder = _BUILDER.get
"""Gives llvmlite's builder of the function that is being traced."""


def _operator(integers: str, floats: str = "", *, swapped: bool = False) -> Callable[..., "Value"]:
    def apply(self: "Value", other: "Operand") -> "Value":
        left, right = _alike(self, other)[:: -1 if swapped else 1]
        if _is_float(left.type):
            return Value(getattr(builder(), floats)(left, right, flags=["contract"]))
        return Value(getattr(builder(), integers)(left, right))

    return apply


def _comparison(test: str) -> Callable[..., "Value"]:
    def apply(self: "Value", other: "Operand") -> "Value":
        left, right = _alike(self, other)
        compare = builder().fcmp_ordered if _is_float(left.type) else builder().icmp_signed
        return Value(compare(test, left, right))

    return apply


class Value:
    """A number, a truth value or a vector of them. Integers wrap around, and shift in zeros."""

    def __init__(self, code: Any) -> None:
        self._code = code

    @property
    def code(self) -> Any:
        """The value in LLVM's intermediate representation."""
        return self._code

    def to(self, kind: Any) -> "Value":
        """As ``INTEGER``, ``SINGLE`` or ``DOUBLE``, lane by lane."""
        return Value(_converted(self, _shaped(kind, self.code.type)))

    def __bool__(self) -> bool:
        raise TypeError("A traced value is not known yet. Use when or where.")

    def __invert__(self) -> "Value":
        return Value(builder().not_(self.code))

    __add__ = __radd__ = _operator("add", "fadd")
    __mul__ = __rmul__ = _operator("mul", "fmul")
    __sub__, __rsub__ = _operator("sub", "fsub"), _operator("sub", "fsub", swapped=True)
    __truediv__, __rtruediv__ = _operator("", "fdiv"), _operator("", "fdiv", swapped=True)
    __floordiv__, __mod__ = _operator("udiv"), _operator("urem")
    __and__, __or__, __xor__ = _operator("and_"), _operator("or_"), _operator("xor")
    __rshift__, __rlshift__ = _operator("lshr"), _operator("shl", swapped=True)
    __lshift__ = _operator("shl")
    __lt__, __le__, __gt__, __ge__ = map(_comparison, ("<", "<=", ">", ">="))
    __eq__, __ne__ = map(_comparison, ("==", "!="))  # type: ignore[assignment]


Operand = Value | float


class Variable(Value):
    """A value that ``set`` and ``+=`` change at run time. It keeps the type that it starts with."""

    def __init__(self, initial: Operand) -> None:
        start = _value(initial).code
        self._type, self._slot = start.type, cgutils.alloca_once(builder(), start.type)
        self.set(Value(start))

    @property
    def code(self) -> Any:
        return builder().load(self._slot)

    def set(self, value: Operand) -> None:
        builder().store(_converted(value, self._type), self._slot)

    def __iadd__(self, other: Operand) -> Self:  # type: ignore[misc]
        self.set(self + other)
        return self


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
        return Tensor(self._data, (reduce(operator.mul, self.shape),), self.dtype)

    def rows_from(self, start: Operand) -> "Tensor":
        """The same array from a row on. The rows before it have negative numbers."""
        return Tensor(self.address(start), (self.shape[0] - start, *self.shape[1:]), self.dtype)

    def address(self, *index: Operand, kind: Any = None) -> Any:
        """A pointer to a cell, or to the first cell of a part, which may point to another type."""
        offset = _value(index[0])
        for axis, size in enumerate(self.shape[1:], 1):
            offset = offset * size + (index[axis] if axis < len(index) else 0)
        cell = builder().gep(self._data, [offset.code])
        return cell if kind is None else builder().bitcast(cell, kind.as_pointer())

    def __getitem__(self, index: Any) -> Value:
        cell = builder().load(self.address(*_indices(index)))
        if _is_float(cell.type) or cell.type == INTEGER:
            return Value(cell)
        extend = builder().sext if getattr(self.dtype, "signed", False) else builder().zext
        return Value(extend(cell, INTEGER))

    def __setitem__(self, index: Any, value: Operand) -> None:
        kind = _shaped(self._data.type.pointee, _value(value).code.type)
        builder().store(_converted(value, kind), self.address(*_indices(index), kind=kind), 1)

    def lanes(self, *index: Operand) -> Value:
        """The ``LANES`` cells from an index on."""
        kind = ir.VectorType(self._data.type.pointee, LANES)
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


def traced(function: Callable[..., Operand | None]) -> Callable[..., Any]:
    """A kernel, which takes arrays, numbers, ``None`` and tuples of those, and gives an integer."""

    def typed(_: Any, arguments: Any) -> Any:
        return types.int64(arguments), lambda c, b, _, v: _trace(function, c, b, arguments, v[0])

    body = intrinsic(typed)
    return entry(lambda *arguments: body(arguments), function)


def also_in_numba(result: Any) -> Callable[[Callable[..., Value]], Callable[..., Any]]:
    """Let Numba's own kernels call a traced function too, which gives a 64-bit integer."""

    def lower(function: Any, context: Any, emitter: Any, signature: Any, values: Any) -> Any:
        kinds = types.Tuple(signature.args)
        return _trace(function, context, emitter, kinds, context.make_tuple(emitter, kinds, values))

    def register(function: Callable[..., Value]) -> Callable[..., Any]:
        type_callable(function)(lambda _: lambda *arguments: result)
        lower_builtin(function, types.VarArg(types.Any))(partial(lower, function))
        return function

    return register


def loop(start: Operand, stop: Operand | None = None, step: int = 1) -> Iterator[Value]:
    """``range`` at run time. Its body is traced once, and must not break or return."""
    at = Variable(0 if stop is None else start)
    end = Value(_value(start if stop is None else stop).code)
    for _ in repeat_while(lambda: at < end if step > 0 else at > end):
        yield Value(at.code)
        at.set(at + step)


def repeat_while(test: Callable[[], Value]) -> Iterator[None]:
    """``while`` at run time, as the iterable of a ``for``."""
    emitter = builder()
    head, body, after = (emitter.append_basic_block() for _ in range(3))
    emitter.branch(head)
    emitter.position_at_end(head)
    emitter.cbranch(test().code, body, after)
    emitter.position_at_end(body)
    yield
    emitter.branch(head).set_metadata("llvm.loop", _as_written(emitter.module))
    emitter.position_at_end(after)


def when(test: Value) -> AbstractContextManager[object]:
    """``if`` at run time."""
    return builder().if_then(test.code)


def where(test: Value, yes: Operand, no: Operand) -> Value:
    """One of two values, both of which are computed."""
    return Value(builder().select(test.code, *_alike(yes, no)))


def maximum(left: Value, right: Operand) -> Value:
    return where(left < right, right, left)


def minimum(left: Value, right: Operand) -> Value:
    return where(left > right, right, left)


def splat(value: Operand, kind: Any = SINGLE) -> Value:
    """One number in every lane."""
    return Value(_converted(value, ir.VectorType(kind, LANES)))


def reduced(combine: Callable[[Value, Value], Value], lanes: Value) -> Value:
    """All the lanes combined into one number."""
    while (size := lanes.code.type.count) > 1:
        halves = range(size // 2), range(size // 2, size)
        lanes = combine(*(Value(shuffle(builder(), lanes.code, list(half))) for half in halves))
    return Value(builder().extract_element(lanes.code, INTEGER(0)))


def llvm_function(name: str, value: Value) -> Value:
    """One of LLVM's functions of a float, such as ``sqrt``."""
    code = value.code
    return Value(llvm_call(builder(), f"llvm.{name}.{llvm_suffix(code.type)}", code.type, code))


def exp(value: Value) -> Value:
    """``fastexp.exp``."""
    return Value(emitted("exp", builder(), value.code))


def decay(value: Value) -> Value:
    """``fastexp.decay``."""
    return Value(emitted("decay", builder(), value.code))


def log(value: Value) -> Value:
    """``fastexp.log``."""
    return Value(emitted("log", builder(), value.code))


def _as_written(module: Any) -> Any:
    """Tells LLVM not to unroll or vectorise a loop, which would double the time to compile it."""
    node = ir.MDValue(module, [], name=str(len(module.metadata)))
    node.operands = node, module.add_metadata(["llvm.loop.disable_nonforced"])
    return node


def _trace(function: Any, context: Any, emitter: Any, kinds: Any, arguments: Any) -> Any:
    token = _BUILDER.set(emitter)
    try:
        result = function(*_symbolic(context, kinds, arguments))
        return _converted(0 if result is None else result, INTEGER)
    finally:
        _BUILDER.reset(token)


def _symbolic(context: Any, kind: Any, code: Any) -> Any:
    if isinstance(kind, types.BaseTuple):
        codes = cgutils.unpack_tuple(builder(), code)
        parts = [_symbolic(context, *each) for each in zip(kind, codes, strict=True)]
        return kind.instance_class(*parts) if isinstance(kind, types.BaseNamedTuple) else parts
    if isinstance(kind, types.Array):
        if kind.layout != "C":
            raise TypeError("A traced kernel takes arrays in C order.")
        array = context.make_array(kind)(context, builder(), code)
        shape = tuple(map(Value, cgutils.unpack_tuple(builder(), array.shape)))
        return Tensor(array.data, shape, kind.dtype)
    if isinstance(kind, types.Integer):
        code = context.cast(builder(), code, kind, types.int64)
    return None if kind == types.none else Value(code)


def _indices(index: Any) -> tuple[Operand, ...]:
    return index if isinstance(index, tuple) else (index,)


def _element(kind: Any) -> Any:
    return kind.element if isinstance(kind, ir.VectorType) else kind


def _shaped(element: Any, like: Any) -> Any:
    return ir.VectorType(element, like.count) if isinstance(like, ir.VectorType) else element


def _is_float(kind: Any) -> bool:
    return _element(kind) in _RANKS


def _value(operand: Operand) -> Value:
    if isinstance(operand, Value):
        return operand
    kind = {bool: ir.IntType(1), int: INTEGER, float: DOUBLE}[type(operand)]
    return Value(kind(operand))


def _alike(*operands: Operand) -> list[Any]:
    """In the widest of their types. A constant takes the other's, as in NumPy."""
    kinds = [each.code.type for each in operands if isinstance(each, Value)]
    kinds = kinds or [_value(each).code.type for each in operands]
    element = max(map(_element, kinds), key=lambda each: _RANKS.get(each) or each.width)
    like = max(kinds, key=lambda each: isinstance(each, ir.VectorType))
    return [_converted(each, _shaped(element, like)) for each in operands]


def _converted(operand: Operand, kind: Any) -> Any:
    emitter = builder()
    if not isinstance(operand, Value):
        number = float(operand) if _is_float(kind) else int(operand)
        return kind([number] * kind.count if isinstance(kind, ir.VectorType) else number)
    code = operand.code
    source, target, shaped = _element(code.type), _element(kind), _shaped(_element(kind), code.type)
    if _is_float(source) and _is_float(target) and source != target:
        code = (emitter.fpext if target == DOUBLE else emitter.fptrunc)(code, shaped)
    elif _is_float(source) != _is_float(target):
        code = (emitter.sitofp if _is_float(target) else emitter.fptosi)(code, shaped)
    elif source != target:
        widen = emitter.zext if source.width == 1 else emitter.sext
        code = (widen if source.width < target.width else emitter.trunc)(code, shaped)
    if code.type == kind:
        return code
    return shuffle(emitter, emitter.insert_element(kind(None), code, INTEGER(0)), [0] * kind.count)

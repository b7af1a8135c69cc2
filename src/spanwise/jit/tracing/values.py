"""Symbolic numbers, whose operators emit LLVM's instructions."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, Self

from llvmlite import ir
from numba.core import cgutils

from spanwise.jit.fastexp import emitted
from spanwise.jit.lanes import LANES, llvm_call, llvm_suffix, shuffle

INTEGER, SINGLE, DOUBLE = ir.IntType(64), ir.FloatType(), ir.DoubleType()
BUILDER = ContextVar[Any]("builder")
_RANKS = {SINGLE: 100, DOUBLE: 101}

builder = BUILDER.get
"""Gives llvmlite's builder of the function that is being traced."""


def _operator(integers: str, floats: str = "", *, swapped: bool = False) -> Callable[..., "Value"]:
    def apply(self: "Value", other: "Operand") -> "Value":
        left, right = _alike(self, other)[:: -1 if swapped else 1]
        if is_float(left.type):
            return Value(getattr(builder(), floats)(left, right, flags=["contract"]))
        return Value(getattr(builder(), integers)(left, right))

    return apply


def _comparison(test: str) -> Callable[..., "Value"]:
    def apply(self: "Value", other: "Operand") -> "Value":
        left, right = _alike(self, other)
        compare = builder().fcmp_ordered if is_float(left.type) else builder().icmp_signed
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
        return Value(converted(self, shaped(kind, self.code.type)))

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
        start = as_value(initial).code
        self._type, self._slot = start.type, cgutils.alloca_once(builder(), start.type)
        self.set(Value(start))

    @property
    def code(self) -> Any:
        return builder().load(self._slot)

    def set(self, value: Operand) -> None:
        builder().store(converted(value, self._type), self._slot)

    def __iadd__(self, other: Operand) -> Self:  # type: ignore[misc]
        self.set(self + other)
        return self


def where(test: Value, yes: Operand, no: Operand) -> Value:
    """One of two values, both of which are computed."""
    return Value(builder().select(test.code, *_alike(yes, no)))


def maximum(left: Value, right: Operand) -> Value:
    return where(left < right, right, left)


def minimum(left: Value, right: Operand) -> Value:
    return where(left > right, right, left)


def splat(value: Operand, kind: Any = SINGLE) -> Value:
    """One number in every lane."""
    return Value(converted(value, ir.VectorType(kind, LANES)))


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


def _element(kind: Any) -> Any:
    return kind.element if isinstance(kind, ir.VectorType) else kind


def shaped(element: Any, like: Any) -> Any:
    return ir.VectorType(element, like.count) if isinstance(like, ir.VectorType) else element


def is_float(kind: Any) -> bool:
    return _element(kind) in _RANKS


def as_value(operand: Operand) -> Value:
    if isinstance(operand, Value):
        return operand
    kind = {bool: ir.IntType(1), int: INTEGER, float: DOUBLE}[type(operand)]
    return Value(kind(operand))


def _alike(*operands: Operand) -> list[Any]:
    """In the widest of their types. A constant takes the other's, as in NumPy."""
    kinds = [each.code.type for each in operands if isinstance(each, Value)]
    kinds = kinds or [as_value(each).code.type for each in operands]
    element = max(map(_element, kinds), key=lambda each: _RANKS.get(each) or each.width)
    like = max(kinds, key=lambda each: isinstance(each, ir.VectorType))
    return [converted(each, shaped(element, like)) for each in operands]


def converted(operand: Operand, kind: Any) -> Any:
    emitter = builder()
    if not isinstance(operand, Value):
        number = float(operand) if is_float(kind) else int(operand)
        return kind([number] * kind.count if isinstance(kind, ir.VectorType) else number)
    code = operand.code
    source, target, wanted = _element(code.type), _element(kind), shaped(_element(kind), code.type)
    if is_float(source) and is_float(target) and source != target:
        code = (emitter.fpext if target == DOUBLE else emitter.fptrunc)(code, wanted)
    elif is_float(source) != is_float(target):
        code = (emitter.sitofp if is_float(target) else emitter.fptosi)(code, wanted)
    elif source != target:
        widen = emitter.zext if source.width == 1 else emitter.sext
        code = (widen if source.width < target.width else emitter.trunc)(code, wanted)
    if code.type == kind:
        return code
    return shuffle(emitter, emitter.insert_element(kind(None), code, INTEGER(0)), [0] * kind.count)

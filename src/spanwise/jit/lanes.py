"""SIMD vectors for Numba kernels: a value that holds `LANES` floats and lives in registers.

LLVM's loop vectoriser unrolls to 32 or 64 elements and leaves the rest to scalar code, which is
most of a loop over labels. These values map to LLVM vectors directly, on any processor. They
support `+`, `-`, `*` and `/`, with each other and with a scalar on the right.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
_INT = ir.IntType(32)


class Lanes(types.Type):  # type: ignore[misc]
    """The Numba type of `LANES` floats of one precision."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


def llvm_call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Emit a call to one of LLVM's own intrinsics."""
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def llvm_suffix(kind: Any) -> str:
    """How LLVM spells a float or a vector of floats in the name of an intrinsic."""
    if isinstance(kind, ir.VectorType):
        return f"v{kind.count}{kind.element.intrinsic_name}"
    return kind.intrinsic_name


def shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    indices = ir.Constant(ir.VectorType(_INT, len(order)), order)
    return builder.shuffle_vector(vector, vector, indices)


def _broadcast(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, LANES), None)
    return shuffle(builder, builder.insert_element(empty, scalar, _INT(0)), [0] * LANES)


def _coerce(context: Any, builder: Any, value: Any, source: Any, target: Lanes) -> Any:
    if not isinstance(source, Lanes):
        return _broadcast(builder, context.cast(builder, value, source, target.dtype))
    if source == target:
        return value
    convert = builder.fpext if target.dtype == types.float64 else builder.fptrunc
    return convert(value, context.get_value_type(target))


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", right, left), right, left)


def _define(operations: tuple[Any, ...], instruction: str) -> None:
    def infer(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Lanes) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        right = _coerce(context, builder, values[1], signature.args[1], signature.return_type)
        return getattr(builder, instruction)(values[0], right, flags=["contract"])

    for operation in operations:
        type_callable(operation)(infer)
        lower_builtin(operation, Lanes, Lanes)(lower)
        lower_builtin(operation, Lanes, types.Number)(lower)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub,), "fsub")
_define((operator.mul,), "fmul")
_define((operator.truediv,), "fdiv")


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One number in every lane, in float64."""
    result = Lanes(types.float64)
    return result(value), lambda c, b, _, values: _coerce(c, b, values[0], value, result)


@intrinsic
def like(_: Any, value: Any, array: Any) -> Any:
    """Lanes, or one number in every lane, in the precision of an array."""
    result = Lanes(array.dtype)
    return result(value, array), lambda c, b, _, values: _coerce(c, b, values[0], value, result)


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> Any:
    """The larger of each pair. A NaN on the right is passed over."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _larger(builder, values[0], _coerce(context, builder, values[1], right, left))

    return left(left, right), lower


@intrinsic
def zero_below(_: Any, value: Any, limit: Any) -> Any:
    """0 in the lanes that are below their limit."""

    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        zeros = ir.Constant(values[0].type, None)
        return builder.select(builder.fcmp_ordered("<", *values), zeros, values[0])

    return (value(value, limit), lower) if value == limit else None


def _reduction(combine: Any) -> Any:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        vector = values[0]
        while (size := vector.type.count) > 1:
            low = shuffle(builder, vector, list(range(size // 2)))
            high = shuffle(builder, vector, list(range(size // 2, size)))
            vector = combine(builder, low, high)
        return builder.extract_element(vector, _INT(0))

    return lower


@intrinsic
def largest(_: Any, value: Any) -> Any:
    """The largest lane."""
    return value.dtype(value), _reduction(_larger)


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""
    return value.dtype(value), _reduction(lambda builder, low, high: builder.fadd(low, high))


def _compared(context: Any, builder: Any, test: str, signature: Any, values: Any) -> Any:
    """An integer with a bit for each lane, set where the lane passes the test against a limit."""
    bound = _coerce(context, builder, values[1], signature.args[1], signature.args[0])
    return builder.bitcast(builder.fcmp_ordered(test, values[0], bound), ir.IntType(LANES))


@intrinsic
def any_above(_: Any, value: Any, limit: Any) -> Any:
    """Whether some lane exceeds a limit."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = _compared(context, builder, ">", signature, values)
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(value, limit), lower


@intrinsic
def find(_: Any, value: Any, wanted: Any) -> Any:
    """The first lane that equals a number, or `LANES`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = _compared(context, builder, "==", signature, values)
        return builder.zext(builder.cttz(bits, cgutils.false_bit), ir.IntType(64))

    return types.int64(value, wanted), lower


def cell_address(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any, Any]:
    """The array, the index and the address of a cell. A negative index does not wrap around."""
    kind, index_kind = signature.args[:2]
    array = context.make_array(kind)(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_kind, strict=True)
    index = [context.cast(builder, part, source, types.intp) for part, source in parts]
    return array, index, cgutils.get_item_pointer(context, builder, kind, array, index)


def _locate(context: Any, builder: Any, signature: Any, values: Any) -> tuple[Any, Any, Any]:
    """The address of a cell, whether its row fills the lanes from there, and which it fills."""
    array, index, cell = cell_address(context, builder, signature, values)
    lanes = context.get_value_type(Lanes(signature.args[0].dtype))
    address = builder.bitcast(cell, lanes.as_pointer())
    room = builder.sub(cgutils.unpack_tuple(builder, array.shape)[-1], index[-1])
    lane = ir.Constant(ir.VectorType(_INT, LANES), list(range(LANES)))
    mask = builder.icmp_signed("<", lane, _broadcast(builder, builder.trunc(room, _INT)))
    return address, builder.icmp_signed(">=", room, room.type(LANES)), mask


@intrinsic
def load(_: Any, array: Any, index: Any, fill: Any) -> Any:
    """The cells of a C-ordered array from an index tuple on, in float64; `fill` past the row."""
    if array.layout != "C":
        return None
    stored, result, size = Lanes(array.dtype), Lanes(types.float64), array.dtype.bitwidth // 8

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, full, mask = _locate(context, builder, signature, values)
        rest = _coerce(context, builder, values[2], fill, stored)
        slot = cgutils.alloca_once(builder, rest.type)
        with builder.if_else(full) as (complete, partial):
            with complete:
                builder.store(builder.load(address, align=size, typ=rest.type), slot)
            with partial:
                name = f"llvm.masked.load.{llvm_suffix(rest.type)}.p0"
                cells = llvm_call(builder, name, rest.type, address, _INT(size), mask, rest)
                builder.store(cells, slot)
        return _coerce(context, builder, builder.load(slot), stored, result)

    return result(array, index, fill), lower


@intrinsic
def whole(_: Any, array: Any, index: Any) -> Any:
    """Like `load`, in the array's precision, where the row is known to fill the lanes."""
    result = Lanes(array.dtype)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _locate(context, builder, signature, values)[0]
        kind = context.get_value_type(result)
        return builder.load(address, align=array.dtype.bitwidth // 8, typ=kind)

    return (result(array, index), lower) if array.layout == "C" else None


@intrinsic
def put(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Like `store`, where the row is known to have room for the lanes."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cells = _coerce(context, builder, values[2], value, Lanes(array.dtype))
        address = _locate(context, builder, signature, values)[0]
        builder.store(cells, address, align=array.dtype.bitwidth // 8)
        return context.get_dummy_value()

    return (types.none(array, index, value), lower) if array.layout == "C" else None


@intrinsic
def spread(_: Any, array: Any, index: Any) -> Any:
    """One cell in every lane."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(
            builder, builder.load(cell_address(context, builder, signature, values)[2])
        )

    return Lanes(array.dtype)(array, index), lower


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing a cell into the cache. The index need not be valid."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cell = builder.bitcast(
            cell_address(context, builder, signature, values)[2], cgutils.voidptr_t
        )
        llvm_call(builder, "llvm.prefetch.p0", ir.VoidType(), cell, _INT(0), _INT(3), _INT(1))
        return context.get_dummy_value()

    return types.none(array, index), lower


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Write lanes to a C-ordered array from an index tuple on, stopping at the end of the row."""
    if array.layout != "C":
        return None
    size = array.dtype.bitwidth // 8

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, full, mask = _locate(context, builder, signature, values)
        cells = _coerce(context, builder, values[2], value, Lanes(array.dtype))
        with builder.if_else(full) as (complete, partial):
            with complete:
                builder.store(cells, address, align=size)
            with partial:
                name = f"llvm.masked.store.{llvm_suffix(cells.type)}.p0"
                llvm_call(builder, name, ir.VoidType(), cells, address, _INT(size), mask)
        return context.get_dummy_value()

    return types.none(array, index, value), lower

"""Products of 16-bit integers on x86, of which one instruction does twice as many as of floats.

An int32 holds a pair of such integers, so they travel in the arrays and lanes of ``jit.lanes``.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from spanwise.jit.lanes import LANES, Lanes, cell_address, llvm_call, shuffle

_GIVEN = config.CPU_FEATURES
FEATURES = (get_host_cpu_features() if _GIVEN is None else _GIVEN).split(",")
"""Those of the processor that Numba compiles for. Its cache is kept by processor."""
AVAILABLE = "+avx2" in FEATURES
LARGEST = 2**15 - 1

_FLOATS, _INTS = Lanes(types.float32), Lanes(types.int32)
_SHORT, _INT = ir.IntType(16), ir.IntType(32)


def _pair_sums(builder: Any, name: str, left: Any, right: Any) -> Any:
    shorts = ir.VectorType(_SHORT, 2 * left.type.count)
    return llvm_call(builder, name, left.type, *(builder.bitcast(v, shorts) for v in (left, right)))


@intrinsic
def add_products(_: Any, total: Any, left: Any, right: Any) -> Any:
    """In each lane, ``total`` plus the dot product of the left pair and the right pair."""

    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        if "+avx512bw" in FEATURES:
            sums = _pair_sums(builder, "llvm.x86.avx512.pmaddw.d.512", *values[1:])
            return builder.add(values[0], sums)
        lanes, halves = list(range(LANES)), []
        for half in lanes[: LANES // 2], lanes[LANES // 2 :]:
            sides = (shuffle(builder, value, half) for value in values[1:])
            halves.append(_pair_sums(builder, "llvm.x86.avx2.pmadd.wd", *sides))
        order = ir.Constant(ir.VectorType(_INT, LANES), lanes)
        return builder.add(values[0], builder.shuffle_vector(*halves, order))

    return _INTS(_INTS, _INTS, _INTS), lower


@intrinsic
def put_pairs(_: Any, array: Any, index: Any, value: Any) -> Any:
    """Round floats to the nearest 16-bit integers, and write those to half as many int32 cells."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        ints, shorts = (ir.VectorType(each, LANES) for each in (_INT, _SHORT))
        rounded = llvm_call(builder, f"llvm.rint.v{LANES}f32", values[2].type, values[2])
        cells = builder.fptosi(rounded, ints)
        for name, limit in ("smin", LARGEST), ("smax", -LARGEST - 1):
            bound = ir.Constant(ints, [limit] * LANES)
            cells = llvm_call(builder, f"llvm.{name}.v{LANES}i32", ints, cells, bound)
        address = cell_address(context, builder, signature, values)[2]
        builder.store(
            builder.trunc(cells, shorts), builder.bitcast(address, shorts.as_pointer()), 4
        )
        return context.get_dummy_value()

    return types.none(array, index, _FLOATS), lower


@intrinsic
def zeros(_: Any) -> Any:
    """Integer lanes to start a sum with."""
    return _INTS(), lambda context, *_: ir.Constant(context.get_value_type(_INTS), None)


@intrinsic
def converted(_: Any, value: Any) -> Any:
    """The float that is nearest to each integer."""
    return _FLOATS(_INTS), lambda c, b, _, values: b.sitofp(values[0], c.get_value_type(_FLOATS))


@intrinsic
def reinterpreted(_: Any, value: Any) -> Any:
    """The float that has the bits of each integer."""
    return _FLOATS(_INTS), lambda c, b, _, values: b.bitcast(values[0], c.get_value_type(_FLOATS))

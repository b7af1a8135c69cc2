"""A linear layer over the rows of a sentence, in float32 or in 16-bit integers.

On x86, one instruction multiplies twice as many such integers as floats. Two of them travel in an
int32, so that both kinds of layer have the same layout and the same loops.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core.codegen import get_host_cpu_features

from spanwise.jit.arrays import Array, Singles
from spanwise.jit.lanes import LANES, llvm_call, shuffle
from spanwise.jit.tracing import (
    CACHE_LINE,
    SINGLE,
    Operand,
    Tensor,
    Value,
    Variable,
    builder,
    llvm_function,
    loop,
    maximum,
    minimum,
    splat,
)

_GIVEN = config.CPU_FEATURES
_FEATURES = (get_host_cpu_features() if _GIVEN is None else _GIVEN).split(",")
"""Those of the processor that Numba compiles for. Its cache is kept by processor."""
INTEGERS_ARE_FASTER = "+avx2" in _FEATURES
_IS_WIDE = "+avx512bw" in _FEATURES

TILE = 4
PANEL = LANES * (4 if _IS_WIDE else 1)
"""``TILE`` rows are multiplied by ``PANEL`` outputs at once, whose sums stay in registers."""
_STEPS = 256.0
"""An input of 1 becomes this integer, so inputs are clipped at 128."""
_LARGEST = 2**15 - 1
_SHORT, _PAIR = ir.IntType(16), ir.IntType(32)


class Linear(NamedTuple):
    """A layer as ``product`` reads it. A stack of layers has one more axis in front."""

    weights: Any  # [panels, inputs, PANEL] floats, or [panels, inputs / 2, PANEL] pairs
    outputs: Any  # [2, panels * PANEL]: the scale and the bias of each

    @classmethod
    def of(cls, weight: Singles, bias: Singles, *, in_integers: bool) -> "Linear":
        """From torch's [..., outputs, inputs], where the inputs are a multiple of ``LANES``."""
        weight, bias = padded(weight.swapaxes(-1, -2), PANEL), padded(bias, PANEL)
        cells: Array = weight
        scale = np.ones_like(bias)
        if in_integers:  # the scale is such that no sum can overflow
            sizes = np.abs(weight)
            scale = np.maximum(sizes.sum(-2), 1e-20) / (2 * _LARGEST - weight.shape[-2])
            scale = np.maximum(scale, sizes.max(-2, initial=0) / _LARGEST)
            steps = np.rint(weight / scale[..., None, :]).astype(np.int16)
            pairs = np.stack([steps[..., ::2, :], steps[..., 1::2, :]], axis=-1)
            cells, scale = np.ascontiguousarray(pairs).view(np.int32)[..., 0], scale / _STEPS
        panels = cells.reshape(*cells.shape[:-1], bias.shape[-1] // PANEL, PANEL).swapaxes(-2, -3)
        return cls(aligned(panels), aligned(np.stack([scale, bias], -2, dtype=np.float32)))

    def layer(self, number: Operand) -> "Linear":
        """In a kernel, one layer of a stack."""
        return Linear(self.weights.part(number), self.outputs.part(number))

    def is_integer(self) -> bool:
        """In a kernel, whether it multiplies integers."""
        return self.weights.dtype == types.int32


def padded(array: Array, multiple: int = LANES) -> Array:
    """With zeros at the end of the last axis, up to a multiple."""
    size = array.shape[-1]
    if size % multiple == 0:
        return array
    result = np.zeros((*array.shape[:-1], size + -size % multiple), array.dtype)
    result[..., :size] = array
    return result


def aligned(array: Array) -> Array:
    """A copy that starts on a cache line, so that no load of lanes straddles two."""
    raw = np.empty(array.nbytes + CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % CACHE_LINE
    copy = raw[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def put_input(rows: Tensor, row: Operand, column: Operand, lanes: Value, layer: Linear) -> None:
    """Write some of a layer's inputs. Integers fill the first half of their row of floats."""
    if not layer.is_integer():
        rows[row, column] = lanes
        return
    steps = llvm_function("rint", minimum(maximum(lanes * _STEPS, -_LARGEST), _LARGEST))
    shorts = steps.to(_PAIR).to(_SHORT).code
    builder().store(shorts, rows.address(row, column // 2, kind=shorts.type), 1)


def product(
    rows: Tensor, count: Operand, layer: Linear, out: Tensor, taps: int = 1, dilation: Operand = 0
) -> None:
    """``out[i]`` is the layer of ``taps`` rows of inputs, ``dilation`` apart, from ``rows[i]`` on.

    It works in whole tiles and panels, so both arrays need spare rows, and ``out`` spare columns.
    """
    weights, kind = layer.weights, _PAIR if layer.is_integer() else SINGLE
    depth, blocks = weights.shape[1] // taps, range(0, PANEL, LANES)
    for panel in loop(weights.shape[0]):
        for i in loop(0, count, TILE):
            sums = {(r, b): Variable(splat(0, kind)) for r in range(TILE) for b in blocks}
            for tap in loop(taps):
                inputs = rows.rows_from(i + tap * dilation)
                for k in loop(depth):
                    own = {b: weights.lanes(panel, tap * depth + k, b) for b in blocks}
                    for (r, b), total in sums.items():
                        cell = splat(Value(builder().load(inputs.address(r, k, kind=kind))), kind)
                        total += _pair_sums(own[b], cell) if layer.is_integer() else own[b] * cell
            for (r, b), total in sums.items():
                scale, bias = (layer.outputs.lanes(at, panel * PANEL + b) for at in range(2))
                out[i + r, panel * PANEL + b] = total * scale + bias


def _pair_sums(left: Value, right: Value) -> Value:
    """In each lane, the dot product of two pairs. LLVM joins it to the sum, given VNNI."""
    emitter, lanes = builder(), list(range(LANES))

    def multiply(name: str, part: list[int]) -> Any:
        shorts = ir.VectorType(_SHORT, 2 * len(part))
        sides = (emitter.bitcast(shuffle(emitter, x.code, part), shorts) for x in (left, right))
        return llvm_call(emitter, f"llvm.x86.{name}", ir.VectorType(_PAIR, len(part)), *sides)

    if _IS_WIDE:
        return Value(multiply("avx512.pmaddw.d.512", lanes))
    halves = (
        multiply("avx2.pmadd.wd", part) for part in (lanes[: LANES // 2], lanes[LANES // 2 :])
    )
    return Value(emitter.shuffle_vector(*halves, ir.VectorType(_PAIR, LANES)(lanes)))

"""A linear layer over the rows of a sentence, in float32 or in 16-bit integers.

Weights are packed in blocks of ``LANES`` outputs. In float32 they are [blocks, inputs + 1, LANES],
where a block's last row is its bias. In int32 they are [blocks, inputs / 2 + 2, LANES]: a cell has
the weights of two inputs, and the last two rows have the bits of a float32 scale and of the bias.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from spanwise.backends.compiled import integers
from spanwise.backends.compiled.integers import (
    add_products,
    converted,
    put_pairs,
    reinterpreted,
    zeros,
)
from spanwise.jit.arrays import Ids, Singles
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.lanes import LANES, Lanes, put, spread, whole

Packed = Singles | Ids
Tile = tuple[Lanes, ...]

TILE = 6
"""Rows that are multiplied at once: as many as AVX2 has registers for."""
_INTEGER_TILE = 4
"""Fewer, since each product needs a register before it is added."""
_TWO_TILES = "+avx512f" in integers.FEATURES
_STEPS = 256.0
"""To 1 of an input, which is thus clipped at 128."""


def in_integers(layer: Singles) -> Ids:
    """Packed weights, of one layer or of a stack of them, scaled so that no sum overflows."""
    weights, bias = layer[..., :-1, :], layer[..., -1:, :]
    sizes = np.abs(weights).sum(-2, keepdims=True)
    scale = np.maximum(sizes, 1e-20) / (2**16 - 2 - weights.shape[-2])
    scale = np.maximum(scale, np.abs(weights).max(-2, keepdims=True, initial=0) / integers.LARGEST)
    steps = np.rint(weights / scale).astype(np.int16)
    pairs = np.stack([steps[..., ::2, :], steps[..., 1::2, :]], axis=-1).view(np.int32)[..., 0]
    floats = np.concatenate([scale / _STEPS, bias], axis=-2, dtype=np.float32)
    return np.concatenate([pairs, floats.view(np.int32)], axis=-2)


def product(
    rows: Singles, top: int, count: int, taps: int, dilation: int, layer: Packed, out: Singles
) -> None:
    """``out[i]`` is the layer of ``taps`` rows, ``dilation`` apart, from ``rows[top + i]`` on.

    It works in whole tiles, so both arrays need spare rows.
    """
    _version(is_integer(layer))(rows, top, count, taps, dilation, layer, out)


@overload(product)
def _in_kernels(rows, top, count, taps, dilation, layer, out):  # type: ignore[no-untyped-def]
    chosen = _version(layer.dtype == types.int32)
    return lambda rows, top, count, taps, dilation, layer, out: chosen(
        rows, top, count, taps, dilation, layer, out
    )


def is_integer(layer: Packed) -> bool:
    """In a kernel this is a constant, so the other branch costs nothing."""
    return layer.dtype == np.int32


@overload(is_integer)
def _as_constant(layer):  # type: ignore[no-untyped-def]
    answer = layer.dtype == types.int32
    return lambda layer: answer


def _version(in_integers: bool) -> Any:
    return _integer_product if in_integers else _float_product


@kernel
def _float_product(
    rows: Singles, top: int, count: int, taps: int, dilation: int, layer: Singles, out: Singles
) -> None:
    size, paired = rows.shape[1], len(layer) // 2 * 2 if _TWO_TILES else 0
    for block in range(0, paired, 2):
        for i in range(0, count, TILE):
            left, right = _biases(layer, block), _biases(layer, block + 1)
            for tap in range(taps):
                for k in range(size):
                    cell, at = (top + i + tap * dilation, k), tap * size + k
                    left = _plus(left, whole(layer, (block, at, 0)), rows, cell)
                    right = _plus(right, whole(layer, (block + 1, at, 0)), rows, cell)
            _put(out, i, block, left)
            _put(out, i, block + 1, right)
    for block in range(paired, len(layer)):
        for i in range(0, count, TILE):
            tile = _biases(layer, block)
            for tap in range(taps):
                for k in range(size):
                    weights = whole(layer, (block, tap * size + k, 0))
                    tile = _plus(tile, weights, rows, (top + i + tap * dilation, k))
            _put(out, i, block, tile)


@kernel
def _integer_product(
    rows: Singles, top: int, count: int, taps: int, dilation: int, layer: Ids, out: Singles
) -> None:
    size, read = rows.shape[1] // 2, count + (taps - 1) * dilation
    pairs = np.empty((read + TILE, size), np.int32)
    for i in range(read):
        for c in range(0, 2 * size, LANES):
            put_pairs(pairs, (i, c >> 1), whole(rows, (top + i, c)) * _STEPS)
    for block in range(len(layer)):
        for i in range(0, count, _INTEGER_TILE):
            tile: Tile = zeros(), zeros(), zeros(), zeros()
            for tap in range(taps):
                for k in range(size):
                    weights = whole(layer, (block, tap * size + k, 0))
                    tile = _plus_pairs(tile, weights, pairs, (i + tap * dilation, k))
            scale = reinterpreted(whole(layer, (block, taps * size, 0)))
            bias = reinterpreted(whole(layer, (block, taps * size + 1, 0)))
            for row in range(_INTEGER_TILE):
                put(out, (i + row, block * LANES), converted(tile[row]) * scale + bias)


@inline
def _biases(layer: Singles, block: int) -> Tile:
    bias = whole(layer, (block, layer.shape[1] - 1, 0))
    return bias, bias, bias, bias, bias, bias


@inline
def _plus(tile: Tile, weights: Lanes, rows: Singles, cell: tuple[int, int]) -> Tile:
    i, k = cell
    return (
        tile[0] + weights * spread(rows, (i, k)),
        tile[1] + weights * spread(rows, (i + 1, k)),
        tile[2] + weights * spread(rows, (i + 2, k)),
        tile[3] + weights * spread(rows, (i + 3, k)),
        tile[4] + weights * spread(rows, (i + 4, k)),
        tile[5] + weights * spread(rows, (i + 5, k)),
    )


@inline
def _plus_pairs(tile: Tile, weights: Lanes, rows: Ids, cell: tuple[int, int]) -> Tile:
    i, k = cell
    return (
        add_products(tile[0], weights, spread(rows, (i, k))),
        add_products(tile[1], weights, spread(rows, (i + 1, k))),
        add_products(tile[2], weights, spread(rows, (i + 2, k))),
        add_products(tile[3], weights, spread(rows, (i + 3, k))),
    )


@inline
def _put(out: Singles, i: int, block: int, tile: Tile) -> None:
    for row in range(TILE):
        put(out, (i + row, block * LANES), tile[row])

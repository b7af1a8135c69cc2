"""Inference kernels for the compact character encoder and its span head.

The network is so small that a graph runtime spends two thirds of its time between the matrix
products. Here a sentence goes through every layer while it is in the processor's cache.

Every width is a multiple of ``LANES``. A linear layer's weights are packed in blocks of outputs, as
[outputs / LANES, inputs + 1, LANES], where the last row of a block is its bias.
"""

import math

import numpy as np
from numba import config
from numba.core.codegen import get_host_cpu_features
from numpy.typing import NDArray

from spanwise.kernels.fastexp import decay, exp
from spanwise.kernels.jit import kernel
from spanwise.kernels.lanes import (
    LANES,
    Lanes,
    like,
    maximum,
    prefetch,
    spread,
    store,
    total,
    whole,
)

Singles = NDArray[np.float32]
Ids = NDArray[np.int32]
Indices = NDArray[np.int64]
Tile = tuple[Lanes, ...]

_TILE = 6
"""Rows that are multiplied at once: as many as AVX2 has registers for."""
_PAIRS = "+avx512f" in (config.CPU_FEATURES or get_host_cpu_features())
"""Whether there are registers for two tiles. Numba's cache is kept by processor."""
_SPANS_AT_ONCE = 8 * _TILE
_USUAL_WORD = 4
_EPSILON = 1e-5
_ERFC = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)
_ERFC_SCALE = 0.3275911 / math.sqrt(2)
"""Abramowitz and Stegun's formula 7.1.26, which is within 1.5e-7."""


@kernel
def encode(
    ids: Ids,  # [B, N, features] rows of `units`
    word_rows: Ids,  # [B, N, W] the row of `words` for each span
    lengths: Indices,  # [B]
    units: Singles,  # [features, size] embeddings
    words: Singles,  # [words, word size] embeddings
    edges: Singles,  # packed: from the words that start and that end at a unit to its state
    edge_biases: Singles,  # [2, size]
    norms: Singles,  # [layers + 1, 2, size]
    mixes: Singles,  # [layers, ...] packed convolutions
    dilations: Indices,  # [layers]
    gate: Singles,  # packed
    kinds: int,
) -> tuple[Singles, Singles]:
    """States [B, N, size], which are unset in the padding, and the gate [B, N, kinds, 3]."""
    items, length, size = len(lengths), ids.shape[1], units.shape[1]
    states = np.empty((items, length, size), np.float32)
    gate_tags = np.zeros((items, length, kinds, 3), np.float32)
    margin, room, half = max(dilations), length + _TILE, words.shape[1]
    state, mixed = np.empty((room, size), np.float32), np.empty((room, size), np.float32)
    normed = np.zeros((room + 2 * margin, size), np.float32)
    sums = np.zeros((room, 2 * half), np.float32)
    for item in range(items):
        count = lengths[item]
        for i in range(count):
            _clear(state, i)
            _clear(sums, i)
            for row in word_rows[item, i, :_USUAL_WORD]:
                _prefetch_row(words, row)
            for feature in ids[item, i]:
                if feature:
                    _add(state, i, 0, units, feature)
        for i in range(count):
            for w in range(word_rows.shape[2]):
                row = word_rows[item, i, w]
                if row:
                    for side in range(2):
                        _add(sums, i + side * w, side * half, words, row)
                        _add(state, i + side * w, 0, edge_biases, side)
        _product(sums, 0, count, 1, 0, edges, mixed)
        for i in range(count):
            _add(state, i, 0, mixed, i)
        for i in range(margin):
            _clear(normed, margin + count + i)
        for layer, dilation in enumerate(dilations):
            _normalise(state, count, norms[layer], normed, margin)
            _product(normed, margin - dilation, count, 3, dilation, mixes[layer], mixed)
            for i in range(count):
                for c in range(0, size, LANES):
                    store(state, (i, c), whole(state, (i, c)) + _gelu(whole(mixed, (i, c))))
        _normalise(state, count, norms[len(dilations)], normed, margin)
        for i in range(count):
            for c in range(0, size, LANES):
                store(states, (item, i, c), whole(normed, (margin + i, c)))
        _product(normed, margin, count, 1, 0, gate, mixed)
        for i in range(count):
            cells = whole(mixed, (i, 0))
            store(mixed, (i, 0), exp(maximum(maximum(cells * -1, -40) * -1, -40)))
            for k in range(kinds):
                scale = 1 / (mixed[i, 3 * k] + mixed[i, 3 * k + 1] + mixed[i, 3 * k + 2])
                for tag in range(3):
                    gate_tags[item, i, k, tag] = mixed[i, 3 * k + tag] * scale
    return states, gate_tags


@kernel
def score_spans(
    states: Singles,
    first: Indices,
    last: Indices,
    rows: Ids,
    words: Singles,
    hidden_layer: Singles,
    output_layer: Singles,
    labels: int,
) -> Singles:
    """[S, labels], from states [B * N, size] and each span's row of the lexicon."""
    size, scores = states.shape[1], np.empty((len(first), labels), np.float32)
    features = np.zeros((_SPANS_AT_ONCE, 3 * size + words.shape[1]), np.float32)
    hidden = np.zeros((_SPANS_AT_ONCE, len(hidden_layer) * LANES), np.float32)
    output = np.empty((_SPANS_AT_ONCE, len(output_layer) * LANES), np.float32)
    for base in range(0, len(first), _SPANS_AT_ONCE):
        count = min(_SPANS_AT_ONCE, len(first) - base)
        for row in rows[base + _SPANS_AT_ONCE : base + 2 * _SPANS_AT_ONCE]:
            _prefetch_row(words, row)
        for s in range(count):
            for c in range(0, size, LANES):
                a, b = whole(states, (first[base + s], c)), whole(states, (last[base + s], c))
                store(features, (s, c), a)
                store(features, (s, size + c), b)
                store(features, (s, 2 * size + c), a * b)
            for c in range(0, words.shape[1], LANES):
                store(features, (s, 3 * size + c), whole(words, (rows[base + s], c)))
        _product(features, 0, count, 1, 0, hidden_layer, hidden)
        for s in range(count):
            for c in range(0, hidden.shape[1], LANES):
                doubled = exp(whole(hidden, (s, c)) * 2)
                store(hidden, (s, c), like(-2, hidden) / (doubled + 1) + 1)  # tanh
        _product(hidden, 0, count, 1, 0, output_layer, output)
        for s in range(count):
            for c in range(0, labels, LANES):
                store(scores, (base + s, c), whole(output, (s, c)))
    return scores


@kernel
def _product(
    rows: Singles, top: int, count: int, taps: int, dilation: int, layer: Singles, out: Singles
) -> None:
    """``out[i]`` is the layer of ``taps`` rows, ``dilation`` apart, from ``rows[top + i]`` on.

    It works in whole tiles, so both arrays need spare rows.
    """
    size, paired = rows.shape[1], len(layer) // 2 * 2 if _PAIRS else 0
    for block in range(0, paired, 2):
        for i in range(0, count, _TILE):
            left, right = _tile(layer, block), _tile(layer, block + 1)
            for tap in range(taps):
                for k in range(size):
                    cell, at = (top + i + tap * dilation, k), tap * size + k
                    left = _plus(left, whole(layer, (block, at, 0)), rows, cell)
                    right = _plus(right, whole(layer, (block + 1, at, 0)), rows, cell)
            _store(out, i, block, left)
            _store(out, i, block + 1, right)
    for block in range(paired, len(layer)):
        for i in range(0, count, _TILE):
            tile = _tile(layer, block)
            for tap in range(taps):
                for k in range(size):
                    weights = whole(layer, (block, tap * size + k, 0))
                    tile = _plus(tile, weights, rows, (top + i + tap * dilation, k))
            _store(out, i, block, tile)


@kernel
def _tile(layer: Singles, block: int) -> Tile:
    bias = whole(layer, (block, layer.shape[1] - 1, 0))
    return bias, bias, bias, bias, bias, bias


@kernel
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


@kernel
def _store(out: Singles, i: int, block: int, tile: Tile) -> None:
    for row in range(_TILE):
        store(out, (i + row, block * LANES), tile[row])


@kernel
def _normalise(rows: Singles, count: int, norm: Singles, out: Singles, top: int) -> None:
    """Layer normalisation, with the scale and the shift in ``norm`` [2, size]."""
    size = rows.shape[1]
    reciprocal = np.float32(1 / size)
    for i in range(count):
        sums = squares = like(0, rows)
        for c in range(0, size, LANES):
            sums += whole(rows, (i, c))
        mean = total(sums) * reciprocal
        for c in range(0, size, LANES):
            centred = whole(rows, (i, c)) - mean
            squares += centred * centred
        scale = np.float32(1) / np.sqrt(total(squares) * reciprocal + np.float32(_EPSILON))
        for c in range(0, size, LANES):
            scaled = (whole(rows, (i, c)) - mean) * scale
            store(out, (top + i, c), scaled * whole(norm, (0, c)) + whole(norm, (1, c)))


@kernel
def _gelu(x: Lanes) -> Lanes:
    size = maximum(x, x * -1)
    t = (x * 0 + 1) / (size * _ERFC_SCALE + 1)
    series = x * 0
    for coefficient in _ERFC:
        series = (series + coefficient) * t
    return maximum(x, 0) - series * decay(x * x * -0.5) * (size * 0.5)


@kernel
def _add(out: Singles, i: int, column: int, table: Singles, row: int) -> None:
    for c in range(0, table.shape[1], LANES):
        store(out, (i, column + c), whole(out, (i, column + c)) + whole(table, (row, c)))


@kernel
def _prefetch_row(table: Singles, row: int) -> None:
    for c in range(0, table.shape[1], LANES):
        prefetch(table, (row, c))


@kernel
def _clear(out: Singles, i: int) -> None:
    for c in range(0, out.shape[1], LANES):
        store(out, (i, c), like(0, out))

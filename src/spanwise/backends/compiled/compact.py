"""Inference kernels for the compact character encoder and its span head.

The network is so small that a graph runtime spends two thirds of its time between the matrix
products. Here a sentence goes through every layer while it is in the processor's cache.

Every width is a multiple of ``LANES``. The linear layers are packed as ``linear`` says.
"""

import math

import numpy as np

from spanwise.backends.compiled.linear import TILE, Packed, is_integer, product
from spanwise.jit.arrays import Ids, Indices, Singles
from spanwise.jit.compiler import inline, kernel
from spanwise.jit.fastexp import decay, exp
from spanwise.jit.lanes import (
    LANES,
    Lanes,
    like,
    maximum,
    prefetch,
    put,
    store,
    total,
    whole,
)

_SPANS_AT_ONCE = 8 * TILE
_USUAL_WORD = 4
_EPSILON = 1e-5
_ERFC = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)
_ERFC_SCALE = 0.3275911 / math.sqrt(2)
"""Abramowitz and Stegun's formula 7.1.26, which is within 1.5e-7."""
_NORMAL = (-7.28107e-07, 3.5746051e-05, -0.00073896582, 0.008596781, -0.064572359, 0.39815738)
_NORMAL_LIMIT = 3.6
_TANH_LIMIT = 3.6467
"""Where each approximation reaches 1."""


@kernel
def encode(
    ids: Ids,  # [B, N, features] rows of `units`
    word_rows: Ids,  # [B, N, W] the row of `words` for each span
    lengths: Indices,  # [B]
    units: Singles,  # [features, size] embeddings
    words: Singles,  # [words, word size] embeddings
    edges: Packed,  # from the words that start and that end at a unit to its state
    edge_biases: Singles,  # [2, size]
    norms: Singles,  # [layers + 1, 2, size]
    mixes: Packed,  # [layers, ...] convolutions
    dilations: Indices,  # [layers]
    gate: Packed,
    kinds: int,
) -> tuple[Singles, Singles]:
    """States [B, N, size], which are unset in the padding, and the gate [B, N, kinds, 3]."""
    items, length, size = len(lengths), ids.shape[1], units.shape[1]
    states = np.empty((items, length, size), np.float32)
    gate_tags = np.zeros((items, length, kinds, 3), np.float32)
    margin, room, half = max(dilations), length + TILE, words.shape[1]
    state, mixed = np.empty((room, size), np.float32), np.empty((room, size), np.float32)
    normed = np.zeros((room + 2 * margin, size), np.float32)
    sums = np.zeros((room, 2 * half), np.float32)
    for item in range(items):
        count = lengths[item]
        for i in range(count):
            _clear(state, i)
            _clear(sums, i)
            for w in range(min(word_rows.shape[2], _USUAL_WORD)):
                _prefetch_row(words, word_rows[item, i, w])
            for feature in range(ids.shape[2]):
                if ids[item, i, feature]:
                    _add(state, i, 0, units, ids[item, i, feature])
        for i in range(count):
            for w in range(word_rows.shape[2]):
                row = word_rows[item, i, w]
                if row:
                    for side in range(2):
                        _add(sums, i + side * w, side * half, words, row)
                        _add(state, i + side * w, 0, edge_biases, side)
        product(sums, 0, count, 1, 0, edges, mixed)
        for i in range(count):
            _add(state, i, 0, mixed, i)
        for i in range(margin):
            _clear(normed, margin + count + i)
        for layer, dilation in enumerate(dilations):
            _normalise(state, count, norms[layer], normed, margin)
            product(normed, margin - dilation, count, 3, dilation, mixes[layer], mixed)
            for i in range(count):
                for c in range(0, size, LANES):
                    cells = whole(mixed, (i, c))
                    cells = _rough_gelu(cells) if is_integer(mixes) else _gelu(cells)
                    put(state, (i, c), whole(state, (i, c)) + cells)
        _normalise(state, count, norms[len(dilations)], normed, margin)
        for i in range(count):
            for c in range(0, size, LANES):
                put(states, (item, i, c), whole(normed, (margin + i, c)))
        product(normed, margin, count, 1, 0, gate, mixed)
        for i in range(count):
            cells = whole(mixed, (i, 0))
            put(mixed, (i, 0), exp(maximum(maximum(cells * -1, -40) * -1, -40)))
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
    hidden_layer: Packed,
    output_layer: Packed,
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
                put(features, (s, c), a)
                put(features, (s, size + c), b)
                put(features, (s, 2 * size + c), a * b)
            for c in range(0, words.shape[1], LANES):
                put(features, (s, 3 * size + c), whole(words, (rows[base + s], c)))
        product(features, 0, count, 1, 0, hidden_layer, hidden)
        for s in range(count):
            for c in range(0, hidden.shape[1], LANES):
                cells = whole(hidden, (s, c))
                put(
                    hidden, (s, c), _rough_tanh(cells) if is_integer(hidden_layer) else _tanh(cells)
                )
        product(hidden, 0, count, 1, 0, output_layer, output)
        for s in range(count):
            for c in range(0, labels, LANES):
                store(scores, (base + s, c), whole(output, (s, c)))
    return scores


@inline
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
            put(out, (top + i, c), scaled * whole(norm, (0, c)) + whole(norm, (1, c)))


@inline
def _gelu(x: Lanes) -> Lanes:
    size = maximum(x, x * -1)
    t = (x * 0 + 1) / (size * _ERFC_SCALE + 1)
    series = x * 0
    for coefficient in _ERFC:
        series = (series + coefficient) * t
    return maximum(x, 0) - series * decay(x * x * -0.5) * (size * 0.5)


@inline
def _tanh(x: Lanes) -> Lanes:
    return (x * 0 - 2) / (exp(x * 2) + 1) + 1


@inline
def _rough_tanh(x: Lanes) -> Lanes:
    """The Padé approximant of degrees 5 and 4, within 0.0014: as fine as an integer layer reads."""
    x = maximum(maximum(x * -1, -_TANH_LIMIT) * -1, -_TANH_LIMIT)
    square = x * x
    return x * ((square + 105) * square + 945) / ((square * 15 + 420) * square + 945)


@inline
def _rough_gelu(x: Lanes) -> Lanes:
    """With the normal distribution as a polynomial that is fitted to it, within 0.0004."""
    clipped = maximum(maximum(x * -1, -_NORMAL_LIMIT) * -1, -_NORMAL_LIMIT)
    square = clipped * clipped
    series = square * _NORMAL[0] + _NORMAL[1]
    for coefficient in _NORMAL[2:]:
        series = series * square + coefficient
    return x * (series * clipped + 0.5)


@inline
def _add(out: Singles, i: int, column: int, table: Singles, row: int) -> None:
    for c in range(0, table.shape[1], LANES):
        put(out, (i, column + c), whole(out, (i, column + c)) + whole(table, (row, c)))


@inline
def _prefetch_row(table: Singles, row: int) -> None:
    for c in range(0, table.shape[1], LANES):
        prefetch(table, (row, c))


@inline
def _clear(out: Singles, i: int) -> None:
    for c in range(0, out.shape[1], LANES):
        put(out, (i, c), like(0, out))

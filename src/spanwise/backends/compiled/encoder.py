"""``nn.compact`` as one kernel, with the layers of a head that read a single unit.

The network is so small that a graph runtime spends most of its time between the matrix products.
Here a sentence goes through every layer while it is in the processor's cache.
"""

import operator
from typing import Any, NamedTuple

from spanwise.backends.compiled.activations import clipped, gelu, sigmoid, tanh
from spanwise.backends.compiled.products import Linear, product, put_input
from spanwise.jit.lanes import LANES
from spanwise.jit.tracing import (
    SINGLE,
    Operand,
    Tensor,
    Value,
    Variable,
    exp,
    llvm_function,
    loop,
    maximum,
    minimum,
    reduced,
    splat,
    traced,
    when,
    where,
)

BUFFERS = 3
GATE_TAGS = 3
_EPSILON = 1e-5
_LARGEST_LOGIT = 40
_UNITS_AHEAD = 3


class Table(NamedTuple):
    """Embeddings in float32 or int8, each of which is multiplied by its scale."""

    rows: Any  # [rows, size]
    scales: Any  # [rows]

    def lanes(self, row: Value, column: Value) -> Value:
        return self.rows.lanes(row, column).to(SINGLE) * self.scales[row]

    def prefetch(self, row: Value) -> None:
        self.scales.prefetch(row)
        for column in 0, self.rows.shape[1] // 2, self.rows.shape[1] - 1:
            self.rows.prefetch(row, column)


class Words(NamedTuple):
    """What the lexicon's words that start and that end at a unit add to its state."""

    table: Table
    edges: Linear
    biases: Any  # [2, size], for each word that starts and each that ends


class Lstms(NamedTuple):
    """A stack of two directions. Each gate's outputs are padded to whole lanes."""

    inputs: Linear
    recurrent: Linear


class Encoder(NamedTuple):
    """The weights. Arrays are padded with zeros to whole lanes, and ``size`` is the true one."""

    size: Any
    units: Table
    words: Words | None
    norms: Any  # [layers + 1, 2, size]: the scale and the shift
    mixes: Linear
    dilations: Any  # [layers]
    margin: Any  # the largest of the dilations
    lstms: Lstms | None
    readout: Linear  # from a state to the gate's logits, and then to any unit scores


@traced
def encode(
    encoder: Encoder,
    ids: Tensor,  # [B, N, features]
    word_rows: Tensor | None,  # [B, N, W]
    lengths: Tensor,  # [B]
    scratch: Tensor,  # [BUFFERS, N + 2 * margin + TILE, the widest layer]
    outputs: Tensor,  # [B * N + TILE, outputs of the readout]
    gate: Tensor,  # [B, N, kinds, GATE_TAGS]
    states: Tensor | None,  # [B * N, size]
    pooled: Tensor | None,  # [B, size]
) -> None:
    """Fill in the last four arrays, except for their padding."""
    state, mixed, inputs = scratch.part(0), scratch.part(1), scratch.part(2)
    inputs, width = inputs.rows_from(encoder.margin), encoder.norms.shape[2]
    for item in loop(lengths.shape[0]):
        count, base = lengths[item], item * ids.shape[1]
        _embed(encoder.units, ids.part(item), count, state)
        if encoder.words is not None and word_rows is not None:
            _add_words(encoder.words, word_rows.part(item), count, state, mixed, inputs)
        for i in loop(count, count + encoder.margin):
            _clear(inputs, i, width)
        for layer in loop(encoder.dilations.shape[0]):
            dilation, mix = encoder.dilations[layer], encoder.mixes.layer(layer)
            for i, c, lanes in _normalised(state, count, encoder.norms.part(layer), encoder.size):
                put_input(inputs, i, c, lanes, mix)
            product(inputs.rows_from(0 - dilation), count, mix, mixed, 3, dilation)
            for i, c in _cells(count, width):
                state[i, c] = state.lanes(i, c) + gelu(mixed.lanes(i, c), rough=mix.is_integer())
        if encoder.lstms is not None:
            _recur(encoder.lstms, encoder.size // 2, count, width, state, mixed, inputs)
        norm = encoder.norms.part(encoder.dilations.shape[0])
        for i, c, lanes in _normalised(state, count, norm, encoder.size):
            put_input(inputs, i, c, lanes, encoder.readout)
            if states is not None:
                states[base + i, c] = lanes
            if pooled is not None:
                pooled[item, c] = where(i > 0, maximum(lanes, pooled.lanes(item, c)), lanes)
        product(inputs, count, encoder.readout, outputs.rows_from(base))
        with when(gate.shape[2] > 0):
            _softmax(outputs.rows_from(base), count, mixed, gate.part(item))


def _cells(count: Value, width: Value) -> Any:
    for i in loop(count):
        for c in loop(0, width, LANES):
            yield i, c


def _clear(rows: Tensor, row: Operand, width: Value) -> None:
    for c in loop(0, width, LANES):
        rows[row, c] = splat(0)


def _embed(table: Table, ids: Tensor, count: Value, state: Tensor) -> None:
    """Each unit's state starts as the sum of its features. Row 0 of the table is zero."""
    for i in loop(count):
        for feature in loop(ids.shape[1]):
            table.prefetch(ids[minimum(i + _UNITS_AHEAD, count - 1), feature])
        for c in loop(0, table.rows.shape[1], LANES):
            total = Variable(splat(0))
            for feature in loop(ids.shape[1]):
                total += table.lanes(ids[i, feature], c)
            state[i, c] = total


def _add_words(
    words: Words, rows: Tensor, count: Value, state: Tensor, mixed: Tensor, inputs: Tensor
) -> None:
    """The words at each edge of a unit are summed first, so a unit needs one product."""
    half, width = words.table.rows.shape[1], words.biases.shape[1]
    for i in loop(count):
        _clear(mixed, i, 2 * half)
        words.table.prefetch(rows[i, 0])
        words.table.prefetch(rows[i, 1])
    for i in loop(count):
        for extra in loop(minimum(rows.shape[1], count - i)):
            with when((row := rows[i, extra]) > 0):
                for side, unit in enumerate((i, i + extra)):
                    for c in loop(0, half, LANES):
                        at = unit, side * half + c
                        mixed[at] = mixed.lanes(*at) + words.table.lanes(row, c)
                    for c in loop(0, width, LANES):
                        state[unit, c] = state.lanes(unit, c) + words.biases.lanes(side, c)
    for i, c in _cells(count, 2 * half):
        put_input(inputs, i, c, mixed.lanes(i, c), words.edges)
    product(inputs, count, words.edges, mixed)
    for i, c in _cells(count, width):
        state[i, c] = state.lanes(i, c) + mixed.lanes(i, c)


def _normalised(state: Tensor, count: Value, norm: Tensor, size: Value) -> Any:
    """Loop over the row, the column and the lanes of the states after layer normalisation."""
    share = 1 / size.to(SINGLE)
    for i in loop(count):
        sums, squares = Variable(splat(0)), Variable(splat(0))
        for c in loop(0, norm.shape[1], LANES):
            sums += state.lanes(i, c)
            squares += state.lanes(i, c) * state.lanes(i, c)
        mean, square = (reduced(operator.add, each) * share for each in (sums, squares))
        scale = 1 / llvm_function("sqrt", maximum(square - mean * mean, 0) + _EPSILON)
        for c in loop(0, norm.shape[1], LANES):
            yield i, c, (state.lanes(i, c) - mean) * scale * norm.lanes(0, c) + norm.lanes(1, c)


def _recur(
    lstms: Lstms,
    half: Value,
    count: Value,
    width: Value,
    state: Tensor,
    mixed: Tensor,
    inputs: Tensor,
) -> None:
    """Add each direction's outputs to its half of the states."""
    for i, c in _cells(count, width):
        put_input(inputs, i, c, state.lanes(i, c), lstms.inputs)
    room = (half + (LANES - 1)) // LANES * LANES
    hidden, gates, cell = inputs.rows_from(count), mixed.rows_from(count), state.rows_from(count)
    for direction in loop(2):
        recurrent = lstms.recurrent.layer(direction)
        product(inputs, count, lstms.inputs.layer(direction), mixed)
        _clear(hidden, 0, room)
        _clear(cell, 0, room)
        for step in loop(count):
            i = where(direction > 0, count - 1 - step, step)
            product(hidden, 1, recurrent, gates)
            for c in loop(0, room, LANES):
                enter, keep, new, show = (
                    mixed.lanes(i, at * room + c) + gates.lanes(0, at * room + c) for at in range(4)
                )
                cell[0, c] = sigmoid(keep) * cell.lanes(0, c) + sigmoid(enter) * tanh(new)
                output, place = sigmoid(show) * tanh(cell.lanes(0, c)), (i, direction * half + c)
                put_input(hidden, 0, c, output, recurrent)
                state[place] = state.lanes(*place) + output


def _softmax(logits: Tensor, count: Value, spare: Tensor, gate: Tensor) -> None:
    for i in loop(count):
        spare[i, 0] = exp(clipped(logits.lanes(i, 0), _LARGEST_LOGIT))
    for i in loop(count):
        for kind in loop(gate.shape[1]):
            weights = [spare[i, GATE_TAGS * kind + tag] for tag in range(GATE_TAGS)]
            scale = 1 / sum(weights[1:], weights[0])
            for tag, weight in enumerate(weights):
                gate[i, kind, tag] = weight * scale

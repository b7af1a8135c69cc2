"""The lattice LSTM as an ONNX loop.

Each step makes a cell for every width of word that could start at its unit, and gives weight 0 to
those that are no word. ``pending[:, k]`` holds [weight * cell; weight] of the words that end ``k``
steps later.
"""

import numpy as np

from spanwise.nn.lattice import LatticeEncoder, LatticeLSTM
from spanwise.text.lexicon import LONGEST_WORD
from spanwise.training.exporting.encoders import bag
from spanwise.training.exporting.graph import Graph, Value
from spanwise.training.exporting.layers import Words, ending_rows, swapped

_WIDTHS = LONGEST_WORD - 1


def lattice(graph: Graph, encoder: LatticeEncoder, words: Words | None) -> Value:
    """Unit states [B, N, size]."""

    def mirror(value: Value) -> Value:
        return value.op("ReverseSequence", graph.input("lengths"), batch_axis=0, time_axis=1)

    units = bag(graph.input("ids", np.int32), encoder.units.table.weight)
    ahead = back = None
    if words is not None and encoder.words is not None:
        rows, table = graph.input("word_rows", np.int32), graph.constant(words.table(encoder.words))
        units += table.op("Gather", rows.op("Gather", 0, axis=2))
        ahead, back = (table, rows), (table, mirror(ending_rows(rows)))
    forwards = _read(encoder.ahead, units, ahead)
    return forwards.op("Concat", mirror(_read(encoder.back, mirror(units), back)), axis=2)


def _read(cell: LatticeLSTM, units: Value, words: tuple[Value, Value] | None) -> Value:
    graph, units = units.graph, swapped(units)

    def zeros(*shape: int) -> Value:
        return units.op("Shape", start=1, end=2).op("Concat", shape, axis=0).op("ConstantOfShape")

    carried = [zeros(cell.size), zeros(cell.size)]
    scanned = [units.through(cell.unit_input)]
    if words is not None:
        table, rows = words[0], swapped(words[1].part(2, 1))
        times = graph.op("Range", 0, units.size(0), 1).op("Unsqueeze", [1])
        links = units.through(cell.link_input).padded(0, 0, _WIDTHS)
        links = links.op("Gather", times + np.arange(1, LONGEST_WORD))
        carried.append(zeros(_WIDTHS, 2 * cell.size))
        scanned += [
            table.op("Gather", rows),
            links.op("Transpose", perm=[0, 2, 1, 3]),
            rows.op("Greater", np.int32(0)).cast(np.float32).op("Unsqueeze", [3]),
        ]
    body = _step(Graph(graph), cell, with_words=words is not None)
    options = {"body": body.proto, "num_scan_inputs": len(scanned)}
    return swapped(graph.ops("Scan", [*carried, *scanned], len(carried) + 1, **options)[-1])


def _step(body: Graph, cell: LatticeLSTM, *, with_words: bool) -> Graph:
    names = ["state", "memory", "unit"]
    if with_words:
        names = ["state", "memory", "pending", "unit", "words", "links", "present"]
    given = {name: body.input(f"step/{name}", np.float32) for name in names}
    admit, emit, candidate = _gates(given["unit"] + given["state"].through(cell.unit_state))
    memory = given["memory"] + admit * (candidate - given["memory"])
    if with_words:
        cells, weights = given["pending"].op("Gather", 0, axis=1).chunks(2)
        weight = admit.op("Exp")
        mixed = (weight * candidate + cells) / (weight + weights)
        memory = weights.op("Greater", 0.0).op("Where", mixed, memory)
    state = emit * memory.op("Tanh")
    shape: list[int | str] = ["batch", cell.size]
    body.output("next/state", state, shape)
    body.output("next/memory", memory, shape)
    if with_words:
        recurrent = state.through(cell.word_state).op("Unsqueeze", [1])
        admit, keep, candidate = _gates(given["words"].through(cell.word_input) + recurrent)
        cells = keep * memory.op("Unsqueeze", [1]) + admit * candidate
        weights = (given["links"] + cells.through(cell.link_cell)).op("Sigmoid").op("Exp")
        weights *= given["present"]
        later = given["pending"].part(1, 1).padded(1, 0, 1)
        pending = later + (weights * cells).op("Concat", weights, axis=2)
        body.output("next/pending", pending, ["batch", _WIDTHS, 2 * cell.size])
    body.output("next/output", state, shape)
    return body


def _gates(total: Value) -> tuple[Value, Value, Value]:
    first, second, third = total.chunks(3)
    return first.op("Sigmoid"), second.op("Sigmoid"), third.op("Tanh")

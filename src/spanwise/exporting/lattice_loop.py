"""The lattice LSTM's loop, which torch cannot trace, written out as an ONNX ``Scan``.

Each step makes a cell for every width of word that could start at its unit, and gives weight 0 to
those that are no word. ``pending[:, k]`` holds [weight * cell; weight] of the words that end ``k``
steps later.
"""

from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

from spanwise.exporting.graph import Graph, Value
from spanwise.nn.compact import mirror, pool
from spanwise.nn.inputs import Encoder, Inputs
from spanwise.nn.lattice import LatticeEncoder, LatticeLSTM
from spanwise.nn.word_embeddings import ending_rows
from spanwise.text.lexicon import LONGEST_WORD

_WIDTHS = LONGEST_WORD - 1


class ScannedLattice(Encoder):
    """Traces to a placeholder for each direction's loop, which ``write_loops`` then fills."""

    def __init__(self, lattice: LatticeEncoder) -> None:
        super().__init__()
        self.lattice, self.size = lattice, lattice.size

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        units, rows, lengths = self.lattice.embed(inputs), inputs.word_rows, inputs.lengths
        mirrored = None if rows is None else mirror(ending_rows(rows), lengths)
        back = mirror(self._read("back", mirror(units, lengths), mirrored), lengths)
        states = torch.cat([self._read("ahead", units, rows), back], dim=2)
        return states, pool(states, inputs.mask[..., None])

    def _read(self, direction: str, units: Tensor, rows: Tensor | None) -> Tensor:
        cell, units = getattr(self.lattice, direction), units.transpose(0, 1)
        length, batch, _ = units.shape
        carried, scanned = [units.new_zeros(batch, cell.size)] * 2, [cell.unit_input(units)]
        if rows is not None and self.lattice.words is not None:
            rows = rows[:, :, 1:].transpose(0, 1)
            links = functional.pad(cell.link_input(units), (0, 0, 0, 0, 0, _WIDTHS))
            links = links[torch.arange(length)[:, None] + torch.arange(1, LONGEST_WORD)]
            carried.append(units.new_zeros(batch, _WIDTHS, 2 * cell.size))
            scanned += [
                self.lattice.words(rows),
                links.transpose(1, 2),
                rows[..., None].sign().float(),
            ]
        return torch.onnx.ops.symbolic_multi_out(
            f"spanwise::{direction}",
            [*carried, *scanned],
            {"num_scan_inputs": len(scanned)},
            dtypes=[units.dtype] * (len(carried) + 1),
            shapes=[*(each.shape for each in carried), (length, batch, cell.size)],
            version=1,
        )[-1].transpose(0, 1)


def write_loops(model: onnx.ModelProto, network: nn.Module) -> None:
    """Turn the placeholders in a traced network into loops."""
    encoder: Any = network.encoder
    for node in model.graph.node:
        if node.domain == "spanwise":
            cell, body = getattr(encoder.lattice, node.op_type), Graph(f"{node.op_type}/")
            _step(body, cell, with_words=encoder.lattice.words is not None)
            node.attribute.append(onnx.helper.make_attribute("body", body.proto))
            node.domain, node.op_type = "", "Scan"


def _step(body: Graph, cell: LatticeLSTM, *, with_words: bool) -> None:
    names = ["state", "memory", "unit"]
    if with_words:
        names = ["state", "memory", "pending", "unit", "words", "links", "present"]
    given = {name: body.input(f"step/{name}") for name in names}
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
        later = given["pending"].op("Pad", [-1, 1], None, [1])
        pending = later + (weights * cells).op("Concat", weights, axis=2)
        body.output("next/pending", pending, ["batch", _WIDTHS, 2 * cell.size])
    body.output("next/output", state, shape)


def _gates(total: Value) -> tuple[Value, Value, Value]:
    first, second, third = total.chunks(3)
    return first.op("Sigmoid"), second.op("Sigmoid"), third.op("Tanh")

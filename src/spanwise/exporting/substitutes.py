"""Replace the few modules that torch's exporter cannot trace with equivalents that it can."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from spanwise.exporting.graph import OPSET
from spanwise.exporting.lattice_loop import ScannedLattice
from spanwise.exporting.shared_words import SharedWords
from spanwise.nn.lattice import LatticeEncoder
from spanwise.nn.network import Network
from spanwise.nn.word_embeddings import WordEmbedding


def traceable(network: Network, words: SharedWords | None) -> Network:
    """A copy to trace, with the original's own parameters."""

    def substitute(module: Any) -> Any:
        if isinstance(module, WordEmbedding) and words is not None:
            return nn.Embedding.from_pretrained(words.table(module))
        if isinstance(module, nn.LSTM):
            return _LSTM(module)
        if hasattr(module, "set_attn_implementation"):
            module.set_attn_implementation("eager")
            return module
        for name, child in list(module.named_children()):
            setattr(module, name, substitute(child))
        return ScannedLattice(module) if isinstance(module, LatticeEncoder) else module

    return substitute(copy.deepcopy(network, {id(each): each for each in network.parameters()}))


class _LSTM(nn.Module):
    """One layer in one direction as ONNX's own operator, which takes any length."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        assert (lstm.num_layers, lstm.bidirectional) == (1, False)
        self.size, self.time_axis = lstm.hidden_size, int(lstm.batch_first)
        gates = (each.chunk(4) for each in lstm.parameters())
        inner, recurrent, *biases = (torch.cat([i, o, f, g])[None] for i, f, g, o in gates)
        self.weights = nn.ParameterList([inner, recurrent, torch.cat(biases, dim=1)])

    def forward(self, inputs: Tensor) -> tuple[Tensor, None]:
        inputs = inputs.transpose(0, self.time_axis)
        states = torch.onnx.ops.symbolic(
            "LSTM",
            [inputs, *self.weights],
            {"hidden_size": self.size},
            dtype=inputs.dtype,
            shape=[inputs.shape[0], 1, inputs.shape[1], self.size],
            version=OPSET,
        )
        return states.squeeze(1).transpose(0, self.time_axis), None

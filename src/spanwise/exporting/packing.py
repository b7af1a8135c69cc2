"""Pack a compact character network's weights in the layout that the compiled kernels read."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from spanwise.architecture import Architecture
from spanwise.backends.compiled.network import IN_INTEGERS, SCALES, TABLES
from spanwise.exporting.quantise import quantised_rows
from spanwise.exporting.shared_words import SharedWords
from spanwise.jit.arrays import Arrays
from spanwise.jit.lanes import LANES
from spanwise.nn.network import Network


def suits_kernels(architecture: Architecture) -> bool:
    """Whether ``backends.compiled.compact`` can run a model."""
    encoder, head = architecture.encoder, architecture.head
    if encoder.kind != "compact" or head.kind != "span" or architecture.units != "characters":
        return False
    extras = architecture.intents or head.unit_scores or head.span_features != ["endpoints"]
    return not extras and encoder.encoder_size % LANES == 0


@torch.no_grad()
def pack_weights(network: Network, words: SharedWords | None) -> Arrays:
    """The packed weights of a network that is on the CPU and in evaluation mode."""
    tensors = _encoder(network.encoder, words) | _head(network.head, words, network.encoder.size)
    return {name: np.ascontiguousarray(each.detach().numpy()) for name, each in tensors.items()}


def with_int8_tables(arrays: Arrays) -> Arrays:
    """The tables are nearly all of the size. The layers become 16-bit when they are loaded."""
    result = arrays | {IN_INTEGERS: np.ones(1, np.bool_)}
    for name in TABLES:
        if arrays[name].size:
            result[name], result[name + SCALES] = quantised_rows(arrays[name])
    return result


def _encoder(encoder: Any, words: SharedWords | None) -> dict[str, Tensor]:
    size = encoder.size
    table, edges, biases = torch.zeros(1, 0), torch.zeros(size, 0), torch.zeros(2, size)
    if words is not None:
        table, biases = _padded(words.table(encoder.words)), encoder.word_edges.bias.view(2, size)
        edges = torch.cat(_padded(encoder.word_edges.weight).chunk(2), dim=1)
    norms = [*(layer.norm for layer in encoder.layers), encoder.norm]
    return {
        "units": encoder.units.table.weight,
        "words": table,
        "edges": _packed(edges, torch.zeros(size)),
        "edge_biases": biases,
        "norms": torch.stack([torch.stack([norm.weight, norm.bias]) for norm in norms]),
        "mixes": torch.stack([_packed(each.mix.weight, each.mix.bias) for each in encoder.layers]),
        "gaps": torch.tensor([layer.dilation for layer in encoder.layers]),
    }


def _head(head: Any, words: SharedWords | None, size: int) -> dict[str, Tensor]:
    """The composition score is the same for every label, so it is added to each one's weights."""
    endpoints = head.features["endpoints"]
    first, last = endpoints.boundaries.first, endpoints.boundaries.last
    parts, table = [first.weight, last.weight, endpoints.product.weight], torch.zeros(1, 0)
    if words is not None:
        table = _padded(words.table(head.words))
        parts.append(_padded(head.word_projection.weight))
    weight, bias = head.composition.weight, head.composition.bias
    if head.label is not None:
        weight = torch.cat([weight.expand_as(head.label.weight), head.label.weight], dim=1)
        bias = bias + head.label.bias
    gate = torch.zeros(0, size), torch.zeros(0)
    if head.gate is not None:
        gate = head.gate.tag.weight, head.gate.tag.bias
    return {
        "gate": _packed(*gate),
        "counts": torch.tensor([len(gate[1]) // 3, len(bias)]),
        "span_words": table,
        "hidden": _packed(torch.cat(parts, dim=1), first.bias),
        "output": _packed(_padded(weight), bias),
    } | ({} if head.transitions is None else {"transitions": head.transitions})


def _packed(weight: Tensor, bias: Tensor) -> Tensor:
    rows = _padded(torch.cat([weight.T, bias[None]]))
    return rows.view(len(rows), rows.shape[1] // LANES, LANES).transpose(0, 1)


def _padded(matrix: Tensor) -> Tensor:
    return functional.pad(matrix, (0, -matrix.shape[1] % LANES))

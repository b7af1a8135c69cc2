"""The encoders of ``nn`` in ONNX. Each gives unit states [B, N, size] and sentence states."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from spanwise.errors import ModelError
from spanwise.nn.compact import CompactEncoder
from spanwise.training.exporting.graph import OPSET, Graph, Value
from spanwise.training.exporting.layers import Words, ending_rows, lstm, swapped

_PREFIX = "transformer/"


def compact(graph: Graph, encoder: CompactEncoder, words: Words | None, mask: Value) -> Value:
    states = bag(graph.input("ids", np.int32), encoder.units.table.weight)
    if words is not None:
        states += _word_edges(graph.input("word_rows", np.int32), encoder, words)
    real = mask.cast(np.float32)
    layer: Any
    for layer in encoder.layers:
        gap, here = layer.dilation, states.through(layer.norm) * real
        wide = here.padded(1, gap, gap)
        window = graph.op("Concat", wide.part(1, 0, -2 * gap), here, wide.part(1, 2 * gap), axis=2)
        states += window.through(layer.mix).op("Gelu")
    if encoder.lstms:
        both = lstm(swapped(states), list(encoder.lstms), graph.input("lengths"))
        states += both.op("Transpose", perm=[2, 0, 1, 3]).op("Reshape", [0, 0, -1])
    return states.through(encoder.norm)


def bag(ids: Value, table: Tensor) -> Value:
    """The sum of a table's rows, for ids [B, N, K]."""
    return ids.graph.op("Gather", table, ids).op("ReduceSum", [2], keepdims=0)


def _word_edges(rows: Value, encoder: CompactEncoder, words: Words) -> Value:
    """The layer is linear, so it is applied once to the sum of a unit's words and their count."""
    assert encoder.words is not None
    assert encoder.word_edges is not None
    table = nn.functional.pad(words.table(encoder.words), (0, 1), value=1.0)
    table[0] = 0
    layer = torch.cat([encoder.word_edges.weight.T, encoder.word_edges.bias[None]])
    sums = bag(rows, table).op("Concat", bag(ending_rows(rows), table), axis=2)
    return sums.op("MatMul", torch.cat(layer.chunk(2, dim=1)))


def transformer(graph: Graph, encoder: Any) -> Value:
    """The state of each sub-word, [rows, length, size], as torch's exporter traces it."""
    traced = onnx.compose.add_prefix_graph(_trace(encoder).graph, _PREFIX, inplace=True)
    for source, name in zip(traced.input, ("ids", "id_mask"), strict=True):
        copy = onnx.helper.make_node("Identity", [graph.input(name).name], [source.name])
        graph.proto.node.append(copy)
    graph.proto.node.extend(traced.node)
    graph.proto.initializer.extend(traced.initializer)
    graph.proto.value_info.extend(traced.value_info)
    return Value(graph, traced.output[0].name)


class _LastStates(nn.Module):
    def __init__(self, encoder: Any) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self.encoder.pieces(ids, mask)


def _trace(encoder: Any) -> onnx.ModelProto:
    model = encoder.model
    model.set_attn_implementation("eager")
    example = torch.ones(2, 5, dtype=torch.long), torch.tril(torch.ones(2, 5, dtype=torch.long), 3)
    free = dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC)
    try:
        with _quiet():
            program = torch.onnx.export(
                _LastStates(encoder).eval(),
                example,
                dynamic_shapes=(free, free),
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        raise ModelError(
            f"torch cannot convert a {model.config.model_type} encoder to ONNX "
            f"({type(error.__cause__).__name__}). Train with another, or use spanwise distill."
        ) from error
    assert program is not None
    proto = program.model_proto
    for each in (*proto.graph.node, *proto.graph.value_info):
        del each.metadata_props[:]  # stack traces, which hold local paths
    return proto


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's remarks on its own internals. The result is checked against torch."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)

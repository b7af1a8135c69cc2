"""A whole network as the ONNX graphs that ``runtime.exported_scorer`` runs."""

import numpy as np
import onnx
import torch

from spanwise.nn.compact import CompactEncoder
from spanwise.nn.joint import JointHead
from spanwise.nn.lattice import LatticeEncoder
from spanwise.nn.network import Network
from spanwise.nn.span_head import SpanHead
from spanwise.runtime.folder import FOREST_GRAPH, GRAPH, SPAN_GRAPH
from spanwise.training.exporting.encoders import compact, transformer
from spanwise.training.exporting.graph import Graph, Value
from spanwise.training.exporting.heads import forest_graph, span_graph
from spanwise.training.exporting.lattice import lattice
from spanwise.training.exporting.layers import Words, unit_mask


@torch.no_grad()
def convert(network: Network, words: Words | None) -> dict[str, onnx.ModelProto]:
    """The graphs of a network that is on the CPU and in evaluation mode, by file name."""
    graph = Graph()
    mask = unit_mask(graph.input("lengths"))
    states, sentences = _encode(graph, network, words, mask)
    states *= mask.cast(np.float32)
    graph.output("states", states)
    if isinstance(network.head, SpanHead) and network.head.gate is not None:
        tags = states.through(network.head.gate.tag).op("Reshape", [0, 0, -1, 3])
        tags = tags.op("Clip", -40.0, 40.0).op("Exp")
        graph.output("gate", tags / tags.op("MatMul", np.ones((3, 3), np.float32)))
    if sentences is not None:
        graph.output("intents", sentences.through(network.intent))
    graphs = {GRAPH: graph, SPAN_GRAPH: span_graph(network.head, words)}
    if isinstance(network.head, JointHead):
        graphs[FOREST_GRAPH] = forest_graph(network.head, words)
    return {name: each.model() for name, each in graphs.items()}


def _encode(
    graph: Graph, network: Network, words: Words | None, mask: Value
) -> tuple[Value, Value | None]:
    """Unit states, and sentence states if the network has intents."""
    encoder, wanted = network.encoder, network.intent is not None
    if isinstance(encoder, CompactEncoder):
        states = compact(graph, encoder, words, mask)
    elif isinstance(encoder, LatticeEncoder):
        states = lattice(graph, encoder, words)
    else:
        pieces = transformer(graph, encoder)
        sentences = pieces.take(graph.input("sentence_index")) if wanted else None
        return pieces.take(graph.input("unit_index")), sentences
    if not wanted:
        return states, None
    return states, mask.op("Where", states, -np.inf).op("ReduceMax", [1], keepdims=0)

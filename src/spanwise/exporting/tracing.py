"""Trace a network with torch's exporter into the ONNX graphs that an exported model runs."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import onnx
import torch
from onnxscript import ir, opset20, optimizer, rewriter
from torch import Tensor, nn

from spanwise.errors import ModelError
from spanwise.exporting.graph import OPSET, subgraph
from spanwise.exporting.lattice_loop import write_loops
from spanwise.exporting.shared_words import SharedWords
from spanwise.exporting.substitutes import traceable
from spanwise.nn.inputs import Inputs, SpanInputs
from spanwise.nn.joint import JointHead
from spanwise.nn.network import Network
from spanwise.storage.folder import FOREST_GRAPH, GRAPH, SPAN_GRAPH
from spanwise.structures.candidates import span_inputs
from spanwise.text.batch import Batch

_LARGEST_FOLDED_TABLE = 500_000
_NO_LIMIT = 2**31


@torch.no_grad()
def convert(
    network: Network, words: SharedWords | None, batch: Batch
) -> dict[str, onnx.ModelProto]:
    """The graphs of a network that is on the CPU and in evaluation mode, by file name.

    ``batch`` has several sentences, and shows which inputs there are, with their types and axes.
    """
    network, positions = traceable(network, words), np.arange(3)
    arrays = batch.encoder_inputs()
    arrays |= span_inputs(batch, positions, positions)
    arrays |= {"child_first": positions, "child_last": positions}
    arrays["states"] = np.zeros((2, 5, network.encoder.size), np.float32)
    with _quiet():
        model, outputs = _trace(_Outputs(network), {k: torch.tensor(v) for k, v in arrays.items()})
    write_loops(model, network)
    return {name: subgraph(model, wanted) for name, wanted in outputs.items()}


class _Outputs(nn.Module):
    """Each graph's outputs. They are traced at once, as much of a trace's cost is fixed."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, given: dict[str, Tensor]) -> dict[str, dict[str, Tensor]]:
        def fields(kind: Any, prefix: str = "") -> Any:
            return kind(
                **{k: given[prefix + k].long() for k in kind._fields if prefix + k in given}
            )

        head, spans = self.network.head, fields(SpanInputs)
        states, intents = self.network.encode(fields(Inputs))
        gate = None if head.gate is None else head.gate(states).exp()
        scores = head.score_spans(given["states"], spans)
        graphs: dict[str, Mapping[str, Tensor | None]] = {
            GRAPH: {"states": states, "gate": gate, "intents": intents},
            SPAN_GRAPH: {"scores": scores, "transitions": head.transition_scores()},
        }
        if isinstance(head, JointHead):
            children = fields(SpanInputs, "child_")
            graphs[FOREST_GRAPH] = head.tree_tables(given["states"], spans, children)
        return {
            name: {key: value.clone() for key, value in outputs.items() if value is not None}
            for name, outputs in graphs.items()
        }


def _trace(module: nn.Module, example: dict[str, Tensor]) -> tuple[onnx.ModelProto, Any]:
    """The model, and the module's result with the name of each tensor in its place."""
    free = torch.export.Dim.DYNAMIC, torch.export.Dim.AUTO  # only the first two axes vary
    axes = {name: dict(enumerate(free[: each.ndim])) for name, each in example.items()}
    try:
        program: Any = torch.onnx.export(
            module.eval(),
            kwargs={"given": example},
            input_names=list(example),
            dynamic_shapes={"given": axes},
            custom_translation_table={torch.ops.aten.linear.default: _linear},
            opset_version=OPSET,
            dynamo=True,
            optimize=False,
            verbose=False,
        )
    except torch.onnx.OnnxExporterError as error:
        raise ModelError(
            f"torch cannot convert this network to ONNX ({type(error.__cause__).__name__}). "
            "Train with another encoder, or use spanwise distill."
        ) from error
    model = program.model
    for node in ir.traversal.RecursiveGraphIterator(model.graph):
        node.metadata_props.clear()  # stack traces, which hold local paths
    optimizer.optimize(model, input_size_limit=_NO_LIMIT, output_size_limit=_NO_LIMIT)
    rewriter.rewrite(model, [rewriter.RewriteRule(_projected_rows, _rows_of_product, _is_small)])
    optimizer.fold_constants(model, input_size_limit=_NO_LIMIT, output_size_limit=_NO_LIMIT)
    names = [each.name for each in model.graph.outputs]
    return ir.to_proto(model), program.exported_program.call_spec.out_spec.unflatten(names)


def _linear(input: Any, weight: Any, bias: Any = None) -> Any:
    """A linear layer as the ``MatMul`` that quantisation looks for, never as a ``Gemm``."""
    product = opset20.MatMul(input, opset20.Transpose(weight))
    return product if bias is None else opset20.Add(product, bias)


def _projected_rows(op: Any, table: Any, rows: Any, weight: Any) -> Any:
    return op.MatMul(op.Gather(table, rows, axis=0), weight)


def _rows_of_product(op: Any, table: Any, rows: Any, weight: Any) -> Any:
    """A layer that reads an embedding is multiplied out beforehand, if the table stays small."""
    return op.Gather(op.MatMul(table, weight), rows)


def _is_small(context: Any, table: Any, rows: Any, weight: Any) -> bool:
    matrices = all(
        each.const_value is not None and len(each.shape) == 2 for each in (table, weight)
    )
    return matrices and table.shape[0] * weight.shape[1] <= _LARGEST_FOLDED_TABLE


@contextmanager
def _quiet() -> Iterator[None]:
    """Hide the exporter's remarks on its own internals. The result is checked against torch."""
    levels = {log: log.level for log in map(logging.getLogger, ("torch", "torch.onnx", "onnx_ir"))}
    try:
        for log in levels:
            log.setLevel(logging.ERROR)
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        for log, level in levels.items():
            log.setLevel(level)

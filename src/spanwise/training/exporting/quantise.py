"""Rewrite a graph's large weights in eight bits.

ONNX Runtime's own dynamic quantisation gives a whole batch one scale, so a few outlying values
cost all others their precision, and a text's result depends on its batch. Here each row of a
product's input has its own scale, and channels that run large are first shrunk, with the weights
enlarged to match (SmoothQuant, Xiao et al. 2023).
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from spanwise.structures.scores import Array as Floats
from spanwise.training.exporting.graph import Graph, Value

_SMALLEST = 16_384
"""In numbers. A smaller weight would gain less than quantising its input costs."""
_LEVELS = 127
_WEIGHT_LEVELS = 63
"""Without VNNI, x86 adds two products in 16 bits, which a weight of eight could overflow."""
_TINY = 1e-6
_SENSITIVE = 0.06
"""A product whose result int8 changes by more than this share stays in float."""
_FLOAT_SHARES = (0, 1 / 8, 1 / 4, 1 / 2, 1)


class Layer(NamedTuple):
    """What a product's input is multiplied by, and the relative error that int8 then gives it."""

    shrink: Floats
    error: float


def products(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    """The matrix products with a large weight."""
    large = _large(model)
    return [n for n in model.graph.node if n.op_type == "MatMul" and n.input[1] in large]


def calibrate(model: onnx.ModelProto, inputs: Mapping[str, Floats]) -> dict[str, Layer]:
    """Fit each product, named by its output, to sample rows of its input."""
    weights, layers = _large(model), {}
    for node in products(model):
        rows, weight = inputs[node.input[0]], numpy_helper.to_array(weights[node.input[1]])
        shrink = np.sqrt(_peaks(weight, 1).T / _peaks(rows, 0).clip(min=rows.std() + _TINY))
        rough = np.multiply(*_rounded(rows * shrink, 1, _LEVELS))
        rough = rough @ np.multiply(*_rounded(weight / shrink.T, 0, _WEIGHT_LEVELS))
        exact = rows @ weight
        error = np.linalg.norm(rough - exact) / (np.linalg.norm(exact) + _TINY)
        layers[node.output[0]] = Layer(shrink[0], float(error))
    return layers


def float_choices(layers: Mapping[str, Layer]) -> Iterator[list[str]]:
    """Ever more layers to keep in float, the most sensitive first."""
    ranked = sorted(layers, key=lambda name: -layers[name].error)
    fewest = sum(layer.error > _SENSITIVE for layer in layers.values())
    for count in sorted({fewest + math.ceil(s * (len(ranked) - fewest)) for s in _FLOAT_SHARES}):
        yield ranked[:count]


def quantise(
    model: onnx.ModelProto, layers: Mapping[str, Layer], kept: Collection[str]
) -> onnx.ModelProto:
    """A copy with int8 embedding tables, and int8 products for the ``layers`` not ``kept``."""
    graph, weights = Graph(prefix="int8/"), _large(model)
    for node in model.graph.node:
        axis = next((each.i for each in node.attribute if each.name == "axis"), 0)
        if node.output[0] in layers and node.output[0] not in kept:
            weight = numpy_helper.to_array(weights[node.input[1]])
            result = _product(Value(graph, node.input[0]), weight, layers[node.output[0]].shrink)
        elif node.op_type == "Gather" and axis == 0 and node.input[0] in weights:
            rows = Value(graph, node.input[1])
            table, steps = rounded_rows(numpy_helper.to_array(weights[node.input[0]]))
            found = graph.op("Gather", table, rows).cast(np.float32)
            result = found * graph.op("Gather", steps, rows)
        else:
            graph.proto.node.append(node)
            continue
        graph.proto.node.append(helper.make_node("Identity", [result.name], node.output))
    used = set(_inputs(graph.proto.node))
    graph.proto.initializer.extend(each for each in model.graph.initializer if each.name in used)
    for part in ("input", "output", "value_info"):
        getattr(graph.proto, part).extend(getattr(model.graph, part))
    result_model = graph.model()
    result_model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return result_model


def rounded_rows(table: Floats) -> tuple[np.ndarray, Floats]:
    """A table in int8, and the step of each row."""
    return _rounded(table, 1, _LEVELS)


def _product(rows: Value, weight: Floats, shrink: Floats) -> Value:
    rows *= shrink
    peaks = rows.op("Abs").op("ReduceMax", [-1]) + _TINY
    step, middle = 1 / _LEVELS, np.uint8(128)
    levels = (rows / peaks).op("QuantizeLinear", step, middle)
    matrix, steps = _rounded(weight / shrink[:, None], 0, _WEIGHT_LEVELS)
    inputs = matrix, step, steps[0], middle
    return levels.op("MatMulIntegerToFloat", *inputs, domain="com.microsoft") * peaks


def _large(model: onnx.ModelProto) -> dict[str, onnx.TensorProto]:
    matrices = (t for t in model.graph.initializer if len(t.dims) == 2 and t.data_type == t.FLOAT)
    return {each.name: each for each in matrices if each.dims[0] * each.dims[1] >= _SMALLEST}


def _inputs(nodes: Iterable[onnx.NodeProto]) -> Iterable[str]:
    for node in nodes:
        yield from node.input
        for attribute in node.attribute:
            yield from _inputs(attribute.g.node)


def _peaks(values: Floats, axis: int) -> Floats:
    return np.abs(values).max(axis, keepdims=True) + np.float32(_TINY)


def _rounded(values: Floats, axis: int, levels: int) -> tuple[np.ndarray, Floats]:
    """Integers, and the step that each line of them along an axis counts in."""
    steps = _peaks(values, axis) / np.float32(levels)
    return np.rint(values / steps).astype(np.int8), steps

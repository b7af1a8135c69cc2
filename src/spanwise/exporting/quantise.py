"""Quantise an ONNX graph's large matrix products and embedding tables to int8.

ONNX Runtime's own dynamic quantisation gives a whole batch one scale, so a few outlying values
cost all others their precision, and a text's result depends on its batch. Here each row of a
product's input has its own scale, and channels that run large are first shrunk, with the weights
enlarged to match (SmoothQuant, Xiao et al. 2023).
"""

import math
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from spanwise.exporting.graph import Graph, Value, names_read
from spanwise.jit.arrays import Singles

_SMALLEST = 16_384
"""In numbers. A smaller weight would gain less than quantising its input costs."""
_LEVELS = 127
_WEIGHT_LEVELS = 63
"""Without VNNI, x86 adds two products in 16 bits, which a weight of eight could overflow."""
_TINY = 1e-6
_SENSITIVE = 0.06
"""A product whose result int8 changes by more than this fraction stays in float."""
_FLOAT_FRACTIONS = (0, 1 / 8, 1 / 4, 1 / 2, 1)


class Calibration(NamedTuple):
    """The factors for a product's input channels, and the relative error that int8 then gives."""

    smoothing: Singles
    error: float


def products(model: onnx.ModelProto) -> list[onnx.NodeProto]:
    """The matrix products with a large weight."""
    large = _large(model)
    return [n for n in model.graph.node if n.op_type == "MatMul" and n.input[1] in large]


def calibrate(model: onnx.ModelProto, inputs: Mapping[str, Singles]) -> dict[str, Calibration]:
    """Fit each product, named by its output, to sample rows of its input."""
    weights, layers = _large(model), {}
    for node in products(model):
        rows, weight = inputs[node.input[0]], numpy_helper.to_array(weights[node.input[1]])
        smoothing = np.sqrt(_peaks(weight, 1).T / _peaks(rows, 0).clip(min=rows.std() + _TINY))
        rough = np.multiply(*_quantised(rows * smoothing, 1, _LEVELS))
        rough = rough @ np.multiply(*_quantised(weight / smoothing.T, 0, _WEIGHT_LEVELS))
        exact = rows @ weight
        error = np.linalg.norm(rough - exact) / (np.linalg.norm(exact) + _TINY)
        layers[node.output[0]] = Calibration(smoothing[0], float(error))
    return layers


def float_choices(layers: Mapping[str, Calibration]) -> Iterator[list[str]]:
    """Ever more layers to keep in float, the most sensitive first."""
    ranked = sorted(layers, key=lambda name: -layers[name].error)
    fewest = sum(layer.error > _SENSITIVE for layer in layers.values())
    for count in sorted({fewest + math.ceil(s * (len(ranked) - fewest)) for s in _FLOAT_FRACTIONS}):
        yield ranked[:count]


def quantise(
    model: onnx.ModelProto, layers: Mapping[str, Calibration], kept: Collection[str]
) -> onnx.ModelProto:
    """A copy with int8 embedding tables, and int8 products for the ``layers`` not ``kept``."""
    graph, weights = Graph("int8/"), _large(model)

    @cache  # a table that several nodes read is stored once
    def stored(name: str) -> list[Value]:
        table = numpy_helper.to_array(weights[name])
        return list(map(graph.constant, _quantised(table, 1, _LEVELS)))

    for node in model.graph.node:
        axis = next((each.i for each in node.attribute if each.name == "axis"), 0)
        if node.output[0] in layers and node.output[0] not in kept:
            weight = numpy_helper.to_array(weights[node.input[1]])
            result = _product(Value(graph, node.input[0]), weight, layers[node.output[0]].smoothing)
        elif node.op_type == "Gather" and axis == 0 and node.input[0] in weights:
            rows = Value(graph, node.input[1])
            table, scales = stored(node.input[0])
            found = graph.op("Gather", table, rows).op("Cast", to=onnx.TensorProto.FLOAT)
            result = found * graph.op("Gather", scales, rows)
        else:
            graph.proto.node.append(node)
            continue
        graph.proto.node.append(helper.make_node("Identity", [result.name], node.output))
    used = set(names_read(graph.proto.node))
    graph.proto.initializer.extend(each for each in model.graph.initializer if each.name in used)
    for part in ("input", "output", "value_info"):
        getattr(graph.proto, part).extend(getattr(model.graph, part))
    result_model = graph.model()
    result_model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    return result_model


def _product(rows: Value, weight: Singles, smoothing: Singles) -> Value:
    rows *= smoothing
    peaks = rows.op("Abs").op("ReduceMax", [-1]) + _TINY
    scale, zero_point = 1 / _LEVELS, np.uint8(128)
    levels = (rows / peaks).op("QuantizeLinear", scale, zero_point)
    matrix, scales = _quantised(weight / smoothing[:, None], 0, _WEIGHT_LEVELS)
    inputs = matrix, scale, scales[0], zero_point
    return levels.op("MatMulIntegerToFloat", *inputs, domain="com.microsoft") * peaks


def _large(model: onnx.ModelProto) -> dict[str, onnx.TensorProto]:
    matrices = (t for t in model.graph.initializer if len(t.dims) == 2 and t.data_type == t.FLOAT)
    return {each.name: each for each in matrices if each.dims[0] * each.dims[1] >= _SMALLEST}


def _peaks(values: Singles, axis: int) -> Singles:
    return np.abs(values).max(axis, keepdims=True) + np.float32(_TINY)


def _quantised(values: Singles, axis: int, levels: int) -> tuple[np.ndarray, Singles]:
    """Integers, and the scale of each line of them along an axis."""
    scales = _peaks(values, axis) / np.float32(levels)
    return np.rint(values / scales).astype(np.int8), scales

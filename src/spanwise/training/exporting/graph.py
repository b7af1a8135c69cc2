"""Write an ONNX graph as expressions: ``graph.op("Tanh", left + right)``."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor, nn

OPSET = 20
_IR_VERSION = 9
_END = 2**62


@dataclass(frozen=True)
class Value:
    """A tensor in a graph. A Python float beside it is a float32, and an int an int64."""

    graph: "Graph"
    name: str

    def __add__(self, other: Any) -> "Value":
        return self.op("Add", other)

    def __sub__(self, other: Any) -> "Value":
        return self.op("Sub", other)

    def __mul__(self, other: Any) -> "Value":
        return self.op("Mul", other)

    def __truediv__(self, other: Any) -> "Value":
        return self.op("Div", other)

    def op(self, kind: str, *others: Any, **attributes: Any) -> "Value":
        """Apply an operator whose first input is this value."""
        return self.graph.op(kind, self, *others, **attributes)

    def cast(self, dtype: type) -> "Value":
        return self.op("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))

    def size(self, axis: int) -> "Value":
        """The length of an axis, as a scalar."""
        return self.op("Shape").op("Gather", axis)

    def chunks(self, parts: int) -> list["Value"]:
        """Equal parts of the last axis."""
        return self.graph.ops("Split", [self], parts, axis=-1, num_outputs=parts)

    def part(self, axis: int, start: int, end: int = _END) -> "Value":
        return self.op("Slice", [start], [end], [axis])

    def padded(self, axis: int, before: int, after: int) -> "Value":
        """With zeros at the ends of an axis."""
        return self.op("Pad", [before, after], None, [axis])

    def take(self, places: "Value") -> "Value":
        """Rows of [B, N, size], by their places in the flattened [B * N]."""
        return self.op("Flatten", axis=2).op("Gather", places)

    def through(self, layer: Any) -> "Value":
        """Apply a linear layer or a layer norm."""
        if isinstance(layer, nn.LayerNorm):
            return self.op("LayerNormalization", layer.weight, layer.bias, epsilon=layer.eps)
        product = self.op("MatMul", layer.weight.T)
        return product if layer.bias is None else product + layer.bias


class Graph:
    """Nodes in the order of their making. The body of a loop has its ``outer`` graph's names."""

    def __init__(self, outer: "Graph | None" = None, *, prefix: str = "") -> None:
        self._prefix = prefix
        self.proto = onnx.GraphProto(name="spanwise" if outer is None else "body")
        self._numbers: Iterator[int] = count() if outer is None else outer._numbers

    def input(self, name: str, dtype: type = np.int64) -> Value:
        """An input, declared on first use."""
        if all(known.name != name for known in self.proto.input):
            self.proto.input.append(_declaration(name, dtype))
        return Value(self, name)

    def output(self, name: str, value: Any, shape: Sequence[int | str] | None = None) -> None:
        """Declare a float32 output. That of a loop's body needs its shape."""
        self.proto.node.append(helper.make_node("Identity", [self._name(value)], [name]))
        self.proto.output.append(_declaration(name, np.float32, shape))

    def constant(self, value: Any) -> Value:
        array = np.asarray(value.detach().numpy() if isinstance(value, Tensor) else value)
        if isinstance(value, float):
            array = array.astype(np.float32)
        name = f"{self._prefix}c{next(self._numbers)}"
        self.proto.initializer.append(numpy_helper.from_array(array, name))
        return Value(self, name)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        """Add a node with one output. ``None`` leaves an optional input out."""
        return self.ops(kind, inputs, 1, **attributes)[0]

    def ops(self, kind: str, inputs: Sequence[Any], outputs: int, **attributes: Any) -> list[Value]:
        """Add a node with several outputs."""
        names = [f"{self._prefix}v{next(self._numbers)}" for _ in range(outputs)]
        sources = [self._name(value) for value in inputs]
        self.proto.node.append(helper.make_node(kind, sources, names, **attributes))
        return [Value(self, name) for name in names]

    def model(self) -> onnx.ModelProto:
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(self.proto, opset_imports=opsets, ir_version=_IR_VERSION)

    def _name(self, value: Any) -> str:
        if value is None:
            return ""
        return (value if isinstance(value, Value) else self.constant(value)).name


def _declaration(
    name: str, dtype: type, shape: Sequence[int | str] | None = None
) -> onnx.ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, shape)

"""Write ONNX nodes as expressions, and cut a graph down to what some of its outputs need."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor, nn

OPSET = 20
_IR_VERSION = 9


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

    def chunks(self, parts: int) -> list["Value"]:
        """Equal parts of the last axis."""
        return self.graph.ops("Split", [self], parts, axis=-1, num_outputs=parts)

    def through(self, layer: nn.Linear) -> "Value":
        product = self.op("MatMul", layer.weight.T)
        return product if layer.bias is None else product + layer.bias


class Graph:
    """Nodes in the order of their making. ``prefix`` keeps their names apart from others'."""

    def __init__(self, prefix: str = "") -> None:
        self.proto = onnx.GraphProto(name="spanwise")
        self._names = (f"{prefix}{number}" for number in count())

    def input(self, name: str) -> Value:
        """Declare a float32 input."""
        self.proto.input.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
        return Value(self, name)

    def output(self, name: str, value: Any, shape: Sequence[int | str] | None = None) -> None:
        """Declare a float32 output. That of a loop's body needs its shape."""
        self.proto.node.append(helper.make_node("Identity", [self._name(value)], [name]))
        self.proto.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape))

    def constant(self, value: Any) -> Value:
        array = np.asarray(value.detach().numpy() if isinstance(value, Tensor) else value)
        if isinstance(value, float):
            array = array.astype(np.float32)
        name = next(self._names)
        self.proto.initializer.append(numpy_helper.from_array(array, name))
        return Value(self, name)

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> Value:
        """Add a node with one output. ``None`` leaves an optional input out."""
        return self.ops(kind, inputs, 1, **attributes)[0]

    def ops(self, kind: str, inputs: Sequence[Any], outputs: int, **attributes: Any) -> list[Value]:
        """Add a node with several outputs."""
        names = [next(self._names) for _ in range(outputs)]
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


def subgraph(model: onnx.ModelProto, outputs: Mapping[str, str]) -> onnx.ModelProto:
    """The part of a model that computes some of its values, which ``outputs`` has by new names."""
    graph, needed, nodes = Graph(), set(outputs.values()), []
    for node in reversed(model.graph.node):
        if needed.intersection(node.output):
            needed.update(names_read([node]))
            nodes.append(node)
    graph.proto.node.extend(reversed(nodes))
    for part in ("input", "initializer", "value_info"):
        getattr(graph.proto, part).extend(x for x in getattr(model.graph, part) if x.name in needed)
    for name, source in outputs.items():
        graph.output(name, Value(graph, source))
    return graph.model()


def names_read(nodes: Iterable[onnx.NodeProto]) -> Iterator[str]:
    """The inputs of some nodes, and of the nodes in their loops and branches."""
    for node in nodes:
        yield from filter(None, node.input)
        for attribute in node.attribute:
            yield from names_read(attribute.g.node)

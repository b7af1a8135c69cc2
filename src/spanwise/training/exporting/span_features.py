"""The span features of ``nn`` in ONNX."""

from typing import Any, NamedTuple

import numpy as np

from spanwise.nn.span_features import ATTENTION_BOUND, SpanFeatures
from spanwise.training.exporting.graph import Graph, Value
from spanwise.training.exporting.layers import lstm


class Spans(NamedTuple):
    """The places of S spans' first and last units, in the flattened [B * N]."""

    first: Value
    last: Value

    @classmethod
    def given(cls, graph: Graph, prefix: str = "") -> "Spans":
        return cls(graph.input(f"{prefix}first"), graph.input(f"{prefix}last"))

    def difference(self, fence: Value) -> Value:
        """``fence[end] - fence[start]``, for values [B, N + 1, size] between the units."""
        item = self.first / (fence.size(1) - 1)
        return fence.take(self.last + item + 1) - fence.take(self.first + item)


def span_features(features: SpanFeatures, states: Value, spans: Spans) -> Value:
    """[S, size], from states that are zero in the padding."""
    first, *rest = (_KINDS[kind](feature, states, spans) for kind, feature in features.items())
    return sum(rest, first)


def _boundaries(layers: Any, states: Value, spans: Spans) -> Value:
    first = states.through(layers.first).take(spans.first)
    return first + states.through(layers.last).take(spans.last)


def _endpoints(feature: Any, states: Value, spans: Spans) -> Value:
    product = states.take(spans.first) * states.take(spans.last)
    return _boundaries(feature.boundaries, states, spans) + product.through(feature.product)


def _subtraction(feature: Any, states: Value, spans: Spans) -> Value:
    ahead, back = states.chunks(2)
    posts = ahead.padded(1, 1, 0).op("Concat", back.op("Neg").padded(1, 0, 1), axis=2)
    return spans.difference(posts.through(feature.project))


def _attention(feature: Any, states: Value, spans: Spans) -> Value:
    def total(values: Value) -> Value:
        running = values.cast(np.float64).op("CumSum", 1).padded(1, 1, 0)
        return spans.difference(running).cast(np.float32)

    salience = states.through(feature.salience[0]).op("Relu").through(feature.salience[2])
    weights = ((salience / ATTENTION_BOUND).op("Tanh") * ATTENTION_BOUND).op("Exp")
    attended = total(weights * states.through(feature.project)) / total(weights)
    return _boundaries(feature.boundaries, states, spans) + attended


def _rnn(feature: Any, states: Value, spans: Spans) -> Value:
    """An LSTM runs from every unit for as long as the widest span."""
    graph, extra = states.graph, spans.last - spans.first
    units = states.through(feature.narrow).op("Flatten", axis=2)
    places, reach = units.size(0), extra.padded(0, 1, 0).op("ReduceMax", keepdims=0) + 1
    times = graph.op("Range", 0, reach, 1).op("Unsqueeze", [1])
    ends = []
    for layer, step, origins in ((feature.ahead, 1, spans.first), (feature.back, -1, spans.last)):
        read = (times * step + graph.op("Range", 0, places, 1)).op("Clip", 0, places - 1)
        runs = lstm(units.op("Gather", read), [layer]).op("Flatten", axis=3)
        ends.append(runs.op("Gather", extra * places + origins))
    return graph.op("Concat", *ends, axis=1).through(feature.project)


_KINDS = {
    "endpoints": _endpoints,
    "subtraction": _subtraction,
    "attention": _attention,
    "rnn": _rnn,
}

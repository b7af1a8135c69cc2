"""The heads of ``nn`` in ONNX. Each scores a list of spans, [S, chart columns]."""

from typing import Any

import numpy as np
import torch

from spanwise.architecture import WINDOW
from spanwise.nn.joint import JointHead
from spanwise.nn.span_head import SpanHead
from spanwise.nn.tag_head import LEAST_PROBABILITY, BioCRFHead, ImportedHead
from spanwise.training.exporting.graph import Graph, Value
from spanwise.training.exporting.layers import Words
from spanwise.training.exporting.span_features import Spans, span_features


def span_graph(head: Any, words: Words | None) -> Graph:
    """The outputs ``scores`` and, if the head has them, ``transitions``."""
    graph, transitions = Graph(prefix="spans/"), None
    states, spans = graph.input("states", np.float32), Spans.given(graph)
    if isinstance(head, SpanHead):
        scores, transitions = _span(head, states, spans, words), head.transitions
        if head.tag is not None:
            scores += _tags(head, states, spans)
    elif isinstance(head, JointHead):
        scores, transitions = _pruner(head, states, spans, words), head.pruner.transitions
    else:
        scores = _tags(head, states, spans)
    if isinstance(head, BioCRFHead):
        scores = _by_last_tag(head, scores, spans)
        graph.output("transitions", head.transition_scores())
    elif transitions is not None:
        graph.output("transitions", transitions)
    graph.output("scores", scores)
    return graph


def forest_graph(head: JointHead, words: Words | None) -> Graph:
    """The tables from which ``compiled.rectified`` scores atoms and branches."""
    graph, atoms = Graph(prefix="forest/"), head.atoms
    states, spans = graph.input("states", np.float32), Spans.given(graph)
    hidden = span_features(atoms.features, states, spans) + _by_width(atoms.length(), spans)
    graph.output("leaves", _with_words(hidden, head, atoms.word, words))
    graph.output("previous", atoms.previous().roll(-1, 0))
    graph.output("labels", atoms.label())
    graph.output("atom_output", atoms.output)
    if head.rules is not None:
        children = span_features(head.rules.features, states, Spans.given(graph, "child_"))
        for name, side in zip(("left", "right"), children.chunks(2), strict=True):
            graph.output(name, side)
        graph.output("rules", head.rules.rule() + head.rules.label()[head.rules.parents])
        graph.output("rule_output", head.rules.output)
    return graph


def _span(head: SpanHead, states: Value, spans: Spans, words: Words | None) -> Value:
    hidden = span_features(head.features, states, spans)
    hidden = _with_words(hidden, head, head.word_projection, words).op("Tanh")
    if head.label is None:
        return hidden.through(head.composition)
    for_composition, for_label = hidden.chunks(2)
    return for_composition.through(head.composition) + for_label.through(head.label)


def _pruner(head: JointHead, states: Value, spans: Spans, words: Words | None) -> Value:
    pruner, size = head.pruner, head.pruner.output.in_features
    first, last, within = (states.through(part) for part in pruner.units)
    total = first.take(spans.first) + last.take(spans.last) + _by_width(pruner.width, spans)
    total = _with_words(total, head, pruner.word, words)
    linear = total.part(1, size) + spans.difference(within.op("CumSum", 1).padded(1, 1, 0))
    return linear + total.part(1, 0, size).op("Relu").through(pruner.output)


def _tags(head: Any, states: Value, spans: Spans) -> Value:
    if isinstance(head, ImportedHead):
        shares = states.through(head.tag).op("Softmax", axis=2)
        begin, inside, is_open = (shares.op("MatMul", role) for role in head.roles)
        begin += inside - inside * is_open.part(1, 0, -1).padded(1, 1, 0)
        begin, inside = (each.op("Max", LEAST_PROBABILITY).op("Log") for each in (begin, inside))
    else:
        tags = states.through(head.tag).op("Reshape", [0, 0, -1, 2])
        begin, inside = (tags.op("Gather", tag, axis=3) for tag in (0, 1))
    running = inside.cast(np.float64).op("CumSum", 1).padded(1, 1, 0)
    return (begin - inside).take(spans.first) + spans.difference(running).cast(np.float32)


def _by_last_tag(head: BioCRFHead, scores: Value, spans: Spans) -> Value:
    extra, steps = torch.arange(WINDOW)[:, None], head.transitions
    inner = (extra > 0) * (steps[::2, 1::2].diag() + (extra - 1) * steps[1::2, 1::2].diag())
    single = extra == 0
    table = torch.stack([inner.where(single, -torch.inf), inner.where(~single, -torch.inf)], -1)
    return (scores.op("Unsqueeze", [2]) + _by_width(table, spans)).op("Flatten")


def _by_width(table: torch.Tensor, spans: Spans) -> Value:
    extra = (spans.last - spans.first).op("Min", len(table) - 1)
    return extra.graph.op("Gather", table, extra)


def _with_words(hidden: Value, head: Any, layer: Any, words: Words | None) -> Value:
    if words is None:
        return hidden
    return hidden + words.projected(hidden.graph.input("span_words", np.int32), head.words, layer)

"""The head of Lexical Unit Analysis (Li et al., 2021): a composition and a label score a span."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

from spanwise.architecture import SpanSpec
from spanwise.nn import fused_head
from spanwise.nn.gate import Gate
from spanwise.nn.head import Head, HeadParts, sum_tags
from spanwise.nn.inputs import SpanInputs
from spanwise.nn.span_features import Endpoints, SpanFeatures

NESTED_PRIOR = -6.0
"""Nested spans hardly compete, so each starts as unlikely (Lin et al., 2017, sec. 4.1)."""


class GatedHead(Head):
    """What the heads of a ``SpanSpec`` may have: a gate, and a matrix of label correlations."""

    def __init__(self, spec: SpanSpec, parts: HeadParts) -> None:
        super().__init__()
        count = len(parts.labels)
        self.gate = Gate(parts.input_size, parts.labels, spec.gate) if spec.gate else None
        correlated = count > 1 and spec.label_correlation
        self.transitions = nn.Parameter(torch.zeros(count, count)) if correlated else None

    def transition_scores(self) -> Tensor | None:
        return self.transitions


class SpanHead(GatedHead):
    """A composition score plus a label score: ``v . tanh(W_c span) + v_t . tanh(W_l span)``.

    With a single label, as in word segmentation, only the composition score remains.
    ``unit_scores`` adds a linear score for each unit, as the first of its span or a later one.
    """

    def __init__(self, spec: SpanSpec, parts: HeadParts) -> None:
        super().__init__(spec, parts)
        labels, input_size, words = parts
        count, labelled = len(labels), len(labels) > 1
        both = spec.hidden_size * (1 + labelled)
        self.features = SpanFeatures(spec.span_features, input_size, both)
        self.words = words
        self.word_projection = None if words is None else nn.Linear(words.size, both, bias=False)
        self.composition = nn.Linear(spec.hidden_size, 1)
        self.label = nn.Linear(spec.hidden_size, count) if labelled else None
        self.tag = nn.Linear(input_size, 2 * count) if spec.unit_scores else None
        if spec.nested:
            is_entity = torch.from_numpy(labels.is_kind("entity"))
            (self.label or self.composition).bias.data[is_entity] = NESTED_PRIOR
            if self.tag is not None:
                nn.init.zeros_(self.tag.weight)

    def score_spans(self, states: Tensor, spans: SpanInputs) -> Tensor:
        fused = "endpoints" in self.features and fused_head.applies(states)
        scores = (self._fused_scores if fused else self._scores)(states, spans)
        return scores if self.tag is None else scores + sum_tags(self.tag(states), spans)

    def _scores(self, states: Tensor, spans: SpanInputs) -> Tensor:
        hidden, *rest = self._terms(self.features.values(), states, spans)
        hidden = sum(rest, hidden).tanh()
        if self.label is None:
            return self.composition(hidden).float()
        for_composition, for_label = hidden.chunk(2, dim=1)
        return self.composition(for_composition).float() + self.label(for_label)

    def _fused_scores(self, states: Tensor, spans: SpanInputs) -> Tensor:
        """The same as ``_scores``. The composition score's weights are added to each label's."""
        ends = self.features["endpoints"]
        assert isinstance(ends, Endpoints)
        others = self._terms((f for f in self.features.values() if f is not ends), states, spans)
        weight: Tensor = self.composition.weight
        bias: Tensor = self.composition.bias
        if self.label is not None:
            weight = torch.cat([weight.expand_as(self.label.weight), self.label.weight], dim=1)
            bias = bias + self.label.bias
        units, rest = states.flatten(0, 1), sum(others[1:], others[0]) if others else None
        tables = units, ends.boundaries.first(units), ends.boundaries.last(units)
        weights = ends.product.weight, weight
        return fused_head.FusedScores.apply(spans.first, spans.last, *tables, *weights, rest) + bias

    def _terms(
        self, features: Iterable[nn.Module], states: Tensor, spans: SpanInputs
    ) -> list[Tensor]:
        """[S, hidden] What each of some features, and the lexicon, adds to the hidden layer."""
        terms = [feature(states, spans) for feature in features]
        if self.words is not None and self.word_projection is not None:
            terms.append(self.word_projection(self.words(spans.span_words)))
        return terms

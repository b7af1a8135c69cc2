"""The head of Lexical Unit Analysis (Li et al., 2021): a composition and a label score a span."""

import torch
from torch import Tensor, nn

from spanwise.architecture import SpanSpec
from spanwise.nn.gate import Gate
from spanwise.nn.head import Head, HeadParts, sum_tags
from spanwise.nn.inputs import SpanInputs
from spanwise.nn.span_features import SpanFeatures

_NESTED_PRIOR = -6.0


class SpanHead(Head):
    """``v . tanh(W_c span) + v_t . tanh(W_l span)``, and a matrix of label correlations.

    With a single label, as in word segmentation, only the composition score remains.
    ``unit_scores`` adds a linear score for each unit, as the first of its span or a later one.
    """

    def __init__(self, spec: SpanSpec, parts: HeadParts) -> None:
        super().__init__()
        labels, input_size, words = parts
        count, labelled = len(labels), len(labels) > 1
        both = spec.hidden_size * (1 + labelled)
        self.gate = Gate(input_size, labels, spec.gate) if spec.gate else None
        self.features = SpanFeatures(spec.span_features, input_size, both)
        self.words = words
        self.word_projection = None if words is None else nn.Linear(words.size, both, bias=False)
        self.composition = nn.Linear(spec.hidden_size, 1)
        self.label = nn.Linear(spec.hidden_size, count) if labelled else None
        correlated = labelled and spec.label_correlation
        self.transitions = nn.Parameter(torch.zeros(count, count)) if correlated else None
        self.tag = nn.Linear(input_size, 2 * count) if spec.unit_scores else None
        if spec.nested:
            self._start_sparse(torch.tensor([label.kind == "entity" for label in labels]))

    @torch.no_grad()
    def _start_sparse(self, is_entity: Tensor) -> None:
        """Nested spans hardly compete, so each starts as unlikely (Lin et al., 2017, sec. 4.1)."""
        (self.label or self.composition).bias[is_entity] = _NESTED_PRIOR
        if self.tag is not None:
            self.tag.weight.zero_()

    def score_spans(self, states: Tensor, spans: SpanInputs) -> Tensor:
        hidden = self.features(states, spans)
        if self.words is not None and self.word_projection is not None:
            hidden = hidden + self.word_projection(self.words(spans.span_words))
        if self.label is None:
            scores = self.composition(hidden.tanh()).float()
        else:
            for_composition, for_label = hidden.tanh().chunk(2, dim=1)
            scores = self.composition(for_composition).float() + self.label(for_label)
        return scores if self.tag is None else scores + sum_tags(self.tag(states), spans)

    def transition_scores(self) -> Tensor | None:
        return self.transitions

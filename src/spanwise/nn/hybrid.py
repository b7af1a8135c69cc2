"""The hybrid head, whose span scores are linear in the states of all of a span's units."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from spanwise.architecture import SpanSpec
from spanwise.labels import LabelSet
from spanwise.nn.head import HeadParts
from spanwise.nn.inputs import SpanInputs, take
from spanwise.nn.span_head import NESTED_PRIOR, GatedHead, SpanHead

_ROLES = 6
"""A unit is the first of a span's several, an inner one, the last or the only one, or it lies just
before the span or just after it."""
_INSIDE = 4


class HybridHead(GatedHead):
    """The hybrid scores alone. It reads no span features and no lexicon."""

    def __init__(self, spec: SpanSpec, parts: HeadParts) -> None:
        super().__init__(spec, parts)
        self.hybrid = HybridScores(parts.input_size, parts.labels, nested=spec.nested)

    def score_spans(self, states: Tensor, spans: SpanInputs) -> Tensor:
        return self.hybrid(states, spans)


class HybridSpanHead(SpanHead):
    """The paper's scoring network, with the hybrid scores in place of its unit scores."""

    def __init__(self, spec: SpanSpec, parts: HeadParts) -> None:
        super().__init__(spec.model_copy(update={"unit_scores": False, "nested": False}), parts)
        self.hybrid = HybridScores(parts.input_size, parts.labels, nested=spec.nested)

    def score_spans(self, states: Tensor, spans: SpanInputs) -> Tensor:
        return super().score_spans(states, spans) + self.hybrid(states, spans)


class HybridScores(nn.Module):
    """A score for each unit by its role for the span, one for their mean, and one for the width.

    A unit's score is a sum: a term for its role and the label together, as in a BIOES tagger, one
    for its role under any label, and inside the span one for the label in any role. The last two
    let rare labels and roles learn from common ones. All weights start at zero, since few examples
    would not wear off a random start.
    """

    is_span: Tensor

    def __init__(self, input_size: int, labels: LabelSet, *, nested: bool) -> None:
        super().__init__()
        # For each label: the roles, any role inside, and the mean. Without biases, the padding
        # after a span scores nothing, as the end of a batch's longest sentence does.
        self.own = nn.Linear(input_size, len(labels) * (_ROLES + 2), bias=False)
        self.shared = nn.Linear(input_size, _ROLES, bias=False)
        self.widths = nn.Parameter(torch.zeros(labels.max_width, len(labels)))
        is_span = torch.from_numpy(~labels.is_kind("outside")).float()
        self.register_buffer("is_span", is_span, persistent=False)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)
        if nested:
            self.widths.data[:, torch.from_numpy(labels.is_kind("entity"))] = NESTED_PRIOR

    def forward(self, states: Tensor, spans: SpanInputs) -> Tensor:
        """[S, C] from states [B, N, size]. With running sums, all widths cost the same."""
        own = self.own(states).float().unflatten(2, (-1, _ROLES + 2))
        shared = self.shared(states).float()[:, :, None] * self.is_span[:, None]
        roles = own[..., :_ROLES] + shared
        first, inner, last, only = (roles[..., :_INSIDE] + own[..., _ROLES, None]).unbind(3)
        summed = torch.cat([inner, own[..., -1]], dim=2).double().cumsum(1)
        inners, total = spans.difference(functional.pad(summed, (0, 0, 1, 0))).float().chunk(2, 1)
        several = inners + take(first - inner, spans.first) + take(last - inner, spans.last)
        width = (spans.last - spans.first + 1)[:, None]
        units = torch.where(width == 1, take(only, spans.first), several)
        before = take(functional.pad(roles[..., _INSIDE], (0, 0, 1, -1)), spans.first)
        after = take(functional.pad(roles[..., _INSIDE + 1], (0, 0, -1, 1)), spans.last)
        return units + (before + after) * self.is_span + total / width + spans.by_width(self.widths)

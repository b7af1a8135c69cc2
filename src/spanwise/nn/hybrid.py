"""Span scores that are linear in the states of all of a span's units."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from spanwise.architecture import Label
from spanwise.nn.inputs import SpanInputs, take

_PLACES = 4
"""A unit is the first of a span's several, an inner one, the last, or the only one."""


class HybridScores(nn.Module):
    """A score for each unit by its place in the span, one for their mean, and one for the width.

    A unit's score is the sum of three terms: one for its place and label together, as in a BIOES
    tagger, one for its label at any place, and one for its place under any label. The last two let
    rare labels and places learn from common ones. All weights start at zero, since few examples
    would not wear off a random start.
    """

    is_span: Tensor

    def __init__(self, input_size: int, labels: Sequence[Label]) -> None:
        super().__init__()
        # For each label: its places, any place, and the mean.
        self.own = nn.Linear(input_size, len(labels) * (_PLACES + 2))
        self.shared = nn.Linear(input_size, _PLACES)
        widest = max(label.max_width for label in labels)
        self.widths = nn.Parameter(torch.zeros(widest, len(labels)))
        is_span = torch.tensor([[float(label.kind != "outside")] for label in labels])
        self.register_buffer("is_span", is_span, persistent=False)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)

    def forward(self, states: Tensor, spans: SpanInputs) -> Tensor:
        """[S, C] from states [B, N, size]. With running sums, all widths cost the same."""
        own = self.own(states).float().unflatten(2, (-1, _PLACES + 2))
        shared = self.shared(states).float()[:, :, None] * self.is_span
        places = own[..., :_PLACES] + own[..., _PLACES, None] + shared
        first, inner, last, only = places.unbind(3)
        summed = torch.cat([inner, own[..., -1]], dim=2).double().cumsum(1)
        inners, total = spans.difference(functional.pad(summed, (0, 0, 1, 0))).float().chunk(2, 1)
        several = inners + take(first - inner, spans.first) + take(last - inner, spans.last)
        width = (spans.last - spans.first + 1)[:, None]
        units = torch.where(width == 1, take(only, spans.first), several)
        return units + total / width + spans.by_width(self.widths)

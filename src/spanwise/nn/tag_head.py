"""The baselines: a BIO tag for each unit, chosen by a softmax or by a linear-chain CRF.

Label ``c`` has the tags ``2c`` (B) and ``2c + 1`` (I). Each head also restates its tag scores as a
chart of segments, so it is decoded like any other model and its output is well formed.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from spanwise.crf import SemiCRF
from spanwise.nn.inputs import Inputs

Gold = Sequence[Sequence[tuple[int, int, int]]]

LEAST_SHARE = 1e-12


class SoftmaxHead(nn.Module):
    """Tags that are learnt independently of each other."""

    def __init__(self, *, input_size: int, labels: int) -> None:
        super().__init__()
        self.tag = nn.Linear(input_size, 2 * labels)

    def chart(self, states: Tensor, inputs: Inputs) -> tuple[Tensor, None]:
        """Segment scores [B, N, W, C]."""
        scores = _sum_tags(self.tag(states).float(), inputs.allowed.shape[2])
        return scores.masked_fill(~inputs.allowed, -torch.inf), None

    def loss(self, states: Tensor, inputs: Inputs, gold: Gold) -> Tensor:
        """The cross-entropy of each sentence's tags, [B]."""
        tags = [_tags(segments) for segments in gold]
        padded = [row + [-100] * (states.shape[1] - len(row)) for row in tags]
        target = torch.tensor(padded, device=states.device)
        scores = self.tag(states).float().flatten(0, 1)
        losses = functional.cross_entropy(scores, target.flatten(), reduction="none")
        return losses.view_as(target).sum(1)


class ImportedHead(nn.Module):
    """The last layer of a token classifier from elsewhere, whose tags may be in any scheme.

    A tag that goes on with a span may also begin one, as far as the unit before leaves none open.
    That is how IOB1 and IO are meant, and how conlleval reads a stray tag.
    """

    roles: Tensor

    def __init__(self, *, input_size: int, roles: NDArray[np.float32]) -> None:
        super().__init__()
        self.tag = nn.Linear(input_size, roles.shape[1])
        self.register_buffer("roles", torch.from_numpy(roles), persistent=False)

    def chart(self, states: Tensor, inputs: Inputs) -> tuple[Tensor, None]:
        """Segment scores [B, N, W, C]."""
        shares = self.tag(states).float().softmax(2)
        begin, inside, is_open = (shares @ role for role in self.roles)
        begin = begin + inside * (1 - functional.pad(is_open[:, :-1], (0, 0, 1, 0)))
        tags = torch.stack([begin, inside], dim=3).flatten(2).clamp(min=LEAST_SHARE).log()
        scores = _sum_tags(tags, inputs.allowed.shape[2])
        return scores.masked_fill(~inputs.allowed, -torch.inf), None


class BioCRFHead(nn.Module):
    """A linear-chain CRF over well-formed tag sequences."""

    def __init__(self, *, input_size: int, labels: int) -> None:
        super().__init__()
        self.tag = nn.Linear(input_size, 2 * labels)
        self.transitions = nn.Parameter(torch.zeros(2 * labels, 2 * labels))

    def chart(self, states: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Segment scores [B, N, W, 2C], and transitions. A segment's column is its last tag."""
        width = inputs.allowed.shape[2]
        extra = torch.arange(width, device=states.device)[:, None]
        scores = _sum_tags(self.tag(states).float(), width) + self.inner_transitions(width)
        allowed = torch.stack([inputs.allowed & (extra == 0), inputs.allowed & (extra > 0)], -1)
        chart = torch.where(allowed, scores[..., None], -torch.inf).flatten(3)
        return chart, self.segment_transitions()

    def inner_transitions(self, width: int) -> Tensor:
        """[W, C] The sum of the transitions within a segment."""
        extra = torch.arange(width, device=self.transitions.device)[:, None]
        onset, onward = self.transitions[::2, 1::2].diag(), self.transitions[1::2, 1::2].diag()
        return (extra > 0) * onset + (extra - 1).clamp(min=0) * onward

    def segment_transitions(self) -> Tensor:
        """[2C, 2C] The transitions between a chart's columns."""
        return self.transitions[:, ::2].repeat_interleave(2, dim=1)

    def loss(self, states: Tensor, inputs: Inputs, gold: Gold) -> Tensor:
        """The negative log-likelihood of each sentence's tags, [B]."""
        tags = torch.arange(len(self.transitions), device=states.device)
        inside = tags % 2 == 1
        stray = inside & (tags[:, None] // 2 != tags // 2)
        opening = (torch.arange(states.shape[1], device=states.device) == 0)[:, None] & inside
        scores = self.tag(states).float().masked_fill(opening, -torch.inf)
        transitions = self.transitions.masked_fill(stray, -torch.inf)
        paths = [[(at, at + 1, tag) for at, tag in enumerate(_tags(each))] for each in gold]
        return -SemiCRF(scores[:, :, None], transitions, inputs.lengths).log_prob(paths)


def _tags(segments: Sequence[tuple[int, int, int]]) -> list[int]:
    return [2 * label + (at > start) for start, end, label in segments for at in range(start, end)]


def _sum_tags(scores: Tensor, width: int) -> Tensor:
    """From tag scores [B, N, 2C] to the sum over each segment's tags, [B, N, W, C]."""
    begin, inside = scores[..., ::2], scores[..., 1::2]
    following = functional.pad(inside, (0, 0, 0, width - 1)).unfold(1, width, 1).transpose(2, 3)
    return torch.cat([begin[:, :, None], following[:, :, 1:]], dim=2).cumsum(2)

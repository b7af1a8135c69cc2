"""Heads that tag each unit: the softmax and BIO-CRF baselines, and an imported classifier's.

Label ``c`` has the tags ``2c`` (B) and ``2c + 1`` (I). A span scores the sum of its tags, so these
heads are decoded like any other and their output is well formed.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from spanwise.architecture import ImportedSpec, TaggerSpec
from spanwise.crf import SemiCRF
from spanwise.crf.cuda import backend_for
from spanwise.nn.head import Head, HeadParts, sum_tags
from spanwise.nn.inputs import SpanInputs
from spanwise.text.grammar import GoldAnalysis
from spanwise.text.tagsets import roles

LEAST_PROBABILITY = 1e-12


class SoftmaxHead(Head):
    """Tags that are learnt independently of each other."""

    def __init__(self, spec: TaggerSpec, parts: HeadParts) -> None:
        super().__init__()
        self.tag = nn.Linear(parts.input_size, 2 * len(parts.labels))

    def score_spans(self, states: Tensor, spans: SpanInputs) -> Tensor:
        return sum_tags(self.tag(states), spans)

    def tag_loss(self, states: Tensor, gold: Sequence[GoldAnalysis]) -> Tensor:
        """[B] The loss of whole analyses, which a tagger learns without scoring any span."""
        padded = [row + [-100] * (states.shape[1] - len(row)) for row in map(_tags, gold)]
        target = torch.tensor(padded, device=states.device)
        scores = self.tag(states).float().flatten(0, 1)
        losses = functional.cross_entropy(scores, target.flatten(), reduction="none")
        return losses.view_as(target).sum(1)


class BioCRFHead(SoftmaxHead):
    """A linear-chain CRF over well-formed tag sequences. A span's column is its last tag."""

    def __init__(self, spec: TaggerSpec, parts: HeadParts) -> None:
        super().__init__(spec, parts)
        self.transitions = nn.Parameter(torch.zeros(2 * len(parts.labels), 2 * len(parts.labels)))

    def score_spans(self, states: Tensor, spans: SpanInputs) -> Tensor:
        extra, scores = (spans.last - spans.first)[:, None], super().score_spans(states, spans)
        onset, onward = self.transitions[::2, 1::2].diag(), self.transitions[1::2, 1::2].diag()
        longer = (scores + onset + (extra - 1) * onward).masked_fill(extra == 0, -torch.inf)
        return torch.stack([scores.masked_fill(extra > 0, -torch.inf), longer], dim=2).flatten(1)

    def transition_scores(self) -> Tensor:
        return self.transitions[:, ::2].repeat_interleave(2, dim=1)

    def tag_loss(self, states: Tensor, gold: Sequence[GoldAnalysis]) -> Tensor:
        tags = torch.arange(len(self.transitions), device=states.device)
        inside = tags % 2 == 1
        stray = inside & (tags[:, None] // 2 != tags // 2)
        opening = (torch.arange(states.shape[1], device=states.device) == 0)[:, None] & inside
        scores = self.tag(states).float().masked_fill(opening, -torch.inf)
        transitions = self.transitions.masked_fill(stray, -torch.inf)
        paths = [[(at, at + 1, tag) for at, tag in enumerate(_tags(each))] for each in gold]
        lengths = np.array([len(path) for path in paths])
        chain = SemiCRF(scores[:, :, None], transitions, lengths, backend=backend_for(scores))
        return -chain.log_prob(paths)


class ImportedHead(Head):
    """The last layer of a token classifier from elsewhere, whose tags may be in any scheme.

    A tag that continues a span may also begin one, as far as the unit before leaves none open.
    That is how IOB1 and IO are meant, and how conlleval reads a stray tag.
    """

    roles: Tensor

    def __init__(self, spec: ImportedSpec, parts: HeadParts) -> None:
        super().__init__()
        self.tag = nn.Linear(parts.input_size, len(spec.tags))
        table = torch.from_numpy(roles(spec.tags, parts.labels.labels))
        self.register_buffer("roles", table, persistent=False)

    def score_spans(self, states: Tensor, spans: SpanInputs) -> Tensor:
        probabilities = self.tag(states).float().softmax(2)
        begin, inside, is_open = (probabilities @ role for role in self.roles)
        begin = begin + inside * (1 - functional.pad(is_open, (0, 0, 1, -1)))
        tags = torch.stack([begin, inside], dim=3).flatten(2)
        return sum_tags(tags.clamp(min=LEAST_PROBABILITY).log(), spans)


def _tags(gold: GoldAnalysis) -> list[int]:
    segments = gold.segments.tolist()
    return [2 * label + (at > start) for start, end, label in segments for at in range(start, end)]

"""The head of Lexical Unit Analysis: a composition score and a label score for every span."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from spanwise.config import Loss
from spanwise.crf import SemiCRF
from spanwise.crf.losses import segmentation_loss
from spanwise.nn.inputs import Inputs, SpanIndex, fill_chart, take
from spanwise.nn.span_features import SpanFeatures
from spanwise.nn.words import WordEmbedding, rows_of
from spanwise.text.expectations import Expectations


class SpanHead(nn.Module):
    """``v . tanh(W_c span) + v_t . tanh(W_l span)``, and a matrix of label correlations.

    With a single label, as in word segmentation, only the composition score remains.
    """

    def __init__(
        self,
        *,
        input_size: int,
        labels: int,
        span_features: Sequence[str],
        words: WordEmbedding | None,
        hidden_size: int,
        label_correlation: bool,
        loss: Loss,
    ) -> None:
        super().__init__()
        labelled = labels > 1
        both = hidden_size * (1 + labelled)
        self.loss_kind = loss
        self.features = SpanFeatures(span_features, input_size, both)
        self.words = words
        self.word_projection = None if words is None else nn.Linear(words.size, both, bias=False)
        self.composition = nn.Linear(hidden_size, 1)
        self.label = nn.Linear(hidden_size, labels) if labelled else None
        correlated = labelled and label_correlation
        self.transitions = nn.Parameter(torch.zeros(labels, labels)) if correlated else None

    def chart(self, states: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor | None]:
        """Segment scores [B, N, W, C], and transitions [C, C]. Only legal spans are computed."""
        spans = SpanIndex.where(inputs.allowed.any(-1))
        hidden = self.features(states, spans)
        if self.words and self.word_projection and inputs.word_rows is not None:
            hidden = hidden + self.word_projection(self.words(rows_of(inputs.word_rows, spans)))
        hidden = hidden.tanh()
        if self.label is None:
            scores = self.composition(hidden)
        else:
            for_composition, for_label = hidden.chunk(2, dim=1)
            scores = self.composition(for_composition).float() + self.label(for_label)
        return fill_chart(scores, spans, inputs.allowed), self.transitions

    def loss(self, states: Tensor, inputs: Inputs, gold: Sequence[Any]) -> Tensor:
        """[B] The loss against segmentations, or the cross-entropy against ``Expectations``."""
        scores, transitions = self.chart(states, inputs)
        dist = SemiCRF(scores, transitions, inputs.lengths)
        if isinstance(gold[0], Expectations):
            return dist.log_partition - expected_score(scores, transitions, gold)
        return segmentation_loss(dist, gold, self.loss_kind)


def expected_score(
    scores: Tensor, transitions: Tensor | None, gold: Sequence[Expectations]
) -> Tensor:
    """[B] The mean score, in this chart, of segmentations drawn from other distributions."""
    item, (start, end, label), share = _joined([each.segments for each in gold], scores)
    cells = ((item * scores.shape[1] + start) * scores.shape[2] + end - start - 1) * scores.shape[3]
    terms = share * scores.flatten().index_select(0, cells + label)
    total = scores.new_zeros(len(gold)).index_add(0, item, terms)
    if transitions is None:
        return total
    item, (previous, label), count = _joined([each.steps for each in gold], scores)
    terms = count * take(transitions, previous, label)
    return total.index_add(0, item, terms.to(total.dtype))


def _joined(tables: Sequence[NDArray[np.float32]], like: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Each row's table, its indices by column, and its last column."""
    item = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    rows = torch.from_numpy(np.concatenate(tables)).to(like)
    return torch.from_numpy(item).to(like.device), rows[:, :-1].T.long(), rows[:, -1]

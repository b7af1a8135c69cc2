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
from spanwise.nn.gate import Gate
from spanwise.nn.inputs import Inputs, SpanIndex, fill_chart, take
from spanwise.nn.span_features import SpanFeatures
from spanwise.nn.words import WordEmbedding, rows_of
from spanwise.text.expectations import Expectations


class SpanHead(nn.Module):
    """``v . tanh(W_c span) + v_t . tanh(W_l span)``, and a matrix of label correlations.

    With a single label, as in word segmentation, only the composition score remains. Each of
    ``layers`` lists the labels of one segmentation, and all are scored from the same spans.
    ``unit_scores`` adds a linear score for each unit, as the first of its span or a later one.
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
        unit_scores: bool,
        loss: Loss,
        layers: Sequence[Sequence[int]],
        gate: Gate | None,
    ) -> None:
        super().__init__()
        labelled = labels > 1
        both = hidden_size * (1 + labelled)
        self.loss_kind = loss
        self.layers = layers
        self.gate = gate
        self.features = SpanFeatures(span_features, input_size, both)
        self.words = words
        self.word_projection = None if words is None else nn.Linear(words.size, both, bias=False)
        self.composition = nn.Linear(hidden_size, 1)
        self.label = nn.Linear(hidden_size, labels) if labelled else None
        correlated = labelled and label_correlation
        self.transitions = nn.Parameter(torch.zeros(labels, labels)) if correlated else None
        self.tag = nn.Linear(input_size, 2 * labels) if unit_scores else None

    def chart(self, states: Tensor, inputs: Inputs) -> tuple[Tensor, Tensor | None]:
        """Segment scores [B, N, W, C], and transitions [C, C]. Only legal spans are computed."""
        mask = inputs.allowed.any(-1)
        if self.gate is not None:
            mask = self.gate.passed(self.gate(states), inputs)
        spans = SpanIndex.where(mask)
        scores = self._scores(states, inputs, spans)
        return fill_chart(scores, spans, inputs.allowed), self.transitions

    def loss(self, states: Tensor, inputs: Inputs, gold: Sequence[Any]) -> Tensor:
        """[B] The loss against segmentations, or the cross-entropy against ``Expectations``.

        Those of several layers stand end to end.
        """
        taught, mask = isinstance(gold[0], Expectations), inputs.allowed.any(-1)
        total = states.new_zeros(len(gold), dtype=torch.float32)
        if self.gate is not None:
            tags, expected = self.gate(states), gold if taught else map(Expectations.certain, gold)
            mask = self.gate.passed(tags, inputs, expected := list(expected))
            total = self.gate.loss(tags, inputs.mask, expected)
        spans = SpanIndex.where(mask)
        scores = self._scores(states, inputs, spans)
        for columns in self.layers:
            dist = self._layer(scores, spans, inputs, columns)
            if taught:
                total = total + dist.log_partition
            else:
                own = {column: at for at, column in enumerate(columns)}
                paths = [[(i, j, own[c]) for i, j, c in path if c in own] for path in gold]
                total = total + segmentation_loss(dist, paths, self.loss_kind)
        if not taught:
            return total
        rows = mask.flatten().cumsum(0).view_as(mask) - 1
        return total - expected_score(scores, rows, self.transitions, gold)

    def _layer(
        self, scores: Tensor, spans: SpanIndex, inputs: Inputs, columns: Sequence[int]
    ) -> SemiCRF:
        allowed = inputs.allowed
        transitions: Tensor | None = self.transitions
        if len(self.layers) > 1:
            chosen = torch.tensor(columns, device=scores.device)
            extra = spans.end - spans.start - 1
            own = allowed[spans.item, spans.start, extra][:, chosen].any(1).nonzero()[:, 0]
            allowed = allowed[:, :, : int(extra[own].max()) + 1].index_select(3, chosen)
            spans = SpanIndex(*(part[own] for part in spans))
            scores = scores.index_select(0, own).index_select(1, chosen)
            if transitions is not None:
                transitions = transitions.index_select(0, chosen).index_select(1, chosen)
        return SemiCRF(fill_chart(scores, spans, allowed), transitions, inputs.lengths)

    def _scores(self, states: Tensor, inputs: Inputs, spans: SpanIndex) -> Tensor:
        scores = self._whole_scores(states, inputs, spans)
        return scores if self.tag is None else scores + _sum_units(self.tag(states), spans)

    def _whole_scores(self, states: Tensor, inputs: Inputs, spans: SpanIndex) -> Tensor:
        hidden = self.features(states, spans)
        if self.words and self.word_projection and inputs.word_rows is not None:
            hidden = hidden + self.word_projection(self.words(rows_of(inputs.word_rows, spans)))
        hidden = hidden.tanh()
        if self.label is None:
            return self.composition(hidden).float()
        for_composition, for_label = hidden.chunk(2, dim=1)
        return self.composition(for_composition).float() + self.label(for_label)


def _sum_units(tags: Tensor, spans: SpanIndex) -> Tensor:
    """[S, C] from scores [B, N, 2C] that are laid out as ``tag_head`` has B and I."""
    begin, running = tags[..., ::2].double(), tags[..., 1::2].double().cumsum(1)
    opening = take(begin - running, spans.item, spans.start)
    return (opening + take(running, spans.item, spans.end - 1)).float()


def expected_score(
    scores: Tensor, rows: Tensor, transitions: Tensor | None, gold: Sequence[Expectations]
) -> Tensor:
    """[B] The mean score of segmentations that are drawn from other distributions.

    ``rows`` [B, N, W] says where in ``scores`` [S, C] each span is.
    """
    item, (start, end, label), share = _joined([each.segments for each in gold], scores)
    terms = share * take(scores, rows[item, start, end - start - 1], label)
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

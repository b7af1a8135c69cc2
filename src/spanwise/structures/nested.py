"""The structure of nested entities: any set of labelled spans in which no two spans cross."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from spanwise.architecture import HeadSpec
from spanwise.config import Loss
from spanwise.dp import nested
from spanwise.jit.arrays import Array, Doubles, Indices, Mask, Singles
from spanwise.labels import LabelSet, Layer
from spanwise.structures import Evidence, Marginals, Ranked
from spanwise.structures.scores import LabelledSpans, Scores
from spanwise.text.grammar import GoldAnalysis

if TYPE_CHECKING:
    from torch import Tensor

FALSE_POSITIVE_COST = 0.5
FALSE_NEGATIVE_COST = 1.5
"""What a mistake costs in a loss with a margin. F1 is best with low costs that favour recall."""


def build(layer: Layer, labels: LabelSet, head: HeadSpec) -> type["NestedSpans"]:
    return NestedSpans


class NestedSpans:
    """See ``Structure``. It has no transitions, and a score of ``+inf`` forces a label."""

    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        own = scores.candidates
        self._spans = nested.SpanList(own.first, own.last, len(own.lengths), own.length)
        self._unbarred: dict[int, list[Ranked]] = {}

    def decode(self, barred: Mask | None = None) -> tuple[LabelledSpans, None]:
        _, rows, columns = nested.Maxima(self._spans, self._without(barred)).best()
        probabilities: Array = np.empty(0)
        if len(rows):
            marginals = nested.Sums(self._spans, self.scores.values).marginals(rows)
            probabilities = marginals[np.arange(len(rows)), columns]
        return self._labelled(rows, columns, probabilities), None

    def marginals(self) -> Marginals:
        labels = self.scores.values.shape[1]
        spans = nested.Sums(self._spans, self.scores.values).marginals()
        return Marginals(spans, np.zeros((self._spans.items, labels, labels)))

    def entropy(self) -> Doubles:
        """The entropy is the log partition less the mean score."""
        values = self.scores.values
        sums = nested.Sums(self._spans, values)
        means = (sums.marginals() * np.where(np.isfinite(values), values, 0.0)).sum(1)
        return sums.log_partition - np.bincount(self._spans.owners, means, self._spans.items)

    def topk(self, k: int, barred: Mask | None = None) -> list[Ranked]:
        if barred is not None:
            return self._ranked(k, self._without(barred))
        if k not in self._unbarred:  # asked for once for each analysis of the earlier layers
            self._unbarred[k] = self._ranked(k, self.scores.values)
        return self._unbarred[k]

    def loss(self, gold: Sequence[GoldAnalysis], kind: Loss) -> "Tensor":
        """As ``crf.segmentation_loss``, where a set costs its false and its missing spans."""
        import torch

        from spanwise.crf.nested import log_partition, total_by_item

        values, members = self.scores.values, self._members(gold)
        if kind in ("margin", "softmax-margin"):
            values = values + torch.where(members, -FALSE_NEGATIVE_COST, FALSE_POSITIVE_COST)
        if kind in ("likelihood", "softmax-margin"):
            rival = log_partition(self._spans, values)
        else:
            _, *cells = nested.Maxima(self._spans, values.numpy(force=True)).best()
            rival = total_by_item(self._spans, values, self._mask(*cells))
        return (
            rival - total_by_item(self._spans, values, members) + (kind == "perceptron")
        ).float()

    def log_partition(self, evidence: Evidence | None = None) -> "Tensor":
        """A marked span is independent of all others, so its choice of a label is one factor."""
        import torch

        from spanwise.crf.nested import log_partition

        values = self.scores.values
        if evidence is None:
            return log_partition(self._spans, values).float()
        rows, choices = _distinct(evidence)
        marks, columns = choices.nonzero()
        rest = values.where(self._tensor(evidence.allowed), -torch.inf)
        total = log_partition(
            self._spans, rest.masked_fill(self._mask(rows[marks], columns), np.inf)
        )
        chosen = values[self._tensor(rows)].where(self._tensor(choices), -torch.inf).logsumexp(1)
        return total.index_add(0, self._tensor(self._spans.owners[rows]), chosen.double()).float()

    def _without(self, barred: Mask | None) -> Singles:
        return (self.scores if barred is None else self.scores.within(~barred)).values

    def _labelled(self, rows: Indices, columns: Indices, chances: Array) -> LabelledSpans:
        first, last = self._spans.first[rows], self._spans.last[rows]
        return LabelledSpans(first, last, columns, chances.astype(np.float64))

    def _ranked(self, k: int, values: Singles) -> list[Ranked]:
        sums = nested.Sums(self._spans, self.scores.values)
        marginals = sums.marginals()
        return [
            [
                (min(score - total, 0.0), self._labelled(rows, columns, marginals[rows, columns]))
                for score, rows, columns in sets
            ]
            for sets, total in zip(
                nested.topk(self._spans, values, k), sums.log_partition, strict=True
            )
        ]

    def _members(self, gold: Sequence[GoldAnalysis]) -> "Tensor":
        """[S, C] Whether each cell is in the gold sets."""
        start, end, columns = np.concatenate([each.segments for each in gold]).T
        bases = np.arange(len(gold)).repeat([len(each.segments) for each in gold])
        bases *= self._spans.length
        return self._mask(self.scores.candidates.rows(bases + start, bases + end - 1), columns)

    def _mask(self, rows: Indices, columns: Indices) -> "Tensor":
        mask = np.zeros(self.scores.values.shape, np.bool_)
        mask[rows, columns] = True
        return self._tensor(mask)

    def _tensor(self, array: Array) -> "Tensor":
        import torch

        return torch.from_numpy(array).to(self.scores.values.device)


def _distinct(evidence: Evidence) -> tuple[Indices, Mask]:
    """The marked spans and their choices, without overlaps between the choices of one span.

    If a span is marked more than once, a label stays only in the smallest choice that has it.
    """
    order = np.lexsort((evidence.choices.sum(1), evidence.rows))
    rows, choices = evidence.rows[order], evidence.choices[order]
    for at in np.flatnonzero(rows[1:] == rows[:-1]) + 1:
        choices[at] &= ~choices[:at][rows[:at] == rows[at]].any(0)
    kept = choices.any(1)
    return rows[kept], choices[kept]

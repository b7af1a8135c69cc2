"""A distribution over sets of labelled spans that do not cross."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from spanwise.crf.arguments import check_floats, check_mask, read_lengths, read_rows
from spanwise.crf.segmentations import SpanLists, excess
from spanwise.crf.torch_compile import eager
from spanwise.dp.nested import Maxima, SpanList, Sums, topk
from spanwise.dp.semimarkov.arguments import check_shapes
from spanwise.jit.arrays import Indices, Reals

SpanSet = list[tuple[int, int, int]]


class NestedCRF:
    """An exact CRF over the sets of labelled spans in which no two spans cross.

    A set is a list of `(start, end, label)`, ends exclusive. Spans may lie inside one another, one
    span may have several labels, and positions may be left bare. A set's score is the sum of its
    members' scores, so the empty set scores 0. Results are on the device of `scores`, in float64
    for float64 scores and else in float32. The work is done on the CPU.

    Args:
        scores: [B, N, W, C]; `scores[b, i, w, c]` scores the span `[i, i + w + 1)` with label `c`.
            `-inf` forbids it. Cells that reach past an item's length are never read.
        lengths: [B] integers from 0 to N; N for every item by default.
    """

    @eager
    def __init__(
        self, scores: Tensor, *, lengths: Tensor | Sequence[int] | Indices | None = None
    ) -> None:
        check_floats("scores", scores)
        self._scores, self._lengths = scores, read_lengths(lengths, scores)
        check_shapes(scores.shape, None, self._lengths)
        items, length, widths, _ = scores.shape
        last = np.arange(length)[:, None] + np.arange(widths)
        self._cells = np.flatnonzero(last < self._lengths[:, None, None])
        first, extra = np.divmod(self._cells, widths)
        self._spans = SpanList(first, first + extra, items, length)
        self._dtype = torch.promote_types(scores.dtype, torch.float32)
        rows = self._listed(scores).to(self._dtype)
        self._rows = rows.masked_fill(rows == torch.inf, torch.nan)  # [S, C]
        self._required = torch.zeros_like(rows, dtype=torch.bool)  # [S, C]

    @property
    def scores(self) -> Tensor:
        """[B, N, W, C] The scores as they were given."""
        return self._scores

    @property
    def lengths(self) -> Tensor:
        """[B] The length of each item."""
        return torch.tensor(self._lengths, device=self.scores.device)

    @property
    @eager
    def log_partition(self) -> Tensor:
        """[B] The log of the summed weight of all sets; `-inf` if the constraints allow none."""
        return self._output(self._log_partition())

    @property
    @eager
    def marginals(self) -> Tensor:
        """[B, N, W, C] The probability of each labelled span; 0 in the padding. No gradient."""
        marginals = Sums(self._spans, self._constrained()).marginals()
        possible = (self._required_score() != -torch.inf).numpy()[self._spans.owners]
        return self._dense(marginals * possible[:, None], 0.0)

    @property
    @eager
    def max_marginals(self) -> Tensor:
        """[B, N, W, C] The score of the best set with each span, or `-inf`. No gradient."""
        scores = Maxima(self._spans, self._constrained()).max_marginals()
        required = self._required_score().numpy(force=True)[self._spans.owners]
        return self._dense(scores + required[:, None], -torch.inf)

    @property
    @eager
    def mode(self) -> list[SpanSet]:
        """The best set of each item, by start and with outer spans first."""
        _, rows, labels = self._best()
        cuts = self._spans.owners[rows].searchsorted(np.arange(len(self._lengths) + 1))
        return [self._set(rows[a:b], labels[a:b]) for a, b in pairwise(cuts)]

    @eager
    def topk(self, k: int) -> list[list[tuple[float, SpanSet]]]:
        """Each item's k best `(score, set)`, best first; fewer if it has fewer."""
        self._best()
        ranked = topk(self._spans, self._constrained(), k)
        return [
            [(float(score + required), self._set(rows, labels)) for score, rows, labels in sets]
            for sets, required in zip(ranked, self._required_score().tolist(), strict=True)
        ]

    @eager
    def log_prob(self, gold: SpanLists) -> Tensor:
        """[B] The log-probability of one set an item, in any order; `-inf` if it is forbidden.

        Raises `ValueError` for spans that cross, are repeated or have no cell in the scores.
        """
        members = self._members(gold)
        score = total_by_item(self._spans, self._rows, members)
        lacking = self._spans.owners[(self._required & ~members).any(1).numpy()]
        score = score.index_fill(0, torch.from_numpy(lacking), -torch.inf)
        return self._output(-excess(self._log_partition(), score))

    @eager
    def constrain(
        self, allowed: Tensor | None = None, *, required: Tensor | None = None
    ) -> "NestedCRF":
        """The distribution over the sets that have only allowed spans, and all required ones.

        Both are boolean, with the shape of `scores`; an axis of size 1 is broadcast.
        """
        scores = self.scores
        if allowed is not None:
            check_mask("allowed", allowed, scores)
            scores = torch.where(allowed.to(scores.device), scores, -torch.inf)
        result = NestedCRF(scores, lengths=self._lengths)
        result._required = self._required
        if required is not None:
            check_mask("required", required, scores)
            result._required = self._required | self._listed(required.expand_as(scores))
        return result

    def _listed(self, dense: Tensor) -> Tensor:
        """[S, C] on the CPU, from [B, N, W, C]."""
        return dense.cpu().flatten(0, 2).index_select(0, torch.from_numpy(self._cells))

    def _dense(self, rows: Reals, fill: float) -> Tensor:
        result = torch.full(self.scores.shape, fill, dtype=self._dtype)
        result.flatten(0, 2)[self._cells] = torch.from_numpy(rows).to(self._dtype)
        return self._output(result)

    def _output(self, result: Tensor) -> Tensor:
        return result.to(self._dtype).to(self.scores.device)

    def _constrained(self) -> Reals:
        return self._rows.detach().masked_fill(self._required, torch.inf).numpy()

    def _required_score(self) -> Tensor:
        return total_by_item(self._spans, self._rows, self._required)

    def _log_partition(self) -> Tensor:
        return log_partition(self._spans, self._rows, self._required)

    def _best(self) -> tuple[Reals, Indices, Indices]:
        totals, rows, labels = Maxima(self._spans, self._constrained()).best()
        totals += self._required_score().numpy(force=True)
        for item in np.flatnonzero(~np.isfinite(totals)):
            if np.isnan(totals[item]):
                raise ValueError(f"item {item} has NaN or +inf among its scores")
            raise ValueError(
                f"item {item} has no legal set: its required spans cross, or one is forbidden"
            )
        return totals, rows, labels

    def _set(self, rows: Indices, labels: Indices) -> SpanSet:
        first, last, _, length = self._spans.select(rows)
        members = np.column_stack([first % length, last % length + 1, labels])
        return list(map(tuple, members[np.lexsort((labels, -last, first))].tolist()))

    def _members(self, gold: SpanLists) -> Tensor:
        """[S, C] Whether each cell is in the gold sets."""
        items, length, widths, labels = self.scores.shape
        if len(gold) != items:
            raise ValueError(f"gold has {len(gold)} sets, but the batch has {items} items")
        spans, owners = read_rows(gold), np.repeat(np.arange(items), [len(each) for each in gold])
        start, end, label = spans.T

        def refuse(faulty: Any, reason: str) -> None:
            for at in np.flatnonzero(faulty):
                raise ValueError(f"span {tuple(spans[at].tolist())} of gold[{owners[at]}] {reason}")

        refuse(end <= start, "is empty; ends are exclusive")
        refuse((start < 0) | (end > self._lengths[owners]), "reaches outside its item")
        refuse(end - start > widths, f"is wider than the width limit of scores, {widths}")
        refuse((label < 0) | (label >= labels), f"has a label outside 0 to {labels - 1}")
        rows = self._cells.searchsorted((owners * length + start) * widths + end - start - 1)
        counts = np.zeros(self._rows.shape, np.int32)
        np.add.at(counts, (rows, label), 1)
        refuse(counts[rows, label] > 1, "is given twice")
        refuse(self._spans.crossing(counts.sum(1) > 0)[rows], "crosses another")
        return torch.from_numpy(counts > 0)


def log_partition(spans: SpanList, scores: Tensor, required: Tensor | None = None) -> Tensor:
    """[B] in float64, from `scores` [S, C], over the sets with all of `required` [S, C]."""
    if required is None:
        return _LogPartition.apply(scores, spans)
    rest = _LogPartition.apply(scores.masked_fill(required, torch.inf), spans)
    total = rest + total_by_item(spans, scores, required)
    return total.masked_fill(total == -torch.inf, -torch.inf)  # which has no gradient


def total_by_item(spans: SpanList, scores: Tensor, chosen: Tensor) -> Tensor:
    """[B] in float64: the sum of each item's `chosen` cells of `scores` [S, C]."""
    rows, labels = chosen.nonzero(as_tuple=True)
    owners = torch.from_numpy(spans.owners).to(scores.device)[rows]
    totals = scores.new_zeros(spans.items, dtype=torch.float64)
    return totals.index_add(0, owners, scores[rows, labels].double())


class _LogPartition(torch.autograd.Function):
    """Its gradient is the marginals, which are computed only when asked for."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, spans: SpanList) -> Tensor:
        ctx.save_for_backward(scores)
        dtype = torch.promote_types(scores.dtype, torch.float32)
        ctx.spans, ctx.sums = spans, Sums(spans, scores.detach().to("cpu", dtype).numpy())
        return torch.tensor(ctx.sums.log_partition, device=scores.device)

    @staticmethod
    @eager
    @once_differentiable
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, None]:
        (scores,), marginals = ctx.saved_tensors, ctx.sums.marginals()
        marginals *= outer.numpy(force=True).astype(marginals.dtype)[ctx.spans.owners, None]
        return torch.from_numpy(marginals).to(scores), None

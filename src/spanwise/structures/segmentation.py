"""The structure of a semi-Markov CRF (Sarawagi and Cohen, 2004): spans that tile the sentence."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from spanwise.architecture import HeadSpec
from spanwise.config import Loss
from spanwise.dp import sparse
from spanwise.jit.arrays import Array, Doubles, Indices, Mask, Singles
from spanwise.labels import LabelSet, Layer
from spanwise.structures import Evidence, Marginals, Ranked
from spanwise.structures.candidates import Candidates
from spanwise.structures.scores import LabelledSpans, Scores
from spanwise.text.grammar import GoldAnalysis

if TYPE_CHECKING:
    from torch import Tensor

    from spanwise.crf import SemiCRF


def build(layer: Layer, labels: LabelSet, head: HeadSpec) -> Callable[[Scores], "Segmentation"]:
    if layer.threshold is None:
        return Segmentation
    from spanwise.structures.minimum_risk import MinimumRiskSegmentation

    is_outside = labels.is_kind("outside")[labels.columns_of(layer)]
    return partial(MinimumRiskSegmentation, threshold=layer.threshold, is_outside=is_outside)


class Segmentation:
    """See ``Structure``. Decoding works on the list of candidates, and the rest on a chart.

    The chart's kernels are imported where they are used, so that plain tagging starts sooner.
    """

    def __init__(self, scores: Scores) -> None:
        self.scores = scores
        self._posterior: tuple[Array, Array] | None = None

    def decode(self, barred: Mask | None = None) -> tuple[LabelledSpans, None]:
        first, last = self.scores.candidates.first, self.scores.candidates.last
        rows, columns = self.best(barred)
        return LabelledSpans(first[rows], last[rows], columns, self.posteriors(rows, columns)), None

    def posteriors(self, rows: Indices, columns: Indices) -> Doubles:
        """The probability of some cells of the scores, whose rows are in order."""
        candidates, transitions = self.scores.candidates, self._transitions()
        if not sparse.suits(transitions):
            return self.marginals().spans[rows, columns].astype(np.float64)
        spans = candidates.first, candidates.last, self.scores.values, transitions
        return sparse.posteriors(*spans, candidates.lengths, candidates.length, rows, columns)

    def best(self, barred: Mask | None = None) -> tuple[Indices, Indices]:
        """The rows and columns of the best analysis, without its probabilities."""
        candidates = self.scores.candidates
        spans = candidates.first, candidates.last, self._without(barred).values
        return sparse.viterbi(*spans, self._transitions(), candidates.lengths, candidates.length)

    def marginals(self) -> Marginals:
        from spanwise.dp import semimarkov

        spans, transitions = semimarkov.expected_counts(*self._arguments(None))
        return Marginals(
            spans.reshape(-1, spans.shape[3])[_cells(self.scores.candidates)[0]], transitions
        )

    def entropy(self) -> Doubles:
        from spanwise.dp.semimarkov.arguments import KernelArguments
        from spanwise.dp.semimarkov.entropy import entropies

        return entropies(KernelArguments.of(*self._arguments(None)))[0].astype(np.float64)

    def topk(self, k: int, barred: Mask | None = None) -> list[Ranked]:
        from spanwise.dp import semimarkov

        if self._posterior is None:
            whole = self._arguments(None)
            self._posterior = semimarkov.log_partition(*whole), semimarkov.marginals(*whole)
        (totals, marginals), length = self._posterior, self.scores.candidates.length
        ranked: list[Ranked] = [[] for _ in totals]
        for paths in semimarkov.topk(*self._arguments(barred), k):
            items = np.repeat(np.arange(len(totals)), np.diff(paths.offsets))
            start, end, column = paths.segments.T
            chances = marginals[items, start, end - start - 1, column].astype(np.float64)
            spans = LabelledSpans.of_rows(np.column_stack([items, paths.segments]), chances, length)
            for item in np.flatnonzero(np.diff(paths.offsets)).tolist():
                own = spans.only(slice(*paths.offsets[item : item + 2]))
                ranked[item].append((min(paths.scores[item] - totals[item], 0.0), own))
        return ranked

    def loss(self, gold: Sequence[GoldAnalysis], kind: Loss) -> "Tensor":
        from spanwise.crf import segmentation_loss

        return segmentation_loss(self.crf(), [each.segments.tolist() for each in gold], kind)

    def log_partition(self, evidence: Evidence | None = None) -> "Tensor":
        if evidence is None:
            return self.crf().log_partition
        candidates = self.scores.candidates
        edges = np.zeros(candidates.chunks.size + 1, np.int64)
        edges[candidates.first[evidence.rows]] += 1
        edges[candidates.last[evidence.rows] + 1] -= 1
        allowed = evidence.allowed & ~candidates.covering(edges.cumsum() > 0)[:, None]
        allowed[evidence.rows] = evidence.choices
        return self.crf(allowed).log_partition

    def crf(self, allowed: Mask | None = None) -> "SemiCRF":
        """The distribution in torch, over the cells that a mask [S, C] allows."""
        import torch

        from spanwise.crf import SemiCRF
        from spanwise.crf.cuda import backend_for

        candidates, values = self.scores.candidates, self.scores.values
        if allowed is not None:
            values = values.where(torch.from_numpy(allowed).to(values.device), -torch.inf)
        cells, shape = _cells(candidates)
        chart = values.new_full((np.prod(shape), values.shape[1]), -torch.inf)
        chart.index_copy_(0, torch.from_numpy(cells).to(values.device), values)
        rest = self.scores.transitions, candidates.lengths
        return SemiCRF(chart.view(*shape, -1), *rest, backend=backend_for(chart))

    def _without(self, barred: Mask | None) -> Scores:
        return self.scores if barred is None else self.scores.within(~barred)

    def _transitions(self) -> Doubles | None:
        transitions = self.scores.transitions
        return None if transitions is None else transitions.astype(np.float64)

    def _arguments(self, barred: Mask | None) -> tuple[Array, Array, Indices]:
        transitions, count = self._transitions(), self.scores.values.shape[1]
        transitions = np.zeros((count, count)) if transitions is None else transitions
        return chart(self._without(barred)), transitions, self.scores.candidates.lengths


def chart(scores: Scores) -> Singles:
    """Span scores as [B, N, W, C], where cell ``[b, i, w]`` is units ``i`` to ``i + w``."""
    cells, shape = _cells(scores.candidates)
    dense = np.full((np.prod(shape), scores.values.shape[1]), -np.inf, np.float32)
    dense[cells] = scores.values
    return dense.reshape(*shape, -1)


def _cells(candidates: Candidates) -> tuple[Indices, tuple[int, int, int]]:
    """Each candidate's place in a flattened [B, N, W] that is just wide enough, and that shape."""
    extra = candidates.last - candidates.first
    width = int(extra.max()) + 1
    return candidates.first * width + extra, (len(candidates.lengths), candidates.length, width)

"""The k best sets, by repeatedly dividing all sets in two (Yanover and Weiss, 2004).

Each part requires some labels and forbids others, and its best set has been reported. Its second
best either has a label that the best lacks, which the max-marginals find, or is the best set less
its weakest label. The part with the highest second best is divided on that label.
"""

import heapq
import operator
from collections.abc import Iterator
from itertools import count, islice, pairwise
from typing import NamedTuple

import numpy as np

from spanwise.dp.nested.inference import Maxima, SpanList
from spanwise.jit.arrays import Indices, Reals


class Ranked(NamedTuple):
    """One set of one item."""

    score: float
    spans: Indices  # [M] rows of the batch's scores
    labels: Indices  # [M]


class _Part(NamedTuple):
    changes: dict[int, float]  # the cells of the flattened scores that are made `+inf` or `-inf`
    score: float  # of its best set
    cells: Indices  # of its best set


def topk(spans: SpanList, scores: Reals, k: int) -> list[list[Ranked]]:
    """Each item's `k` best sets, best first; fewer if it has fewer."""
    if operator.index(k) < 1:
        raise ValueError(f"k must be at least 1, but is {k}")
    bounds = spans.first.searchsorted(np.arange(spans.items + 1) * spans.length).tolist()
    results = []
    for item, (low, high) in enumerate(pairwise(bounds)):
        base, labels = item * spans.length, scores.shape[1]
        own = SpanList(spans.first[low:high] - base, spans.last[low:high] - base, 1, spans.length)
        rows = _contenders(own, scores[low:high], k)
        parts = islice(_Search(own.select(rows), scores[low + rows]), k)
        results.append(
            [Ranked(p.score, low + rows[p.cells // labels], p.cells % labels) for p in parts]
        )
    return results


def _contenders(spans: SpanList, scores: Reals, k: int) -> Indices:
    """The spans of one item that its `k` best sets need.

    The best set with a label that scores 0 or less has no other such label. Those sets therefore
    all differ, and only the `k` such labels with the highest max-marginals can matter.
    """
    through = np.where(scores > 0, -np.inf, Maxima(spans, scores).max_marginals()).ravel()
    needed = np.asarray((scores > 0).any(1))
    needed[np.argpartition(-through, min(k, through.size - 1))[:k] // scores.shape[1]] = True
    return np.flatnonzero(needed)


class _Search:
    """The sets of a single item, best first."""

    def __init__(self, spans: SpanList, scores: Reals) -> None:
        self._spans, self._scores = spans, scores

    def __iter__(self) -> Iterator[_Part]:
        queue: list[tuple[float, int, _Part, int, float]] = []
        order, fresh = count(), [self._solve({})]
        while fresh[-1].score > -np.inf:
            yield fresh[-1]
            for part in fresh:
                score, cell, change = self._second_best(part)
                heapq.heappush(queue, (-score, next(order), part, cell, change))
            cost, _, part, cell, change = heapq.heappop(queue)
            if cost == np.inf:
                return
            rest = part._replace(changes=part.changes | {cell: -change})
            fresh = [rest, self._solve(part.changes | {cell: change})]

    def _changed(self, changes: dict[int, float]) -> Reals:
        scores = self._scores.copy()
        scores.flat[list(changes)] = list(changes.values())
        return scores

    def _solve(self, changes: dict[int, float]) -> _Part:
        (total,), spans, labels = Maxima(self._spans, self._changed(changes)).best()
        return _Part(changes, total + self._fixed(changes), spans * self._scores.shape[1] + labels)

    def _fixed(self, changes: dict[int, float]) -> float:
        """The total of the scores that `+inf` has replaced."""
        return sum(float(self._scores.flat[cell]) for cell, to in changes.items() if to > 0)

    def _second_best(self, part: _Part) -> tuple[float, int, float]:
        """A part's second best score, and the cell and change that tell its set from the best."""
        scores = self._changed(part.changes)
        if not scores.size:
            return -np.inf, 0, 0.0
        differing = Maxima(self._spans, scores).max_marginals().ravel() + self._fixed(part.changes)
        differing[part.cells] = part.score - scores.ravel()[part.cells].astype(np.float64)
        cell = int(differing.argmax())
        return float(differing[cell]), cell, -np.inf if cell in part.cells else np.inf

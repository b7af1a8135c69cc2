"""The k best paths, found lazily from one chart of maxima (Lawler's partition of the paths).

Every path but the best is a detour from a better one: it keeps a suffix of that path, takes
another segment before the suffix, and reaches that segment by the best prefix.
"""

import heapq
import operator
from collections.abc import Iterator
from itertools import count

import numpy as np

from spanwise.dp.semimarkov.arguments import Chart, Integers, KernelArguments, Paths, Reals
from spanwise.dp.semimarkov.inference import max_chart
from spanwise.dp.semimarkov.trace import trace_prefix


def topk(scores: Reals, transitions: Reals | None, lengths: Integers, k: int) -> list[Paths]:
    """Element r holds each item's r-th best path: `-inf` and no segments where there is none."""
    ranked = ranked_paths(KernelArguments.of(scores, transitions, lengths), k)
    missing = (-np.inf, np.empty((0, 3), np.int64))
    return [
        Paths.join([item[r] if r < len(item) else missing for item in ranked]) for r in range(k)
    ]


def ranked_paths(given: KernelArguments, k: int) -> list[list[tuple[float, Integers]]]:
    """For each item, the score and the rows of up to k paths, best first."""
    if operator.index(k) < 1:
        raise ValueError(f"k must be at least 1, but is {k}")
    chart = max_chart(given)
    return [list(_Search(given, chart, item).paths(k)) for item in range(len(given.lengths))]


class _Search:
    def __init__(self, given: KernelArguments, chart: Chart, item: int) -> None:
        self.scores, self.transitions = given.scores[item], given.transitions
        self.length, self.best = int(given.lengths[item]), float(chart.totals[item])
        self.ending, self.entering = chart.ending[item], chart.entering[item]
        self.source = given, chart, item

    def paths(self, k: int) -> Iterator[tuple[float, Integers]]:
        nothing, order = np.empty((0, 3), np.int64), count()
        if np.isnan(self.best):
            yield self.best, nothing
        # An entry: minus the score, a tie-breaker, the detour's segment and the suffix after it.
        queue = [(-self.best, next(order), nothing, nothing)] if self.best > -np.inf else []
        while queue and k:
            cost, _, segment, suffix = heapq.heappop(queue)
            fixed = np.concatenate([segment, suffix])
            path = np.concatenate([self._prefix(fixed), fixed])
            yield -cost, path
            k -= 1
            for loss, row, other in self._detours(path, len(path) - len(fixed), k):
                heapq.heappush(queue, (cost + loss, next(order), other, path[row + 1 :]))

    def _prefix(self, suffix: Integers) -> Integers:
        end, following = (suffix[0, 0], suffix[0, 2]) if len(suffix) else (self.length, -1)
        rows, best = np.empty((end, 3), np.int64), np.empty((0, 2))
        found = trace_prefix(*self.source, end, following, best, rows)
        return rows[:found][::-1]

    def _detours(self, path: Integers, free: int, k: int) -> Iterator[tuple[float, int, Integers]]:
        """The k cheapest ways to replace one of the first `free` segments: loss, row, segment."""
        if not (free and k):
            return
        starts, ends, own = path[:free].T
        links = np.zeros((free, self.scores.shape[2]))  # into the label that follows each segment
        if len(self.transitions):
            following = path[1 : free + 1, 2]
            links[: len(following)] = self.transitions.T[following]
        values, every = self.ending[ends] + links, np.arange(free)
        kept = values[every, own]
        losses = kept[:, None] - values
        losses[every, own] = np.inf
        # Only the path's own labels and the k cheapest others can have a cheap enough width.
        rows, labels = _cheapest(losses, k)
        rows, labels = np.concatenate([every, rows]), np.concatenate([own, labels])
        w, column = np.arange(self.scores.shape[1]), labels[:, None]
        others = ends[rows, None] - 1 - w  # the starts of the segments that end at the same place
        cells = np.where(others >= 0, self.scores[np.maximum(others, 0), w, column], -np.inf)
        values = self.entering[np.maximum(others, 0), column] + cells + links[rows, labels, None]
        losses = kept[rows, None] - values
        losses[every, ends - starts - 1] = np.inf
        for i, width in zip(*_cheapest(losses, k), strict=True):
            segment = np.array([[others[i, width], ends[rows[i]], labels[i]]])
            yield float(losses[i, width]), int(rows[i]), segment


def _cheapest(losses: Reals, k: int) -> tuple[Integers, Integers]:
    """The rows and columns of the k least finite cells, a tie going to the first."""
    flat = losses.ravel()
    limit = np.partition(flat, k - 1)[k - 1] if k < len(flat) else np.inf
    chosen = np.flatnonzero((flat <= limit) & (flat < np.inf))
    return np.divmod(chosen[np.argsort(flat[chosen], kind="stable")[:k]], losses.shape[1])

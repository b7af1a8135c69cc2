"""The k best paths, found lazily from one chart of maxima (Lawler's partition of the paths).

Every path but the best is a detour from a better one: it keeps a suffix of that path, takes
another segment before the suffix, and reaches that segment by the best prefix.
"""

import heapq
import operator
from collections.abc import Iterator

import numpy as np

from spanwise.dp.semimarkov.arguments import Chart, KernelArguments, Paths
from spanwise.dp.semimarkov.inference import max_chart
from spanwise.dp.semimarkov.trace import trace_prefix
from spanwise.jit.arrays import Indices, Reals
from spanwise.jit.compiler import kernel


def topk(scores: Reals, transitions: Reals | None, lengths: Indices, k: int) -> list[Paths]:
    """Element r holds each item's r-th best path: `-inf` and no segments where there is none."""
    ranked = ranked_paths(KernelArguments.of(scores, transitions, lengths), k)
    missing = (-np.inf, np.empty((0, 3), np.int64))
    return [
        Paths.join([item[r] if r < len(item) else missing for item in ranked]) for r in range(k)
    ]


def ranked_paths(given: KernelArguments, k: int) -> list[list[tuple[float, Indices]]]:
    """For each item, the score and the rows of up to k paths, best first."""
    if operator.index(k) < 1:
        raise ValueError(f"k must be at least 1, but is {k}")
    chart = max_chart(given)
    return [list(_search(given, chart, item, k)) for item in range(len(given.lengths))]


def _search(
    given: KernelArguments, chart: Chart, b: int, k: int
) -> Iterator[tuple[float, Indices]]:
    best, nothing = float(chart.totals[b]), np.empty((0, 3), np.int64)
    if np.isnan(best):
        yield best, nothing
    # Each path found so far, its score, and its detours from the cheapest on. Only the cheapest
    # that has not been taken is in the queue, as minus its score and its two places in this list.
    found: list[tuple[Indices, float, Reals, Indices]] = []
    queue = [(-best, -1, 0)] if best > -np.inf else []
    rows = np.empty((given.lengths[b], 3), np.int64)

    def offer(parent: int, rank: int) -> None:
        _, score, losses, _ = found[parent]
        if rank < len(losses):
            heapq.heappush(queue, (float(losses[rank]) - score, parent, rank))

    while queue and len(found) < k:
        (cost, parent, rank), fixed = heapq.heappop(queue), nothing
        if parent >= 0:
            offer(parent, rank + 1)
            path, detour = found[parent][0], found[parent][3][rank]
            fixed = np.concatenate([detour[None, 1:], path[detour[0] + 1 :]])
        end, following = (fixed[0, 0], fixed[0, 2]) if len(fixed) else (len(rows), -1)
        free = trace_prefix(given, chart, b, end, following, np.empty((0, 2)), rows)
        path = np.concatenate([rows[:free][::-1], fixed])
        yield -cost, path
        wanted = min(k - len(found) - 1, free * given.scores[b, :1].size)
        found.append((path, -cost, *_detours(given, chart, b, path, free, wanted)))
        offer(len(found) - 1, 0)


@kernel
def _detours(
    given: KernelArguments, chart: Chart, b: int, path: Indices, free: int, k: int
) -> tuple[Reals, Indices]:
    """The k cheapest ways to replace one of the first `free` segments of a path.

    Gives what each loses, in rising order, and its [row of the path, start, end, label].
    """
    scores, transitions = given.scores, given.transitions
    _, _, widths, labels = scores.shape
    losses, detours, count = np.full(k + 1, np.inf), np.empty((k + 1, 4), np.int64), 0
    for row in range(free if k else 0):
        start, end, own = path[row, 0], path[row, 1], path[row, 2]
        following = path[row + 1, 2] if row + 1 < len(path) and len(transitions) else -1
        kept = chart.ending[b, end, own] + (transitions[own, following] if following >= 0 else 0.0)
        for c in range(labels):
            onward = transitions[c, following] if following >= 0 else 0.0
            if not kept - (chart.ending[b, end, c] + onward) < losses[k - 1]:
                continue
            for i in range(end - 1, max(end - widths, 0) - 1, -1):
                loss = kept - (chart.entering[b, i, c] + scores[b, i, end - 1 - i, c] + onward)
                if not loss < losses[k - 1] or (i == start and c == own):
                    continue
                at, count = count, min(count + 1, k)
                while at and losses[at - 1] > loss:
                    losses[at] = losses[at - 1]
                    for column in range(4):
                        detours[at, column] = detours[at - 1, column]
                    at -= 1
                losses[at], detours[at, 0], detours[at, 1] = loss, row, i
                detours[at, 2], detours[at, 3] = end, c
    return losses[:count], detours[:count]

"""The best whole analyses of a window, and of a text of many windows."""

import heapq
import math
from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from spanwise.doc import Alternative, Span
from spanwise.runtime.decode import Analyses, Decoder, Pieces, Scores, layer_of, placed
from spanwise.text.joined import Indices

_IMPOSSIBLE = -500.0
"""A log probability that only an analysis with a forbidden entry has."""

Ranked = list[tuple[float, Analyses]]
"""Analyses with their log probabilities, the best first."""


def ranked(decoder: Decoder, scores: Scores, lengths: Indices, k: int) -> Iterator[Ranked]:
    """For each item, its ``k`` best analyses of the first ``lengths`` units."""
    item, last = np.divmod(scores.last, scores.length)
    scores = scores.only(last < lengths[item])._replace(lengths=lengths)
    of_items = _of_forest(decoder, scores, k) if decoder.grammar else _of_charts(decoder, scores, k)
    for found in of_items:
        best = heapq.nlargest(k, found, key=lambda each: each[0])
        yield [each for each in best if each[0] > _IMPOSSIBLE]


def _of_charts(decoder: Decoder, scores: Scores, k: int) -> Iterator[Ranked]:
    """In two layers, an analysis has the product of its words' and its entities' probabilities."""
    for item in range(len(scores.lengths)):
        lower, *upper = (_Layer(scores, item, columns) for columns in decoder.layers)
        found = [(share, Analyses(words)) for share, words in lower.best(k)]
        if upper:
            is_entity = decoder.is_entity
            found = [
                (share + more, Analyses(words, above.only(is_entity[above.column])))
                for share, (words, *_) in found
                for more, above in upper[0].best(k, words, is_entity)
            ]
        yield found


class _Layer:
    """One segmentation of one item, as a chart."""

    def __init__(self, scores: Scores, item: int, columns: Indices) -> None:
        from spanwise.dp import semimarkov  # tagging without alternatives starts sooner

        base, self._length = item * scores.length, scores.length
        own = scores.only(slice(*scores.first.searchsorted([base, base + scores.length])))
        values, self._steps = layer_of(own, columns)
        self._item, self._columns, self._lengths = item, columns, scores.lengths[item : item + 1]
        moved = own._replace(first=own.first - base, last=own.last - base, values=values)
        self._chart = moved._replace(lengths=self._lengths).chart()
        self._total = semimarkov.log_partition(self._chart, self._steps, self._lengths)[0]
        self._shares = semimarkov.marginals(self._chart, self._steps, self._lengths)[0]

    def best(
        self, k: int, words: Pieces | None = None, is_entity: Any = None
    ) -> Iterator[tuple[float, Pieces]]:
        """The best paths. With ``words``, only those whose entities lie on their edges."""
        from spanwise.dp import semimarkov

        chart = self._chart
        if words is not None:
            starts = np.arange(self._length)[:, None] + self._item * self._length
            fits = np.isin(starts, words.first) & np.isin(
                starts + range(chart.shape[2]), words.last
            )
            chart = np.where(~fits[..., None] & is_entity[self._columns], -np.inf, chart)
        for path in semimarkov.topk(chart, self._steps, self._lengths, k):
            start, end, column = path.segments.T
            if len(start):
                items = np.full(len(start), self._item)
                rows = np.column_stack([items, start, end, self._columns[column]])
                shares = self._shares[start, end - start - 1, column].astype(np.float64)
                yield min(path.scores[0] - self._total, 0.0), placed(rows, shares, self._length)


def _of_forest(decoder: Decoder, scores: Scores, k: int) -> Iterator[Ranked]:
    """The leaves of the best trees, each with its probability under any trees."""
    from spanwise.dp import forest

    pruned = decoder.prune(scores)
    assert scores.score_forest is not None
    weights = scores.score_forest(pruned)
    owned = np.split(forest.marginals(pruned, *weights)[1], pruned.atom_offsets[1:-1])
    for item, analyses in enumerate(forest.topk(pruned, *weights, k)):
        leaves, found = pruned.graphs[item].atoms[:, [0, 1, 3]].tolist(), Ranked()
        shares = dict.fromkeys(map(tuple, leaves), 0.0)
        for leaf, share in zip(leaves, owned[item].tolist(), strict=True):
            shares[tuple(leaf)] += share
        for each in analyses:
            if each.leaf_probability:
                rows = np.array([(item, *leaf) for leaf in each.segments])
                own = np.array([shares[leaf] for leaf in each.segments])
                pieces = placed(rows, own, scores.length)
                found.append((math.log(each.leaf_probability), Analyses(pieces)))
        yield found


class Chain(NamedTuple):
    """An analysis of a text so far: that of its last window, and of those before."""

    log_probability: float = 0.0
    spans: tuple[Span, ...] = ()
    before: "Chain | None" = None

    def alternative(self) -> Alternative:
        parts, link = [self.spans], self.before
        while link is not None:
            parts.append(link.spans)
            link = link.before
        return Alternative(math.exp(self.log_probability), list(chain(*reversed(parts))))


def extended(chains: list[Chain], window: list[tuple[float, list[Span]]], k: int) -> list[Chain]:
    """The ``k`` best ways to go on."""
    ways = (
        (before.log_probability + share, spans, before)
        for rank, before in enumerate(chains, 1)
        for share, spans in window[: k // rank]
    )
    best = heapq.nlargest(k, ways, key=lambda way: way[0])
    return [Chain(total, tuple(spans), before) for total, spans, before in best]

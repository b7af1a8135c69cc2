"""The partition function, marginals, best set and max-marginals of a list of spans.

Once nothing may cross a span, its labels are independent of each other and of all other spans. So
a label's marginal is its sigmoid times the probability that nothing crosses its span, and to
require a label is only to forbid the spans that cross it.
"""

from typing import NamedTuple

import numpy as np

from spanwise.dp.nested import labels, passes
from spanwise.jit.arrays import Array, Doubles, Indices, Mask, Reals


class SpanList(NamedTuple):
    """The spans of a batch of `items` sequences that are padded to `length`."""

    first: Indices  # [S]
    last: Indices  # [S]
    items: int
    length: int

    @property
    def owners(self) -> Indices:
        """[S] The item of each span."""
        return self.first // max(self.length, 1)

    def select(self, rows: Array | slice) -> "SpanList":
        return self._replace(first=self.first[rows], last=self.last[rows])

    def crossing(self, chosen: Mask) -> Mask:
        """[S] The spans that cross any of the `chosen` ones."""
        return labels.crossing(self.first, self.last, chosen, self.items * self.length)


class _Inference:
    def __init__(self, spans: SpanList, scores: Reals) -> None:
        self._spans, self._scores = spans, np.ascontiguousarray(scores)
        self._gains, self._required = labels.positive_totals(self._scores)
        self._crossed = spans.crossing(self._required)

    def _inside(
        self, rows: Indices | slice, *, maximise: bool
    ) -> tuple[passes.Layout, passes.Chart]:
        """The inside pass over some spans. An item totals `-inf` if its required spans cross."""
        spans = self._spans
        layout = passes.lay_out(*spans.select(rows))
        gains = np.where(self._crossed, 0.0, self._gains)[rows]
        chart = passes.inside(layout, gains, spans.items, spans.length, maximise)
        chart.totals[spans.select(self._required & self._crossed).owners] = -np.inf
        chart.totals[spans.select(np.isnan(self._gains)).owners] = np.nan
        return layout, chart


class Sums(_Inference):
    """The distribution that gives each set a probability in proportion to `exp(score)`."""

    def __init__(self, spans: SpanList, scores: Reals) -> None:
        super().__init__(spans, scores)
        labels.add_softplus_tails(self._scores, self._gains)
        self._layout, self._chart = self._inside(slice(None), maximise=False)
        self.log_partition: Doubles = self._chart.totals  # [B]

    def marginals(self, rows: Indices | slice = slice(None)) -> Reals:
        """[rows, C] The probability of each label on each of some spans, by default on all."""
        uncrossed = passes.uncrossed(self._layout, self._chart, self._spans.length)
        uncrossed[self._required] = 1.0
        uncrossed[self._crossed] = 0.0
        if not np.isfinite(self.log_partition).all():
            totals = self.log_partition[self._spans.owners]
            uncrossed[totals == -np.inf], uncrossed[np.isnan(totals)] = 0.0, np.nan
        return labels.scaled_sigmoids(self._scores[rows], uncrossed[rows])


class Maxima(_Inference):
    """The set with the highest score. A label that scores exactly 0 is left out of it."""

    def best(self) -> tuple[Doubles, Indices, Indices]:
        """Each item's best score, and the span and the label of each member of the best sets."""
        rows = np.flatnonzero((self._gains > 0) & ~self._crossed)
        layout, chart = self._inside(rows, maximise=True)
        chosen = self._required.copy()
        chosen[rows[passes.trace(layout, chart, self._spans.length)]] = True
        rows = np.flatnonzero(chosen)
        members, columns = np.nonzero(self._scores[rows] > 0)
        return chart.totals, rows[members], columns

    def max_marginals(self) -> Doubles:
        """[S, C] The score of the best set that has each label on each span, or `-inf`."""
        layout, chart = self._inside(slice(None), maximise=True)
        uncrossed = chart.totals[self._spans.owners]
        uncrossed -= passes.regrets(layout, chart, self._spans.length)
        uncrossed[self._crossed] = -np.inf
        return uncrossed[:, None] + np.minimum(self._scores, 0.0)

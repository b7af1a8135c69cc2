"""The span scores that a structure takes, and the labelled spans that it gives."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from spanwise.jit.arrays import Array, Doubles, Indices, Mask
from spanwise.structures.candidates import Candidates

Values = Any
"""A float32 array of NumPy in tagging, and a tensor of torch in training."""
Positions = tuple[Indices, Indices]
"""The positions of some spans' first units, and of their last."""


class Scores(NamedTuple):
    """A network's output for a batch. A value of ``-inf`` forbids a span to have a label.

    A joint model also has ``tree_tables``, which takes the spans of leaves and of branches'
    children, and gives the tables of ``nn.joint.JointHead.tree_tables``. No span of a
    result starts at a position that is ``uncut``, though probabilities are among all analyses.
    """

    candidates: Candidates
    values: Values  # [S, C]
    transitions: Values | None = None  # [C, C], indexed [previous, next]
    tree_tables: Callable[[Positions, Positions], dict[str, Values]] | None = None
    intents: Values | None = None  # [B, intents]
    uncut: Mask | None = None  # [B * N + 1]

    def forbid_illegal(self) -> None:
        """Put ``-inf`` in the cells that the candidates' limits rule out, in place."""
        self.candidates.fill_illegal(self.values, -np.inf)

    def within(self, allowed: Mask) -> "Scores":
        """A copy that forbids every cell outside a mask [S, C]."""
        return self._replace(values=np.where(allowed, self.values, -np.inf))

    def up_to(self, lengths: Indices) -> "Scores":
        """The scores of each sentence's first units alone."""
        item, last = np.divmod(self.candidates.last, self.candidates.length)
        kept = last < lengths[item]
        candidates = self.candidates.only(kept)._replace(lengths=lengths)
        return self._replace(candidates=candidates, values=self.values[kept])

    def of_columns(self, columns: Indices) -> "Scores":
        """The scores of one layer."""
        if len(columns) == self.values.shape[1]:
            return self
        candidates, steps = self.candidates, self.transitions
        return Scores(
            candidates._replace(limits=candidates.limits.take(columns, 1)),
            self.values.take(columns, 1),
            None if steps is None else steps.take(columns, 0).take(columns, 1),
        )


class LabelledSpans(NamedTuple):
    """Spans in order, by the positions of their first and last units in the flattened [B * N]."""

    first: Indices
    last: Indices
    column: Indices
    probability: Doubles

    @classmethod
    def of_rows(cls, rows: Indices, probability: Array, length: int) -> "LabelledSpans":
        """Convert rows of (item, start, end, column) in a batch that is padded to ``length``."""
        item, start, end, column = rows.T
        base = item * length
        return cls(base + start, base + end - 1, column, np.minimum(probability, 1.0))

    @classmethod
    def joined(cls, parts: Iterable["LabelledSpans"]) -> "LabelledSpans":
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def of_marginals(cls, candidates: Candidates, marginals: Array) -> "LabelledSpans":
        """A labelled span for each cell of the marginals [S, C] that is not 0."""
        rows, columns = cells = marginals.nonzero()
        return cls(candidates.first[rows], candidates.last[rows], columns, marginals[cells])

    def between(self, low: int, high: int) -> "LabelledSpans":
        """The spans that start at a position from ``low`` up to, but not at, ``high``."""
        return self.only(slice(*self.first.searchsorted([low, high])))

    def only(self, chosen: Array | slice) -> "LabelledSpans":
        return LabelledSpans._make(part[chosen] for part in self)


def positions(spans: Indices, length: int) -> Positions:
    """Convert rows of (item, start, end) in a batch that is padded to ``length``."""
    item, start, end = spans.T
    return item * length + start, item * length + end - 1


class Analyses(NamedTuple):
    """One analysis for each sentence of a batch: the spans of each layer, and any phrases."""

    layers: Sequence[LabelledSpans]
    phrases: LabelledSpans | None = None

"""Checks segmentations and scores them, with whole-batch array operations."""

from collections.abc import Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from spanwise.crf.arguments import read_rows
from spanwise.crf.positions import Positions, Tags
from spanwise.crf.tag_scheme import TagScheme, usual_scheme
from spanwise.dp.semimarkov.arguments import Paths
from spanwise.dp.semimarkov.gold import is_sound
from spanwise.jit.arrays import Indices, Mask

Segmentation = list[tuple[int, int, int]]
SpanLists = Sequence[Sequence[tuple[int, int, int]]]
Gold = SpanLists | Tags


class Segments(NamedTuple):
    """The segments of one path for each item, in order."""

    items: Indices  # [M]
    rows: Indices  # [M, 3] start, end, label

    @classmethod
    def of_paths(cls, paths: Paths) -> "Segments":
        return cls(np.repeat(np.arange(len(paths.scores)), np.diff(paths.offsets)), paths.segments)

    @classmethod
    def of_gold(
        cls, gold: Any, shape: torch.Size, positions: Positions, scheme: TagScheme | None
    ) -> "Segments":
        """Read any form of `Gold`, which must then tile each item with cells of the scores."""
        lengths, sizes = positions.lengths, shape[2:]
        if len(gold) != len(lengths):
            raise ValueError(
                f"gold has {len(gold)} segmentations, but the batch has {len(lengths)} items"
            )
        if _is_tags(gold):
            scheme = scheme or usual_scheme(shape[3])
            tags = positions.read_tags(gold, len(scheme.names))
            segments = cls(*scheme.segments(tags, positions))
        else:
            rows, items = read_rows(gold), np.arange(len(gold)).repeat(list(map(len, gold)))
            segments = cls(items, positions.packed_rows(items, rows))
        if is_sound(*segments, lengths, *sizes):
            return segments
        has_outside = scheme.has_outside if scheme else shape[3] > 1
        if has_outside and segments.rows[:, 2].all():
            segments = segments._with_outside(positions)
        if not is_sound(*segments, lengths, *sizes):
            segments._explain(shape, positions)
        return segments

    def cells(self, shape: torch.Size) -> Indices:
        """[M] Indices into the flattened scores."""
        starts, ends, labels = self.rows.T
        return ((self.items * shape[1] + starts) * shape[2] + ends - starts - 1) * shape[3] + labels

    def widths(self, labels: int) -> tuple[Indices, Indices]:
        """The item of each segment, and its index into a flattened [W, C]."""
        return self.items, (self.rows[:, 1] - self.rows[:, 0] - 1) * labels + self.rows[:, 2]

    def transitions(self, labels: int) -> tuple[Indices, Indices]:
        """The item of each transition, and its index into the flattened transitions."""
        inner, label = np.flatnonzero(self.rows[:, 0]), self.rows[:, 2]
        return self.items[inner], label[inner - 1] * labels + label[inner]

    def _with_outside(self, positions: Positions) -> "Segments":
        """Give each position that no entity covers a segment of its own, with label 0."""
        steps = np.zeros((len(positions.lengths), positions.size + 1), np.int64)
        for edges, step in zip(self.rows.T[:2].clip(0, positions.size), (1, -1), strict=True):
            np.add.at(steps, (self.items, edges), step)
        items, starts = (positions.filled & (steps.cumsum(1)[:, :-1] == 0)).nonzero()
        rows = np.concatenate([self.rows, np.column_stack([starts, starts + 1, 0 * starts])])
        items = np.concatenate([self.items, items])
        order = np.lexsort([rows[:, 0], items])
        return Segments(items[order], rows[order])

    def _explain(self, shape: torch.Size, positions: Positions) -> None:
        """Raise the error that names the first fault."""
        (_, _, widths, labels), lengths = shape, positions.lengths
        refuse = Segments(self.items, positions.placed_rows(*self))._refuse
        starts, ends, label = self.rows.T
        expected = np.zeros_like(starts)
        expected[1:] = np.where(self.items[1:] == self.items[:-1], ends[:-1], 0)
        refuse(ends <= starts, "is empty; ends are exclusive")
        refuse(
            starts != expected,
            "leaves a gap or overlaps; give segments that cover every position in order, or "
            "entities alone, none of which has the outside's label 0",
        )
        refuse(ends - starts > widths, f"is wider than the width limit of scores, {widths}")
        refuse((label < 0) | (label >= labels), f"has a label outside 0 to {labels - 1}")
        covered = np.bincount(self.items, ends - starts, len(lengths))
        for item in np.flatnonzero(covered != lengths):
            raise ValueError(
                f"gold[{item}] covers {covered[item]:.0f} positions, "
                f"but the item's length is {lengths[item]}"
            )

    def _refuse(self, faulty: Mask, reason: str) -> None:
        if faulty.any():
            row = faulty.argmax()
            segment = tuple(self.rows[row].tolist())
            raise ValueError(f"segment {segment} of gold[{self.items[row]}] {reason}")


def _is_tags(gold: Any) -> bool:
    """Whether it has a number for each position, and not a row for each segment."""
    if isinstance(gold, Tensor | np.ndarray):
        return gold.ndim == 2
    return next((isinstance(item[0], Number) for item in gold if len(item)), False) and all(
        isinstance(item, list) for item in gold
    )


def path_scores(scores: Tensor, transitions: Tensor | None, *paths: Segments) -> Tensor:
    """[P, B] The scores of several paths an item, in float64, which share one dense gradient."""
    joined = Segments(*map(np.concatenate, zip(*paths, strict=True)))
    slots = np.concatenate([path.items + p * len(scores) for p, path in enumerate(paths)])
    result = scores.new_zeros(len(paths) * len(scores), dtype=torch.float64)
    result = add_cells(result, slots, scores, joined.cells(scores.shape))
    if transitions is not None:
        owners, cells = Segments(slots, joined.rows).transitions(len(transitions))
        result = add_cells(result, owners, transitions, cells)
    return result.view(len(paths), len(scores))


def excess(rival: Tensor, gold: Tensor) -> Tensor:
    """One score less the gold score; `inf`, with no gradient, where the gold path is forbidden."""
    return (rival - gold).masked_fill((gold == -torch.inf) & ~rival.isnan(), torch.inf)


def add_cells(totals: Tensor, items: Indices, source: Tensor, cells: Indices) -> Tensor:
    """`totals`, with cells of the flattened `source` added to those of their items."""
    picked = source.flatten().index_select(0, torch.as_tensor(cells, device=source.device))
    return totals.index_add(0, torch.as_tensor(items, device=source.device), picked.double())

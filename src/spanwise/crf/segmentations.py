"""Checks segmentations and scores them, with whole-batch array operations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from spanwise.crf.arguments import read_rows
from spanwise.dp.semimarkov.arguments import Paths
from spanwise.dp.semimarkov.gold import is_sound
from spanwise.jit.arrays import Indices, Mask

Segmentation = list[tuple[int, int, int]]
Gold = Sequence[Sequence[tuple[int, int, int]]]


class Segments(NamedTuple):
    """The segments of one path for each item, in order."""

    items: Indices  # [M]
    rows: Indices  # [M, 3] start, end, label

    @classmethod
    def of_paths(cls, paths: Paths) -> "Segments":
        return cls(np.repeat(np.arange(len(paths.scores)), np.diff(paths.offsets)), paths.segments)

    @classmethod
    def of_gold(cls, gold: Gold, shape: torch.Size, lengths: Indices) -> "Segments":
        """Raise `ValueError` unless each segmentation tiles its item with cells of the scores."""
        if len(gold) != len(lengths):
            raise ValueError(
                f"gold has {len(gold)} segmentations, but the batch has {len(lengths)} items"
            )
        rows = read_rows(gold)
        segments = cls(np.arange(len(gold)).repeat([len(path) for path in gold]), rows)
        if not is_sound(*segments, lengths, *shape[2:]):
            segments._explain(shape, lengths)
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

    def _explain(self, shape: torch.Size, lengths: Indices) -> None:
        """Raise the error that names the first fault."""
        _, _, widths, labels = shape
        starts, ends, label = self.rows.T
        expected = np.zeros_like(starts)
        expected[1:] = np.where(self.items[1:] == self.items[:-1], ends[:-1], 0)
        self._refuse(ends <= starts, "is empty; ends are exclusive")
        self._refuse(
            starts != expected,
            "leaves a gap or overlaps; segments must cover every position, in order, from 0",
        )
        self._refuse(ends - starts > widths, f"is wider than the width limit of scores, {widths}")
        self._refuse((label < 0) | (label >= labels), f"has a label outside 0 to {labels - 1}")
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

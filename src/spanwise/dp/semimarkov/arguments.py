"""The checked arguments of the semi-Markov kernels, and the charts and paths that they return."""

import struct
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from spanwise.jit.arrays import Indices, Reals
from spanwise.jit.threads import over_batch

_ROW = struct.Struct("3q")


class Paths(NamedTuple):
    """One segmentation for each item of a batch."""

    scores: Reals  # [B] float64
    segments: Indices  # [M, 3] rows of (start, end, label), item after item
    offsets: Indices  # [B + 1] item b has the rows offsets[b]:offsets[b + 1]

    @classmethod
    def join(cls, items: Sequence[tuple[float, Indices]]) -> "Paths":
        """Gather a score and the rows of each item."""
        return cls(
            np.array([score for score, _ in items], np.float64),
            np.concatenate([np.empty((0, 3), np.int64), *(rows for _, rows in items)]),
            np.cumsum([0, *(len(rows) for _, rows in items)], dtype=np.int64),
        )

    def tolist(self) -> list[list[tuple[int, int, int]]]:
        """Each item's segments as tuples."""
        packed, bounds = self.segments.tobytes(), pairwise(self.offsets.tolist())
        return [list(_ROW.iter_unpack(packed[i * _ROW.size : j * _ROW.size])) for i, j in bounds]


class Chart(NamedTuple):
    """The result of a forward pass, in float64: log-sums or maxima of the scores of prefixes."""

    totals: Reals  # [B] whole paths
    ending: Reals  # [B, N + 1, C] prefixes of length t whose last label is c
    entering: Reals  # [B, N + 1, C] prefixes of length t, with the transition into label c


class KernelArguments(NamedTuple):
    """Checked input in the layout of the kernels, which test no index themselves."""

    scores: Reals  # [B, N, W, C] float32 or float64
    transitions: Reals  # [C, C] float64, or [0, 0] for none
    lengths: Indices  # [B]
    threads: int

    @classmethod
    def of(
        cls, scores: Reals, transitions: Reals | None, lengths: Indices, threads: int = 1
    ) -> "KernelArguments":
        """Check the arrays, and copy only those that are not in that layout already."""
        lengths = np.ascontiguousarray(lengths, np.int64)
        check_shapes(scores.shape, None if transitions is None else transitions.shape, lengths)
        scores = np.ascontiguousarray(scores, np.float64 if scores.itemsize > 4 else np.float32)
        if transitions is None:
            return cls(scores, np.empty((0, 0)), lengths, threads)
        return cls(scores, np.ascontiguousarray(transitions, np.float64), lengths, threads)

    @property
    def labelled(self) -> bool:
        return self.scores.shape[3] > 1

    def empty_chart(self) -> Chart:
        items, positions, _, labels = self.scores.shape
        shape = (items, positions + 1, labels)
        return Chart(np.empty(items), np.empty(shape), np.empty(shape))

    def run(self, kernel: Callable[..., None], *arguments: Any, cheap: bool = False) -> None:
        """Call `kernel(first, last, self, *arguments)` over all items.

        A `cheap` kernel, one without exponentials, needs a larger batch before threads pay.
        """
        _, positions, widths, labels = self.scores.shape
        cells = (widths + len(self.transitions)) * max(labels, 16) // (16 if cheap else 2)
        run_over_batch(kernel, self, arguments, positions, cells)


def run_over_batch(
    kernel: Callable[..., None], given: Any, arguments: tuple[Any, ...], positions: int, cells: int
) -> None:
    """Spread the items over `given.threads`, where a position is `cells` cells of work."""
    if given.threads <= 1:
        kernel(0, len(given.lengths), given, *arguments)
    else:
        work = np.minimum(np.maximum(given.lengths, 0), positions) * cells
        over_batch(kernel, (given, *arguments), work, given.threads)


def check_shapes(
    scores: tuple[int, ...], transitions: tuple[int, ...] | None, lengths: Indices
) -> None:
    """Raise `ValueError` unless the shapes and the lengths fit one another."""
    if len(scores) != 4 or 0 in scores[2:]:
        raise ValueError(
            "scores must have the shape [batch, length, width, labels], with at least one width "
            f"and one label, but has {list(scores)}"
        )
    items, positions, _, labels = scores
    if transitions is not None and transitions != (labels, labels):
        raise ValueError(
            f"transitions must have the shape [{labels}, {labels}] to match the labels of scores, "
            f"but has {list(transitions)}"
        )
    if lengths.shape != (items,):
        raise ValueError(
            f"lengths must have the shape [{items}] to match the batch of scores, "
            f"but has {list(lengths.shape)}"
        )
    for item, length in enumerate(lengths.tolist()):
        if not 0 <= length <= positions:
            raise ValueError(
                f"lengths[{item}] is {length}, but must be from 0 to {positions}, "
                "the length of scores"
            )

"""Which positions of a batch count, as lengths or a mask say.

The kernels read each item from position 0 up to its length. So the positions that a mask keeps are
packed to the left on the way in, and results are put back in the caller's positions.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from spanwise.crf.arguments import Lengths, as_array, read_lengths
from spanwise.jit.arrays import Array, Indices, Mask

IGNORED = -100
"""The tag that PyTorch's losses and Hugging Face's collators give to a position without one."""

Tags = Tensor | Array | Sequence[Sequence[int]]


class Positions(NamedTuple):
    """The positions that count in a batch of `size` positions an item."""

    lengths: Indices  # [B]
    size: int
    order: Indices | None  # [B, N] the caller's position for each packed one; None if they agree

    @classmethod
    def read(cls, lengths: Lengths | None, mask: Tensor | None, like: Tensor) -> "Positions":
        """Check a mask against a tensor whose first two axes are the batch and the positions."""
        size = like.shape[1] if like.ndim > 1 else 0
        if mask is None:
            return cls(read_lengths(lengths, like), size, None)
        if lengths is not None:
            raise ValueError("give either lengths or mask, not both")
        values = as_array(mask)
        if values.shape != like.shape[:2]:
            raise ValueError(
                f"mask must have the shape {list(like.shape[:2])}, but has {list(values.shape)}"
            )
        kept = values != 0
        if (values != kept).any():
            raise ValueError("mask must be boolean, or hold only 0 and 1")
        has_gaps = (kept[:, 1:] > kept[:, :-1]).any()
        order = (~kept).argsort(1, kind="stable") if has_gaps else None
        return cls(kept.sum(1, dtype=np.int64), size, order)

    @property
    def filled(self) -> Mask:
        """[B, N] The packed positions that count."""
        return np.arange(self.size) < self.lengths[:, None]

    @property
    def kept(self) -> Mask:
        """[B, N] The caller's positions that count."""
        if self.order is None:
            return self.filled
        return np.take_along_axis(self.filled, self.order.argsort(1), 1)

    def pack(self, tensor: Tensor) -> Tensor:
        """Move the positions that count to the front of a tensor [B, N, ...]."""
        return tensor if self.order is None else _reordered(tensor, self.order)

    def unpack(self, tensor: Tensor) -> Tensor:
        """Undo `pack`. A masked position gets what the padding held."""
        return tensor if self.order is None else _reordered(tensor, self.order.argsort(1))

    def packed_rows(self, items: Indices, rows: Indices) -> Indices:
        """Segments [M, 3] in packed positions. Each must start at a position that counts."""
        if self.order is None:
            return rows
        (starts, ends, labels), kept = rows.T, self.kept
        sound = (starts >= 0) & (starts < ends) & (ends <= self.size)
        sound[sound] = kept[items[sound], starts[sound]]
        for at in np.flatnonzero(~sound):
            raise ValueError(
                f"segment {tuple(rows[at].tolist())} of gold[{items[at]}] must start at a position "
                f"that the mask keeps, and end after it, at {self.size} at most"
            )
        counts = kept.cumsum(1)
        return np.column_stack([counts[items, starts] - 1, counts[items, ends - 1], labels])

    def placed_rows(self, items: Indices | int, rows: Indices) -> Indices:
        """Packed segments [M, 3] in the caller's positions."""
        if self.order is None:
            return rows
        starts, ends, labels = rows.T
        return np.column_stack([self.order[items, starts], self.order[items, ends - 1] + 1, labels])

    def read_tags(self, tags: Tags, count: int) -> Indices:
        """[M] The tags of the positions that count, item after item. Others are not read."""
        values, kept = as_array(tags), self.kept
        if values.shape != kept.shape:
            raise ValueError(
                f"tags must have the shape {list(kept.shape)}, but has {list(values.shape)}"
            )
        if values.size and values.dtype.kind not in "iu":
            raise TypeError(f"tags must be integers, not {values.dtype}")
        chosen = values[kept].astype(np.int64)
        for at in np.flatnonzero((chosen < 0) | (chosen >= count)):
            remedy = f"must be from 0 to {count - 1}"
            if chosen[at] == IGNORED:
                remedy = f"the position is not masked. Pass mask=tags != {IGNORED}"
            raise ValueError(f"{self.describe(at)} is {chosen[at]}, but {remedy}")
        return chosen

    def placed_tags(self, tags: Indices, filler: int = IGNORED) -> Indices:
        """[B, N] Undo `read_tags`, with `filler` at the masked positions."""
        table = np.full((len(self.lengths), self.size), filler, np.int64)
        table[self.kept] = tags
        return table

    def describe(self, at: int | np.integer) -> str:
        """Name one of the tags from `read_tags`, for an error."""
        item, position = np.argwhere(self.kept)[at]
        return f"the tag of item {item} at position {position}"


def _reordered(tensor: Tensor, order: Indices) -> Tensor:
    rows = order + order.shape[1] * np.arange(len(order))[:, None]
    index = torch.as_tensor(rows.ravel(), device=tensor.device)
    return tensor.flatten(0, 1).index_select(0, index).view(tensor.shape)

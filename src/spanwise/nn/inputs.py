"""A batch as tensors, and lists of the spans in it."""

from dataclasses import dataclass, fields
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spanwise.dp.charts import legal_cells
from spanwise.text.features import Batch, legality, steering_of


@dataclass(frozen=True)
class Inputs:
    """B sentences of at most N units, with segments up to W wide and C labels."""

    lengths: Tensor
    """[B]"""
    allowed: Tensor
    """[B, N, W, C], true for the legal segments."""
    ids: Tensor
    """Sub-words [rows, length] for a transformer; else unit features [B, N, features]."""
    id_mask: Tensor | None = None
    unit_index: Tensor | None = None
    sentence_index: Tensor | None = None
    word_rows: Tensor | None = None
    """[B, N, L], the lexicon's row for the word that starts at i and is w + 1 wide, or 0."""
    steering: tuple[NDArray[np.float32], NDArray[np.int64]] | None = None
    """A dictionary's ``breaks`` and ``wanted``; see ``dp.charts``."""

    @classmethod
    def of(cls, batch: Batch, device: torch.device) -> "Inputs":
        """Move a featurizer's batch to a device."""
        arrays = {each.name: batch[each.name] for each in fields(cls) if each.name in batch}
        tensors = {
            name: torch.from_numpy(array).to(device).long() for name, array in arrays.items()
        }
        allowed, steering = legal_cells(*legality(batch)), steering_of(batch)
        if steering is not None:
            first, last = steering[1].T
            more = max((last - first).max(initial=0) + 1 - allowed.shape[2], 0)
            allowed = np.pad(allowed, ((0, 0), (0, 0), (0, more), (0, 0)))
            allowed[*np.divmod(first, allowed.shape[1]), last - first] = True
        return cls(allowed=torch.from_numpy(allowed).to(device), steering=steering, **tensors)

    @property
    def mask(self) -> Tensor:
        """[B, N], true for real units."""
        positions = torch.arange(self.allowed.shape[1], device=self.lengths.device)
        return positions < self.lengths[:, None]


class SpanIndex(NamedTuple):
    """S spans: the sentence of each, its first unit, and the unit after its last."""

    item: Tensor
    start: Tensor
    end: Tensor

    @classmethod
    def where(cls, mask: Tensor) -> "SpanIndex":
        """The spans at which a [B, N, W] mask is true, in row-major order."""
        item, start, extra = mask.nonzero(as_tuple=True)
        return cls(item, start, start + extra + 1)


def take(table: Tensor, item: Tensor, position: Tensor) -> Tensor:
    """``table[item, position]``, with a gradient that is summed in a fixed order on a CPU."""
    return table.flatten(0, 1).index_select(0, item * table.shape[1] + position)


def fill_chart(scores: Tensor, spans: SpanIndex, allowed: Tensor) -> Tensor:
    """Spread span scores [S, C] over a float32 chart, with ``-inf`` wherever it is not allowed."""
    batch, length, width, labels = allowed.shape
    cells = (spans.item * length + spans.start) * width + spans.end - spans.start - 1
    legal = torch.where(allowed.view(-1, labels)[cells], scores.float(), -torch.inf)
    chart = legal.new_full((batch * length * width, labels), -torch.inf)
    return chart.index_copy_(0, cells, legal).view(allowed.shape)

"""The tensors that an encoder takes of a batch, and those that a head takes of its spans."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from spanwise.jit.arrays import Arrays
from spanwise.text.batch import Batch


class Inputs(NamedTuple):
    """B sentences of at most N units. ``text.batch`` describes each tensor."""

    lengths: Tensor  # [B]
    ids: Tensor  # unit features [B, N, features], or sub-words [rows, length] for a transformer
    id_mask: Tensor | None = None
    cases: Tensor | None = None
    unit_index: Tensor | None = None
    unit_last: Tensor | None = None
    sentence_index: Tensor | None = None
    word_rows: Tensor | None = None  # [B, N, L]: the lexicon's row for units i to i + l, or 0

    @classmethod
    def of(cls, batch: Batch, device: torch.device) -> "Inputs":
        return cls(**_tensors(batch.encoder_inputs(), device))

    @property
    def mask(self) -> Tensor:
        """[B, N], true for real units."""
        length = (self.ids if self.unit_index is None else self.unit_index).shape[1]
        return torch.arange(length, device=self.lengths.device) < self.lengths[:, None]


class Encoder(nn.Module):
    """Turns ``Inputs`` into unit states [B, N, size] and sentence states [B, size]."""

    size: int

    def freeze_embeddings(self) -> None:
        """Keep any pre-trained embeddings as they are in training."""


class SpanInputs(NamedTuple):
    """S spans, by the positions of their first and last units in the flattened [B * N]."""

    first: Tensor  # [S]
    last: Tensor  # [S]
    span_words: Tensor | None = None  # [S]: the lexicon's row for each span, or 0

    @classmethod
    def of(cls, arrays: Arrays, device: torch.device) -> "SpanInputs":
        """Convert the arrays that ``structures.candidates.span_inputs`` gives."""
        return cls(**_tensors(arrays, device))

    def difference(self, fenceposts: Tensor) -> Tensor:
        """[S, size] The value after each span less that before it, from [B, N + 1, size]."""
        item = self.first // (fenceposts.shape[1] - 1)
        return take(fenceposts, self.last + item + 1) - take(fenceposts, self.first + item)

    def by_width(self, table: Tensor) -> Tensor:
        """Each span's row of a table by width. A dictionary may force one wider than the last."""
        return table.index_select(0, (self.last - self.first).clamp(max=len(table) - 1))


def take(states: Tensor, positions: Tensor) -> Tensor:
    """Rows of [B, N, size] by position, with a gradient that a CPU sums in a fixed order."""
    return states.flatten(0, 1).index_select(0, positions)


def _tensors(arrays: Arrays, device: torch.device) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array).to(device).long() for name, array in arrays.items()}

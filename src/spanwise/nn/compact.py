"""A small encoder that is learnt from the training data alone."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from spanwise.nn.inputs import Encoder, Inputs
from spanwise.nn.word_embeddings import WordEmbedding, WordSpans, embedding, ending_rows

_FEATURE_DROPOUT = 0.1


class UnitEmbedding(nn.Module):
    """The sum of a unit's features. Training hides some, as they are hidden for unseen units."""

    def __init__(self, vocabulary_size: int, size: int) -> None:
        super().__init__()
        self.table = embedding(vocabulary_size, size)

    def forward(self, ids: Tensor) -> Tensor:
        if self.training:
            ids = ids * (torch.rand(ids.shape, device=ids.device) >= _FEATURE_DROPOUT)
        return self.table(ids).sum(2)


class _Convolution(nn.Module):
    """A residual convolution over three units."""

    def __init__(self, size: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(size)
        self.mix = nn.Linear(3 * size, size)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        gap, here = self.dilation, self.norm(states) * mask
        padded = functional.pad(here, (0, 0, gap, gap))
        window = torch.cat([padded[:, : -2 * gap], here, padded[:, 2 * gap :]], dim=-1)
        return states + self.dropout(functional.gelu(self.mix(window)))


class CompactEncoder(Encoder):
    """Embeddings, the lexicon's words that start and end at each unit, and convolutions.

    With ``recurrent``, a bidirectional LSTM then carries context across the whole sentence.
    """

    def __init__(
        self,
        *,
        vocabulary_size: int,
        size: int,
        words: WordEmbedding | None,
        dilations: Sequence[int],
        recurrent: bool,
        dropout: float,
    ) -> None:
        super().__init__()
        self.size = size
        self.units = UnitEmbedding(vocabulary_size, size)
        self.words = words
        self.word_edges = None if words is None else nn.Linear(words.size, 2 * size)
        self.dropout = nn.Dropout(dropout)
        self.layers = nn.ModuleList(_Convolution(size, gap, dropout) for gap in dilations)
        lstms = (nn.LSTM(size, size // 2, batch_first=True) for _ in range(2 * recurrent))
        self.lstms = nn.ModuleList(lstms)
        self.norm = nn.LayerNorm(size)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        mask = inputs.mask[..., None]
        states = self.dropout(self._with_words(self.units(inputs.ids), inputs.word_rows))
        for layer in self.layers:
            states = layer(states, mask)
        if self.lstms:
            with torch.autocast(states.device.type, enabled=False):  # few CPUs have a bf16 LSTM
                ahead, _ = self.lstms[0](states)
                back, _ = self.lstms[1](mirror(states, inputs.lengths))
            states = states + torch.cat([ahead, mirror(back, inputs.lengths)], dim=-1)
        states = self.norm(states)
        return states, pool(states, mask)

    def _with_words(self, states: Tensor, word_rows: Tensor | None) -> Tensor:
        if self.words is None or self.word_edges is None or word_rows is None:
            return states
        if torch.compiler.is_exporting():  # the same sums, in shapes that no value decides
            sides = word_rows, ending_rows(word_rows)
            weights, biases = self.word_edges.weight.chunk(2), self.word_edges.bias.chunk(2)
            sums = [self.words(rows).sum(2) for rows in sides]
            sums += [(rows > 0).float().sum(2, keepdim=True) for rows in sides]
            return states + functional.linear(
                torch.cat(sums, 2), torch.column_stack(weights + biases)
            )
        found = WordSpans.where(present := word_rows > 0)
        edges = self.word_edges(self.words(word_rows[present])).to(states.dtype)
        base = found.item * states.shape[1]
        places = torch.stack([base + found.start, base + found.end - 1], dim=1).flatten()
        return states.flatten(0, 1).index_add(0, places, edges.view(-1, self.size)).view_as(states)


def mirror(states: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each sentence of [B, N, size] within its own length."""
    batch, length, _ = states.shape
    source = lengths[:, None] - 1 - torch.arange(length, device=states.device)
    source = source.where(source >= 0, source + length)
    source = source + torch.arange(batch, device=states.device)[:, None] * length
    return states.flatten(0, 1).index_select(0, source.flatten()).view_as(states)


def pool(states: Tensor, mask: Tensor) -> Tensor:
    """The maximum over each sentence's real units."""
    return states.masked_fill(~mask, -torch.inf).amax(1)

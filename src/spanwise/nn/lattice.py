"""The bidirectional lattice LSTM (Zhang and Yang, 2018), over a whole batch at once."""

from collections import defaultdict

import torch
from torch import Tensor, nn

from spanwise.nn.compact import UnitEmbedding, mirror, pool
from spanwise.nn.inputs import Encoder, Inputs, take
from spanwise.nn.word_embeddings import WordEmbedding, WordSpans


class LatticeLSTM(nn.Module):
    """One direction. A word carries memory from its first unit straight to its last.

    A word's cell has no output gate, and reads the word's embedding and the state after its first
    unit. A unit at which no word ends has an LSTM cell whose forget gate is one minus its input
    gate. Elsewhere, its memory is a mix of its candidate and those words' cells, weighted by a
    softmax over the input gate and each word's link gate.
    """

    def __init__(self, *, unit_size: int, word_size: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.unit_input = nn.Linear(unit_size, 3 * size)  # input gate, output gate, candidate
        self.unit_state = nn.Linear(size, 3 * size, bias=False)
        self.word_input = nn.Linear(word_size, 3 * size)  # input gate, forget gate, candidate
        self.word_state = nn.Linear(size, 3 * size, bias=False)
        self.link_input = nn.Linear(unit_size, size)
        self.link_cell = nn.Linear(size, size, bias=False)

    def forward(self, units: Tensor, words: Tensor, places: WordSpans) -> Tensor:
        """States [B, N, size] for units [B, N, unit_size] and M words of two units or more."""
        batch, length, _ = units.shape
        order = (places.start * (length + 1) + places.end).argsort(stable=True)
        item, start, end = (column[order] for column in places)
        counts = start.bincount(minlength=length).tolist()
        word_inputs = self.word_input(words.index_select(0, order)).split(counts)
        link_inputs = self.link_input(take(units, item * length + end - 1)).split(counts)
        items, lasts = item.split(counts), (end - 1).cpu().split(counts)
        ending = units.new_zeros(length, batch, 1, dtype=torch.bool)
        ending[end - 1, item] = True

        # arriving[t]: for words that end at unit t, their sentences and [weight * cell; weight].
        arriving: dict[int, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        state = memory = units.new_zeros(batch, self.size)
        states = []
        for time, unit_input in enumerate(self.unit_input(units.transpose(0, 1)).unbind()):
            state, memory = self._unit(unit_input, state, memory, arriving[time], ending[time])
            states.append(state)
            if counts[time]:
                own = items[time]
                weighted = self._words(word_inputs[time], link_inputs[time], state, memory, own)
                targets, sizes = (x.tolist() for x in lasts[time].unique(return_counts=True))
                groups = zip(own.split(sizes), weighted.split(sizes), strict=True)
                for last, group in zip(targets, groups, strict=True):
                    arriving[last].append(group)
        return torch.stack(states, dim=1)

    def _unit(
        self,
        projected: Tensor,
        state: Tensor,
        memory: Tensor,
        arriving: list[tuple[Tensor, Tensor]],
        ending: Tensor,
    ) -> tuple[Tensor, Tensor]:
        admit, emit, candidate = self._gates(projected, state, self.unit_state)
        memory = torch.lerp(memory, candidate, admit)
        if arriving:
            items, weighted = (torch.cat(column) for column in zip(*arriving, strict=True))
            weight = admit.exp()
            sums = torch.cat([weight * candidate, weight], dim=1).index_add_(0, items, weighted)
            memory = torch.where(ending, torch.div(*sums.chunk(2, dim=1)), memory)
        return emit * memory.tanh(), memory

    def _words(
        self, projected: Tensor, link: Tensor, state: Tensor, memory: Tensor, items: Tensor
    ) -> Tensor:
        state, memory = state.index_select(0, items), memory.index_select(0, items)
        admit, keep, candidate = self._gates(projected, state, self.word_state)
        cell = torch.addcmul(keep * memory, admit, candidate)
        weight = torch.addmm(link, cell, self.link_cell.weight.T).sigmoid().exp()
        return torch.cat([weight * cell, weight], dim=1)

    def _gates(
        self, projected: Tensor, state: Tensor, recurrent: nn.Linear
    ) -> tuple[Tensor, Tensor, Tensor]:
        first, second, third = torch.addmm(projected, state, recurrent.weight.T).chunk(3, dim=1)
        return first.sigmoid(), second.sigmoid(), third.contiguous().tanh()


class LatticeEncoder(Encoder):
    """Two lattice LSTMs, one in each direction. Without a lexicon they are plain LSTMs."""

    def __init__(
        self,
        *,
        vocabulary_size: int,
        embedding_size: int,
        size: int,
        words: WordEmbedding | None,
        dropout: float,
    ) -> None:
        super().__init__()
        self.size = size
        self.units = UnitEmbedding(vocabulary_size, embedding_size)
        self.words = words
        self.dropout = nn.Dropout(dropout)
        self.ahead = LatticeLSTM(unit_size=embedding_size, word_size=embedding_size, size=size // 2)
        self.back = LatticeLSTM(unit_size=embedding_size, word_size=embedding_size, size=size // 2)

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        with torch.autocast(inputs.lengths.device.type, enabled=False):
            units = self.dropout(self.embed(inputs))
            words, places = self._words(inputs, units)
            length = inputs.lengths[places.item]
            mirrored = WordSpans(places.item, length - places.end, length - places.start)
            back = self.back(mirror(units, inputs.lengths), words, mirrored)
            states = torch.cat([self.ahead(units, words, places), mirror(back, inputs.lengths)], -1)
        return states, pool(states, inputs.mask[..., None])

    def embed(self, inputs: Inputs) -> Tensor:
        """A unit's own features, plus what the lexicon knows of it alone, such as its vector."""
        units = self.units(inputs.ids)
        if self.words is None or inputs.word_rows is None:
            return units
        return units + self.words(inputs.word_rows[:, :, 0])

    def _words(self, inputs: Inputs, units: Tensor) -> tuple[Tensor, WordSpans]:
        if self.words is None or inputs.word_rows is None:
            nowhere = inputs.lengths[:0]
            return units.new_zeros(0, units.shape[2]), WordSpans(nowhere, nowhere, nowhere)
        present = inputs.word_rows > 0
        present[:, :, 0] = False
        return self.dropout(self.words(inputs.word_rows[present])), WordSpans.where(present)

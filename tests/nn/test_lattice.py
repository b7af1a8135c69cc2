"""The batched lattice LSTM against the equations, written out for one sentence."""

import random

import pytest
import torch

from spanwise.nn.inputs import Inputs
from spanwise.nn.lattice import LatticeEncoder, LatticeLSTM
from spanwise.nn.word_embeddings import LearntWords, WordSpans
from spanwise.text.lexicon import LONGEST_WORD, Lexicon
from spanwise.text.vocabulary import FEATURES_A_UNIT


def plain(cell, units, words):
    """``words`` holds (first unit, last unit, embedding)."""
    states, memories = [], []
    state = memory = torch.zeros(cell.size, dtype=units.dtype)
    for time, unit in enumerate(units):
        admit, emit, candidate = (cell.unit_input(unit) + cell.unit_state(state)).chunk(3)
        admit, emit, candidate = admit.sigmoid(), emit.sigmoid(), candidate.tanh()
        gates, cells = [admit], [candidate]
        for first, last, vector in words:
            if last == time:
                i, f, g = (cell.word_input(vector) + cell.word_state(states[first])).chunk(3)
                cells.append(f.sigmoid() * memories[first] + i.sigmoid() * g.tanh())
                gates.append((cell.link_input(unit) + cell.link_cell(cells[-1])).sigmoid())
        if len(cells) == 1:
            memory = (1 - admit) * memory + admit * candidate
        else:
            memory = (torch.stack(gates).softmax(0) * torch.stack(cells)).sum(0)
        state = emit * memory.tanh()
        states.append(state)
        memories.append(memory)
    return torch.stack(states)


def random_words(shuffler, lengths, density):
    found = [
        (item, start, end)
        for item, length in enumerate(lengths)
        for start in range(length)
        for end in range(start + 2, min(start + 5, length) + 1)
        if shuffler.random() < density
    ]
    return shuffler.sample(found, len(found))


def assert_same_with_gradients(ours, theirs, leaves):
    torch.testing.assert_close(ours, theirs)
    weights = torch.randn_like(ours)
    options = {"allow_unused": True, "materialize_grads": True, "retain_graph": True}
    slopes = [torch.autograd.grad(side, leaves, weights, **options) for side in (ours, theirs)]
    torch.testing.assert_close(*slopes)


@pytest.mark.parametrize("density", [0, 0.15, 0.5, 1])
@pytest.mark.parametrize("seed", range(3))
def test_a_batch_matches_one_sentence_at_a_time(seed, density):
    torch.manual_seed(seed)
    shuffler = random.Random(seed)
    lengths = [shuffler.randint(1, 9) for _ in range(4)]
    places = random_words(shuffler, lengths, density)
    cell = LatticeLSTM(unit_size=3, word_size=4, size=5).double()
    units = torch.randn(4, max(lengths), 3, dtype=torch.double, requires_grad=True)
    words = torch.randn(len(places), 4, dtype=torch.double, requires_grad=True)
    states = cell(units, words, WordSpans(*torch.tensor(places, dtype=torch.long).view(-1, 3).T))
    ours, theirs = [], []
    for item, length in enumerate(lengths):
        own = [(b, e - 1, words[row]) for row, (at, b, e) in enumerate(places) if at == item]
        ours.append(states[item, :length])
        theirs.append(plain(cell, units[item, :length], own))
    leaves = [units, words, *cell.parameters()]
    assert_same_with_gradients(torch.cat(ours), torch.cat(theirs), leaves)


def test_the_second_network_reads_the_mirrored_sentence():
    torch.manual_seed(0)
    lengths = [7, 4, 1]
    places = random_words(random.Random(0), lengths, 0.4)
    lexicon = Lexicon(["ab", "cd", "efg"], [1, 2, 3], ["n", "v", "n"], "", learnt=2)
    table = LearntWords(lexicon, size=4, dropout=0)
    encoder = LatticeEncoder(vocabulary_size=9, embedding_size=4, size=6, words=table, dropout=0)
    encoder.double().eval()
    rows = torch.zeros(3, 7, LONGEST_WORD, dtype=torch.long)
    rows[:, 0, 0] = 1  # a word of one unit has no cell
    for number, (item, start, end) in enumerate(places):
        rows[item, start, end - start - 1] = 1 + number % 3
    ids = torch.randint(9, (3, 7, FEATURES_A_UNIT))
    inputs = Inputs(torch.tensor(lengths), ids, word_rows=rows)
    states, _ = encoder(inputs)
    for item, length in enumerate(lengths):
        units = (encoder.units(ids) + table(rows[:, :, 0]))[item, :length]
        words = [(b, e - 1, table(rows[at, b, e - b - 1])) for at, b, e in places if at == item]
        mirrored = [(length - 1 - last, length - 1 - first, x) for first, last, x in words]
        back = plain(encoder.back, units.flip(0), mirrored).flip(0)
        expected = torch.cat([plain(encoder.ahead, units, words), back], dim=1)
        assert_same_with_gradients(states[item, :length], expected, list(encoder.parameters()))

"""Candidates against their definition, one span at a time."""

from itertools import combinations_with_replacement

import numpy as np
import pytest

from spanwise.structures.candidates import propose
from tests.spans import batch_of, spans_of


@pytest.mark.parametrize("seed", range(8))
def test_the_spans_with_a_legal_label_and_the_required_ones(seed):
    random = np.random.default_rng(seed)
    batch = batch_of([7, 2, 5], random.integers(1, 6, 3))
    batch.limits[1] *= random.random(3) < 0.5
    batch.chunks = (random.random((3, 7)) < 0.3).cumsum(1)
    batch.required = np.array([[14, 18], [0, 6], [0, 6], [7, 7]])
    expected = {}
    for item, length in enumerate(batch.lengths):
        for i, j in combinations_with_replacement(range(length), 2):
            legal = j - i < batch.limits[len(set(batch.chunks[item, [i, j]])) - 1]
            if legal.any() or (item, i, j) in [(0, 0, 6), (2, 0, 4)]:
                expected[item, i, j + 1] = legal.tolist()
    found = propose(batch, None, 0.0)
    assert list(zip(spans_of(found), found.legal.tolist(), strict=True)) == list(expected.items())


@pytest.mark.parametrize("seed", range(8))
def test_a_gate_passes_single_units_and_likely_spans(seed):
    gate = np.random.default_rng(seed).dirichlet([0.4] * 3, (1, 9, 2)).astype(np.float32)
    batch = batch_of([8], [5])
    batch.chunks = np.zeros((1, 9), np.int64)

    def likelihood(first, last, kind):
        tags = gate[0, :, kind]
        stops = 1 - tags[last + 1, 2] if last < 7 else 1
        return tags[first, 1] * tags[first + 1 : last + 1, 2].prod() * stops

    expected = [
        (first, last)
        for first in range(8)
        for last in range(first, min(first + 5, 8))
        if first == last or max(likelihood(first, last, kind) for kind in (0, 1)) >= 0.02
    ]
    assert list(zip(*propose(batch, gate, 0.02)[:2], strict=True)) == expected

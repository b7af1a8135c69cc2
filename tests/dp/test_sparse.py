"""The kernels that tag, against a list of every path."""

import itertools
import math

import numpy as np
import pytest

from spanwise.dp import sparse
from spanwise.structures.candidates import propose
from spanwise.structures.scores import Scores
from spanwise.structures.segmentation import Segmentation
from tests.spans import batch_of


def paths(spans, labels, start, end):
    if start == end:
        yield []
    for number, (first, last) in enumerate(spans):
        if first == start < end:
            for label, rest in itertools.product(
                range(labels), paths(spans, labels, last + 1, end)
            ):
                yield [(number, label), *rest]


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("linked", [True, False])
def test_the_best_path_and_its_posteriors(seed, linked):
    random = np.random.default_rng(seed)
    length, labels = [(5, 3), (6, 1), (2, 19), (3, 5)][seed % 4]
    lengths = np.array([random.integers(1, length + 1), length, 1])
    spans = [
        (item * length + first, item * length + last)
        for item, size in enumerate(lengths)
        for first, last in itertools.combinations_with_replacement(range(size), 2)
        if first == last or random.random() < 0.6
    ]
    scores = random.normal(size=(len(spans), labels)).astype(np.float32) * [1, 4, 300][seed % 3]
    scores[:, 1:][random.random((len(spans), labels - 1)) < 0.3] = -np.inf
    steps = random.normal(size=(labels, labels)) * linked

    def score(path):
        links = sum(steps[left[1], right[1]] for left, right in itertools.pairwise(path))
        return links + sum(float(scores[cell]) for cell in path)

    cells, expected = [], []
    for item, size in enumerate(lengths):
        every = list(paths(spans, labels, item * length, item * length + size))
        best = max(every, key=score)
        weights = [math.exp(score(path) - score(best)) for path in every]
        for cell in best:
            cells.append(cell)
            own = sum(weight for path, weight in zip(every, weights, strict=True) if cell in path)
            expected.append(own / sum(weights))
    given = (
        *np.array(spans).T.copy(),
        scores,
        steps if linked else None,
        lengths,
        length,
    )
    found = sparse.viterbi(*given)
    assert list(zip(*found, strict=True)) == cells
    assert sparse.posteriors(*given, *found) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("spread", [None, 1, 200])
def test_a_whole_window_of_ties_has_the_posteriors_of_the_dense_chart(spread):
    """The number of paths is far beyond a float's range, and so are the widest transitions."""
    candidates = propose(batch_of([512], [2] * 40), None, 0.0)
    steps = spread and spread * np.random.default_rng(0).normal(size=(40, 40)).astype(np.float32)
    values = np.zeros((len(candidates.first), 40), np.float32)
    structure = Segmentation(Scores(candidates, values, steps))
    path = structure.best()
    assert structure.posteriors(*path) == pytest.approx(structure.marginals().spans[path], rel=1e-3)

"""The kernels that tag, against a list of every path."""

import itertools
import math

import numpy as np
import pytest

from spanwise.dp import independent, sparse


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
@pytest.mark.parametrize("kernels", [sparse, independent])
def test_the_best_path_and_its_posteriors(seed, kernels):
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
    steps = random.normal(size=(labels, labels)) * (kernels is sparse)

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
    given = *np.array(spans).T.copy(), scores, *[steps] * (kernels is sparse), lengths, length
    found = kernels.viterbi(*given)
    assert list(zip(*found, strict=True)) == cells
    assert kernels.posteriors(*given, *found) == pytest.approx(expected, abs=1e-4)


def test_independent_labels_over_a_whole_window_of_ties():
    """The number of paths is far beyond a float's range."""
    first = np.arange(512).repeat(2)[:-1]
    given = first, first + np.arange(len(first)) % 2, np.zeros((len(first), 40), np.float32)
    sizes = np.array([512]), 512
    path = independent.viterbi(*given, *sizes)
    expected = sparse.posteriors(*given, np.zeros((40, 40)), *sizes, *path)
    assert independent.posteriors(*given, *sizes, *path) == pytest.approx(expected, rel=1e-4)

"""Which forced matches stand in a nested model, against a pairwise comparison."""

import random

import numpy as np
import pytest

from spanwise.rules.nested_matches import settle


def conflict(one, other):
    (a, b, layer), (c, d, rival) = one, other
    if layer < 0 and rival < 0:
        return a <= d and c <= b
    if layer < 0:
        return a < c <= b or a <= d < b
    if rival < 0:
        return conflict(other, one)
    return layer == rival and ((a, b) == (c, d) or a < c <= b < d or c < a <= d < b)


@pytest.mark.parametrize("seed", range(40))
def test_a_match_stands_unless_an_earlier_one_conflicts_with_it(seed):
    rng = random.Random(seed)
    rows = [(*sorted(rng.choices(range(8), k=2)), rng.randint(-1, 1)) for _ in range(12)]
    standing, expected = [], []
    for row in rows:
        expected.append(not any(conflict(row, other) for other in standing))
        standing += [row] * expected[-1]
    found = np.array(rows)
    assert settle(found, np.arange(12), found[:, 2].copy(), 8, 12, 256).tolist() == expected

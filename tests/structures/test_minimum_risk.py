"""Minimum risk decoding against a list of all segmentations. Column 0 is outside text."""

import math
from collections import Counter

import numpy as np
import pytest

from spanwise.structures.candidates import propose
from spanwise.structures.minimum_risk import MinimumRiskSegmentation
from spanwise.structures.scores import Scores
from tests.spans import batch_of
from tests.structures.test_contract import CANDIDATES, LENGTHS, ROWS, path_scores

IS_OUTSIDE = np.array([True, False])


def decoded(values, transitions, threshold, barred=None):
    scores = Scores(CANDIDATES, values, transitions)
    structure = MinimumRiskSegmentation(scores, threshold=threshold, is_outside=IS_OUTSIDE)
    found = [{} for _ in LENGTHS]
    for first, last, column, probability in zip(*structure.decode(barred)[0], strict=True):
        item, start = divmod(first, CANDIDATES.length)
        found[item][start, start + last - first + 1, column] = probability
    return found


@pytest.mark.parametrize("seed", range(12))
def test_no_segmentation_gains_more(seed):
    random = np.random.default_rng(seed)
    values = np.where(CANDIDATES.legal, random.normal(size=CANDIDATES.legal.shape), -np.inf)
    values, threshold = values.astype(np.float32), random.uniform(0.05, 0.5)
    steps = random.normal(size=(2, 2)).astype(np.float32) * (seed % 2)
    barred = (random.random(values.shape) < 0.3 * (seed % 3 == 0)) & ~IS_OUTSIDE
    for item, found in enumerate(decoded(values, steps if seed % 2 else None, threshold, barred)):
        weights = {path: math.exp(s) for path, s in path_scores(values, steps, item).items()}
        chances = Counter()
        for path, weight in weights.items():
            chances.update(dict.fromkeys(path, weight / sum(weights.values())))
        gains = {
            path: sum(chances[span] - threshold for span in path if span[2])
            for path in weights
            if not any(barred[ROWS[item, start, end], label] for start, end, label in path)
        }
        assert gains[tuple(found)] == pytest.approx(max(gains.values()), abs=1e-5)
        assert found == pytest.approx({span: chances[span] for span in found}, abs=1e-5)


@pytest.mark.parametrize(("weight", "is_given"), [(0, False), (15, True), (1000, True)])
def test_a_favoured_span_is_given_though_its_label_is_in_doubt(weight, is_given):
    values = np.array([[0, *[weight] * 5]], np.float32)
    scores = Scores(propose(batch_of([1], [1] * 6), None, 0.0), values)
    structure = MinimumRiskSegmentation(scores, threshold=0.3, is_outside=np.arange(6) == 0)
    assert (structure.decode()[0].column[0] > 0) == is_given

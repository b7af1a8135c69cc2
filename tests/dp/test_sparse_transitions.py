"""Posteriors stay right however far apart the transitions are."""

import numpy as np
import pytest

from spanwise.structures.candidates import Candidates
from spanwise.structures.scores import Scores
from spanwise.structures.segmentation import Segmentation
from tests.crf.oracle import enumerate_all, make_case, solvable


@pytest.mark.parametrize("forbid", [0.0, 0.2])
@pytest.mark.parametrize("spread", [10, 31, 50, 90, 1000])
def test_transitions_far_apart(spread, forbid):
    for seed in range(6):
        case = make_case((3, 4, 2, 3), [4, 1, 3], seed=seed, forbid=forbid)
        steps = (case.transitions > 0).double() * spread + case.transitions.clamp(max=0) / 4
        # The scores pull against the transitions, so that what one rules out the other restores.
        scores = (case.scores.round() * spread + case.scores).float().double()
        case = solvable(case._replace(scores=scores, transitions=steps))
        scores, steps, lengths = case.arrays()
        item, start, width = np.nonzero(~np.isnan(scores[..., 0]))
        first = item * 4 + start
        candidates = Candidates(first, first + width, lengths, np.zeros((3, 4), int), None)
        structure = Segmentation(Scores(candidates, scores[item, start, width].astype("f"), steps))
        spans, labels = np.divmod(np.arange(len(first) * 3), 3)
        expected = np.stack([truth.marginals() for truth in enumerate_all(case)])
        actual = structure.posteriors(spans, labels)
        assert actual == pytest.approx(expected[item, start, width].ravel(), abs=1e-4)

import random

import numpy as np
import pytest

from spanwise import Doc, Span
from spanwise.metrics.calibration import Guess, calibration_error, reliability
from spanwise.structures.candidates import propose
from spanwise.structures.scores import Scores
from spanwise.training.calibration import fit_temperatures


def test_the_error_is_the_weighted_gap_of_the_bins():
    sure = [Guess(1.0, True, False)] * 5 + [Guess(0.94, False, False)]
    bins = reliability([*sure, Guess(0.5, True, False), Guess(0.52, True, False)])
    assert bins == [(2, pytest.approx(0.51), 1), (6, pytest.approx(0.99), pytest.approx(5 / 6))]
    assert calibration_error(bins) == pytest.approx((2 * 0.49 + 6 * (0.99 - 5 / 6)) / 8)


@pytest.mark.parametrize(("wrong", "expected"), [(30, 4 / np.log(9)), (2, 1)])
def test_the_temperature_that_makes_the_odds_true(trips_model, wrong, expected):
    """A network gives every one-word text log-odds of 4 for being a span."""
    labels = trips_model._architecture.labels

    class Sure:
        def score(self, batch):
            values = np.full((len(batch.lengths), len(labels)), -np.inf, np.float32)
            values[:, :2] = 0, 4
            return Scores(propose(batch, None, 0.0), values)

    dev = [Doc("a", [Span(0, 1, labels[1].name, "a")] * (at >= wrong)) for at in range(300)]
    random.Random(0).shuffle(dev)
    fitted = fit_temperatures(trips_model._featurizer, Sure(), dev)
    assert fitted == [pytest.approx(expected, rel=0.03)]

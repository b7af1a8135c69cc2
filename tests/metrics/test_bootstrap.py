import random
from statistics import mean

import numpy as np
import pytest

from spanwise.errors import DataError
from spanwise.metrics import bootstrap, evaluate
from tests.formats.samples import make

TRAINING = [make("a", [(0, 1, "X")])]


def run(seed, chance):
    generator = random.Random(seed)
    spans = [(0, 1, "X"), (2, 3, "X"), (4, 5, "Y")]
    return [make("a b c", [s for s in spans if generator.random() < chance]) for _ in range(30)]


GOLD, RUNS, BASELINE = run(0, 0.9), [run(1, 0.9), run(2, 0.8)], run(3, 0.3)


def test_intervals_match_rescoring_each_resample():
    def measure(rows):
        reports = [
            evaluate([GOLD[i] for i in rows], [docs[i] for i in rows], training=TRAINING)
            for docs in RUNS
        ]
        return mean(r.f1 for r in reports), mean(r.unseen_recall for r in reports)

    generator = np.random.default_rng(5)
    samples = [measure(generator.integers(30, size=30)) for _ in range(40)]
    expected = np.vstack([measure(range(30)), np.quantile(samples, [0.025, 0.975], axis=0)])
    found = bootstrap.interval(GOLD, RUNS, training=TRAINING, resamples=40, seed=5)
    for interval, column in zip((found.f1, found.unseen_recall), expected.T, strict=True):
        assert [interval.value, interval.low, interval.high] == pytest.approx(column)


def test_differences_are_paired():
    same = bootstrap.difference(GOLD, RUNS, RUNS, resamples=50)
    assert (same.f1, same.unseen_recall) == (bootstrap.Interval(0, 0, 0), None)
    gain = bootstrap.difference(GOLD, RUNS[0], BASELINE, resamples=200).f1
    assert gain.value == pytest.approx(evaluate(GOLD, RUNS[0]).f1 - evaluate(GOLD, BASELINE).f1)
    assert 0 < gain.low < gain.value < gain.high


def test_data_without_entities_is_refused():
    with pytest.raises(DataError, match="no entities"):
        bootstrap.interval([make("a")], [make("a")], resamples=5)

import random
from statistics import mean

import bootstrap
import numpy as np
import pytest

from spanwise.errors import DataError
from spanwise.metrics import evaluate
from tests.formats.samples import make

TRAINING = [make("a", [(0, 1, "X")])]


def run(seed, chance):
    generator = random.Random(seed)
    spans = [(0, 1, "X"), (2, 3, "X"), (4, 5, "Y")]
    return [make("a b c", [s for s in spans if generator.random() < chance]) for _ in range(30)]


GOLD, RUNS, BASELINE = run(0, 0.9), [run(1, 0.9), run(2, 0.8)], run(3, 0.3)


def counts(*runs):
    return [bootstrap.sentence_counts(GOLD, docs, TRAINING) for docs in runs]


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
    found = bootstrap.intervals(counts(*RUNS), resamples=40, seed=5)
    assert np.array(found) == pytest.approx(expected.T)


def test_differences_are_paired():
    assert bootstrap.intervals(counts(*RUNS), counts(*RUNS)) == ((0, 0, 0), (0, 0, 0))
    gain, _ = bootstrap.intervals(counts(RUNS[0]), counts(BASELINE), resamples=200)
    assert gain.value == pytest.approx(evaluate(GOLD, RUNS[0]).f1 - evaluate(GOLD, BASELINE).f1)
    assert 0 < gain.low < gain.value < gain.high


def test_data_without_entities_is_refused():
    with pytest.raises(DataError, match="no entities"):
        bootstrap.intervals([bootstrap.sentence_counts([make("a")], [make("a")], [])])

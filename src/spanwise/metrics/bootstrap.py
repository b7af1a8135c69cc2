"""Percentile bootstrap intervals over sentences, for entity F1 and unseen-entity recall.

A system is one or several runs, such as seeds. Each resample draws sentences with replacement,
scores every run on them, and averages. So an interval shows the test set's sampling error for
these runs, and not the spread between seeds.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spanwise.doc import Doc
from spanwise.errors import ConfigError, DataError
from spanwise.metrics.items import Side, entity_texts, sides

Runs = Sequence[Doc] | Sequence[Sequence[Doc]]
Array = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Interval:
    """``value`` is the figure on the whole data."""

    value: float
    low: float
    high: float


@dataclass(frozen=True, slots=True)
class Intervals:
    """``unseen_recall`` needs training data, and a gold entity that it lacks."""

    f1: Interval
    unseen_recall: Interval | None


def interval(
    gold: Sequence[Doc],
    runs: Runs,
    *,
    training: Iterable[Doc] | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Intervals:
    """Intervals for one system: a list of predictions, or one such list for each run."""
    return _bootstrap(gold, [runs], training, resamples, confidence, seed)


def difference(
    gold: Sequence[Doc],
    runs: Runs,
    baseline: Runs,
    *,
    training: Iterable[Doc] | None = None,
    resamples: int = 2000,
    confidence: float = 0.95,
    seed: int = 0,
) -> Intervals:
    """Paired intervals for ``runs`` minus ``baseline``: both meet the same resampled sentences."""
    return _bootstrap(gold, [runs, baseline], training, resamples, confidence, seed)


def _bootstrap(
    gold: Sequence[Doc],
    systems: list[Runs],
    training: Iterable[Doc] | None,
    resamples: int,
    confidence: float,
    seed: int,
) -> Intervals:
    if resamples < 1 or not 0 < confidence < 1:
        raise ConfigError("give at least 1 resample, and a confidence between 0 and 1")
    seen = None if training is None else entity_texts(training)
    counts = [_counts(gold, runs, seen) for runs in systems]
    size = counts[0].shape[-1]

    def measure(weights: Array) -> Array:
        first, *others = (_ratios(system @ weights) for system in counts)
        return first - sum(others)

    generator = np.random.default_rng(seed)
    draws = (generator.integers(size, size=size) for _ in range(resamples))
    samples = np.array([measure(np.bincount(d, minlength=size).astype(float)) for d in draws])
    values = measure(np.ones(size))
    f1, unseen = (_interval(values[i], samples[:, i], confidence) for i in range(2))
    if f1 is None:
        raise DataError("there are no entities to score; give data that has some")
    return Intervals(f1, unseen)


def _counts(gold: Sequence[Doc], runs: Runs, seen: set[str] | None) -> Array:
    """Shape (run, measure, numerator or denominator, sentence)."""
    lists = [run for run in runs if not isinstance(run, Doc)]
    single = [doc for doc in runs if isinstance(doc, Doc)]
    counts = np.array(
        [
            [_sentence(truth, guess, seen) for truth, guess in zip(*sides(gold, run), strict=True)]
            for run in lists or [single]
        ],
        dtype=float,
    )
    if not counts.size:
        raise DataError("there are no documents to score; give some that have text")
    return np.moveaxis(counts, 1, -1)


def _sentence(truth: Side, guess: Side, seen: set[str] | None) -> list[list[int]]:
    unseen = [item for item in truth.entities if seen is not None and truth.text(item) not in seen]
    return [
        [2 * len(truth.entities & guess.entities), len(truth.entities) + len(guess.entities)],
        [sum(item in guess.entities for item in unseen), len(unseen)],
    ]


def _ratios(totals: Array) -> Array:
    """Each measure's mean over the runs; NaN where the sample has nothing to measure."""
    parts, wholes = totals[..., 0], totals[..., 1]
    return np.where(wholes.any(axis=0), (parts / np.maximum(wholes, 1)).mean(axis=0), np.nan)


def _interval(value: float, samples: Array, confidence: float) -> Interval | None:
    if np.isnan(value) or np.isnan(samples).all():
        return None
    low, high = np.nanquantile(samples, [(1 - confidence) / 2, (1 + confidence) / 2])
    return Interval(float(value), float(low), float(high))

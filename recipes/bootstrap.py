"""Percentile bootstrap intervals over sentences, for entity F1 and unseen-entity recall.

A system is one or several runs, such as seeds. Each resample draws sentences with replacement,
scores every run on them, and averages. So an interval shows the test set's sampling error for
these runs, and not the spread between seeds.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spanwise.doc import Doc
from spanwise.errors import DataError
from spanwise.metrics.items import entity_texts, sides

Counts = list[list[int]]
"""For each sentence: correct entities, gold plus predicted, correct unseen, and gold unseen."""


class Interval(NamedTuple):
    """``value`` is the figure on the whole data, and the rest bound 95% of the resamples."""

    value: float
    low: float
    high: float


def sentence_counts(
    gold: Iterable[Doc], predicted: Iterable[Doc], training: Iterable[Doc]
) -> Counts:
    """All that the bootstrap needs of one run."""
    seen, counts = entity_texts(training), []
    for truth, guess in zip(*sides(gold, predicted), strict=True):
        correct = truth.entities & guess.entities
        unseen = [item for item in truth.entities if truth.text(item) not in seen]
        both = len(truth.entities) + len(guess.entities)
        counts.append([len(correct), both, sum(item in correct for item in unseen), len(unseen)])
    return counts


def intervals(
    runs: Sequence[Counts], baseline: Sequence[Counts] = (), *, resamples: int = 2000, seed: int = 0
) -> tuple[Interval, Interval]:
    """F1 and unseen recall. With a baseline, the gains over it on the same resampled sentences."""
    if not np.sum(runs, axis=(0, 1))[1]:
        raise DataError("there are no entities to score; give data that has some")
    size, generator = len(runs[0]), np.random.default_rng(seed)
    draws = (generator.integers(size, size=size) for _ in range(resamples))
    weights = np.array([np.ones(size), *(np.bincount(draw, minlength=size) for draw in draws)])
    figures = _figures(weights, runs) - (_figures(weights, baseline) if baseline else 0)
    f1, unseen = np.vstack([figures[0], np.quantile(figures[1:], [0.025, 0.975], axis=0)]).T
    return Interval(*f1.tolist()), Interval(*unseen.tolist())


def _figures(weights: NDArray[np.float64], runs: Sequence[Counts]) -> NDArray[np.float64]:
    """[weightings, 2]: F1 and unseen recall, each the mean over the runs."""
    totals = weights @ np.array(runs)
    return (totals[..., ::2] * (2, 1) / np.maximum(totals[..., 1::2], 1)).mean(axis=0)

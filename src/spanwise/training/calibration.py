"""Calibrate span probabilities by temperature scaling, which keeps the likeliest analysis."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from spanwise.backends import Scorer
from spanwise.doc import Doc
from spanwise.metrics.calibration import guesses
from spanwise.structures.scores import Scores
from spanwise.tagging import Model
from spanwise.text.batch import Batch
from spanwise.text.features import Featurizer
from spanwise.text.partial import decided

_STEP = 2 ** (1 / 3)
_TEMPERATURES = _STEP ** np.arange(-3, 9)
_MOST_CHARACTERS = 100_000
_BLOCK = 32
_FEWEST_MISTAKES = 10
"""A temperature is fitted only to so many mistakes. With none, it would go to zero."""
_SUREST = 1 - 1e-4
_SCORE_OF_LEARNT_SPANS = 0.93
"""The mean score of training spans at the temperature that suits new text, for 20 to 200 texts."""


class _CachedScorer:
    """Runs the network once for a batch, however many temperatures are tried on it."""

    on_gpu = False  # most calls only read the cache

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._known: dict[bytes, Scores] = {}

    def score(self, batch: Batch) -> Scores:
        key = batch.units.tobytes() + batch.lengths.tobytes()
        if key not in self._known:
            self._known[key] = self._scorer.score(batch)
        return self._known[key]


def fit_temperatures(
    featurizer: Featurizer,
    scorer: Scorer,
    dev: Sequence[Doc],
    default: Callable[[], float] = lambda: 1.0,
) -> list[float]:
    """For each layer, the temperature at which its spans' scores have the least log loss.

    Several layers of entities share one, and so do the two grains of words. A layer with
    too few mistakes gets what ``default`` returns.
    """
    layers = len(featurizer.labels.layers)
    upper = int(featurizer.labels.layers[-1].aligned_to is not None)
    losses, mistakes = np.zeros((2, 1 + upper, len(_TEMPERATURES)))
    for trial, (score, is_right, is_word) in _trials(featurizer, scorer, dev):
        chance = np.where(is_right, score, 1 - score).clip(1 - _SUREST, _SUREST)
        layer = (is_word == 0) * upper
        np.add.at(losses[:, trial], layer, -np.log(chance))
        np.add.at(mistakes[:, trial], layer, 1 - is_right)
    enough = mistakes[:, 0] >= _FEWEST_MISTAKES
    fitted = [_lowest(each) if fit else default() for each, fit in zip(losses, enough, strict=True)]
    temperatures = [fitted[min(layer, upper)] for layer in range(layers)]
    if featurizer.labels.has_compounds:
        temperatures[-1] = fitted[0]
    return temperatures


def estimate_temperature(featurizer: Featurizer, scorer: Scorer, learnt: Sequence[Doc]) -> float:
    """Estimate a temperature from the training documents, for a small corpus without dev data.

    It is 1 for a model that is not sure even of those.
    """
    totals, counts = np.zeros((2, len(_TEMPERATURES)))
    for trial, (score, _, _) in _trials(featurizer, scorer, learnt):
        totals[trial] += score.sum()
        counts[trial] += len(score)
    means = np.minimum.accumulate(totals / counts.clip(1))
    found = np.interp(_SCORE_OF_LEARNT_SPANS, means[::-1], _TEMPERATURES[::-1])
    return max(round(float(found), 3), 1.0)


def _trials(
    featurizer: Featurizer, scorer: Scorer, docs: Sequence[Doc]
) -> Iterator[tuple[int, np.ndarray]]:
    """Tag blocks of documents at each temperature. Yield its number and the guesses' columns."""
    layers = len(featurizer.labels.layers)
    docs = docs[:: 1 + sum(len(doc.text) for doc in docs) // _MOST_CHARACTERS]
    for at in range(0, len(docs), _BLOCK):
        block, cached = docs[at : at + _BLOCK], _CachedScorer(scorer)
        for trial, temperature in enumerate(_TEMPERATURES):
            model = Model(featurizer.with_temperatures([temperature] * layers), cached)
            tagged = list(model.pipe(block))
            found = list(guesses(map(decided, block, tagged), tagged))
            yield trial, np.array(found).reshape(-1, 3).T


def _lowest(curve: np.ndarray) -> float:
    """The bottom of the parabola through the lowest point and its neighbours."""
    best, shift = int(curve.argmin()), 0.0
    if 0 < best < len(curve) - 1:
        left, middle, right = curve[best - 1 : best + 2]
        shift = (left - right) / (2 * (left + right - 2 * middle))
    return round(float(_TEMPERATURES[best] * _STEP**shift), 3)

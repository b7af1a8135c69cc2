"""Calibrate span probabilities by temperature scaling, which keeps the likeliest analysis."""

from collections.abc import Sequence

import numpy as np

from spanwise.doc import Doc
from spanwise.metrics.calibration import guesses
from spanwise.runtime import Model
from spanwise.runtime.decode import Scorer
from spanwise.structures.scores import Scores
from spanwise.text.features import Batch, Featurizer
from spanwise.text.partial import decided

_STEP = 2 ** (1 / 3)
_TEMPERATURES = _STEP ** np.arange(-3, 9)
_MOST_CHARACTERS = 100_000
_BLOCK = 32
_FEWEST_MISTAKES = 10
"""Fewer say too little, and none would drive the temperature to zero."""
_SUREST = 1 - 1e-4


class _CachedScorer:
    """Runs the network once for a batch, however many temperatures are tried on it."""

    on_gpu = False  # most calls only read the cache

    def __init__(self, scorer: Scorer) -> None:
        self._scorer = scorer
        self._known: dict[bytes, Scores] = {}

    def score(self, batch: Batch) -> Scores:
        key = batch["units"].tobytes() + batch["lengths"].tobytes()
        if key not in self._known:
            self._known[key] = self._scorer.score(batch)
        return self._known[key]


def fit_temperatures(
    featurizer: Featurizer, scorer: Scorer, dev: Sequence[Doc], default: float = 1.0
) -> list[float]:
    """For each layer, the temperature at which its spans' scores have the least log loss.

    Several layers of entities share one, and so do the two grains of words. A layer with
    too few mistakes gets the ``default``.
    """
    layers = len(featurizer.architecture.layers)
    upper = int(featurizer.architecture.layers[-1].aligned_to is not None)
    dev = dev[:: 1 + sum(len(doc.text) for doc in dev) // _MOST_CHARACTERS]
    losses, mistakes = np.zeros((2, 1 + upper, len(_TEMPERATURES)))
    for at in range(0, len(dev), _BLOCK):
        docs, cached = dev[at : at + _BLOCK], _CachedScorer(scorer)
        for trial, temperature in enumerate(_TEMPERATURES):
            model = Model(featurizer.with_temperatures([temperature] * layers), cached)
            tagged = list(model.pipe(docs))
            rows = np.array(list(guesses(map(decided, docs, tagged), tagged))).reshape(-1, 3)
            score, is_right, is_word = rows.T
            chance = np.where(is_right, score, 1 - score).clip(1 - _SUREST, _SUREST)
            layer = (is_word == 0) * upper
            np.add.at(losses[:, trial], layer, -np.log(chance))
            np.add.at(mistakes[:, trial], layer, 1 - is_right)
    enough = mistakes[:, 0] >= _FEWEST_MISTAKES
    fitted = [_lowest(each) if fit else default for each, fit in zip(losses, enough, strict=True)]
    temperatures = [fitted[min(layer, upper)] for layer in range(layers)]
    if featurizer.architecture.has_compounds:
        temperatures[-1] = fitted[0]
    return temperatures


def _lowest(curve: np.ndarray) -> float:
    """The bottom of the parabola through the lowest point and its neighbours."""
    best, shift = int(curve.argmin()), 0.0
    if 0 < best < len(curve) - 1:
        left, middle, right = curve[best - 1 : best + 2]
        shift = (left - right) / (2 * (left + right - 2 * middle))
    return round(float(_TEMPERATURES[best] * _STEP**shift), 3)

"""Settle how a trained network's scores are decoded: the temperatures, and any threshold."""

from collections.abc import Sequence
from itertools import chain

from spanwise.backends.torch_scorer import TorchScorer
from spanwise.config import UNCALIBRATED_LOSSES
from spanwise.doc import Doc
from spanwise.tagging import Model
from spanwise.text.features import Featurizer
from spanwise.training.calibration import estimate_temperature, fit_temperatures
from spanwise.training.distributed import SINGLE_PROCESS
from spanwise.training.setup import Setup
from spanwise.training.validation import DevSets, Record, are_few, validate

_LOWEST_THRESHOLD = 0.3
_TOLERATED_LOSS = 0.02


def settle_decoding(
    setup: Setup, learnt: Sequence[Doc], dev_sets: DevSets, scores: Record
) -> tuple[Featurizer, Record]:
    """The featurizer to store, and its dev scores. ``scores`` are those of Viterbi decoding.

    A tuned model is decoded by minimum risk, with half of its F1 as the threshold, which maximises
    F1 (Lipton et al., 2014). That needs sound probabilities, so it is left off where they show
    themselves unsound: on the dev data, or else by being unsure of the training data.
    """
    scorer = TorchScorer(setup.network.eval())
    dev = list(chain(*dev_sets.values()))

    def estimate() -> float:
        if setup.inherited is not None:
            return setup.inherited.temperature
        is_possible = setup.preset.learns_from_all and are_few(learnt)
        return estimate_temperature(setup.featurizer, scorer, learnt) if is_possible else 1.0

    temperatures = fit_temperatures(setup.featurizer, scorer, dev, estimate)
    featurizer = setup.featurizer.with_temperatures(temperatures)
    if not setup.preset.minimum_risk or setup.settings.loss in UNCALIBRATED_LOSSES:
        return featurizer, scores
    threshold = round(max(scores.get("f1", 0.0) / 2, _LOWEST_THRESHOLD), 3)
    other = featurizer.with_labels(featurizer.labels.with_threshold(threshold))
    found = scores | validate(Model(other, scorer), dev_sets, SINGLE_PROCESS, layered=False)
    is_sound = found["f1"] >= scores["f1"] - _TOLERATED_LOSS if dev else temperatures[0] > 1
    return (other, found) if is_sound else (featurizer, scores)

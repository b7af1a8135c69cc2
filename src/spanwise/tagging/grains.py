"""A model with two grains of words, seen as a model of one grain or the other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwise.backends import Scorer
from spanwise.errors import ConfigError
from spanwise.jit.arrays import Indices
from spanwise.labels import LabelSet, Layer
from spanwise.structures.scores import Scores
from spanwise.structures.segmentation import Segmentation
from spanwise.text.batch import Batch
from spanwise.text.features import Featurizer


def of_grain(featurizer: Featurizer, scorer: Scorer, grain: str) -> tuple[Featurizer, Scorer]:
    """The fine words with the entities, or the ordinary words alone."""
    whole = featurizer.labels
    if grain not in ("fine", "ordinary"):
        raise ConfigError(f"grain is {grain!r}. Choose from fine, ordinary.")
    if not whole.has_compounds:
        if grain == "ordinary":
            raise ConfigError("This model does not have two grains of words. Leave grain out.")
        return featurizer, scorer
    layers = whole.layers[:-1] if grain == "fine" else whole.layers[-1:]
    columns = np.array(sorted(label for layer in layers for label in layer.labels))
    view = _SomeColumns if grain == "fine" else _OrdinaryWords
    return featurizer.with_labels(_of_layers(whole, layers)), view(featurizer, scorer, columns)


def _of_layers(whole: LabelSet, layers: Sequence[Layer]) -> LabelSet:
    """With the labels of some layers alone, among which compounds are plain words."""
    kept = sorted(label for layer in layers for label in layer.labels)
    labels = [
        label.model_copy(update={"kind": "word"}) if label.kind == "compound" else label
        for label in map(whole.labels.__getitem__, kept)
    ]
    renumbered = [
        layer.model_copy(update={"labels": list(map(kept.index, layer.labels))}) for layer in layers
    ]
    renumbered[0] = renumbered[0].model_copy(update={"aligned_to": None})
    return LabelSet(labels, renumbered)


class _SomeColumns:
    """Both grains list the same candidates, so that they agree on the fine words."""

    def __init__(self, featurizer: Featurizer, scorer: Scorer, columns: Indices) -> None:
        self._scorer, self._columns = scorer, columns
        self._limits, self.on_gpu = featurizer.limits, scorer.on_gpu
        self._words = np.array(featurizer.labels.layers[0].labels)

    def score(self, batch: Batch) -> Scores:
        return self._own(self._whole(batch))

    def _whole(self, batch: Batch) -> Scores:
        """A caller may have narrowed the batch's limits, as a teacher does."""
        limits = np.minimum(self._limits, batch.limits.max())
        return self._scorer.score(replace(batch, limits=limits))

    def _own(self, scores: Scores) -> Scores:
        return scores.of_columns(self._columns)._replace(intents=scores.intents)


class _OrdinaryWords(_SomeColumns):
    """Lets no word start inside a fine word."""

    def score(self, batch: Batch) -> Scores:
        scores = self._whole(batch)
        words, candidates = scores.of_columns(self._words), scores.candidates
        words.forbid_illegal()
        uncut = np.zeros(candidates.chunks.size + 1, np.bool_)
        uncut[:-1] = (np.arange(candidates.length) < candidates.lengths[:, None]).ravel()
        uncut[candidates.first[Segmentation(words).best()[0]]] = False
        return self._own(scores)._replace(uncut=uncut)

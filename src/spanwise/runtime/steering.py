"""Put a dictionary's matches into a batch's scores, so that the rest is decoded around them."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spanwise.architecture import Architecture, Label
from spanwise.dp import charts, constraints
from spanwise.errors import ConfigError
from spanwise.runtime.decode import Analyses, Floats, Pieces, Scores
from spanwise.runtime.dictionary import Matches, Rule
from spanwise.text.features import Batch, legality
from spanwise.text.joined import Indices

_PENALTY = -1000.0
"""Forbids. It is finite so that a text still has an analysis where none avoids the entry."""


class Meanings:
    """What each rule of a dictionary means for the columns of one model's chart.

    ``labels`` are the chart's, and then those that only the dictionary has.
    """

    def __init__(self, rules: Sequence[Rule], architecture: Architecture) -> None:
        self.labels = list(architecture.chart_labels)
        self._layered, self._added = architecture.layered, dict[Label, int]()
        self._names = np.array([label.name for label in self.labels], object)
        self._kinds = np.array([label.kind for label in self.labels])
        self.is_word = self._kinds == "word"
        self.masks = np.zeros((len(rules), 3, len(self.labels)), np.bool_)
        self.renames = np.full(len(rules), -1)
        self.weights = np.array([max(rule.weight, _PENALTY) for rule in rules])
        self.needs_words = np.zeros(len(rules), np.bool_)
        for number, rule in enumerate(rules):
            self._add(number, rule)
        self.labels += self._added

    def _add(self, number: int, rule: Rule) -> None:
        words, entities = self.is_word, self._kinds == "entity"
        as_word = words.any() and (rule.is_word or not entities.any())
        named = (self._names == rule.label) & (words | entities)
        if rule.label is None:
            target = words if self._layered and rule.weight > 0 else words | entities
        elif named.any():
            preferred = named & (words if as_word else entities)
            target = preferred if preferred.any() else named
        elif rule.weight > 0:
            target = words if as_word else entities
            label = Label(name=rule.label, kind="word" if as_word else "entity", max_width=0)
            self.renames[number] = len(words) + self._added.setdefault(label, len(self._added))
        else:
            raise ConfigError(f"The dictionary is against {rule.label!r}, a label the model lacks.")
        inside = exact = np.zeros_like(target)
        if self._layered and (target & words).any():
            inside = ~(words | entities)
            exact = inside if rule.label is not None else ~words
        elif self._layered:
            inside = exact = words
            self.needs_words[number] = rule.weight > 0
        self.masks[number] = target, exact, inside


class Steering:
    """The matches in one batch, by their places in its flattened [B * N]."""

    def __init__(self, meanings: Meanings, matches: Matches, batch: Batch) -> None:
        self._meanings, self._batch = meanings, batch
        self._length = length = batch["units"].shape[1]
        windows = np.ascontiguousarray(batch["units"][:, 0]), batch["lengths"], length
        found = constraints.place(*matches, meanings.weights, *windows)
        self._first, self._last, self._rule, breaks, wanted = found
        batch |= {"breaks": breaks, "wanted": wanted}

    def apply(self, scores: Scores) -> Scores:
        """Change the scores of the batch, in place."""
        meanings, values = self._meanings, scores.values
        keys = self._keys(scores.first, scores.last)
        rows = keys.searchsorted(self._keys(self._first, self._last))
        unmasked, before = values[rows], values.copy() if scores.score_forest else None
        charts.forbid(values, scores.first, scores.last, *legality(self._batch)[1:])
        rules: Any = meanings.weights, meanings.masks, meanings.renames, meanings.needs_words
        rules += (meanings.is_word,)
        spans = scores.first, scores.last, self._batch["units"].size
        self._picked = constraints.steer(values, *spans, rows, unmasked, self._rule, *rules)
        if before is None:
            return scores
        shifts = np.subtract(values, before, out=np.zeros_like(values), where=values > -np.inf)

        def score_forest(forest: Any) -> tuple[Floats, Floats]:
            assert scores.score_forest is not None
            atoms, branches = scores.score_forest(forest)
            item, start, end = forest.leaf_spans[forest.atoms[:, 0]].T
            base = item * self._length
            row = keys.searchsorted(self._keys(base + start, base + end - 1))
            return atoms + shifts[row, forest.atoms[:, 2]], branches

        return scores._replace(score_forest=score_forest)

    def finish(self, analyses: Analyses) -> Analyses:
        """Give the dictionary's own labels to its matches, and the forced ones a score of 1."""
        entities = analyses.entities and self._finished(analyses.entities, upper=True)
        return analyses._replace(segments=self._finished(analyses.segments), entities=entities)

    def _finished(self, pieces: Pieces, *, upper: bool = False) -> Pieces:
        meanings, column = self._meanings, pieces.column.copy()
        forced = meanings.weights[self._rule] == math.inf
        of_words = ~forced | ~meanings.needs_words[self._rule]
        piece = self._among(pieces)
        probability = pieces.probability.copy()
        probability[piece[(piece >= 0) & forced & (upper | of_words)]] = 1.0
        if len(column):
            renamed = (piece >= 0) & (column[piece] == self._picked)
            column[piece[renamed]] = meanings.renames[self._rule[renamed]]
        return pieces._replace(column=column, probability=probability)

    def _among(self, pieces: Pieces) -> Indices:
        """The piece that each match is, or -1."""
        keys = np.append(self._keys(pieces.first, pieces.last), -1)
        mine = self._keys(self._first, self._last)
        piece = keys[:-1].searchsorted(mine)
        return np.where(keys[piece] == mine, piece, -1)

    def _keys(self, first: Indices, last: Indices) -> NDArray[np.int64]:
        return first * self._length + (last - first)

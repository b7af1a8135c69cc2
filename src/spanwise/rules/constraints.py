"""Apply a dictionary's matches to a batch's candidates and scores, before these are decoded."""

import math
from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np

from spanwise.errors import ConfigError, located
from spanwise.jit.arrays import Indices, Mask
from spanwise.labels import Label, LabelSet
from spanwise.rules import score_changes
from spanwise.rules.entries import Rule
from spanwise.rules.matches import Matches
from spanwise.structures.candidates import span_keys
from spanwise.structures.scores import Analyses, LabelledSpans, Scores
from spanwise.structures.segmentation import Segmentation
from spanwise.text.batch import Batch

_PENALTY = -1000.0
"""Forbids. It is finite so that a text still has an analysis where none avoids the entry."""
_SLIGHT = 1e-6
"""Favours a match whose weight ``constraints.lift`` adds."""


class RuleTable:
    """A dictionary's rules in terms of one model's columns; see ``rules.score_changes``.

    ``labels`` are those of the columns, and then those that only the dictionary has. A rule may be
    against a label that the model lacks if another rule gives it, or it is among ``others``.
    """

    def __init__(
        self, rules: Sequence[Rule], labels: LabelSet, others: Collection[str] = ()
    ) -> None:
        self._given = {*others, *(rule.label for rule in rules if rule.weight > 0)}
        self.labels = labels.columns
        self._added: dict[Label, int] = {}
        self._names = np.array([label.name for label in self.labels], object)
        self._is_entity = labels.is_kind("entity")
        self.layer = np.zeros(len(self.labels), np.int64)
        for number, layer in enumerate(labels.layers):
            self.layer[labels.columns_of(layer)] = number
        self.is_word = labels.is_kind("word")
        self.nests = np.array([layer.nests for layer in labels.layers])[self.layer]
        self.picks = np.zeros(len(rules), np.bool_)
        self.masks = np.zeros((len(rules), 3, len(self.labels)), np.bool_)
        self.renames = np.full(len(rules), -1)
        self.weights = np.array([max(rule.weight, _PENALTY) for rule in rules])
        self.leads = np.array([rule.weight if rule.joins else 0.0 for rule in rules])
        self.weights[self.leads > 0] = _SLIGHT
        self.needs_words = np.zeros(len(rules), np.bool_)
        for number, rule in enumerate(rules):
            self._add(number, rule)
        self.labels += self._added
        self.nested_layers: Indices | None = None  # [R] the layer of each rule, or -1 for a word
        if labels.nested:
            columns = self.masks[:, 0].argmax(1)
            self.nested_layers = np.where(self.nests, self.layer, -1)[columns]

    def _lacking(self, label: str) -> str:
        known = sorted(filter(None, {*self._names, *self._given}))
        alike = [name for name in known if name.lower() == label.lower()]
        remedy = f"Write {alike[0]}" if alike else f"Choose from {', '.join(known)}"
        return (
            f"The dictionary is against {label!r:.40}, a label the model lacks. {remedy}, or leave "
            "the label out to be against every label."
        )

    def _add(self, number: int, rule: Rule) -> None:
        words, entities = self.is_word, self._is_entity
        as_word = words.any() and (rule.is_word or not entities.any())
        named = (self._names == rule.label) & (words | entities)
        if rule.label is None:
            target = (words | entities) & ((self.layer == 0) | (rule.weight <= 0))
        elif named.any():
            preferred = named & (words if as_word else entities)
            target = preferred if preferred.any() else named
        elif rule.weight > 0:
            target = words if as_word else entities
            label = Label(name=rule.label, kind="word" if as_word else "entity", max_width=0)
            self.renames[number] = len(words) + self._added.setdefault(label, len(self._added))
        elif rule.label in self._given:
            target = named
        else:
            raise ConfigError(located(self._lacking(rule.label), rule.source))
        if rule.weight > 0 and (target & self.nests).any():
            target = target & (self.layer == self.layer[target].min())
            self.picks[number] = True  # or the span would get every label that the rule allows
        self.picks[number] |= self.renames[number] >= 0
        # Other layers stay free, except that no entity lies inside a word or relabels it.
        others = ~np.isin(self.layer, self.layer[target])
        inside = others & ~entities if (target & words).any() else others
        self.masks[number] = target, others if rule.label is None else inside, inside
        self.needs_words[number] = rule.weight > 0 and (others & words).any()


class Constraints:
    """The matches that lie in one batch. Making this adds their spans to the batch's candidates."""

    def __init__(self, rules: RuleTable, matches: Matches, batch: Batch) -> None:
        self._rules, self._length = rules, batch.units.shape[1]
        origins, lengths = batch.units[:, 0].copy(), batch.lengths
        lows, highs = matches.first.searchsorted(np.stack([origins, origins + lengths]))
        items = origins, lows, highs, lengths, self._length
        found = score_changes.place(*matches, rules.weights, *items)
        self._first, self._last, self._rule, batch.breaks, batch.required = found

    @classmethod
    def of(cls, rules: RuleTable | None, matches: Matches | None, batch: Batch) -> Self | None:
        """``None`` if there are no matches."""
        if rules is None or matches is None or not len(matches.first):
            return None
        return cls(rules, matches, batch)

    def apply(self, scores: Scores) -> None:
        """Change calibrated scores in place, and forbid the illegal cells that no match wants."""
        table, candidates = self._rules, scores.candidates
        rows = candidates.rows(self._first, self._last)
        unmasked = scores.values[rows]
        scores.forbid_illegal()
        spans = scores.values, candidates.first, candidates.last, candidates.chunks.size
        if len(joining := np.flatnonzero(table.leads[self._rule])):
            own = table.leads[self._rule[joining]], table.masks[self._rule[joining], 0]
            score_changes.lift(
                *spans[:3], rows, unmasked, joining, *own, table.layer, table.is_word
            )
        rules: Any = table.weights, table.masks, table.picks, table.needs_words
        rules += table.is_word, table.nests
        picked = score_changes.apply(*spans, rows, unmasked, self._rule, *rules)
        self._picked = np.where(table.renames[self._rule] < 0, -1, picked)
        self._rows = rows
        if scores.uncut is not None:
            self._allow_cuts(scores, scores.uncut)

    def _allow_cuts(self, scores: Scores, uncut: Mask) -> None:
        """In the words that a match overlaps, if it is weighed down or is in the best analysis."""
        has_effect = np.isin(self._rows, Segmentation(scores).best()[0])
        has_effect |= self._rules.weights[self._rule] < 0
        for start, end in zip(self._first[has_effect], self._last[has_effect] + 1, strict=True):
            while uncut[start]:
                start -= 1
            while uncut[end]:
                end += 1
            uncut[start:end] = False

    @property
    def renamed(self) -> tuple[Indices, Indices, Indices]:
        """The candidates with a new label: their rows, the columns that stand for it, and it."""
        matches = self._picked >= 0
        return self._rows[matches], self._picked[matches], self._rules.renames[self._rule[matches]]

    def finish(self, analyses: Analyses) -> Analyses:
        """Give the dictionary's own labels to its matches, and the forced ones a score of 1."""
        return analyses._replace(layers=list(map(self._finished, analyses.layers)))

    def _finished(self, spans: LabelledSpans) -> LabelledSpans:
        table, column, probability = self._rules, spans.column.copy(), spans.probability.copy()
        keys = np.append(span_keys(spans.first, spans.last, self._length), -1)
        own = span_keys(self._first, self._last, self._length)
        count = len(table.nests)  # a nested span may be there with several labels
        places = (keys[:-1] * count + column).searchsorted(own * count + self._picked.clip(0))
        matches = np.flatnonzero(keys[places] == own)
        at, rule = places[matches], self._rule[matches]
        is_free = (table.needs_words[rule] & table.is_word[column[at]]) | table.nests[column[at]]
        probability[at[(table.weights[rule] == math.inf) & ~is_free]] = 1.0
        renamed = column[at] == self._picked[matches]
        column[at[renamed]] = table.renames[rule[renamed]]
        return spans._replace(column=column, probability=probability)

"""Run one model over texts, for the stretches that it finds likely enough."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from spanwise.redaction.coverage import Coverage
from spanwise.redaction.stretches import Stretch
from spanwise.rules.constraints import RuleTable
from spanwise.rules.matches import Matcher
from spanwise.rules.unit_cuts import in_characters
from spanwise.tagging.model import Model
from spanwise.tagging.windows import LOOKAHEAD

_GATE_SHARE = 0.01
"""For a low threshold, a gate lets through the spans that have this share of it. It is opened no
further, because a head never learns from the spans that its gate prunes, and scores them at random.
"""


class Likely(NamedTuple):
    """By the number of each text that has any: its stretches, and its long favoured matches."""

    stretches: dict[int, list[Stretch]]
    matches: dict[int, list[Stretch]]
    coverage: Coverage


class ModelSearch:
    """Finds a model's ``labels``, with the ``weighed`` rules of a dictionary added to its scores.

    ``table`` has all the dictionary's rules. Its new labels are found too. Findings are given
    under the names in ``aliases``.
    """

    def __init__(
        self,
        model: Model,
        labels: Collection[str],
        threshold: float,
        table: RuleTable | None,
        weighed: Matcher | None,
        aliases: dict[str, str],
    ) -> None:
        self._tagger, self._splitter = model._tag, model._featurizer.splitter
        self._table, self._weighed, self.threshold = table, weighed, threshold
        own = model._featurizer.labels.columns
        names = [label.name for label in (table.labels if table else own)]
        self._labels = {*labels, *names[len(own) :]}
        self._hidden = np.array([name in self._labels for name in names])
        self._names = [name and aliases.get(name, name) for name in names]

    def __call__(self, texts: Sequence[str]) -> Likely:
        tagger, matcher, table = self._tagger, self._weighed, self._table
        joined = self._splitter.join(texts, [None] * len(texts))
        layers = table.nested_layers if table else None
        matches = matcher.standing(joined, texts, layers=layers) if matcher else None
        coverage = Coverage(joined, self._names, self._hidden)
        for batch in tagger.decoded(joined, table, matches, _GATE_SHARE * self.threshold):
            coverage.add(batch, tagger.decoder)
        found = Likely({}, {}, coverage)
        for number, stretch in coverage.stretches(self.threshold):
            found.stretches.setdefault(number, []).append(stretch)
        if matcher and matches:
            # A long favoured match may lie in no one window, so it is not left to chance.
            rows = np.column_stack(matches)
            is_long = (rows[:, 1] - rows[:, 0] >= LOOKAHEAD) & (matcher.weights[rows[:, 2]] > 0)
            for number, start, end, rule in in_characters(joined, rows[is_long]):
                if (label := matcher.rules[rule].label) is None or label in self._labels:
                    found.matches.setdefault(number, []).append(Stretch.certain(start, end, label))
        return found

"""Decide what to hide in texts.

Forced matches and built-in personal data are hidden outright, all of them, however they overlap.
They take no part in the search, so adding one can never expose what the model would have hidden.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from spanwise.errors import ConfigError
from spanwise.jit.arrays import Indices
from spanwise.labels import Label
from spanwise.redaction import recognisers
from spanwise.redaction.coverage import Coverage
from spanwise.redaction.repeats import repeats
from spanwise.redaction.stretches import Stretch, merged, outside, unless_allowed
from spanwise.rules.constraints import RuleTable
from spanwise.rules.dictionary import Dictionary
from spanwise.rules.matches import Matcher
from spanwise.rules.unit_cuts import CHARACTERS, in_characters
from spanwise.rules.validators import PHONE_REGIONS
from spanwise.tagging.decode import Decoder
from spanwise.tagging.tagger import Tagger
from spanwise.tagging.windows import LOOKAHEAD
from spanwise.text.concatenation import JoinedTexts
from spanwise.text.features import Featurizer

THRESHOLD, IMPORTED_THRESHOLD = 0.2, 0.002
"""The defaults. Our own models are calibrated, whereas a token classifier is far too sure."""
_GATE_SHARE = 1e-5
"""A gate prunes only spans that it finds this much less likely than the threshold."""
_ONTONOTES_HIDDEN = {"PERSON", "NORP", "GPE", "LOC", "FAC", "ORG"}
_ONTONOTES_SHOWN = {
    *("DATE", "TIME", "CARDINAL", "ORDINAL", "QUANTITY", "PERCENT", "MONEY"),
    *("PRODUCT", "EVENT", "WORK_OF_ART", "LAW", "LANGUAGE"),
}


class Finder:
    """One call's settings, which are checked before any text is read. See ``Model.redact``."""

    def __init__(
        self,
        tagger: Tagger,
        featurizer: Featurizer,
        labels: Iterable[str] | None = None,
        threshold: float | None = None,
        dictionary: Dictionary | None = None,
        builtin: bool | Iterable[str] = True,
        regions: Iterable[str] = PHONE_REGIONS,
    ) -> None:
        defaults = featurizer.architecture.redaction
        if threshold is None and defaults:
            threshold = defaults.threshold
        if threshold is None:
            is_imported = featurizer.architecture.head.kind == "imported"
            threshold = IMPORTED_THRESHOLD if is_imported else THRESHOLD
        if not 0 < threshold <= 1:
            raise ConfigError(f"threshold is {threshold}. Give a probability above 0, up to 1.")
        kinds = recognisers.LABELS * builtin if isinstance(builtin, bool) else _names(builtin)
        self._recognisers = recognisers.recognisers(kinds, _names(regions))
        self._tagger, self._splitter, self._threshold = tagger, featurizer.splitter, threshold
        self._decoder = Decoder(featurizer.labels, featurizer.architecture.head)
        dictionary = dictionary or Dictionary(())
        rules, own = dictionary._rules, featurizer.labels.columns
        weighed = np.array(
            [np.isfinite(rule.weight) and not rule.joins for rule in rules], np.bool_
        )
        self._outright = Matcher(dictionary, ~weighed) if not weighed.all() else None
        self._weighed = Matcher(dictionary, weighed) if weighed.any() else None
        self._table = RuleTable(rules, featurizer.labels, kinds) if rules else None
        self._columns = [label.name for label in (self._table.labels if self._table else own)]
        added = {name for name in self._columns[len(own) :] if name}
        if labels is None and defaults:
            labels = {e.name for e in own if e.name and e.kind == "entity"} - {*defaults.on_request}
        self._labels = _chosen_labels(own, labels, {*kinds, *added}) | added
        self._uses_model = bool(self._labels - added) or self._weighed is not None
        if not (self._uses_model or kinds or rules):
            raise ConfigError(
                "Nothing would be hidden. Give labels, or leave built-in patterns on."
            )

    def __call__(self, texts: Sequence[str], records: Sequence[int]) -> list[list[Stretch]]:
        """Each text's stretches, in order and disjoint. ``records`` has each text's record."""
        characters = CHARACTERS.join(texts, [None] * len(texts))
        forced: list[list[Stretch]] = [[] for _ in texts]
        allowed: list[list[Stretch]] = [[] for _ in texts]
        if (matcher := self._outright) is not None:
            for number, start, end, rule in in_characters(
                characters, matcher.all(characters, texts)
            ):
                label, weight, *_ = matcher.rules[rule]
                (forced if weight > 0 else allowed)[number].append(
                    Stretch.certain(start, end, label)
                )
        likely = self._by_model(texts) if self._uses_model else [[] for _ in texts]
        for number, text in enumerate(texts):
            found = recognisers.find_personal_data(text, self._recognisers)
            builtin = merged(Stretch.certain(*each) for each in found)
            forced[number] += unless_allowed(builtin, allowed[number], text)
            likely[number] = list(unless_allowed(likely[number], allowed[number], text))
        hidden = [a + b for a, b in zip(forced, likely, strict=True)]
        again = repeats(characters, texts, records, hidden)
        return list(map(_combined, texts, forced, likely, again, allowed))

    def _by_model(self, texts: Sequence[str]) -> list[list[Stretch]]:
        tagger, matcher = self._tagger, self._weighed
        joined = self._splitter.join(texts, [None] * len(texts))
        layers = self._table.nested_layers if self._table else None
        matches = matcher.standing(joined, texts, layers=layers) if matcher else None
        coverage = Coverage(joined, self._columns, self._labels)
        for batch in tagger.decoded(joined, self._table, matches, _GATE_SHARE * self._threshold):
            coverage.add(batch, self._decoder)
        found = coverage.stretches(self._threshold)
        if matcher and matches:
            self._add_long_matches(found, joined, np.column_stack(matches), matcher)
        return found

    def _add_long_matches(
        self, found: list[list[Stretch]], joined: JoinedTexts, rows: Indices, matcher: Matcher
    ) -> None:
        """A favoured match of this length may lie in no one window, so it is not left to chance."""
        rows = rows[(rows[:, 1] - rows[:, 0] >= LOOKAHEAD) & (matcher.weights[rows[:, 2]] > 0)]
        for number, start, end, rule in in_characters(joined, rows):
            if (label := matcher.rules[rule].label) is None or label in self._labels:
                found[number].append(Stretch.certain(start, end, label))


def _combined(
    text: str,
    forced: list[Stretch],
    likely: list[Stretch],
    again: list[Stretch],
    allowed: list[Stretch],
) -> list[Stretch]:
    """A rule's match keeps its own edges and label, and the model's stretches fill in around it."""
    forced = merged(forced)
    others = merged([*likely, *unless_allowed(again, allowed, text)])
    return merged([*forced, *outside(others, forced, text)])


def _names(given: Iterable[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def _chosen_labels(own: Sequence[Label], given: Iterable[str] | None, others: set[str]) -> set[str]:
    """By default the model's entities, but of OntoNotes' labels only people, groups and places."""
    names = {label.name for label in own if label.name}
    entities = {label.name for label in own if label.name and label.kind == "entity"}
    if given is None:
        if not entities:
            raise ConfigError(
                "The model finds no entities. Name the labels to hide, or none for patterns alone."
            )
        is_ontonotes = {"PERSON", "GPE"} <= entities <= _ONTONOTES_HIDDEN | _ONTONOTES_SHOWN
        return entities - _ONTONOTES_SHOWN if is_ontonotes else entities
    chosen = set(_names(given))
    if unknown := sorted(chosen - names - others):
        known = ", ".join(sorted(entities or names))
        raise ConfigError(f"The model has no label {unknown[0]!r:.40}. Choose from {known}.")
    return chosen & names

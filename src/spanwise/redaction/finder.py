"""Decide what to hide in records, from a dictionary, checked forms and one or two models.

Forced matches and checked forms take no part in a model's search, so adding one can never expose
what the model would have hidden.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from spanwise.errors import ConfigError
from spanwise.redaction import defaults
from spanwise.redaction.edits import KEY, Piece
from spanwise.redaction.escapes import decoded_lines, with_decoded
from spanwise.redaction.evidence import PLAUSIBLE, Form
from spanwise.redaction.field_names import FieldNames
from spanwise.redaction.forms import FormFinder
from spanwise.redaction.layering import around_forms, beside, bridged, filled, judged, with_entities
from spanwise.redaction.repeats import repeats
from spanwise.redaction.scripts import ScriptGuard
from spanwise.redaction.search import Likely, ModelSearch
from spanwise.redaction.stretches import Stretch, merged, unless_allowed
from spanwise.rules.constraints import RuleTable
from spanwise.rules.dictionary import Dictionary
from spanwise.rules.matches import Matcher
from spanwise.rules.unit_cuts import CHARACTERS, in_characters
from spanwise.rules.validators import PHONE_REGIONS
from spanwise.tagging.model import Model

Found = list[list[Stretch]]
"""What is to be hidden in each piece of a record, in order and disjoint."""

_FORM_THRESHOLD = 0.2
"""For checked forms where no model of personal data runs."""


class Settings(NamedTuple):
    """The arguments of ``Redactor`` that say what is hidden."""

    labels: Iterable[str] | None = None
    threshold: float | None = None
    dictionary: Dictionary | None = None
    also: Iterable[str] = ()
    builtin: bool | Iterable[str] = True
    regions: Iterable[str] = PHONE_REGIONS
    any_script: bool = False


class Finder:
    """Runs a model of ``personal`` data, and any ``named`` model. It checks the settings at once.

    ``labels`` are those that a finding may have, but for ``None`` and ``scripts.UNREAD``.
    """

    def __init__(self, personal: Model, named: Model | None, settings: Settings) -> None:
        if (threshold := settings.threshold) is not None and not 0 < threshold <= 1:
            raise ConfigError(f"threshold is {threshold}. Give a probability above 0, up to 1.")
        models = [personal] if named is None else [personal, named]
        given = self._take_rules(settings.dictionary)
        choices = defaults.choose(models, settings.labels, settings.also, settings.builtin, given)
        kinds = choices[0].kinds
        self._forms = FormFinder(kinds, defaults.names(settings.regions))
        # Both models' people get one label, which is the named model's.
        person = next(filter(defaults.is_person, models[-1].labels), "PERSON")
        others = given.union(kinds, *(model.labels for model in models))

        def search(model: Model, labels: set[str]) -> ModelSearch | None:
            is_main, rules = model is models[-1], self._rules
            table = RuleTable(rules, model._featurizer.labels, others) if rules else None
            if not (labels or (self._weighed and is_main)):
                return None
            # A token classifier's threshold means nothing to a calibrated model.
            applies = is_main or not defaults.is_imported(models[-1])
            own = threshold if threshold and applies else defaults.defaults_of(model).threshold
            return ModelSearch(model, labels, own, table, self._weighed, {"PERSON": person})

        self._named = None if named is None else search(named, choices[1].labels)
        self._personal = search(personal, choices[0].labels)
        if not (self._personal or self._named or kinds or self._rules):
            raise ConfigError(
                "Nothing would be hidden. Give labels, or leave built-in patterns on."
            )
        self.labels = given.union(kinds, *(each.labels for each in choices), [person])
        self._keys = FieldNames(partial(self._in_texts, is_guarded=False))
        self._guard = None
        if choices[0].labels and (stated := defaults.defaults_of(personal).scripts):
            scripts = {*stated, *defaults.defaults_of(models[-1]).scripts}
            name = person if "PERSON" in choices[0].labels else None
            self._guard = ScriptGuard(scripts, name, any_script=settings.any_script)

    def _take_rules(self, dictionary: Dictionary | None) -> set[str]:
        """Divide a dictionary's rules into those with a weight and the rest. Give its labels."""
        self._rules = dictionary._rules if dictionary else []
        self._outright = self._weighed = None
        if dictionary:
            weighed = np.array(
                [np.isfinite(rule.weight) and not rule.joins for rule in self._rules]
            )
            self._outright = Matcher(dictionary, ~weighed) if not weighed.all() else None
            self._weighed = Matcher(dictionary, weighed) if weighed.any() else None
        return {rule.label for rule in self._rules if rule.label and rule.weight > 0}

    def __call__(self, records: Sequence[Sequence[Piece]]) -> list[Found]:
        """What to hide in each record. It does not depend on the other records."""
        keys = self._keys(text for record in records for text, field in record if field == KEY)
        values = [[piece for piece in record if piece.field != KEY] for record in records]
        results = self._also_decoded(values)
        for number, record in enumerate(records):
            if len(record) > len(results[number]):
                rest = iter(results[number])
                results[number] = [keys[t] if field == KEY else next(rest) for t, field in record]
        return results

    def _also_decoded(self, records: list[list[Piece]]) -> list[Found]:
        """A line with escapes is read again, as one more piece of its record."""
        lines = [[decoded_lines(piece.text) for piece in record] for record in records]
        longer = [
            record + [Piece(x.text, record[at].field) for at, own in enumerate(each) for x in own]
            for record, each in zip(records, lines, strict=True)
        ]
        results = self._in_texts(longer)
        for record, each, found in zip(records, lines, results, strict=True):
            if len(found) > len(record):
                rest = iter(found[len(record) :])
                for at, own in enumerate(each):
                    files = [file for line in own for file in line.files() if self._guard]
                    pairs = [(line, next(rest)) for line in own]
                    found[at] = with_decoded([*files, *found[at]], pairs, record[at].text)
                del found[len(record) :]
        return results

    def _in_texts(self, records: list[list[Piece]], *, is_guarded: bool = True) -> list[Found]:
        guard = self._guard if is_guarded else None
        unread = [guard(each, at) if guard else None for at, each in enumerate(records)]
        pieces = [piece for record in records for piece in record]
        found = self._by_models_and_forms(pieces)
        forced, allowed = self._by_rules([piece.text for piece in pieces])
        results = []
        bounds = pairwise(accumulate(map(len, records), initial=0))
        for (first, end), foreign in zip(bounds, unread, strict=True):
            own: Found = [found.get(number, []) for number in range(first, end)]
            if forced or foreign or any(own):
                texts = [piece.text for piece in pieces[first:end]]
                if foreign:
                    own = list(map(filled, own, foreign, texts))
                rules = [(forced.get(at, []), allowed.get(at, [])) for at in range(first, end)]
                own = list(map(_under_rules, own, rules, texts))
                if any(again := repeats(texts, own)):
                    own = list(map(_with_repeats, own, again, rules, texts))
            results.append(own)
        return results

    def _by_models_and_forms(self, pieces: list[Piece]) -> dict[int, list[Stretch]]:
        """These read a field's name before its value."""
        texts = [f"{field}: {text}" if field else text for text, field in pieces]
        if not texts:
            return {}
        forms = self._forms(texts)
        personal = self._personal(texts) if self._personal else None
        named = self._named(texts) if self._named else None
        numbers = set(forms).union(*(own for each in (personal, named) if each for own in each[:2]))
        found = {}
        for number in numbers:
            text = texts[number]
            own = self._united(text, number, forms.get(number, []), personal, named)
            if origin := len(text) - len(pieces[number].text):
                own = [each.after(origin) for each in own if each.end > origin]
            found[number] = own
        return found

    def _united(
        self,
        text: str,
        number: int,
        forms: list[Form],
        personal: Likely | None,
        named: Likely | None,
    ) -> list[Stretch]:
        if personal is None or self._personal is None:
            found = merged(judged(forms, None, _FORM_THRESHOLD))
        else:
            peak = partial(personal.coverage.peak, number)
            found = merged(judged(forms, peak, min(self._personal.threshold, PLAUSIBLE)))
            if likely := personal.stretches.get(number):
                likely = bridged(likely, peak, self._personal.threshold, text)
                found = around_forms(found, likely, peak, text)
        if named is not None and (entities := named.stretches.get(number)):
            found = with_entities(found, entities, text)
        matches = [each for own in (personal, named) if own for each in own.matches.get(number, ())]
        return merged([*found, *matches]) if matches else found

    def _by_rules(self, texts: list[str]) -> tuple[dict[int, list[Stretch]], ...]:
        """By the number of each text that has any, the matches that are forced and forbidden."""
        forced: dict[int, list[Stretch]] = {}
        allowed: dict[int, list[Stretch]] = {}
        if (matcher := self._outright) is not None and texts:
            characters = CHARACTERS.join(texts, [None] * len(texts))
            for number, start, end, at in in_characters(characters, matcher.all(characters, texts)):
                rule = matcher.rules[at]
                match = Stretch.certain(start, end, rule.label)
                (forced if rule.weight > 0 else allowed).setdefault(number, []).append(match)
        return forced, allowed


_Rules = tuple[list[Stretch], list[Stretch]]
"""A text's forced matches, and its forbidden ones."""


def _under_rules(found: list[Stretch], rules: _Rules, text: str) -> list[Stretch]:
    """A forced match keeps its own edges and label, and the other stretches fill in around it."""
    forced, allowed = rules
    if allowed:
        found = list(unless_allowed(found, allowed, text))
    if forced:
        forced = merged(forced)
        found = merged([*forced, *beside(found, forced, text)])
    return found


def _with_repeats(
    found: list[Stretch], again: list[Stretch], rules: _Rules, text: str
) -> list[Stretch]:
    return filled(found, list(unless_allowed(again, rules[1], text)), text)

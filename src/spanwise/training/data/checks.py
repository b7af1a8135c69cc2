"""Catch data that would train without complaint, and give a useless model or score."""

import warnings
from collections.abc import Sequence

from spanwise.doc import Doc
from spanwise.errors import DataError, DataWarning, located
from spanwise.labels import Label
from spanwise.text.align import Aligned
from spanwise.text.concatenation import Splitter
from spanwise.text.partial import choices_of, scope_of

_SAMPLE = 500
_TOKENS_TO_REPRODUCE = 0.8


def check_targets(data: Sequence[Aligned], *, intents: bool, characters: bool) -> None:
    """Refuse data that leaves a model nothing to decide."""
    segments = [segment for each in data for layer in each.layers for segment in layer]
    source = data[0].doc.source
    if intents and any(each.units for each in data):
        return
    if not segments:
        remedy = "Check that the tags are in the column that you expect, or name it with --column."
        raise DataError(f"The data has no span or intent to learn. {remedy}", source)
    if not characters and all(s.name is None and s.end - s.start == 1 for s in segments):
        remedy = "To learn word boundaries, use --units characters; else check --format."
        raise DataError(f"The data has only words, and those are the units. {remedy}", source)


def check_scopes(docs: Sequence[Doc], earlier: Sequence[Label]) -> None:
    """Refuse partial annotation of a label that occurs nowhere, which is likely misspelt."""
    known = {name for _, name in _names(docs)} | {label.name for label in earlier}
    for doc in docs:
        if (scope := scope_of(doc)) and (strays := set(scope.labels or ()) - known):
            message = f"{min(strays)!r} is listed as annotated, but no span has it."
            raise DataError(f"{message} Mend or remove it.", doc.source)


def warn_of_foreign_tokens(docs: Sequence[Doc], splitter: Splitter) -> None:
    """Say so if raw text will be cut into other units than the model learns from."""
    total = found = 0
    for doc in docs[:: 1 + len(docs) // _SAMPLE]:
        given = set(splitter.offsets(doc.text, doc.tokens))
        total += len(given)
        found += len(given.intersection(splitter.offsets(doc.text)))
    if found < _TOKENS_TO_REPRODUCE * total:
        message = (
            f"Splitting raw text finds only {found / total:.0%} of the data's tokens. "
            "Give this model tokens when you tag, or train with --units characters."
        )
        warnings.warn(located(message, docs[0].source), DataWarning, stacklevel=2)


def check_dev(docs: Sequence[Doc], dev: Sequence[Doc]) -> None:
    """Refuse dev data on which every epoch would score nought."""
    if not _names(docs) & _names(dev):
        message = "The dev data shares no label or intent with the training data. Check --dev."
        raise DataError(message, dev[0].source)


def _names(docs: Sequence[Doc]) -> set[tuple[str, str | None]]:
    intents = {("intent", doc.intent) for doc in docs if doc.intent is not None}
    labels = (name for doc in docs for span in doc.spans for name in choices_of(span.label))
    return {("span", name) for name in labels}.union(intents)

"""The model that redacts when none is named, and what each model hides unless told otherwise."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from spanwise.architecture import RedactionDefaults
from spanwise.errors import ConfigError
from spanwise.redaction.forms import KINDS
from spanwise.storage.folder import BUNDLED
from spanwise.tagging import load
from spanwise.tagging.model import Model

DEFAULT_FOLDER = BUNDLED / "pii"
_THRESHOLD, _IMPORTED_THRESHOLD = 0.2, 0.002
"""For a manifest that states none. Our models are calibrated, and a classifier is far too sure."""
_ONTONOTES_HIDDEN = {"PERSON", "NORP", "GPE", "LOC", "FAC", "ORG"}
_ONTONOTES_SHOWN = {
    *("DATE", "TIME", "CARDINAL", "ORDINAL", "QUANTITY", "PERCENT", "MONEY"),
    *("PRODUCT", "EVENT", "WORK_OF_ART", "LAW", "LANGUAGE"),
}
_NUMBERS_AND_ADDRESSES = set(KINDS) - {"SECRET"}


class Choice(NamedTuple):
    """The labels that models are to find, and the kinds of checked forms."""

    labels: set[str]
    kinds: set[str]


@cache
def default_model() -> Model:
    """It is loaded once. Its network is compiled, and runs on the thread that calls it."""
    return load(DEFAULT_FOLDER)


def is_default(model: Model) -> bool:
    return model._folder == DEFAULT_FOLDER.resolve()


def defaults_of(model: Model) -> RedactionDefaults:
    """Those of its manifest. Without them, of OntoNotes' labels only names are hidden unasked."""
    if (stated := model._architecture.redaction) is not None:
        return stated
    entities = entities_of(model)
    is_ontonotes = {"PERSON", "GPE"} <= entities <= _ONTONOTES_HIDDEN | _ONTONOTES_SHOWN
    return RedactionDefaults(
        on_request=sorted(entities & _ONTONOTES_SHOWN) if is_ontonotes else [],
        threshold=_IMPORTED_THRESHOLD if is_imported(model) else _THRESHOLD,
    )


def entities_of(model: Model) -> set[str]:
    labels = model._featurizer.labels.labels
    return {label.name for label in labels if label.name and label.kind == "entity"}


def hidden_unasked(model: Model) -> set[str]:
    return entities_of(model) - set(defaults_of(model).on_request)


def kinds_to_choose(model: Model) -> dict[str, bool]:
    """Each label that redaction with a model can hide, and whether it does so unasked."""
    kinds = dict.fromkeys(KINDS, True)
    for each in default_model(), model:
        hidden = hidden_unasked(each)
        kinds |= {name: name in hidden or kinds.get(name, False) for name in entities_of(each)}
    if "PERSON" not in model.labels and any(map(is_person, model.labels)):
        kinds.pop("PERSON", None)
    return dict(sorted(kinds.items(), key=lambda kind: (not kind[1], kind[0])))


def is_imported(model: Model) -> bool:
    return model._architecture.head.kind == "imported"


def is_person(label: str | None) -> bool:
    return label is not None and label.upper() in ("PER", "PERSON")


def names(given: Iterable[str]) -> tuple[str, ...]:
    """One name, or several."""
    return (given,) if isinstance(given, str) else tuple(given)


def choose(
    models: Iterable[Model],
    labels: Iterable[str] | None,
    also: Iterable[str],
    builtin: bool | Iterable[str],
    others: set[str],
) -> list[Choice]:
    """What each model is to hide. ``others`` are the labels that a dictionary gives.

    ``builtin`` decides on the numbers and addresses that have a fixed form, whichever source finds
    them, and whatever ``labels`` says. A kind that is asked for by name is always hidden.
    """
    models, asked = list(models), {*names(also), *names(labels or ())}
    if unknown := sorted(asked.difference(KINDS, others, *(model.labels for model in models))):
        known = ", ".join(sorted(set[str]().union(*map(entities_of, models))))
        raise ConfigError(f"The model has no label {unknown[0]!r:.40}. Choose from {known}.")
    kinds = set(KINDS * builtin if isinstance(builtin, bool) else names(builtin))
    kinds |= asked.intersection(KINDS)
    choices = []
    for model in models:
        own = hidden_unasked(model) if labels is None else set()
        if defaults_of(model).scripts:
            own -= _NUMBERS_AND_ADDRESSES
            if labels is None or asked:
                own |= kinds & _NUMBERS_AND_ADDRESSES
            if any(map(is_person, asked)):
                own.add("PERSON")
            kinds |= own & {"SECRET"}
        choices.append(Choice((own | asked).intersection(model.labels), kinds))
    return choices

"""Find duplicate texts that have conflicting labels, or leak from training into dev data."""

from collections.abc import Sequence

from spanwise.doc import Doc
from spanwise.formats.options import quote
from spanwise.formats.spacing import visible, visible_before
from spanwise.labelling.audit.report import Case, Finding

_SHOWN = 3
_Spans = dict[tuple[int, int, str | None], str]


def conflicts(docs: Sequence[Doc]) -> Finding:
    """Each document that is labelled otherwise than the first with its text, spacing apart."""
    firsts: dict[str, Doc] = {}
    cases = []
    for doc in docs:
        first = firsts.setdefault(visible(doc.text), doc)
        if first is not doc and (difference := _difference(doc, first)):
            cases.append(Case(doc.source, f"{quote(doc.text)} has {difference}{_at(first)}"))
    return Finding("conflict", "Texts that are labelled in two ways", cases)


def overlap(docs: Sequence[Doc], dev: Sequence[Doc]) -> Finding:
    """Each dev document whose text is in the training data, spacing and case apart."""
    known = {visible(doc.text).casefold(): doc for doc in reversed(docs)} if dev else {}
    cases = [
        Case(doc.source, f"{quote(doc.text)} is also{_at(twin) or ' there'}")
        for doc in dev
        if doc.text.strip() and (twin := known.get(visible(doc.text).casefold()))
    ]
    return Finding("overlap", "Dev texts that are in the training data, and flatter scores", cases)


def _at(doc: Doc) -> str:
    return "" if doc.source is None else f" at {doc.source}"


def _difference(doc: Doc, first: Doc) -> str | None:
    here, there = _spans(doc), _spans(first)
    if here.keys() != there.keys():
        return f"{_only(here, there)} here, but {_only(there, here)}"
    if None not in (doc.intent, first.intent) and doc.intent != first.intent:
        return f"the intent {quote(doc.intent)} here, but {quote(first.intent)}"
    return None


def _spans(doc: Doc) -> _Spans:
    before = visible_before(doc.text)
    return {(before[span.start], before[span.end], span.label): span.text for span in doc.spans}


def _only(spans: _Spans, others: _Spans) -> str:
    own = [
        quote(text) if key[2] is None else f"{quote(text)} as {quote(key[2])}"
        for key, text in spans.items()
        if key not in others
    ]
    return ", ".join([*own[:_SHOWN], "…"] if len(own) > _SHOWN else own) or "no such span"

"""Score any model's entities against corpora that mark people, places and organisations."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import spanwise
from recipes.en import sources
from recipes.en.reconcile import core
from spanwise import Doc, Span
from spanwise.metrics.calibration import calibration_error, guesses, reliability

CORPORA = {
    "Re-DocRED": sources.redocred,
    "UNER EWT": sources.ewt,
    "BTC": sources.btc,
    "WNUT-17": sources.wnut,
}
_COARSE = {"PERSON": "PER", "person": "PER", "group": "ORG", "corporation": "ORG"}
_COARSE |= dict.fromkeys(("GPE", "FAC", "location"), "LOC")
_COARSE |= {name: name for name in ("PER", "LOC", "ORG")}


def read(corpora: Path, split: str) -> dict[str, list[Doc]]:
    return {name: reader(corpora, split) for name, reader in CORPORA.items()}


def lowered(doc: Doc) -> Doc:
    text = "".join(letter.lower()[0] for letter in doc.text)
    return Doc(text, [replace(span, text=text[span.start : span.end]) for span in doc.spans])


def coarse(docs: Iterable[Doc], *, mentions: bool = True) -> list[Doc]:
    """With three labels, and without a leading "the" or a possessive."""

    def trimmed(doc: Doc, span: Span) -> Span:
        start, end = core(span)
        return Span(start, end, _COARSE[span.label], doc.text[start:end], span.score)

    def counts(span: Span) -> bool:
        return span.label in _COARSE and (mentions or "@" not in span.text)

    return [Doc(doc.text, [trimmed(doc, s) for s in doc.spans if counts(s)]) for doc in docs]


def f1(gold: Sequence[Doc], found: Sequence[Doc], *, mentions: bool = True) -> float:
    pair = (coarse(docs, mentions=mentions) for docs in (gold, found))
    return 100 * spanwise.evaluate(*pair).f1


def f1_of_all_labels(gold: Sequence[Doc], found: Sequence[Doc]) -> float:
    """A leading "the" and a possessive are ignored here too."""

    def trimmed(doc: Doc) -> Doc:
        edges = ((*core(span), span.label) for span in doc.spans)
        return Doc(doc.text, [Span(a, b, label, doc.text[a:b]) for a, b, label in edges])

    return 100 * spanwise.evaluate(list(map(trimmed, gold)), list(map(trimmed, found))).f1


def calibration(gold: Sequence[Doc], found: Sequence[Doc]) -> float:
    """The expected calibration error of the spans' scores."""
    return calibration_error(reliability(guesses(coarse(gold), coarse(found))))


def tagged(model: spanwise.Model, docs: Iterable[Doc]) -> list[Doc]:
    return list(model.pipe(doc.text for doc in docs))

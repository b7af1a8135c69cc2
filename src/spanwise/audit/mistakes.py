"""Rank documents by how sure a model is of something that their labels rule out.

A predicted span that the data lacks excludes the data's analysis, so the model gives that analysis
a probability of at most one minus the span's score.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from spanwise.audit.report import Dispute, Suspect
from spanwise.doc import Doc, Span, outermost
from spanwise.errors import DataError

_UNKNOWN = 0.5
"""The score where the model gives none, as for a stretch in which it finds no span."""


def rank(gold: Sequence[Doc], predicted: Iterable[Doc]) -> list[Suspect]:
    """The documents on which data and model differ, the likeliest mistake first.

    Entities, words and intents are each compared only if both data and model have some.
    """
    guesses = list(predicted)
    layers = _layers(gold) & _layers(guesses)
    _check_labels(gold, guesses, layers)
    suspects = []
    for index, (doc, guess) in enumerate(zip(gold, guesses, strict=True)):
        disputes = sorted(_disputes(doc, guess, layers), key=lambda dispute: -dispute.score)
        if disputes:
            suspects.append(Suspect(index, doc.source, doc.text, disputes))
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _layers(docs: Sequence[Doc]) -> set[str]:
    return {name for name in ("entities", "words", "intent") if any(getattr(d, name) for d in docs)}


def _check_labels(gold: Sequence[Doc], guesses: Sequence[Doc], layers: set[str]) -> None:
    known, found = ({s.label for doc in docs for s in doc.entities} for docs in (gold, guesses))
    intents = {doc.intent for doc in gold} & {doc.intent for doc in guesses} - {None}
    if not (known & found or intents or "words" in layers):
        raise DataError(
            "the model finds none of the data's labels or intents, so it cannot judge them; give "
            "--model one that has learnt these labels"
        )


def _disputes(doc: Doc, guess: Doc, layers: set[str]) -> Iterator[Dispute]:
    if "entities" in layers:
        yield from _contradicted(doc.entities, guess.entities)
        yield from _passed_over(doc.entities, guess.entities)
    if "words" in layers:
        yield from _contradicted(doc.words, guess.words)
    if doc.intent is not None and guess.intent not in (None, doc.intent):
        score = _UNKNOWN if guess.intent_score is None else guess.intent_score
        sides = [(doc.text, doc.intent)], [(doc.text, guess.intent)]
        yield Dispute(score, 0, len(doc.text), *sides, is_intent=True)


def _contradicted(gold: list[Span], predicted: list[Span]) -> Iterator[Dispute]:
    """Where either side's words have no tags, their edges alone are compared."""
    exact = {(span.start, span.end, span.label) for span in gold}
    edges = {(span.start, span.end) for span in gold}
    outer = outermost(gold)[0]
    for span in predicted:
        stretch = span.start, span.end
        untagged = (*stretch, None) in exact or (span.label is None and stretch in edges)
        if not (untagged or (*stretch, span.label) in exact):
            score = _UNKNOWN if span.score is None else span.score
            yield Dispute(score, *stretch, _sides(_meeting(span, outer)), _sides([span]))


def _passed_over(gold: list[Span], predicted: list[Span]) -> Iterator[Dispute]:
    for span in outermost(gold)[0]:
        if not _meeting(span, predicted):
            yield Dispute(_UNKNOWN, span.start, span.end, _sides([span]), [])


def _meeting(span: Span, disjoint: list[Span]) -> list[Span]:
    first = bisect_right(disjoint, span.start, key=lambda other: other.end)
    return disjoint[first : bisect_left(disjoint, span.end, key=lambda other: other.start)]


def _sides(spans: Iterable[Span]) -> list[tuple[str, str | None]]:
    return [(span.text, span.label) for span in spans]

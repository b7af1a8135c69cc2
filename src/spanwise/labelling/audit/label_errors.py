"""Find likely label errors, by ranking the documents on which a model disagrees with the data.

A predicted span that the data lacks excludes the data's analysis, so the model gives that analysis
a probability of at most one minus the span's score. Where the model finds nothing it gives no
score, so its detection rate stands in: the proportion of the data's entities that it finds at all.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spanwise.doc import Doc, Span, marks, outermost
from spanwise.errors import DataError
from spanwise.labelling.audit.report import Disagreement, Suspect
from spanwise.text.partial import Scope, scope_of


class _Shared(NamedTuple):
    """What both the data and the model know, and can thus disagree about."""

    labels: set[str | None]
    has_words: bool
    has_intents: bool


def rank(
    gold: Sequence[Doc], predicted: Iterable[Doc], labels: Iterable[str], intents: Iterable[str]
) -> list[Suspect]:
    """The documents on which data and model differ, the likeliest mistake first.

    ``labels`` and ``intents`` are those that the model has learnt.
    """
    guesses = list(predicted)
    shared = _Shared(
        {span.label for doc in gold for span in doc.entities}.intersection(labels),
        all(any(doc.words for doc in docs) for docs in (gold, guesses)),
        not {doc.intent for doc in gold}.isdisjoint(intents),
    )
    if not any(shared):
        raise DataError(
            "the model knows none of the data's labels or intents, so it cannot judge them; give "
            "--model one that has learnt them"
        )
    suspects, recall = [], _detection_rate(gold, guesses, shared)
    for index, (doc, guess) in enumerate(zip(gold, guesses, strict=True)):
        if disputes := list(_disputes(doc, guess, shared, recall)):
            disputes.sort(key=lambda dispute: -dispute.score)
            suspects.append(Suspect(index, doc.source, doc.text, disputes))
    return sorted(suspects, key=lambda suspect: -suspect.score)


def _known(doc: Doc, shared: _Shared) -> list[Span]:
    return [span for span in outermost(doc.entities)[0] if span.label in shared.labels]


def _detection_rate(gold: Sequence[Doc], guesses: Sequence[Doc], shared: _Shared) -> float:
    """The proportion of gold entities that overlap a predicted one, with add-one smoothing."""
    pairs = zip(gold, (outermost(guess.entities)[0] for guess in guesses), strict=True)
    met = [bool(_overlapping(span, found)) for doc, found in pairs for span in _known(doc, shared)]
    return (sum(met) + 1) / (len(met) + 2)


def _disputes(doc: Doc, guess: Doc, shared: _Shared, recall: float) -> Iterator[Disagreement]:
    """Where data and model differ. A label that one lacks counts only against a shared label."""
    scope = scope_of(doc) or Scope()
    if shared.labels:
        known, found = _known(doc, shared), guess.entities
        judged = [
            span
            for span in found
            if (span.label in shared.labels and scope.covers(span)) or _overlapping(span, known)
        ]
        yield from _contradicted(doc.entities, judged)
        outer = outermost(found)[0]
        for span in known:
            if not _overlapping(span, outer):
                yield Disagreement(recall, span.start, span.end, _labelled([span]), [])
    if shared.has_words:
        yield from _contradicted(doc.words, list(filter(scope.covers, guess.words)))
    if shared.has_intents and doc.intent is not None and guess.intent not in (None, doc.intent):
        score, text = guess.intent_score or 0.0, doc.text
        yield Disagreement(score, 0, len(text), [(text, doc.intent)], [(text, guess.intent)], True)


def _contradicted(gold: list[Span], predicted: list[Span]) -> Iterator[Disagreement]:
    """The predicted spans that the data lacks. Words without tags are compared by their edges."""
    exact = marks(gold)
    edges = {(span.start, span.end) for span in gold}
    outer = outermost(gold)[0]
    for span in predicted:
        stretch = span.start, span.end
        untagged = (*stretch, None) in exact or (span.label is None and stretch in edges)
        if not (untagged or (*stretch, span.label) in exact):
            in_data = _labelled(_overlapping(span, outer))
            yield Disagreement(span.score or 0.0, *stretch, in_data, _labelled([span]))


def _overlapping(span: Span, disjoint: list[Span]) -> list[Span]:
    first = bisect_right(disjoint, span.start, key=lambda other: other.end)
    return disjoint[first : bisect_left(disjoint, span.end, key=lambda other: other.start)]


def _labelled(spans: Iterable[Span]) -> list[tuple[str, str | None]]:
    return [(span.text, span.label) for span in spans]

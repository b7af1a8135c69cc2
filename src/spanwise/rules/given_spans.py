"""Force the spans that documents already have, and put back what a search cannot say of them."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from spanwise.doc import Doc, Span, check_offsets, is_plain_word, outermost, unfolded
from spanwise.errors import DataWarning, Source, located
from spanwise.jit.arrays import Indices
from spanwise.rules.entries import Rule


class KeptSpans:
    """Takes the spans out of some documents. ``rules`` follow the ``first_rule`` of a dictionary.

    ``rows`` are their (start, end, rule) in the joined texts, which begin at ``origins``.
    """

    def __init__(
        self, docs: Sequence[Doc], origins: Indices, first_rule: int, *, nested: bool
    ) -> None:
        self._spans = [_keepable(doc, nested) for doc in docs]
        self._sources, self._nested = [doc.source for doc in docs], nested
        numbers: dict[Rule, int] = {}
        rows = []
        for doc, spans, origin in zip(docs, self._spans, origins.tolist(), strict=False):
            doc.spans = []
            for span in spans:
                rule = Rule(span.label, math.inf, is_plain_word(span))
                number = first_rule + numbers.setdefault(rule, len(numbers))
                rows.append((origin + span.start, origin + span.end, number))
        self.rules, self.rows = list(numbers), np.array(rows, np.int64).reshape(-1, 3)

    def restore(self, number: int, found: list[Span]) -> None:
        """A word stays a word in a model that has none, and an entity keeps its own words."""
        own = {(span.start, span.end): span for span in reversed(self._spans[number])}
        done = 0
        for span in found:
            is_outermost, done = span.start >= done, max(done, span.end)
            if (kept := own.get((span.start, span.end))) is None:
                continue
            if is_plain_word(kept) and not is_plain_word(span):
                span.label, span.is_word, span.words = kept.label, kept.is_word, ()
            elif kept.words and is_outermost:
                span.words = tuple(map(replace, kept.words))

    def warn_of_crossings(self, number: int, found: list[Span]) -> None:
        """A nested model keeps spans that cross only if their labels are in different layers."""
        if self._nested:
            places = {(span.start, span.end) for span in unfolded(Doc("", found)).spans}
            lost = [span for span in self._spans[number] if (span.start, span.end) not in places]
            _warn(lost, self._sources[number])


def _keepable(doc: Doc, nested: bool) -> list[Span]:
    """The outer spans, each entity with the words that lie in it, and any ``nested`` entities."""
    check_offsets(doc, doc.source)
    outer, covered = outermost(unfolded(doc).spans)
    at, inner, lost = 0, [], []
    outer = list(map(replace, outer))
    for span in covered:
        while outer[at].end <= span.start:
            at += 1
        if is_plain_word(span) and not is_plain_word(outer[at]) and span.end <= outer[at].end:
            outer[at].words += (span,)
        elif nested and not is_plain_word(span):
            inner.append(span)
        else:
            lost.append(span)
    _warn(lost, doc.source)
    return outer + inner


def _warn(lost: list[Span], source: Source | None) -> None:
    if lost:
        message = (
            f"The span at {lost[0].start} to {lost[0].end} overlaps an earlier or outer one, so it "
            f"is not kept. Such spans in this document: {len(lost):,}."
        )
        warnings.warn(located(message, source), DataWarning, stacklevel=2)

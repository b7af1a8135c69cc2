"""From a batch's analyses, which count units, to spans and phrases with offsets in their texts."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from spanwise.architecture import WINDOW, HeadSpec
from spanwise.doc import Doc, Phrase, Span
from spanwise.jit.arrays import Indices, Mask
from spanwise.labels import Label
from spanwise.structures.scores import Analyses, LabelledSpans
from spanwise.text.concatenation import JoinedTexts
from spanwise.text.units import Offsets

T = TypeVar("T")


class BatchOffsets(NamedTuple):
    """Where a batch lies in the joined texts: its units [B, N], and each item's origin."""

    joined: JoinedTexts
    units: Indices
    origins: Indices

    def locate(self, found: LabelledSpans) -> tuple[list[int], list[int], list[str]]:
        """The start, end and text of each span."""
        joined, origins = self.joined, self.origins.take(found.first // self.units.shape[1])
        starts = joined.starts.take(self.units.take(found.first))
        ends, text = joined.ends.take(self.units.take(found.last)), joined.text
        texts = [text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        return (starts - origins).tolist(), (ends - origins).tolist(), texts

    def by_item(self, things: list[T], positions: Indices) -> list[list[T]]:
        """Divide things, which are at these positions, among the items."""
        items, length = self.units.shape
        bounds = positions.searchsorted(np.arange(0, items * length + 1, length)).tolist()
        return [things[low:high] for low, high in pairwise(bounds)]


class SpanBuilder:
    """Knows the label of each column, and the name of each symbol of a grammar."""

    def __init__(self, labels: Sequence[Label], head: HeadSpec) -> None:
        self._names = np.array([label.name for label in labels], object)
        self._is_word = np.array([label.kind == "word" for label in labels])
        self._is_span = np.array([label.kind != "outside" for label in labels])
        self._nested = getattr(head, "nested", False)
        self._symbols = (
            [*head.grammar["labels"], *head.grammar["phrases"]] if head.kind == "joint" else []
        )

    def spans(
        self, offsets: BatchOffsets, analyses: Analyses, threshold: float = 0.0
    ) -> list[list[Span]]:
        """Each item's spans, by start and outer first. An outermost entity holds its words."""
        layers = [self._shown(layer, threshold) for layer in analyses.layers]
        if len(layers) == 1 and not self._nested:
            return offsets.by_item(self._spans(offsets, layers[0]), layers[0].first)
        found = LabelledSpans.joined(layers)
        is_word = self._is_word[found.column]
        widest_first = found.first * WINDOW - (found.last - found.first)
        order = (2 * widest_first + is_word).argsort(kind="stable")
        found, is_word = found.only(order), is_word[order]
        spans, positions = self._spans(offsets, found), found.first
        if is_word.any() and not is_word.all():
            kept = _move_words_into_entities(spans, found, is_word)
            spans, positions = list(compress(spans, kept.tolist())), positions[kept]
        return offsets.by_item(spans, positions)

    def phrases(self, offsets: BatchOffsets, found: LabelledSpans) -> list[list[Phrase]]:
        """Each item's phrases."""
        starts, ends, texts = offsets.locate(found)
        names = [str(self._symbols[symbol]) for symbol in found.column]
        phrases = list(map(Phrase, starts, ends, names, texts, found.probability.tolist()))
        return offsets.by_item(phrases, found.first)

    def _shown(self, found: LabelledSpans, threshold: float) -> LabelledSpans:
        """Without outside text, and without the entities that score under the threshold."""
        shown = self._is_span[found.column]
        if threshold:
            shown &= self._is_word[found.column] | (found.probability >= threshold)
        return found if shown.all() else found.only(shown)

    def _spans(self, offsets: BatchOffsets, found: LabelledSpans) -> list[Span]:
        starts, ends, texts = offsets.locate(found)
        names, is_word = self._names[found.column].tolist(), self._is_word[found.column].tolist()
        return list(map(Span, starts, ends, names, texts, found.probability.tolist(), is_word))


def _move_words_into_entities(spans: list[Span], found: LabelledSpans, is_word: Mask) -> Mask:
    """Give each word to the first entity that holds it, and say which spans are left."""
    kept, entities, done = np.ones(len(spans), np.bool_), np.flatnonzero(~is_word), 0
    ends = found.first.searchsorted(found.last[entities], "right")
    for entity, end in zip(entities.tolist(), ends.tolist(), strict=True):
        if entity >= done:
            spans[entity].words = tuple(span for span in spans[entity:end] if span.is_word)
            kept[entity:end], done = ~is_word[entity:end], end
    return kept


def number_tokens(spans: Sequence[Span], tokens: Sequence[Offsets]) -> None:
    """Set ``token_start`` and ``token_end``."""
    starts = [start for start, _ in tokens]
    for outer in spans:
        for span in (outer, *outer.words):
            span.token_start = max(bisect_right(starts, span.start) - 1, 0)
            span.token_end = bisect_left(starts, span.end)


def in_whole_tokens(spans: Sequence[Span], doc: Doc, *, has_rules: bool) -> list[Span]:
    """Widen disjoint spans to the edges of a document's tokens, but for those that a rule forces.

    Of two that then overlap, the likelier stays.
    """
    starts, ends = ([token[side] for token in doc.tokens or ()] for side in range(2))
    kept: list[Span] = []
    for span in spans:
        first, last = bisect_right(ends, span.start), bisect_left(starts, span.end) - 1
        whole = span
        if first <= last and not (has_rules and span.score == 1):
            start, end = min(starts[first], span.start), max(ends[last], span.end)
            whole = replace(span, start=start, end=end, text=doc.text[start:end])
        if not kept or kept[-1].end <= whole.start:
            kept.append(whole)
        elif (whole.score or 0) > (kept[-1].score or 0):
            kept[-1] = whole
    return kept

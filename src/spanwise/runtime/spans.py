"""From a batch's analyses, which count units, to spans and phrases with offsets in their texts."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import compress, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from spanwise.architecture import HeadSpec, Label
from spanwise.doc import Phrase, Span
from spanwise.runtime.decode import Analyses
from spanwise.structures.scores import LabelledSpans
from spanwise.text.joined import Indices, JoinedTexts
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
        self._symbols = (
            [*head.grammar["labels"], *head.grammar["phrases"]] if head.kind == "joint" else []
        )

    def spans(
        self, offsets: BatchOffsets, analyses: Analyses, threshold: float = 0.0
    ) -> list[list[Span]]:
        """Each item's spans. An entity over words takes their place, and holds them."""
        segments, *upper = (self._shown(layer, threshold) for layer in analyses.layers)
        spans, positions = self._spans(offsets, segments), segments.first
        for entities in (layer for layer in upper if len(layer.first)):
            lows = positions.searchsorted(entities.first).tolist()
            highs = positions.searchsorted(entities.last, "right").tolist()
            kept = np.ones(len(spans), np.bool_)
            for entity, low, high in zip(self._spans(offsets, entities), lows, highs, strict=True):
                entity.words = tuple(spans[low:high])
                spans[low], kept[low + 1 : high] = entity, False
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


def number_tokens(spans: Sequence[Span], tokens: Sequence[Offsets]) -> None:
    """Set ``token_start`` and ``token_end``."""
    starts = [start for start, _ in tokens]
    for outer in spans:
        for span in (outer, *outer.words):
            span.token_start = max(bisect_right(starts, span.start) - 1, 0)
            span.token_end = bisect_left(starts, span.end)

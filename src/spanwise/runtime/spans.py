"""From a batch's analyses, which count units, to spans and phrases with offsets in their texts."""

from collections.abc import Sequence
from itertools import compress, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from spanwise.architecture import Label
from spanwise.doc import Phrase, Span
from spanwise.runtime.decode import Analyses, Pieces
from spanwise.text.joined import Indices, JoinedTexts

T = TypeVar("T")


class Sheet(NamedTuple):
    """Where a batch lies in the joined texts: its units [B, N], and each item's origin."""

    joined: JoinedTexts
    units: Indices
    origins: Indices

    def locate(self, pieces: Pieces) -> tuple[list[int], list[int], list[str]]:
        """The start, end and text of each piece."""
        joined, origins = self.joined, self.origins.take(pieces.first // self.units.shape[1])
        starts = joined.starts.take(self.units.take(pieces.first))
        ends, text = joined.ends.take(self.units.take(pieces.last)), joined.text
        texts = [text[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
        return (starts - origins).tolist(), (ends - origins).tolist(), texts

    def by_item(self, things: list[T], places: Indices) -> list[list[T]]:
        """Part things, which are at these places, among the items."""
        items, length = self.units.shape
        bounds = places.searchsorted(np.arange(0, items * length + 1, length)).tolist()
        return [things[low:high] for low, high in pairwise(bounds)]


class SpanMaker:
    """Knows the label of each column, and the name of each symbol of a grammar."""

    def __init__(self, labels: Sequence[Label], symbols: Sequence[str | None] = ()) -> None:
        self._names = np.array([label.name for label in labels], object)
        self._is_word = np.array([label.kind == "word" for label in labels])
        self._is_span = np.array([label.kind != "outside" for label in labels])
        self._symbols = symbols

    def spans(self, sheet: Sheet, analyses: Analyses, threshold: float = 0.0) -> list[list[Span]]:
        """Each item's spans. An entity over words takes their place, and holds them."""
        segments, entities = analyses.segments, analyses.entities
        if entities is None:
            segments = segments.only(self._is_span[segments.column])
        if threshold:
            segments = segments.only(
                self._is_word[segments.column] | (segments.probability >= threshold)
            )
            entities = entities and entities.only(entities.probability >= threshold)
        spans, places = self._spans(sheet, segments), segments.first
        if entities is not None and len(entities.first):
            lows = places.searchsorted(entities.first).tolist()
            highs = places.searchsorted(entities.last, "right").tolist()
            kept = np.ones(len(spans), np.bool_)
            for entity, low, high in zip(self._spans(sheet, entities), lows, highs, strict=True):
                entity.words = tuple(spans[low:high])
                spans[low], kept[low + 1 : high] = entity, False
            spans, places = list(compress(spans, kept.tolist())), places[kept]
        return sheet.by_item(spans, places)

    def phrases(self, sheet: Sheet, pieces: Pieces) -> list[list[Phrase]]:
        """Each item's phrases."""
        starts, ends, texts = sheet.locate(pieces)
        names = [str(self._symbols[symbol]) for symbol in pieces.column]
        phrases = list(map(Phrase, starts, ends, names, texts, pieces.probability.tolist()))
        return sheet.by_item(phrases, pieces.first)

    def _spans(self, sheet: Sheet, pieces: Pieces) -> list[Span]:
        starts, ends, texts = sheet.locate(pieces)
        names, is_word = self._names[pieces.column].tolist(), self._is_word[pieces.column].tolist()
        return list(map(Span, starts, ends, names, texts, pieces.probability.tolist(), is_word))

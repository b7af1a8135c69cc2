"""Lay gold spans over a text's units, and say what had to change to make them fit."""

import warnings
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from spanwise.architecture import WINDOW
from spanwise.doc import Doc, Span, in_order, is_plain_word, outermost
from spanwise.errors import DataWarning, located
from spanwise.labels import Label, LabelKind
from spanwise.text.concatenation import Splitter
from spanwise.text.partial import Scope, scope_of
from spanwise.text.units import Offsets

LabelNumbers = Mapping[tuple[LabelKind, str | None], int]


class Segment(NamedTuple):
    """Units ``[start, end)`` with a gold label."""

    start: int
    end: int
    name: str | None
    kind: LabelKind


@dataclass(slots=True)
class Aligned:
    """A document's units, and for each layer its spans as segments of them.

    Segments are in order of start. They are disjoint, except in a nested layer.
    """

    doc: Doc
    units: list[Offsets]
    layers: list[list[Segment]]

    @property
    def is_covered(self) -> bool:
        """Whether the first layer's segments leave no gap, but where the annotation does."""
        scope = scope_of(self.doc) or Scope()
        filled = with_outside(self.layers[0], len(self.units))
        gaps = (self.units[each.start] for each in filled if each.kind == "outside")
        return scope.labels is not None or not any(scope.touches(*gap) for gap in gaps)

    def quote(self, segment: Segment) -> str:
        """A segment's text, for a message."""
        return _quote(self.doc.text[self.units[segment.start][0] : self.units[segment.end - 1][1]])


def label_numbers(labels: Iterable[Label]) -> LabelNumbers:
    return {(label.kind, label.name): at for at, label in enumerate(labels)}


def numbered(segments: Iterable[Segment], numbers: LabelNumbers) -> list[tuple[int, int, int]]:
    """Segments as (start, end, the number of the label)."""
    return [(start, end, numbers[kind, name]) for start, end, name, kind in segments]


class Changes:
    """Counts each kind of change to gold data, and keeps the first case of it to show."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._first: dict[str, str] = {}

    def note(self, kind: str, doc: Doc, case: str) -> None:
        """Record one change."""
        self._counts[kind] += 1
        self._first.setdefault(kind, located(case, doc.source))

    def warn(self) -> None:
        """Give one warning for each kind."""
        for kind, count in self._counts.items():
            message = f"{self._first[kind]}. {kind}: {count:,}."
            warnings.warn(message, DataWarning, stacklevel=2)


def align(
    doc: Doc,
    layers: Sequence[Sequence[Span]],
    splitter: Splitter,
    changes: Changes,
    *,
    nested: bool = False,
) -> Aligned:
    """In each layer, keep the outer of overlapping spans, and widen one that ends inside a unit.

    With ``nested``, the last layer keeps all its spans.
    """
    units, last = list(splitter.offsets(doc.text, doc.tokens)), len(layers) - 1
    segments = [
        _segments(doc, spans, units, changes, nested=nested and at == last)
        for at, spans in enumerate(layers)
    ]
    return Aligned(doc, units, segments)


def _segments(
    doc: Doc, spans: Sequence[Span], units: list[Offsets], changes: Changes, *, nested: bool
) -> list[Segment]:
    starts, ends = [start for start, _ in units], [end for _, end in units]
    segments: list[Segment] = []
    for span in in_order(spans) if nested else _disjoint(doc, spans, changes):
        taken = segments[-1].end if segments and not nested else 0
        first, after = max(bisect_right(ends, span.start), taken), bisect_left(starts, span.end)
        if first >= after:
            case = f"{_quote(span.text)} has no unit of its own, and was left out"
            changes.note("Spans left out for having no unit", doc, case)
            continue
        fitted = doc.text[starts[first] : ends[after - 1]]
        if fitted != span.text.strip():
            case = f"{_quote(span.text)} starts or ends inside a word, and became {_quote(fitted)}"
            changes.note("Spans moved to the edges of words", doc, case)
        segments.append(
            Segment(first, after, span.label, "word" if is_plain_word(span) else "entity")
        )
    return list(dict.fromkeys(segments))


def with_outside(segments: Sequence[Segment], length: int) -> Iterator[Segment]:
    """Fill the gaps between segments, so that they cover ``length`` units."""
    done = 0
    for segment in segments:
        yield from map(_outside, range(done, segment.start))
        yield segment
        done = segment.end
    yield from map(_outside, range(done, length))


@lru_cache(WINDOW)
def _outside(at: int) -> Segment:
    """Most segments are these, so all sentences use the same objects."""
    return Segment(at, at + 1, None, "outside")


def stretches(each: Aligned) -> Iterator[Aligned]:
    """Cut a document, between its segments, into parts that each fit one decoding window.

    Only the first part has the intent, as only the first window gives one.
    """
    edges = set(range(1, len(each.units) + 1))
    edges.difference_update(*(range(s.start + 1, s.end) for layer in each.layers for s in layer))
    cuts = [0]
    for before, edge in pairwise([0, *sorted(edges)]):
        if edge - cuts[-1] > WINDOW and before > cuts[-1]:
            cuts.append(before)
    if len(cuts) > 1:
        yield from (_part(each, *ends) for ends in pairwise([*cuts, len(each.units)]))
    elif edges:
        yield each


def _part(each: Aligned, low: int, high: int) -> Aligned:
    units = each.units[low:high]
    phrases = [p for p in each.doc.phrases if units[0][0] <= p.start < units[-1][1]]
    doc = replace(each.doc, phrases=phrases, intent=None if low else each.doc.intent)
    layers = []
    for layer in each.layers:
        own = layer[bisect_left(layer, (low,)) : bisect_left(layer, (high,))]
        layers.append([s._replace(start=s.start - low, end=s.end - low) for s in own])
    return Aligned(doc, units, layers)


def _disjoint(doc: Doc, spans: Sequence[Span], changes: Changes) -> list[Span]:
    kept, covered = outermost(spans)
    ends = [span.end for span in kept]
    for span in covered:
        outer = kept[bisect_right(ends, span.start)]
        if is_plain_word(span) and not is_plain_word(outer) and span.end <= outer.end:
            continue  # an entity's words merge into it
        case = f"{_quote(span.text)} overlaps {_quote(outer.text)}, which was kept"
        case += "" if is_plain_word(span) else "; train with --nested to learn both"
        changes.note("Inner or overlapping spans left out", doc, case)
    return kept


def _quote(text: str) -> str:
    return repr(text if len(text) <= 60 else text[:57] + "...")

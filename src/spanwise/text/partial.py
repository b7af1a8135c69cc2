"""Documents in which only some stretches, or only some labels, have been annotated."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from spanwise.doc import Doc, Span, unfolded
from spanwise.errors import DataError
from spanwise.jit.arrays import Mask
from spanwise.text.units import Offsets

KEY = "partial"
_FORM = '{"labels": [NAME, ...], "stretches": [[START, END], ...]}, or one of the two'


class AnyOf(str):
    """A gold label that stands for any one of several. As a string it is the first."""

    choices: tuple[str, ...]

    def __new__(cls, choices: Sequence[str]) -> "AnyOf":
        label = super().__new__(cls, choices[0])
        label.choices = tuple(choices)
        return label


def choices_of(label: str | None) -> tuple[str | None, ...]:
    return label.choices if isinstance(label, AnyOf) else (label,)


def decided(gold: Doc, predicted: Doc) -> Doc:
    """For scoring: a gold span with a choice of labels has the predicted one, if that is one."""
    if not any(isinstance(span.label, AnyOf) for span in gold.spans):
        return gold
    found = {(span.start, span.end, span.label) for span in unfolded(predicted).spans}

    def label(span: Span) -> str | None:
        right = (each for each in choices_of(span.label) if (span.start, span.end, each) in found)
        return next(right, span.label)

    return replace(gold, spans=[replace(span, label=label(span)) for span in gold.spans])


class Scope(NamedTuple):
    """Where a span that is not marked is known to be absent. ``None`` stands for all."""

    labels: frozenset[str] | None = None
    stretches: list[Offsets] | None = None

    def covers(self, span: Span) -> bool:
        return self.has_label(span.label) and self.touches(span.start, span.end)

    def has_label(self, label: str | None) -> bool:
        return self.labels is None or label in self.labels

    def touches(self, start: int, end: int) -> bool:
        return self.stretches is None or any(a < end and start < b for a, b in self.stretches)

    def units(self, units: Sequence[Offsets]) -> Mask:
        """Which units are in an annotated stretch."""
        return np.array([self.touches(*unit) for unit in units], np.bool_)


def scope_of(doc: Doc) -> Scope | None:
    """What a document's ``meta`` says of its annotation, if it says that this is partial."""
    if (given := doc.meta.get(KEY)) is None:
        return None
    if isinstance(given, dict) and given and given.keys() <= {"labels", "stretches"}:
        labels, stretches = given.get("labels", []), given.get("stretches", [])
        if _all(labels, str) and _all(stretches, list | tuple):
            for pair in stretches:
                if not (
                    len(pair) == 2 and _all(pair, int) and 0 <= pair[0] < pair[1] <= len(doc.text)
                ):
                    message = (
                        f"{pair!r:.40} is no stretch of this text of {len(doc.text)} characters."
                    )
                    raise DataError(f"{message} Give [start, end].", doc.source)
            return Scope(
                frozenset(labels) if "labels" in given else None,
                [(start, end) for start, end in stretches] if "stretches" in given else None,
            )
    raise DataError(f'"{KEY}" is {given!r:.60}. Give {_FORM}.', doc.source)


def _all(items: object, kind: Any) -> bool:
    return isinstance(items, list | tuple) and all(isinstance(each, kind) for each in items)

"""What goes into a redactor, which is pieces of text, and what comes out, which is edits."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from spanwise.doc import Span

KEY = "\0key"
"""The field of a piece that is itself a key, and so most likely the name of a field."""


class Piece(NamedTuple):
    """A text, and the name of the field that holds it. The name is read as its context."""

    text: str
    field: str | None = None


Record = Sequence[Piece | str]
"""The pieces of one row, message or document. What is found in one is hidden in all of them."""


class Edit(NamedTuple):
    """The ``stand_in`` takes the place of ``start`` to ``end`` in the original text."""

    start: int
    end: int
    label: str
    score: float
    stand_in: str


@dataclass(frozen=True, slots=True)
class Redacted:
    """A redacted text and the edits that made it, in order. It holds nothing that was hidden."""

    text: str
    edits: list[Edit]

    @classmethod
    def of(cls, original: str, edits: list[Edit]) -> Self:
        """Apply edits, which are in order and do not overlap."""
        parts, read = list[str](), 0
        for edit in edits:
            parts += original[read : edit.start], edit.stand_in
            read = edit.end
        return cls("".join([*parts, original[read:]]), edits)

    def stand_in_spans(self) -> list[Span]:
        """Where each stand-in is in the new text."""
        spans, growth = [], 0
        for start, end, label, score, stand_in in self.edits:
            at = start + growth
            spans.append(Span(at, at + len(stand_in), label, stand_in, score))
            growth += len(stand_in) - (end - start)
        return spans


def as_piece(given: Piece | str) -> Piece:
    return Piece(given) if isinstance(given, str) else given

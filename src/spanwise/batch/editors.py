"""The two ways to edit a file's records: hide their personal data, or put it back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from spanwise.documents.base import Piece
from spanwise.errors import UnreadScriptError, withholding_values
from spanwise.redaction import edits
from spanwise.redaction.edits import Redacted

if TYPE_CHECKING:
    from spanwise.redaction.redactor import Redactor

Texts = list[list[tuple[str, str | None]]]
"""The texts of each record, with the names of their fields."""


class Editor(Protocol):
    def find(self, records: Texts) -> list[Any]:
        """The slow step, for a worker. A record that cannot be read gets a string that says why."""

    def edit(self, records: Sequence[Sequence[Piece]], found: list[Any]) -> list[list[Redacted]]:
        """The result for each piece. This is called in the order of the input."""


@dataclass(frozen=True)
class Hiding:
    redactor: "Redactor"

    def find(self, records: Texts) -> list[Any]:
        try:
            with withholding_values():
                return self.redactor.find([[edits.Piece(*p) for p in each] for each in records])
        except UnreadScriptError as error:
            if len(records) == 1:
                return [str(error)]
            return self.find(records[: len(records) // 2]) + self.find(records[len(records) // 2 :])

    def edit(self, records: Sequence[Sequence[Piece]], found: list[Any]) -> list[list[Redacted]]:
        """What lies in the overlap of two pieces gets its stand-in from the one that owns it."""
        own = [list(map(_own, *pair)) for pair in zip(records, found, strict=True)]
        return self.redactor.replace([[piece.text for piece in each] for each in records], own)


@dataclass(frozen=True)
class Restoring:
    restore: Callable[[str], Redacted]

    def find(self, records: Texts) -> list[Any]:
        return [None] * len(records)

    def edit(self, records: Sequence[Sequence[Piece]], found: list[Any]) -> list[list[Redacted]]:
        return [[self.restore(piece.text) for piece in record] for record in records]


def _own(piece: Piece, stretches: list[Any]) -> list[Any]:
    if piece.own is None:
        return stretches
    return [each for each in stretches if each.end > piece.own[0] and each.start < piece.own[1]]

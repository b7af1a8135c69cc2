"""The list of what was hidden, and where. It holds none of the hidden text."""

import re
from collections.abc import Sequence
from typing import BinaryIO

from spanwise.documents.base import Piece, Results
from spanwise.documents.fields import KEY_FIELD
from spanwise.formats.records.fields import encode
from spanwise.formats.span_tables.delimited import inert_cell, table_texts

_STEP = re.compile(r"[^\s.,]+")
_COLUMNS = ("file", "place", "start", "end", "kind", "score", "stand_in")


class Audit:
    """JSON Lines, or with a ``delimiter``, a table.

    Offsets count in the original text of the place, which in plain text is one line.
    """

    def __init__(self, stream: BinaryIO, delimiter: str | None) -> None:
        self._stream, self._delimiter = stream, delimiter
        self._hidden_keys: set[str] = set()
        if delimiter:
            stream.write(("\ufeff" + "".join(table_texts([_COLUMNS], delimiter))).encode())

    def add(self, file: str, pieces: Sequence[Piece], results: Results) -> None:
        for piece, result in zip(pieces, results, strict=True):
            if result.edits and piece.field == KEY_FIELD:
                self._hidden_keys.add(piece.text)
            for start, end, label, score, stand_in in result.edits:
                if piece.own is None or piece.own[0] <= start < piece.own[1]:
                    origin = piece.text.rfind("\n", 0, start) + 1 if piece.own else 0
                    place = self._without_keys(piece.where(start)), start - origin, end - origin
                    self._write(file, *place, label, round(score, 4), stand_in)

    def _without_keys(self, place: str) -> str:
        """A key is read before the values that lie under it."""
        return _STEP.sub(lambda key: "*" if key[0] in self._hidden_keys else key[0], place)

    def _write(self, *values: object) -> None:
        if self._delimiter:
            cells = [inert_cell(each) if isinstance(each, str) else each for each in values]
            line = "".join(table_texts([cells], self._delimiter))
        else:
            line = encode(dict(zip(_COLUMNS, values, strict=True)), None) + "\n"
        self._stream.write(line.encode(errors="backslashreplace"))

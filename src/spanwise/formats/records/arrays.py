"""The objects of a JSON file with the lines that they start on, however the file is laid out."""

import json
import re
from collections.abc import Iterator, Sequence

from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line
from spanwise.formats.notes import quote
from spanwise.formats.records.fields import DECODER, Record, cause, check_depth, too_nested

_SPACE = re.compile(r"\s*")


def objects(lines: Sequence[Line]) -> Iterator[tuple[Record, Source]]:
    """The items of an array, or else objects that follow one another."""
    scanner = _Scanner(lines)
    while not scanner.is_done():
        if not scanner.takes("["):
            yield scanner.record()
        elif not scanner.takes("]"):
            yield scanner.record()
            while scanner.takes(","):
                yield scanner.record()
            if not scanner.takes("]"):
                message = "a comma or the closing ] is missing; check that the file is whole"
                raise DataError(message, scanner.source())


class _Scanner:
    def __init__(self, lines: Sequence[Line]) -> None:
        self._text = "\n".join(text for text, _ in lines).rstrip()
        self._lines = lines
        self._at = self._row = 0
        self._move(0)

    def is_done(self) -> bool:
        return self._at == len(self._text)

    def source(self) -> Source:
        return self._lines[self._row].source

    def takes(self, sign: str) -> bool:
        if found := self._text.startswith(sign, self._at):
            self._move(self._at + 1)
        return found

    def record(self) -> tuple[Record, Source]:
        source = self.source()
        try:
            value, end = DECODER.raw_decode(self._text, self._at)
            check_depth(value)
        except RecursionError:
            raise too_nested(source) from None
        except ValueError as error:
            if isinstance(error, json.JSONDecodeError):
                source = self._lines[error.lineno - 1].source
            message = f"this is not JSON ({cause(error)}); mend it, or export the file again"
            raise DataError(message, source) from None
        if not isinstance(value, dict):
            raise DataError(f"{quote(value)} is not an object; write each task as {{...}}", source)
        self._move(end)
        return value, source

    def _move(self, end: int) -> None:
        """Go to the first character from ``end`` on that is not whitespace."""
        space = _SPACE.match(self._text, end)
        assert space is not None
        self._row += self._text.count("\n", self._at, space.end())
        self._at = space.end()

"""Find the records of a JSON file, and the lines that they start on, however it is laid out."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line
from spanwise.formats.notes import quote
from spanwise.formats.records.fields import Record, cause, decode

_VISIBLE = re.compile(r"\S|\Z")


def objects(lines: Sequence[Line]) -> Iterator[tuple[Record, Source]]:
    """The items of an array, or else objects that follow one another."""
    text = "\n".join(line.text for line in lines).rstrip()
    line_ends = list(accumulate(len(line.text) + 1 for line in lines))

    def source(at: int) -> Source:
        return lines[bisect_right(line_ends, at)].source

    at, in_array = _skip(text, 0), False
    while in_array or at < len(text):
        if not in_array and text[at] == "[":
            at, in_array = _skip(text, at + 1), True
        if not (in_array and text.startswith("]", at)):
            record, end = _record(text, at, source)
            yield record, source(at)
            at = _skip(text, end)
        if in_array:
            if not text.startswith((",", "]"), at):
                message = "a comma or the closing ] is missing; check that the file is whole"
                raise DataError(message, source(at))
            at, in_array = _skip(text, at + 1), text[at] == ","


def _skip(text: str, at: int) -> int:
    """The first offset from ``at`` on that is not whitespace."""
    return next(_VISIBLE.finditer(text, at)).start()


def _record(text: str, at: int, source: Callable[[int], Source]) -> tuple[Record, int]:
    try:
        value, end = decode(text, source(at), at)
    except DataError:
        raise
    except ValueError as error:
        message = f"this is not JSON ({cause(error)}); mend it, or export the file again"
        raise DataError(message, source(getattr(error, "pos", at))) from None
    if not isinstance(value, dict):
        raise DataError(f"{quote(value)} is not an object; write each task as {{...}}", source(at))
    return value, end

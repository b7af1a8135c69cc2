"""Find the records of a JSON file, and the lines that they start on, however it is laid out."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from spanwise.errors import DataError, Source
from spanwise.formats.lines import Line
from spanwise.formats.options import quote
from spanwise.formats.records.fields import Record, cause, decode

_VISIBLE = re.compile(r"\S|\Z")
# A list that starts with a string is a record of its own: spaCy's pair of text and annotations.
_ARRAY = re.compile(r'\[(?!\s*")')
_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+"|[-+.\w]++)(\s*+:)?|[][{},]')


def values(lines: Sequence[Line]) -> Iterator[tuple[Any, Source]]:
    """The items of an array, or else the values that follow one another, as in JSON Lines."""
    ended = [Line(text + "\n", source) for text, source in lines]
    return ((value, source) for value, source, _ in scan(ended))


def scan(lines: Sequence[Line], allows_nan: bool = False) -> Iterator[tuple[Any, Source, int]]:
    """As ``values``, for lines with their ends. Each value comes with the offset of its end."""
    text = "".join([line.text for line in lines]).rstrip()
    line_ends = list(accumulate(len(line.text) for line in lines))

    def line(at: int) -> Line:
        return lines[min(bisect_right(line_ends, at), len(lines) - 1)]

    at, in_array = _skip(text, 0), False
    while in_array or at < len(text):
        if not in_array and _ARRAY.match(text, at):
            at, in_array = _skip(text, at + 1), True
        if not (in_array and text.startswith("]", at)):
            try:
                value, end = decode(text, line(at).source, at, allows_nan)
            except DataError:
                raise
            except ValueError as error:
                # In JSON Lines, a record that lacks its end seems to go wrong on the next line.
                is_one_line = not in_array and len(line(at).text.strip()) > 1
                place = line(at if is_one_line else getattr(error, "pos", at)).source
                message = f"this is not JSON ({cause(error)}); mend it, or export the file again"
                raise DataError(message, place) from None
            yield value, line(at).source, end
            at = _skip(text, end)
        if in_array:
            if not text.startswith((",", "]"), at):
                message = "a comma or the closing ] is missing; check that the file is whole"
                raise DataError(message, line(at).source)
            at, in_array = _skip(text, at + 1), text[at] == ","


def objects(lines: Sequence[Line]) -> Iterator[tuple[Record, Source]]:
    """As ``values``, for a format whose records are all objects."""
    for value, source in values(lines):
        if not isinstance(value, dict):
            raise DataError(f"{quote(value)} is not an object; write each as {{...}}", source)
        yield value, source


def scalars(text: str) -> Iterator[tuple[tuple[str | int, ...], int, int, bool]]:
    """The strings, numbers and keys in JSON that ``scan`` has accepted.

    Each has the keys and indices that lead to it, its start and end, and whether it is a key.
    """
    path: list[Any] = []
    for match in _TOKEN.finditer(text):
        if (mark := match[0]) in "{[":
            path.append(0 if mark == "[" else "")
        elif mark in "}]":
            del path[-1:]
        elif mark != ",":
            if match[2]:
                path[-1] = json.loads(match[1])
            yield tuple(path), *match.span(1), bool(match[2])
        elif path and isinstance(path[-1], int):
            path[-1] += 1


def _skip(text: str, at: int) -> int:
    """The first offset from ``at`` on that is not whitespace."""
    return next(_VISIBLE.finditer(text, at)).start()

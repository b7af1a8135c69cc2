"""The form of a unit that a network sees. The user's text is never changed."""

from functools import cache

import numpy as np
import opencc

from spanwise.text.points import PointTable

_FULL_WIDTH = range(0xFF01, 0xFF5F)
_TO_HALF_WIDTH = 0xFF01 - ord("!")
_SURROGATES = range(0xD800, 0xE000)


class _Table(dict[int, str]):
    """A translation table that fills itself as characters are met."""

    def __init__(self, simplify: bool) -> None:
        self._converter = opencc.OpenCC("t2s") if simplify else None

    def __missing__(self, point: int) -> str:
        form = chr(point)
        if point in _FULL_WIDTH:
            form = chr(point - _TO_HALF_WIDTH)
        elif point in _SURROGATES:
            form = "\ufffd"
        elif self._converter is not None and form.isalpha():
            form = self._converter.convert(form)
        self[point] = form
        return form


@cache
def _table(simplify: bool) -> _Table:
    return _Table(simplify)


def normalise(text: str, *, simplify: bool) -> str:
    """Map full-width forms to half-width, and traditional characters to simplified if asked.

    Each character is mapped alone, so a word has the same form wherever it stands.
    """
    return text.translate(_table(simplify))


def fold(form: str) -> str:
    """A form in lower case, a character at a time, which is how word lists are matched."""
    if form == form.lower():
        return form
    return "".join(each.lower()[0] for each in form)


@cache
def folded_points(simplify: bool) -> PointTable:
    """``fold`` after ``normalise``."""
    return PointTable(lambda each: ord(fold(normalise(each, simplify=simplify))[0]), np.uint32)

"""The form of a unit that a network sees. The user's text is never changed."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from spanwise.text.code_points import PointTable

_FULL_WIDTH = range(0xFF01, 0xFF5F)
_TO_HALF_WIDTH = 0xFF01 - ord("!")
_SURROGATES = range(0xD800, 0xE000)
_SLICE = 256
_SLICES = re.compile(rf".{{1,{_SLICE}}}(?=[\0-\u02ff]|\Z)|.{{1,{_SLICE}}}", re.DOTALL)


@cache
def _table(simplify: bool) -> dict[int, str]:
    table = {point: chr(point - _TO_HALF_WIDTH) for point in _FULL_WIDTH}
    table |= dict.fromkeys(_SURROGATES, "\ufffd")
    if simplify:
        lines = Path(__file__).with_name("simplified.txt").read_text("utf-8").splitlines()
        pairs = (pair for line in lines if not line.startswith("#") for pair in line.split())
        table |= {ord(pair[0]): pair[1] for pair in pairs}
    return table


def normalise(text: str, *, simplify: bool) -> str:
    """Map full-width forms to half-width, and traditional characters to simplified if asked.

    Each character is mapped alone, so a word has the same form wherever it stands.
    """
    return text.translate(_table(simplify))


def composed(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """A text with its accents composed.

    Python sorts a run of combining marks in quadratic time, so a long text is taken in slices.
    Each ends before a Latin letter, a digit or a space, unless it has none.
    """
    if len(text) <= _SLICE:
        return unicodedata.normalize(form, text)
    return "".join(unicodedata.normalize(form, each) for each in _SLICES.findall(text))


def unit_form(unit: str, *, simplify: bool) -> str:
    """``normalise`` for a whole unit, whose accents are composed first (Unicode's NFC)."""
    return normalise(composed(unit), simplify=simplify)


def fold(form: str) -> str:
    """A form in lower case, a character at a time, which is how word lists are matched."""
    if form == form.lower():
        return form
    return "".join(each.lower()[0] for each in form)


@cache
def folded_points(simplify: bool) -> PointTable:
    """``fold`` after ``normalise``."""
    return PointTable(lambda each: ord(fold(normalise(each, simplify=simplify))[0]), np.uint32)

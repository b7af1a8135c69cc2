"""A text in the form in which regular expressions see it, and the way back to its own offsets."""

import unicodedata
from functools import cached_property

import numpy as np
import regex
from numpy.typing import NDArray

from spanwise.text.code_points import PointTable, code_points
from spanwise.text.units import Offsets

STRAIGHT_PUNCTUATION = str.maketrans("‘’‛“”\u2010\u2011", "'''\"\"--")
"""What a word processor puts in place of the quotes and hyphens that were typed."""
_FULL_WIDTH = regex.compile("(?![，：；！？（）～])[\uff01-\uff5e]")
"""Chinese sentence punctuation is not a variant of ASCII's: ``[!-~]+`` must stop at it."""
_ZERO_WIDTH = regex.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff]")
_SURROGATE = regex.compile("[\ud800-\udfff]")
_DROPPED = -1


def _folded(character: str) -> int:
    category = unicodedata.category(character)
    if _ZERO_WIDTH.match(character):
        return _DROPPED
    if category == "Nd":
        return ord("0") + int(character)
    if category == "Zs":
        return ord(" ")
    if _FULL_WIDTH.match(character):
        return ord(unicodedata.normalize("NFKC", character))
    return ord(character.translate(STRAIGHT_PUNCTUATION))


_FOLDED = PointTable(_folded, np.int32)


class SearchedText:
    """With ``fold``, variants of ASCII characters become ASCII, and zero-width ones are dropped.

    RE2's ``\\d`` and ``\\s`` know only ASCII, and would miss a card number in full-width digits.
    """

    def __init__(self, text: str, *, fold: bool = True) -> None:
        self._origins: NDArray[np.intp] | None = None
        if not text.isascii():
            text = _SURROGATE.sub("\ufffd", text)
            if fold:
                points = _FOLDED[code_points(text)]
                self._origins = np.flatnonzero(points != _DROPPED)
                text = points[self._origins].astype("<u4").tobytes().decode("utf-32-le")
        self.text = text

    @cached_property
    def utf8(self) -> bytes:
        return self.text.encode()

    def from_bytes(self, found: list[Offsets]) -> list[Offsets]:
        """Offsets in ``utf8`` as offsets in ``text``, widened to whole characters."""
        if not found or len(self.utf8) == len(self.text):
            return found
        leading = np.flatnonzero(np.frombuffer(self.utf8, np.uint8) & 0xC0 != 0x80)
        rows = np.array(found)  # [M, 2]
        starts = leading.searchsorted(rows[:, 0], "right") - 1
        ends = leading.searchsorted(rows[:, 1])
        return list(zip(starts.tolist(), ends.tolist(), strict=True))

    def in_original(self, found: list[Offsets]) -> list[Offsets]:
        """Offsets in ``text``, of stretches that are not empty, as offsets in the user's text."""
        if not found or self._origins is None:
            return found
        starts, ends = np.array(found).T
        starts, ends = self._origins[starts], self._origins[ends - 1] + 1
        return list(zip(starts.tolist(), ends.tolist(), strict=True))

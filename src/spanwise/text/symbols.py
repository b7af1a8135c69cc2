"""The places where a Chinese character meets punctuation, a symbol or an emoji."""

from collections.abc import Sequence

import numpy as np
import regex

from spanwise.doc import Doc
from spanwise.jit.arrays import Mask
from spanwise.text.code_points import PointTable, code_points
from spanwise.text.concatenation import JoinedTexts

_CLASS = regex.compile(r"(\p{Han})|(?!○)([\p{P}\p{S}\p{Extended_Pictographic}])")
"""The circle is written for zero, as in 二○○一年."""


def side(character: str) -> int:
    """1 for a Chinese character, -1 for a symbol, and 0 for any other."""
    match = _CLASS.match(character)
    return 0 if match is None else 1 if match[1] else -1


_SIDES = PointTable(side, np.int8)


def symbol_edges(joined: JoinedTexts) -> Mask:
    """Whether each unit follows one of the other side."""
    sides, edges = _SIDES[joined.points.take(joined.starts)], np.zeros(len(joined.starts), np.bool_)
    np.less(sides[1:] * sides[:-1], 0, out=edges[1:])
    return edges


def words_split_symbols(docs: Sequence[Doc]) -> bool:
    """Whether some data has Chinese words and symbols, and no word in which the two meet."""
    sides = _SIDES[code_points(" ".join(word.text for doc in docs for word in doc.words))]
    return bool((sides > 0).any() and (sides < 0).any() and (sides[1:] * sides[:-1] >= 0).all())

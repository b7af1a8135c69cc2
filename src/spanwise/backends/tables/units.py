"""Read a text into the units of the table model.

A unit is a character, a run of Latin letters or of digits, a number with its separators, or an
address. Whitespace has units too. The kernel reads most texts as they are. For the others,
``marked`` first sets bits above the code points.
"""

import re

import numpy as np
import regex

from spanwise.backends.tables.sheet import Sheet
from spanwise.jit.tracing import Operand, Tensor, Value, Variable, loop, when, where
from spanwise.text import units
from spanwise.text.code_points import Points, PointTable, code_points
from spanwise.text.normalise import normalise
from spanwise.text.symbols import side

GAP, SYMBOL, HAN, NUMERAL, OTHER, ADDRESS, LATIN, DIGIT = range(1, 9)
"""The kinds of unit."""
POINT = (1 << 21) - 1
"""The bits of a code point."""
_CONTINUES, _OPENS_ADDRESS, _IS_MARKED = 1 << 21, 1 << 22, 1 << 23
_KIND_SHIFT, _JOINS, _LINKS, _IS_LONE = 21, 1 << 25, 1 << 26, 1 << 27
"""A character may join a cluster, may link the parts of an address, or may join no word."""
_LONE = regex.compile(r"[,\p{Extended_Pictographic}\p{Regional_Indicator}]")
_KINDS = {units.SPACE: GAP, units.GAP: GAP, units.LATIN: LATIN, units.DIGIT: DIGIT}
_NUMERALS = "〇○零一二三四五六七八九十百千万亿两"
_LONGEST_SHAPE = 5
_FACTOR = 0x9E3779B97F4A7C15 - 2**64
_WHOLE = re.compile(
    r"""
    ( (?:https?://|www\.)[\w.-]+\w(?::\d+)?(?:[/?\#][\w./?\#=&%~+-]*[\w/])?
    | (?<![\w.+-])\w[\w.+-]*+@[\w-]+(?:\.[\w-]+)+ )
    | (?<![0-9０-９])
      (?: (?<!\d,)[1-9]\d{0,2}(?:,\d{3})++(?!,?\d)(?:\.\d+)? | [0-9０-９]++(?:[.．][0-9０-９]+)+ )
    """,
    re.ASCII | re.VERBOSE,
)
_CLUSTER = regex.compile(r"\S{2,}")


def _described(character: str) -> int:
    form, kind = normalise(character, simplify=True), units.character_kind(character)
    own = NUMERAL if form in _NUMERALS else (OTHER, HAN, SYMBOL)[side(character)]
    marks = _JOINS * (kind == units.JOINING) | _LINKS * (character in ".．,:")
    marks |= _IS_LONE * bool(_LONE.match(form))
    return ord(form[0]) | _KINDS.get(kind, own) << _KIND_SHIFT | marks


CHARACTERS = PointTable(_described, np.int32)
"""Each character's simplified form, kind and marks. One that is not yet known has 0."""


def marked(text: str) -> Points:
    """A text's code points, in a form that ``read_units`` never refuses."""
    points = code_points(text).copy()
    if (CHARACTERS[points] & _JOINS).any():
        for start, end in units.graphemes(text):
            if end - start > 1 and _CLUSTER.fullmatch(text, start, end):
                points[start + 1 : end] |= _CONTINUES
    for match in _WHOLE.finditer(text):
        points[match.start() + 1 : match.end()] |= _CONTINUES
        points[match.start()] |= _OPENS_ADDRESS if match[1] else 0
    points[:1] |= _IS_MARKED
    points.flags.writeable = False  # as plain points are, so that kernels are compiled once
    return points


def mixed(key: Value, part: Operand) -> Value:
    """A hash that is extended by one number."""
    key = (key ^ part) * _FACTOR
    return key ^ (key >> 32)


def read_units(
    sheet: Sheet, points: Tensor, characters: Tensor, start: Operand, stop: Value
) -> Value:
    """Fill the sheet's first columns. Gives false if the text must be ``marked`` first."""
    count, before, last, is_hard = Variable(0), Variable(0), Variable(0), Variable(False)
    is_linked, follows_lone = Variable(False), Variable(False)
    for at in loop(start, stop):
        point = points[at]
        described = characters[point & POINT]
        form = described & POINT
        kind = where(point & _OPENS_ADDRESS != 0, ADDRESS, described >> _KIND_SHIFT & 15)
        is_tied = is_linked & ((kind >= LATIN) | (point == ord("/")))
        is_hard.set(is_hard | (described == 0) | (described & _JOINS != 0) | is_tied)
        is_linked.set((described & _LINKS != 0) & (before >= LATIN))
        is_marked, is_crlf = point & _CONTINUES != 0, (last == ord("\r")) & (point == ord("\n"))
        continues = is_marked | is_crlf | ((kind == before) & (kind >= LATIN))
        with when(continues):
            sheet.code[count - 1] = mixed(sheet.code[count - 1], form)
            shape = sheet.shape[count - 1]
            has_room = (before >= LATIN) & (shape & 7 < _LONGEST_SHAPE)
            sheet.shape[count - 1] = where(
                is_marked & (before == DIGIT), shape | 7, shape + has_room
            )
        with when(~continues):
            is_capital = (kind == LATIN) & (form <= ord("Z"))
            shape = where(kind >= ADDRESS, kind * (POINT + 1) + where(is_capital, 9, 1), form)
            sheet.start[count], sheet.kind[count] = at, kind
            sheet.code[count], sheet.shape[count] = form, where(kind == GAP, ord(" "), shape)
            is_lone = described & _IS_LONE != 0
            sheet.is_cut[count] = _are_apart(before, kind) | is_lone | follows_lone
            follows_lone.set(is_lone)
            before.set(kind)
            count += 1
        last.set(form)
    sheet.count[0], sheet.start[count], sheet.is_cut[count] = count, stop, 1
    for beyond in range(2):
        sheet.shape[count + beyond] = sheet.kind[count + beyond] = 0
    return ~is_hard | (points[0] & _IS_MARKED != 0)


def _are_apart(left: Value, right: Value) -> Value:
    """No word holds whitespace, more than an address, or a symbol beside a Chinese character."""

    def one_way(a: Value, b: Value) -> Value:
        return (a <= GAP) | (a == ADDRESS) | ((a == SYMBOL) & ((b == HAN) | (b == NUMERAL)))

    return one_way(left, right) | one_way(right, left)

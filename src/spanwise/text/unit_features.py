"""The features of a unit (shape, form, affixes, layout), as strings and as a kernel finds them."""

import unicodedata
from functools import cache, partial, reduce
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from spanwise.jit.arrays import Ids, Indices, Mask
from spanwise.jit.tracing import (
    INTEGER,
    Tensor,
    Value,
    Variable,
    loop,
    maximum,
    minimum,
    repeat_while,
    traced,
    when,
    where,
)
from spanwise.text.code_points import Points, PointTable
from spanwise.text.concatenation import JoinedTexts, may_compose
from spanwise.text.hashing import EMPTY, HashTable, Probes, mixed
from spanwise.text.normalise import normalise

FEATURES_A_UNIT = 6
"""Shape, form, two prefixes and two suffixes. Id 0 stands for one that is absent or unknown."""
LAYOUT_FEATURES = 3
"""A unit's script with its length, a longer suffix, and the gap before it."""
GAPS = [f"gap:{name}" for name in ("none", "space", "wide", "line", "paragraph")]
"""What may stand before a unit. A vocabulary that starts with these reads a text's layout."""

_SHAPED, _LONGEST = 12, 20
LOWER, _CATEGORY, _SCRIPT, IS_PLAIN = _PROPERTIES = range(4)
_UNKNOWN_CHARACTER, _UNREAD = 1, 2


def unit_features(form: str, *, layout: bool = False) -> list[str]:
    """A unit's shape first, then what identifies it. A single character has no affixes."""
    shape = "".join(kind for kind, _ in groupby(map(unicodedata.category, form[:_SHAPED])))
    lower = form.lower()
    features = [f"shape:{shape}", f"form:{lower}"]
    if len(lower) > 1:
        features += [f"p1:{lower[0]}", f"p3:{lower[:3]}", f"s2:{lower[-2:]}", f"s3:{lower[-3:]}"]
    if layout:
        features += [f"{_script(form[0])}{shape[:4]}:{min(len(form), _LONGEST)}"]
        features += [f"s4:{lower[-4:]}"] * (len(lower) > 4)
    return features


class FeatureTables(NamedTuple):
    """Where a vocabulary's ids are found: by a feature's hash, or for a unit of one character."""

    hashed: HashTable
    singles: PointTable
    properties: PointTable

    @property
    def arrays(self) -> tuple[Any, ...]:
        """The first arguments of ``read_features``."""
        hashed, singles, properties = self
        return hashed, singles.known, singles.values, properties.known, properties.values

    def learn(self, points: Points) -> None:
        self.singles.learn(points)
        self.properties.learn(points)


def find_features(
    joined: JoinedTexts, units: Indices, tables: FeatureTables
) -> tuple[Ids, Mask | None]:
    """The ids [B, N, width] of some units' features, and any units [B, N] that are left unread.

    Those have a character whose form depends on its neighbours, as an accent's does.
    """
    width = tables.singles.values.shape[1]
    ids = np.empty((*units.shape, width), np.int32)
    room = np.empty((2, units.shape[1] * width), np.int64)
    text = joined.points, joined.starts, joined.ends, joined.bounds
    while (state := read_features(*tables.arrays, *text, units, room, ids)) & _UNKNOWN_CHARACTER:
        tables.learn(joined.points)
    return ids, ids[:, :, 0] < 0 if state & _UNREAD else None


def _script(character: str) -> str:
    return f"size:{unicodedata.name(character, '').partition(' ')[0]}:"


def _key(text: str) -> int:
    return reduce(mixed, map(ord, text), int(EMPTY))


@cache
def character_properties(simplify: bool) -> PointTable:
    """What features are made of, for each character. No neighbour changes a plain one's form."""
    return PointTable(partial(_describe, simplify=simplify), np.uint64, len(_PROPERTIES))


def _describe(character: str, simplify: bool) -> list[int]:
    form = normalise(character, simplify=simplify)
    lower, (major, minor) = form.lower(), map(ord, unicodedata.category(form))
    is_plain = len(lower) == 1 and form != "Σ" and not unicodedata.combining(character)
    is_plain = is_plain and not may_compose(character)
    return [ord(lower[0]), major << 8 | minor, _key(_script(form)), is_plain]


@traced
def read_features(
    table: HashTable,
    has_single: Tensor,
    singles: Tensor,
    known: Tensor,
    properties: Tensor,
    points: Tensor,
    starts: Tensor,
    ends: Tensor,
    bounds: Tensor,
    units: Tensor,
    room: Tensor,
    ids: Tensor,
) -> Value:
    """An unread unit has -1 as its first id. In the padding, only single characters are read."""
    state, width = Variable(0), ids.shape[2]
    for item in loop(units.shape[0]):
        own, probes = ids.part(item), Probes(table, room)
        for i in loop(units.shape[1]):
            start, end = starts[units[item, i]], ends[units[item, i]]
            is_single, is_plain = end - start < 2, Variable(1)
            is_known = Variable(has_single[points[start]])
            for feature in loop(width):
                own[i, feature] = where(is_single, singles[points[start], feature], 0)
            with when(~is_single & ((i == 0) | (units[item, i] != units[item, maximum(i - 1, 0)]))):
                for at in loop(start, end):
                    is_known.set(is_known & known[points[at]])
                    is_plain.set(is_plain & properties[points[at], IS_PLAIN])
                with when(is_plain > 0):
                    _probe(probes, properties, points.rows_from(start), end - start, i, width)
                own[i, 0] = is_plain - 1
            state.set(state | (1 - is_known) * _UNKNOWN_CHARACTER | (1 - is_plain) * _UNREAD)
        probes.write(own)
        with when(width > FEATURES_A_UNIT):
            _gaps(points, starts, ends, bounds, units.part(item), own)
    return state


def _probe(
    probes: Probes, properties: Tensor, points: Tensor, size: Value, row: Value, width: Value
) -> None:
    """Hash the strings that ``unit_features`` gives a unit of several plain characters."""

    def add(place: int, name: str, start: Value | int, end: Value | int) -> None:
        key = Variable(_key(name))
        for at in loop(start, end):
            key.set(mixed(key, properties[points[at], LOWER]))
        probes.add(key, row * width + place)

    shape, sized = Variable(_key("shape:")), Variable(properties[points[0], _SCRIPT])
    before, runs = Variable(0), Variable(0)
    for at in loop(minimum(size, _SHAPED)):
        with when((category := properties[points[at], _CATEGORY]) != before):
            shape.set(mixed(mixed(shape, category >> 8), category & 255))
            sized.set(where(runs < 2, mixed(mixed(sized, category >> 8), category & 255), sized))
            runs += 1
        before.set(category)
    probes.add(shape, row * width)
    add(1, "form:", 0, size)
    add(2, "p1:", 0, 1)
    add(3, "p3:", 0, minimum(size, 3))
    add(4, "s2:", size - 2, size)
    add(5, "s3:", maximum(size - 3, 0), size)
    with when(width > FEATURES_A_UNIT):
        length, key = minimum(size, _LONGEST), mixed(sized, ord(":"))
        key = where(length < 10, key, mixed(key, length // 10 + ord("0")))
        probes.add(mixed(key, length % 10 + ord("0")), row * width + 6)
        with when(size > 4):
            add(7, "s4:", size - 4, size)


def _gaps(
    points: Tensor, starts: Tensor, ends: Tensor, bounds: Tensor, units: Tensor, ids: Tensor
) -> None:
    """Give each unit the id of the gap before it, as its last. A text starts with a new line."""
    low, high = Variable(0), Variable(bounds.shape[0] - 1)
    for _ in repeat_while(lambda: low < high):  # the first text that starts at these units or later
        middle = (low + high) // 2
        is_early = bounds[middle] < units[0]
        low.set(where(is_early, middle + 1, low))
        high.set(where(is_early, high, middle))
    for i in loop(units.shape[0]):
        unit, lines, room = units[i], Variable(0), Variable(0)
        for _ in repeat_while(lambda: bounds[low] < unit):  # noqa: B023
            low.set(low + 1)
        for at in loop(ends[maximum(unit - 1, 0)], starts[unit]):
            lines += points[at] == ord("\n")
            room += 1 + (points[at] == ord("\t")).to(INTEGER)
        gap = where(lines > 0, 2 + minimum(lines, 2), minimum(room, 2))
        ids[i, ids.shape[1] - 1] = 1 + where(bounds[low] == unit, GAPS.index("gap:line"), gap)

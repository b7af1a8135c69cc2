"""The stretches of a text that are to be hidden, and how those of several origins combine."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple


class Stretch(NamedTuple):
    """Characters to hide. The ``core`` leaves out what is only there for fear of a wrong boundary.

    It says what was found, so two mentions are the same if their cores read the same.
    """

    start: int
    end: int
    label: str | None
    probability: float
    core: tuple[int, int]

    @classmethod
    def certain(cls, start: int, end: int, label: str | None) -> "Stretch":
        return cls(start, end, label, 1.0, (start, end))

    def after(self, origin: int) -> "Stretch":
        """The part that lies after an offset, counted from there."""
        start, end, low, high = (max(at - origin, 0) for at in (self.start, self.end, *self.core))
        return Stretch(
            start, end, self.label, self.probability, (low, high) if high else (start, end)
        )


def merged(stretches: Iterable[Stretch]) -> list[Stretch]:
    """In order, with those that overlap made one. The longest core names it, or else the first."""
    result: list[Stretch] = []
    for each in sorted(stretches, key=attrgetter("start")):
        if result and each.start < result[-1].end:
            earlier = result.pop()
            chief = max(earlier, each, key=lambda one: one.core[1] - one.core[0])
            each = chief._replace(start=earlier.start, end=max(earlier.end, each.end))
        result.append(each)
    return result


def outside(stretches: Iterable[Stretch], taken: Sequence[Stretch], text: str) -> Iterator[Stretch]:
    """What is left of each stretch beside ``taken``, which are merged, unless it is punctuation."""
    for each in stretches:
        at, edges = bisect_right(taken, each.start, key=attrgetter("end")), [each.start]
        while at < len(taken) and taken[at].start < each.end:
            edges += taken[at][:2]
            at += 1
        if len(edges) == 1:
            yield each
            continue
        for start, end in zip(edges[::2], [*edges[1::2], each.end], strict=True):
            if any(map(str.isalnum, rest := text[start:end])):
                start, end = end - len(rest.lstrip()), start + len(rest.rstrip())
                yield each._replace(start=start, end=end, core=(start, end))


def unless_allowed(
    stretches: Iterable[Stretch], allowed: Sequence[Stretch], text: str
) -> Iterator[Stretch]:
    """Show an ``allowed`` match that holds a whole core, and has its label or none.

    So allowing ``Oslo`` shows no part of the name ``Oslo Berg``.
    """
    allowed = sorted(allowed, key=attrgetter("start"))
    starts, reach = (
        [each.start for each in allowed],
        list(accumulate((e.end for e in allowed), max)),
    )
    for each in stretches:
        at, holders = bisect_right(starts, each.core[0]) - 1, []
        while at >= 0 and reach[at] >= each.core[1]:
            if allowed[at].end >= each.core[1] and allowed[at].label in (None, each.label):
                holders.append(allowed[at])
            at -= 1
        yield from outside([each], merged(holders), text) if holders else [each]

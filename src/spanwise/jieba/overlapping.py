"""The words of search mode and of full mode, which come from the marginals of both grains."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator

from spanwise.jieba.engine import Place

_LIKELY = 0.05
"""In search mode, how probable a word must be if it crosses the end of a better one."""


class Overlapping:
    """A text's ``pieces``, and the other words that it may hold, with their probabilities."""

    def __init__(self, pieces: list[Place], others: Iterable[tuple[Place, float]]) -> None:
        self._pieces, self._chances = pieces, dict(sorted(others))  # the highest of each stays

    def search(self) -> Iterator[Place]:
        """Before each piece come the others that start in it, the shortest first."""
        places = sorted(self._chances)
        for start, end in self._pieces:
            own = places[bisect_left(places, (start,)) : bisect_left(places, (end,))]
            own = [p for p in own if p[1] <= end or self._chances[p] >= _LIKELY]
            yield from sorted(set(own) - {(start, end)}, key=lambda p: (p[1] - p[0], p))
            yield start, end

    def full(self) -> list[Place]:
        """All of them, by start and then by end."""
        return sorted({*self._pieces, *self._chances})

"""Look for any number of strings in a text at once, as whole tokens."""

import re
from collections.abc import Iterator
from typing import Generic, TypeVar

T = TypeVar("T")

_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u2e80-\ua4cf\uf900-\ufaff\U00020000-\U0003ffff"
"""The blocks of the scripts without spaces, for the standard library, whose search is quickest."""
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_TOKEN = re.compile(rf"{_LETTER}+|\d+|[^\W_]")
_INSIDE_A_TOKEN = re.compile(rf"(?<={_LETTER}){_LETTER}|(?<=\d)\d")


class Mentions(Generic[T]):
    """Strings, each with a value. Unlike a ``Dictionary``, it is quick to make and may grow."""

    def __init__(self) -> None:
        self.values: dict[str, T] = {}
        self._extents: dict[str, list[tuple[int, int]]] = {}
        """For a first token, the length of each string, and the offset of the token in it."""

    def add(self, mention: str, value: T) -> None:
        """A string keeps the first value that it was given."""
        if mention not in self.values and (token := _TOKEN.search(mention)):
            self.values[mention] = value
            extents = self._extents.setdefault(token[0], [])
            if (extent := (len(mention), token.start())) not in extents:
                extents.append(extent)
                extents.sort(reverse=True)

    def find(self, text: str) -> Iterator[tuple[int, int, T]]:
        """From left to right, the longest mention at each place. They do not overlap."""
        done = 0
        for token in _TOKEN.finditer(text) if self.values else ():
            for length, lead in self._extents.get(token[0], ()):
                start = token.start() - lead
                end, mention = start + length, text[start : start + length]
                fits = start >= done and end <= len(text)
                if fits and mention in self.values and not _INSIDE_A_TOKEN.match(text, end):
                    yield start, end, self.values[mention]
                    done = end
                    break

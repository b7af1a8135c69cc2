"""Compare texts without their whitespace, and rebuild a text from its tokens."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, islice

import regex

from spanwise.text.units import UNSPACED

Offsets = list[tuple[int, int]]

_UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
_LETTER_RUN = regex.compile(r"\p{L}+")
# Full-width letters are set without spaces too, as are marks of length such as ー.
_SPACED_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}\p{{Common}}\p{{Bopomofo}}\uff00-\uffef]]"
_FUSING = regex.compile(_SPACED_LETTER + "{2}|[0-9]{2}", regex.VERSION1)
_SAMPLE = 2000


def visible(text: str) -> str:
    """A text without its whitespace."""
    return "".join(text.split())


def visible_before(text: str) -> list[int]:
    """For each offset, how many characters before it are not whitespace."""
    return list(accumulate((not character.isspace() for character in text), initial=0))


def visible_places(text: str) -> list[int]:
    """The offsets of the characters that are not whitespace."""
    return [index for index, character in enumerate(text) if not character.isspace()]


def is_unspaced(texts: Iterable[str]) -> bool:
    """Whether a fifth of the letters are of scripts that are written without spaces."""
    sample = "".join(islice(texts, _SAMPLE))
    unspaced = sum(map(len, _UNSPACED_RUN.findall(sample)))
    return unspaced > 0 and 5 * unspaced >= sum(map(len, _LETTER_RUN.findall(sample)))


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """Move a stretch's ends past whitespace. A blank stretch becomes empty."""
    stretch = text[start:end]
    start += len(stretch) - len(stretch.lstrip())
    return start, start + len(stretch.strip())


def align(tokens: Sequence[str], text: str) -> Offsets | None:
    """Where the tokens lie in a text that they spell, whitespace and case apart; else ``None``.

    A token of whitespace alone gets an empty stretch.
    """
    places = visible_places(text)
    offsets: Offsets = []
    done = 0
    for token in map(visible, tokens):
        if done + len(token) > len(places):
            return None
        if not token:
            offsets.append((offsets[-1][1], offsets[-1][1]) if offsets else (0, 0))
            continue
        start, end = places[done], places[done + len(token) - 1] + 1
        if visible(text[start:end]).lower() != token.lower():
            return None
        offsets.append((start, end))
        done += len(token)
    return offsets if done == len(places) else None


def join(tokens: Sequence[str], glued: set[int]) -> tuple[str, Offsets]:
    """Put a space after each token but the last and the ``glued`` ones."""
    parts, offsets, start = [], [], 0
    for index, token in enumerate(tokens):
        parts.append(token if index in glued or index == len(tokens) - 1 else token + " ")
        offsets.append((start, start + len(token)))
        start += len(parts[-1])
    return "".join(parts), offsets


def unspaced_glue(tokens: Sequence[str]) -> set[int]:
    """The gaps that close in an unspaced script: all but those between foreign words or numbers."""
    if all(map(str.isascii, tokens)):
        return set()
    return {i for i in range(len(tokens) - 1) if not _FUSING.match(tokens[i][-1] + tokens[i + 1])}

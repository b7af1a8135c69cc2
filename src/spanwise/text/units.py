"""Cut raw text into the units that segments are made of: words or characters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
import regex

from spanwise.config import Units
from spanwise.doc import Doc
from spanwise.jit.arrays import Indices
from spanwise.text.code_points import Points, PointTable

Offsets = tuple[int, int]

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
"""The scripts that are written without spaces, for a character class."""
_LETTER = rf"(?>[A-Za-z0-9_]+(?![^\x00-\x7f])|(?=[[\p{{L}}\p{{N}}_]--[{UNSPACED}]])\X)"
"""A letter's grapheme cluster. It is always repeated, so a run of ASCII is taken in one step."""
_CLITIC = r"(?i:s|re|ve|ll|d|m)\b"
_WORD = rf"""
    (?: (?:https?://|www\.)\X+?(?=[.,;:!?)\]"'”’]{{0,4}}$)
      | {_LETTER}++(?:[.+-]{_LETTER}++){{0,4}}@{_LETTER}++(?:[.-]{_LETTER}++)+
      | (?:\p{{Latin}}\p{{M}}*+\.){{2,}}
      | (?:Mrs?|Ms|Dr|Prof|St|Jr|Sr|Inc|Corp|Co|Ltd|vs)\.
      | \d++(?:[.,:/]\d++)+{_LETTER}*
      | [A-Za-z]{{1,6}}(?=(?i:n['’]t)\b)
      | (?<=\w)['’]{_CLITIC}
      | [\#@]?{_LETTER}++(?:(?:['’](?!{_CLITIC})|[&\xad\u2060]){_LETTER}++)*
    ) [\p{{GCB=Extend}}\p{{GCB=ZWJ}}\p{{GCB=SpacingMark}}]*
    | \X
"""
_HALF_FLAG = "[\U0001f1e6-\U0001f1ff]"
_MANY_FLAGS = re.compile(f"{_HALF_FLAG}{{64}}(?={_HALF_FLAG})")
_CHUNK = re.compile(r"\S+")
_GRAPHEME = regex.compile(r"\X")
_SAMPLE = 2000
_RUN = r"(?:(?=\p{Latin})\X)+|(?:(?=\d)\X)+|\X"
_INVISIBLE = r"[\p{Cc}\p{Default_Ignorable_Code_Point}]+"
_JOINERS = ("Extend", "ZWJ", "SpacingMark", "Prepend", "RI", "L", "V", "T")
"""The characters that can make a grapheme cluster of several."""
JOINING, GAP, ALONE, LATIN, DIGIT = range(-1, 4)
_KIND = regex.compile(
    "([" + "".join(rf"\p{{GCB={name}}}" for name in _JOINERS) + "])"
    rf"|({_INVISIBLE})|(\p{{Latin}})|(\d)"
)


def split_units(text: str, units: Units, *, whole_runs: bool = False) -> Iterator[Offsets]:
    """Yield the offsets of a text's units. None holds whitespace or part of a grapheme cluster.

    A character is a grapheme cluster, or with ``whole_runs`` a run of Latin letters or of digits.
    Control and zero-width characters that stand alone are passed over like whitespace.
    """
    source = _WORD if units == "words" else _RUN if whole_runs else r"\X"
    pattern = regex.compile(source, regex.VERBOSE | regex.VERSION1)
    invisible = regex.compile(_INVISIBLE).fullmatch
    for base, piece in _pieces(text):
        for chunk in _CHUNK.finditer(piece):
            offset = base + chunk.start()
            for match in pattern.finditer(chunk.group()):
                if not invisible(match.group()):
                    yield offset + match.start(), offset + match.end()


def graphemes(text: str, base: int = 0) -> Iterator[Offsets]:
    """The offsets of all grapheme clusters, in a text that starts at ``base``."""
    for offset, piece in _pieces(text):
        for match in _GRAPHEME.finditer(piece):
            yield base + offset + match.start(), base + offset + match.end()


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """A text with its long runs of flags cut between two flags, and the offset of each piece.

    To find where a flag ends, the pattern for a grapheme cluster counts back to the start of its
    run, which takes quadratic time.
    """
    cuts = [] if text.isascii() else [match.end() for match in _MANY_FLAGS.finditer(text)]
    return ((start, text[start:end]) for start, end in pairwise([0, *cuts, len(text)]))


def character_kind(character: str) -> int:
    if character.isspace():
        return GAP
    match = _KIND.match(character)
    return (ALONE, JOINING, GAP, LATIN, DIGIT)[(match and match.lastindex) or 0]


_KINDS = PointTable(character_kind, np.int8)


def split_plain_characters(points: Points, *, whole_runs: bool) -> tuple[Indices, ...]:
    """The starts and ends of character units, and the places of code points that join others.

    The units are those of ``split_units`` in any line that has no such code point.
    """
    kinds = _KINDS[points]
    opens, closes = kinds != GAP, kinds != GAP
    if whole_runs:
        apart = (kinds[1:] != kinds[:-1]) | (kinds[1:] < LATIN)
        opens[1:] &= apart
        closes[:-1] &= apart
    return opens.nonzero()[0], closes.nonzero()[0] + 1, (kinds == JOINING).nonzero()[0]


def sample_texts(docs: Sequence[Doc]) -> list[str]:
    """Enough texts to tell the script by, from all over the data."""
    return [doc.text for doc in docs[:: 1 + len(docs) // _SAMPLE]]


def script_share(texts: Iterable[str], characters: str) -> float:
    """The share of the texts' letters that are in a regular expression's character class."""
    letters = regex.sub(r"\P{L}+", "", "".join(texts))
    return 1 - len(regex.sub(f"[{characters}]+", "", letters)) / len(letters) if letters else 0.0


def choose_units(texts: Iterable[str]) -> Units:
    """Characters for scripts that are written without spaces, and words for the rest."""
    # One such character does the work of several Latin letters, so a minority decides.
    return "characters" if script_share(texts, UNSPACED) > 0.3 else "words"

"""Cut raw text into the units that segments are made of: words or characters."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain, pairwise

import numpy as np
import regex

from spanwise.config import Units
from spanwise.doc import Doc
from spanwise.jit.arrays import Indices
from spanwise.jit.tracing import Tensor, Value, Variable, loop, traced, when, where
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
JOINING, SPACE, GAP, STOP, ALONE, LATIN, DIGIT = range(7)
"""Kinds of character: one that only the patterns can place, whitespace, an invisible one, a mark
that is a unit if it ends its chunk, one that is always a unit, and two that make runs."""
_KIND = regex.compile(
    "([" + "".join(rf"\p{{GCB={name}}}" for name in _JOINERS) + "])"
    rf"|({_INVISIBLE})|(\p{{Latin}})|(\d)"
)
_KIND_IN_WORDS = regex.compile(
    rf"([[\p{{L}}\p{{N}}_]--[{UNSPACED}]])|([.,:])|([;!?\"“”()\[\]])", regex.VERSION1
)
_LONGEST_TITLE = len("Prof")
_SHORT_CHUNK = 32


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
        return SPACE
    match = _KIND.match(character)
    return (ALONE, JOINING, GAP, LATIN, DIGIT)[(match and match.lastindex) or 0]


def _kind_without_runs(character: str) -> int:
    return min(character_kind(character), ALONE)


def _kind_in_words(character: str) -> int:
    if (kind := character_kind(character)) <= GAP:
        return SPACE if kind == SPACE else JOINING
    match = _KIND_IN_WORDS.match(character)
    return (JOINING, LATIN, STOP, ALONE)[(match and match.lastindex) or 0]


@cache
def character_kinds(units: Units, whole_runs: bool) -> PointTable:
    """The table that ``split_chunks`` reads."""
    of_characters = character_kind if whole_runs else _kind_without_runs
    return PointTable(_kind_in_words if units == "words" else of_characters, np.int8)


def unit_edges(
    text: str, points: Points, units: Units, whole_runs: bool
) -> tuple[Indices, Indices]:
    """The starts and the ends of the units of ``split_units``.

    A kernel cuts the chunks between whitespace that are plain, and leaves the rest to the patterns.
    """
    kinds, found = character_kinds(units, whole_runs), np.empty((3, len(points) + 3), np.int64)
    while (count := split_chunks(points, kinds.known, kinds.values, found)) < 0:
        kinds.learn(points)
    if not (others := found[2, -1]):
        return found[0, :count], found[1, :count]
    edges = []
    for start, end in found[2, :others].reshape(-1, 2).tolist():
        cut = _chunk_edges if end - start <= _SHORT_CHUNK else _chunk_edges.__wrapped__
        edges += [start + edge for edge in cut(text[start:end], units, whole_runs)]
    both = np.concatenate([found[:2, :count], np.array(edges, np.int64).reshape(-1, 2).T], axis=1)
    (both := np.ascontiguousarray(both)).sort(kind="stable")
    return both[0], both[1]


@lru_cache(maxsize=2**14)
def _chunk_edges(chunk: str, units: Units, whole_runs: bool) -> list[int]:
    return [*chain.from_iterable(split_units(chunk, units, whole_runs=whole_runs))]


@traced
def split_chunks(points: Tensor, known: Tensor, kinds: Tensor, found: Tensor) -> Value:
    """The number of units, or -1 if the kind of a character is not known yet.

    The rows of ``found`` get the units' starts, their ends, and the edges of the chunks that are
    not plain. Its last cell gets the number of those edges.
    """
    count, others, before, are_known = Variable(0), Variable(0), Variable(SPACE), Variable(1)
    chunk, chunk_count, is_plain, size = Variable(0), Variable(0), Variable(True), points.shape[0]
    for at in loop(size + 1):
        point = Variable(ord(" "))
        with when(at < size):
            point.set(points[at])
            are_known.set(are_known & known[point])
        kind = where(at < size, kinds[point], SPACE)
        is_plain.set(is_plain & (kind != JOINING) & ((before != STOP) | (kind == SPACE)))
        with when((kind == STOP) & (before == LATIN) & (point == ord("."))):  # as in Mr. and vs.
            start = found[0, count - 1]
            may_be_title = (points[start] <= ord("Z")) | (points[start] == ord("v"))
            is_plain.set(is_plain & ~(may_be_title & (at - start <= _LONGEST_TITLE)))
        found[0, count] = at
        count += (kind > GAP) & ((kind != before) | (kind < LATIN))
        found[1, count - (kind > GAP)] = at + 1
        with when((kind == SPACE) & ~is_plain):
            found[2, others], found[2, others + 1] = chunk, at
            others += 2
            count.set(chunk_count)
            is_plain.set(True)
        chunk.set(where(kind == SPACE, at + 1, chunk))
        chunk_count.set(where(kind == SPACE, count, chunk_count))
        before.set(kind)
    found[2, size + 2] = others
    return where(are_known > 0, count, -1)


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

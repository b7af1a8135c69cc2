"""From tokens to documents: the text is rebuilt, and token positions become offsets."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

import regex

from spanwise.doc import Doc, Phrase, Span, in_order
from spanwise.errors import Source
from spanwise.formats.notes import Notes
from spanwise.text.units import UNSPACED

Offsets = list[tuple[int, int]]

_UNSPACED_RUN = regex.compile(f"[{UNSPACED}]+")
_LETTER_RUN = regex.compile(r"\p{L}+")
# Full-width letters are set without spaces too, as are marks of length such as ー.
_SPACED_LETTER = rf"[[\p{{L}}\p{{M}}]--[{UNSPACED}\p{{Common}}\p{{Bopomofo}}\uff00-\uffef]]"
_FUSING = regex.compile(_SPACED_LETTER + "{2}|[0-9]{2}", regex.VERSION1)
_SAMPLE = 2000


class Segment(NamedTuple):
    """A span by token positions, end exclusive."""

    start: int
    end: int
    label: str | None
    is_word: bool = False


class Constituent(NamedTuple):
    """A phrase by token positions, end exclusive."""

    start: int
    end: int
    label: str
    head: int | None = None


@dataclass(slots=True)
class Sentence:
    """What a token format says of one sentence.

    ``text`` is the true text where the file gives it. ``glued`` holds the positions of the tokens
    that no space follows, where the file marks those.
    """

    source: Source
    tokens: list[str] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    constituents: list[Constituent] = field(default_factory=list)
    text: str | None = None
    glued: set[int] = field(default_factory=set)
    intent: str | None = None


def visible(text: str) -> str:
    """A text without its whitespace."""
    return "".join(text.split())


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
    """Where the tokens lie in a text that they spell, whitespace and case apart; else ``None``."""
    places = [index for index, character in enumerate(text) if not character.isspace()]
    offsets, done = [], 0
    for token in map(visible, tokens):
        if not token or done + len(token) > len(places):
            return None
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


def assemble(sentences: Sequence[Sentence], notes: Notes) -> list[Doc]:
    """Make the documents of one file. The file as a whole decides how tokens are joined."""
    marked = any(sentence.glued for sentence in sentences)
    unspaced = not marked and is_unspaced("".join(sentence.tokens) for sentence in sentences)
    characters = unspaced and _are_characters(sentences)
    docs = []
    for sentence in sentences:
        text, tokens = sentence.text, sentence.tokens
        offsets = None if text is None else align(tokens, text)
        if text is None or offsets is None:
            if text is not None:
                notes.add(
                    "the tokens do not spell the stated text, so it is rebuilt from them",
                    sentence.source,
                )
            glued = sentence.glued
            if unspaced:
                glued = set(range(len(tokens))) if characters else unspaced_glue(tokens)
            text, offsets = join(tokens, glued)
        docs.append(_document(sentence, text, offsets, notes))
    return docs


def _are_characters(sentences: Sequence[Sentence]) -> bool:
    """Whether rows are characters. Some such files have a few longer rows, such as emoji."""
    tokens = [token for sentence in sentences[:_SAMPLE] for token in sentence.tokens]
    return 100 * sum(len(token) > 1 for token in tokens) <= len(tokens)


def _document(sentence: Sentence, text: str, offsets: Offsets, notes: Notes) -> Doc:
    # A row may hold a lone space. It stays in the text, but is no token.
    tokens, before = [], [0]
    for start, end in offsets:
        if not text[start:end].isspace():
            tokens.append(trim(text, start, end))
        before.append(len(tokens))
    spans, phrases = [], []
    for segment in sentence.segments:
        first, last = before[segment.start], before[segment.end]
        if first == last:
            notes.add("a span of whitespace alone is left out", sentence.source)
            continue
        start, end = tokens[first][0], tokens[last - 1][1]
        spans.append(
            Span(start, end, segment.label, text[start:end], None, segment.is_word, first, last)
        )
    for node in sentence.constituents:
        start, end = offsets[node.start][0], offsets[node.end - 1][1]
        head = None if node.head is None else offsets[node.head][0]
        phrases.append(Phrase(start, end, node.label, text[start:end], head=head))
    return Doc(
        text,
        in_order(spans),
        tokens=tokens,
        intent=sentence.intent,
        phrases=phrases,
        source=sentence.source,
    )

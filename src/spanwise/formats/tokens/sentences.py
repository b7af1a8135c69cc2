"""Build documents from tokenised sentences, turning token positions into offsets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spanwise.doc import Doc, Phrase, Span, in_order
from spanwise.errors import Source
from spanwise.formats.options import Notes
from spanwise.formats.spacing import Offsets, align, is_unspaced, join, trim, unspaced_glue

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
    that no space follows, where the file marks those. ``tags`` has each token's tag and place.
    """

    source: Source
    tokens: list[str] = field(default_factory=list)
    segments: list[Segment] = field(default_factory=list)
    constituents: list[Constituent] = field(default_factory=list)
    text: str | None = None
    glued: set[int] = field(default_factory=set)
    intent: str | None = None
    tags: Sequence[tuple[str, Source]] = ()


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
        if text[start:end].strip():
            tokens.append(trim(text, start, end))
        before.append(len(tokens))
    spans, phrases = [], []
    segments = dict.fromkeys(sentence.segments)
    for _ in range(len(sentence.segments) - len(segments)):
        notes.add("a repeated span is kept once", sentence.source)
    for segment in segments:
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

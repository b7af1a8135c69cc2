"""Pair the documents of two files with the same texts, and merge their annotations."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from spanwise.doc import Doc, Span, in_order
from spanwise.errors import DataError
from spanwise.formats.options import Notes, quote
from spanwise.formats.spacing import visible, visible_before, visible_places


def pair_up(
    first: Iterable[Doc], second: Iterable[Doc], names: tuple[str, str]
) -> list[tuple[Doc, Doc]]:
    """Pair documents in order, skipping blank ones. Only their spacing may differ."""
    left, right = ([doc for doc in docs if doc.text.strip()] for docs in (first, second))
    pairs = list(zip(left, right, strict=False))
    for number, (one, other) in enumerate(pairs, 1):
        if one.text != other.text and visible(one.text) != visible(other.text):
            same = map(str.__eq__, visible(one.text), visible(other.text))
            at = max(sum(takewhile(bool, same)) - 10, 0)
            place = "" if one.source is None else f" ({one.source})"
            raise DataError(
                f"document {number} reads {_excerpt(other.text, at)} in {names[1]} but "
                f"{_excerpt(one.text, at)} in {names[0]}{place}; give both the same texts in the "
                "same order",
                other.source,
            )
    if len(left) != len(right):
        raise DataError(
            f"{len(left)} documents in {names[0]} but {len(right)} in {names[1]}; give both the "
            "same texts in the same order",
            max(left, right, key=len)[len(pairs)].source,
        )
    return pairs


def overlay(docs: list[Doc], others: list[Doc], notes: Notes) -> list[Doc]:
    """Give each document the entities of its partner, in place of any of its own."""
    pairs = iter(pair_up(docs, others, ("the main file", "the entity file")))
    return [_with_entities(*next(pairs), notes) if doc.text.strip() else doc for doc in docs]


def _excerpt(text: str, skipped: int) -> str:
    start = visible_before(text).index(skipped)
    return quote(text[start : start + 40].strip())


def _with_entities(doc: Doc, other: Doc, notes: Notes) -> Doc:
    places = visible_places(doc.text)
    before = visible_before(other.text)
    starts = {start: index for index, (start, _) in enumerate(doc.tokens or [])}
    ends = {end: index + 1 for index, (_, end) in enumerate(doc.tokens or [])}
    if doc.entities:
        notes.add("the entity file replaces a document's own entities", doc.source)
    spans = doc.words
    for entity in other.entities:
        start, end = places[before[entity.start]], places[before[entity.end] - 1] + 1
        if doc.tokens and not (start in starts and end in ends):
            notes.add(
                "an entity starts or ends inside a word of the main file", other.source, entity.text
            )
        span = Span(start, end, entity.label, doc.text[start:end], entity.score)
        spans.append(replace(span, token_start=starts.get(start), token_end=ends.get(end)))
    return replace(doc, spans=in_order(spans))

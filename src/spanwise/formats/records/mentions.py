"""Find where a text has the mentions that are listed without offsets, as by a language model."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spanwise.errors import DataError, Source
from spanwise.formats.annotation.standoff import RawSpan
from spanwise.formats.options import Notes, quote
from spanwise.formats.spacing import Offsets, visible, visible_places
from spanwise.formats.tokens.splitting import in_word

_PLAIN_MARKS = str.maketrans("‘’“”‐‑–—", "''\"\"----")


class Mention(NamedTuple):
    """A labelled string. In a bare pair, the file does not say which of the two is the label."""

    text: str
    label: str
    source: Source
    score: float | None = None
    is_pair: bool = False


def oriented(texts: Sequence[str], listed: Sequence[list[Mention]]) -> list[list[Mention]]:
    """Turn a file's bare pairs round, if its texts hold more of their labels than of the others."""
    lead = 0
    for text, own in zip(texts, listed, strict=True):
        folded = _folded(text) if own else ""
        pairs = (each for each in own if each.is_pair)
        lead += sum((_folded(x.label) in folded) - (_folded(x.text) in folded) for x in pairs)
    return [
        [x._replace(text=x.label, label=x.text) if x.is_pair and lead > 0 else x for x in own]
        for own in listed
    ]


def located(text: str, mentions: Sequence[Mention], notes: Notes) -> list[RawSpan]:
    """Mark each mention wherever it occurs, but within a longer one only if it is nowhere else.

    A string that is listed as often as it occurs takes its labels in order.
    """
    listings: dict[str, list[Mention]] = {}
    for mention in mentions:
        listings.setdefault(mention.text.strip(), []).append(mention)
    spans: list[RawSpan] = []
    taken = bytearray(len(text))
    for wanted, own in sorted(listings.items(), key=lambda item: -len(item[0])):
        if not wanted:
            notes.add("a span that is empty or whitespace alone is left out", own[0].source)
            continue
        if not (places := _occurrences(text, wanted)):
            message = f"the text does not have {quote(wanted)}; spell the mention as the text does"
            notes.refuse(DataError(message, own[0].source))
        places = [(start, end) for start, end in places if not any(taken[start:end])] or places
        distinct = {each.label: each for each in own}.values()
        for at, (start, end) in enumerate(places):
            taken[start:end] = b"\1" * (end - start)
            chosen = [own[at]] if len(own) == len(places) else distinct
            spans += (RawSpan(start, end, x.label, x.source, x.score) for x in chosen)
    return spans


def _occurrences(text: str, wanted: str) -> Offsets:
    """Whole words as they are spelt, or else in any case and spacing.

    The last resort is a part of a word in a script without capitals, as before a Korean particle.
    """
    exact = list(_found(text, wanted))
    if whole := [place for place in exact if _is_whole(text, *place)]:
        return whole
    places = visible_places(text)
    loose = ((places[a], places[b - 1] + 1) for a, b in _found(_folded(text), _folded(wanted)))
    is_caseless = wanted.isalpha() and wanted.lower() == wanted.upper()
    return [place for place in loose if _is_whole(text, *place)] or exact * is_caseless


def _found(text: str, wanted: str) -> Iterator[tuple[int, int]]:
    end = 0
    while (start := text.find(wanted, end)) >= 0:
        yield start, (end := start + len(wanted))


def _is_whole(text: str, start: int, end: int) -> bool:
    pairs = (text[edge - 1 : edge + 1] for edge in (start, end) if 0 < edge < len(text))
    return not (in_word(text, start) or in_word(text, end) or any(map(str.isdigit, pairs)))


def _folded(text: str) -> str:
    """A character for each visible one, in lower case and with plain quotes and dashes."""
    return "".join(each.lower()[0] for each in visible(text)).translate(_PLAIN_MARKS)

"""Cut unlabelled documents into passages of about a sentence's length."""

from collections.abc import Iterator, Sequence
from itertools import islice

import regex

from spanwise.doc import Doc
from spanwise.text.concatenation import Splitter
from spanwise.text.units import Offsets

LONGEST_PASSAGE = 128
"""The most units that a passage has."""
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}")


def passages(doc: Doc, splitter: Splitter) -> Iterator[Doc]:
    """Cut a document into passages of as many whole sentences as fit. Longer sentences are cut."""
    units, ahead = splitter.offsets(doc.text, doc.tokens), list[Offsets]()
    while ahead := ahead + list(islice(units, LONGEST_PASSAGE + 1 - len(ahead))):
        count = len(ahead) if len(ahead) <= LONGEST_PASSAGE else _cut(doc.text, ahead[:-1])
        own, ahead = ahead[:count], ahead[count:]
        base = own[0][0]
        tokens = None if doc.tokens is None else [(start - base, end - base) for start, end in own]
        yield Doc(doc.text[base : own[-1][1]], tokens=tokens, source=doc.source)


def _cut(text: str, units: Sequence[Offsets]) -> int:
    ends = (at for at, unit in enumerate(units, 1) if _SENTENCE_END.fullmatch(text, *unit))
    return max(ends, default=len(units))

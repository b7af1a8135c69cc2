"""Where in a text no span may cross, and which such places suit a model's training data."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from spanwise.config import Boundaries
from spanwise.doc import Doc, Phrase, Span
from spanwise.text.line_ends import LINE_END, line_starts, paragraph_starts
from spanwise.text.sentence_ends import sentence_starts

_MOST_CROSSING = 0.02
"""The share of a label's spans that may cross a boundary and be taken for slips."""
_MOST_DIVIDED = 0.1
"""Data counts as single sentences if no more than this share of its documents has several."""


def layout_starts(text: str, boundaries: Boundaries) -> list[int]:
    """The offsets at which paragraphs start, and lines too if ``boundaries`` includes those."""
    if boundaries == "none" or not LINE_END.search(text):
        return []
    return paragraph_starts(text) if boundaries == "paragraphs" else list(line_starts(text))


def choose_boundaries(docs: Sequence[Doc]) -> Boundaries:
    """The most boundaries that the gold spans respect.

    Sentences are tagged alone only by a model that learnt from single sentences, since any other
    may rely on what stands in the sentences around.
    """
    if _are_crossed(docs, [layout_starts(doc.text, "paragraphs") for doc in docs]):
        return "none"
    lines = [layout_starts(doc.text, "lines") for doc in docs]
    if _are_crossed(docs, lines):
        return "paragraphs"
    starts = [
        sorted(at for at in (*own, *sentence_starts(doc.text)) if _is_inside(doc.text, at))
        for doc, own in zip(docs, lines, strict=True)
    ]
    is_divided = sum(map(bool, starts)) > _MOST_DIVIDED * len(docs)
    return "lines" if is_divided or _are_crossed(docs, starts, slips=1) else "sentences"


def are_single_lines(docs: Sequence[Doc]) -> bool:
    """Whether no text has a line that a model could learn to read as another's context."""
    return not any(_is_inside(d.text, at) for d in docs for at in layout_starts(d.text, "lines"))


def _is_inside(text: str, at: int) -> bool:
    return len(text) - len(text.lstrip()) < at < len(text.rstrip())


def _are_crossed(docs: Sequence[Doc], starts: Sequence[list[int]], slips: int = 0) -> bool:
    """Whether the spans of some label cross these offsets too often, and over ``slips`` times."""
    crossing, every = Counter[str | None](), Counter[str | None]()
    for doc, own in zip(docs, starts, strict=True):
        items: list[Span | Phrase] = [*doc.spans, *doc.phrases]
        every.update(item.label for item in items)
        for item in items if own else ():
            crossing[item.label] += bisect_right(own, item.start) < bisect_right(own, item.end - 1)
    return any(count > max(slips, _MOST_CROSSING * every[key]) for key, count in crossing.items())

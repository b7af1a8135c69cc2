"""Where a document's alternatives differ from its spans, so that a view shows only those parts."""

from typing import NamedTuple

from spanwise.doc import Alternative, Doc, Span, marks, overlapping_runs, unfolded

_SHORT_TEXT = 80
"""A text of up to this many characters is shown whole."""
_CONTEXT = 5
"""Characters on each side of a difference, before the excerpt is widened to whole words."""
_LONGEST_WORD = 15
_SMALL_PROBABILITY = 0.01


class Excerpt(NamedTuple):
    """A stretch of the text, with an alternative's spans in it."""

    start: int
    end: int
    spans: list[Span]


def excerpts(doc: Doc, other: Alternative) -> list[Excerpt]:
    """The stretches in which an alternative differs, in order. None of them cuts a span.

    A short text is always given whole.
    """
    spans = unfolded(Doc(doc.text, other.spans)).spans
    if len(doc.text) <= _SHORT_TEXT:
        return [Excerpt(0, len(doc.text), spans)]
    changed = marks(spans) ^ marks(unfolded(doc).spans)
    windows = [(*_with_context(doc.text, start, end), None) for start, end, _ in changed]
    found: list[Excerpt] = []
    stretches = [*windows, *((span.start, span.end, span) for span in spans)]
    for group in overlapping_runs(sorted(stretches, key=lambda each: each[0])):
        own = [span for _, _, span in group if span is not None]
        if len(own) < len(group):
            found.append(Excerpt(group[0][0], max(end for _, end, _ in group), own))
    return found


def likelihoods(doc: Doc) -> list[str]:
    """Each alternative's probability, or its ratio to the best where all are tiny."""
    values = [other.probability for other in doc.alternatives]
    best = max(values, default=1.0)
    if best >= _SMALL_PROBABILITY:
        return [_number(value) for value in values]
    if best == 0:  # a very long text's probabilities underflow
        return [f"rank {rank}" for rank in range(1, len(values) + 1)]
    return ["best" if value == best else f"{_number(value / best)} × best" for value in values]


def _number(value: float) -> str:
    return format(value, ".3f" if value >= 0.001 else ".0e")


def _with_context(text: str, start: int, end: int) -> tuple[int, int]:
    start, end = max(start - _CONTEXT, 0), min(end + _CONTEXT, len(text))
    before = range(start, max(start - _LONGEST_WORD, -1), -1)
    after = range(end, min(end + _LONGEST_WORD, len(text) + 1))
    return (
        next((at for at in before if at == 0 or text[at - 1].isspace()), start),
        next((at for at in after if at == len(text) or text[at].isspace()), end),
    )

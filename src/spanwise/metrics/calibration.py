"""Measure how well scores are calibrated: reliability bins and expected calibration error."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spanwise.doc import Doc, is_plain_word, marks, unfolded
from spanwise.text.partial import Scope, scope_of

BINS = 10


class Guess(NamedTuple):
    """A predicted span that has a score."""

    score: float
    is_right: bool
    is_word: bool


class Bin(NamedTuple):
    """The guesses whose scores lie in one tenth of the range."""

    size: int
    confidence: float
    accuracy: float


def guesses(gold: Iterable[Doc], predicted: Iterable[Doc]) -> Iterator[Guess]:
    """The guesses in pairs of documents with one text. Words count only if the gold has words."""
    for truth, doc in zip(gold, predicted, strict=True):
        right, has_words = marks(unfolded(truth).spans), bool(truth.words)
        for span in filter((scope_of(truth) or Scope()).covers, unfolded(doc).spans):
            if span.score is not None and (has_words or not is_plain_word(span)):
                is_right = (span.start, span.end, span.label) in right
                yield Guess(span.score, is_right, is_plain_word(span))


def reliability(found: Iterable[Guess]) -> list[Bin]:
    """The bins that hold any guess, from the least sure to the surest."""
    groups: list[list[Guess]] = [[] for _ in range(BINS)]
    for guess in found:
        groups[min(int(guess.score * BINS), BINS - 1)].append(guess)
    return [
        Bin(size, sum(g.score for g in group) / size, sum(g.is_right for g in group) / size)
        for group in groups
        if (size := len(group))
    ]


def calibration_error(bins: Sequence[Bin]) -> float:
    """The mean gap between confidence and accuracy, with each bin weighted by its size."""
    total = sum(each.size for each in bins)
    return sum(each.size * abs(each.confidence - each.accuracy) for each in bins) / max(total, 1)

"""Make new utterances from labelled ones, so that a small model learns from context.

A slot gets another of its label's values. Where those are mostly names, some words become made-up
ones, which stand for the names that the model will meet later. Some utterances are then written as
people type them, with capitals, apostrophes and a final mark.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from spanwise import Doc, Span

Piece = tuple[str | None, list[str]]
"""A slot's label and words, or the words between slots."""

_SWAPPED = 0.7
_MADE_UP = 0.3
_TYPED = 0.25
_CLITICS = {"s", "d", "m", "ll", "re", "ve"}


class Varier:
    def __init__(self, docs: Sequence[Doc], seed: int) -> None:
        self._random = random.Random(seed)
        self._utterances = [(doc.intent, list(_pieces(doc))) for doc in docs]
        self._values: dict[tuple[str | None, str], list[list[str]]] = defaultdict(list)
        counts = Counter(word for doc in docs for word in doc.text.split())
        self._rare = {word for word, count in counts.items() if count <= 2 and word.isalpha()}
        self._stock = sorted(self._rare)
        self._names: dict[str, list[str]] = defaultdict(list)
        for intent, pieces in self._utterances:
            for label, words in pieces:
                if label is not None:
                    self._values[intent, label].append(words)
                    self._names[label] += words
        self._novelty = {
            label: sum(word in self._rare for word in words) / len(words)
            for label, words in self._names.items()
        }

    def copy(self) -> list[Doc]:
        """One variation of each utterance."""
        return [self._varied(intent, pieces) for intent, pieces in self._utterances]

    def _varied(self, intent: str | None, pieces: list[Piece]) -> Doc:
        pieces = [(label, self._value(intent, label, words)) for label, words in pieces]
        if self._random.random() < _TYPED:
            pieces = self._typed(pieces)
        return _joined(intent, pieces)

    def _value(self, intent: str | None, label: str | None, words: list[str]) -> list[str]:
        if label is None:
            return words
        if self._random.random() < _SWAPPED:
            words = self._random.choice(self._values[intent, label])
        return [self._word(label, word) for word in words]

    def _word(self, label: str, word: str) -> str:
        chance, novelty = self._random.random(), self._novelty[label]
        if word in self._rare and chance < 2 * _MADE_UP:
            other = self._random.choice(self._stock)
            return other[: self._random.randint(1, 4)] + word[self._random.randint(1, 3) :]
        if novelty > 0.1 and chance < _MADE_UP * novelty:
            return self._random.choice(self._names[label])
        return word

    def _typed(self, pieces: list[Piece]) -> list[Piece]:
        titled, typed = self._random.random() < 0.7, list[Piece]()
        for label, words in pieces:
            words = [f"'{word}" if word in _CLITICS else word for word in words]
            if titled and label is not None and self._novelty[label] > 0.02:
                words = [word.capitalize() for word in words]
            typed.append((label, words))
        label, (first, *rest) = typed[0]
        mark = self._random.choice([[], ["."], ["?"], ["!"], [",", "please", "."]])
        return [(label, [first.capitalize(), *rest]), *typed[1:], (None, mark)]


def _pieces(doc: Doc) -> Iterator[Piece]:
    done = 0
    for span in doc.spans:
        if between := doc.text[done : span.start].split():
            yield None, between
        yield span.label, span.text.split()
        done = span.end
    yield None, doc.text[done:].split()


def _joined(intent: str | None, pieces: Sequence[Piece]) -> Doc:
    words = [word for _, own in pieces for word in own]
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    tokens = [(start, start + len(word)) for start, word in zip(starts, words, strict=False)]
    doc, done = Doc(" ".join(words), tokens=tokens, intent=intent), 0
    for label, own in pieces:
        if label is not None:
            start, end = tokens[done][0], tokens[done + len(own) - 1][1]
            doc.spans.append(Span(start, end, label, doc.text[start:end]))
        done += len(own)
    return doc

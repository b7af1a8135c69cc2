"""Copies of labelled texts with other names and other case, which cost the teacher nothing."""

import random
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from recipes.bundled.pieces import Piece, pieces_of
from recipes.en.reconcile import MENTION, core
from spanwise import Doc, Span

_SWAPPED = {"PERSON", "ORG", "GPE", "LOC", "FAC", "NORP", "WORK_OF_ART", "PRODUCT"}
_SWAP_SHARE = 0.3
_PASSAGE_SHARE = 0.08
_CASES: dict[Callable[[str], str], float] = {str: 0.66, str.lower: 0.29, str.upper: 0.025}
_CASES[lambda text: re.sub(r"(?<![\w'’])[a-z](?=\w{3})", lambda m: m[0].upper(), text)] = 0.025
_FRAMES = (
    "Hi, this is {PERSON}",
    "Hello, my name is {PERSON} and I live in {GPE}.",
    "Hey it's {PERSON} from {ORG}, call me back",
    "I'm {PERSON}, I work at {ORG} in {GPE}",
    "Dear {PERSON},",
    "Thanks, {PERSON}",
    "Best regards, {PERSON}, {ORG}",
    "Can you ask {PERSON} to send the file to {PERSON}?",
    "Please email {PERSON} about my order",
    "Name: {PERSON} City: {GPE} Employer: {ORG}",
    "Spoke with {PERSON} at {ORG} about the refund",
    "Has anyone been to {GPE}? Is it cheaper than {GPE}?",
    "{PERSON}",
)
"""Messages and forms, of which the corpora have few."""
_FRAMED_SHARE = 0.015


class Varier:
    """Draws each distinct name equally often, so that rare names are learnt."""

    def __init__(self, docs: Iterable[Doc], seed: int) -> None:
        self._chance = random.Random(seed)
        found: dict[tuple[str | None, bool], dict[str, None]] = defaultdict(dict)
        for doc in docs:
            for span in doc.spans:
                name = doc.text[slice(*core(span))]
                if span.label in _SWAPPED and name[0].isupper() and len(name.split()) <= 6:
                    found[span.label, " " in name][name] = None
        self._names = {key: list(names) for key, names in found.items()}

    def copy(self, docs: Sequence[Doc]) -> Iterator[Doc]:
        """Every document once, varied. Some are joined, as users also give whole paragraphs."""
        chance, pieces = self._chance, list[Piece]()
        for doc in chance.sample(docs, len(docs)):
            pieces += self._swapped(doc) if chance.random() < _SWAP_SHARE else pieces_of(doc)
            if chance.random() < _PASSAGE_SHARE:
                pieces.append((" ", None))
                continue
            yield self._finished(pieces)
            pieces = []
            if chance.random() < _FRAMED_SHARE:
                yield self._finished(self._framed())

    def _name(self, label: str, several_words: bool) -> str:
        return self._chance.choice(self._names[label, several_words])

    def _swapped(self, doc: Doc) -> Iterator[Piece]:
        for text, label in pieces_of(doc):
            if label in _SWAPPED and text[0] not in "@#":
                start, end = core(Span(0, len(text), label, text))
                text = text[:start] + self._name(label, " " in text[start:end]) + text[end:]
            yield text, label

    def _framed(self) -> Iterator[Piece]:
        for at, part in enumerate(re.split(r"[{}]", self._chance.choice(_FRAMES))):
            yield (self._name(part, self._chance.random() < 0.6), part) if at % 2 else (part, None)

    def _finished(self, pieces: Iterable[Piece]) -> Doc:
        chance = self._chance
        recase = chance.choices(list(_CASES), list(_CASES.values()))[0]
        tokenised, text, spans = chance.random() < 0.25, "", []
        for piece, label in pieces:
            piece = recase(piece)
            if tokenised and MENTION.fullmatch(piece):
                text, piece = text + "@ ", piece[1:]
            if label is not None:
                spans.append(Span(len(text), len(text) + len(piece), label, piece))
            text += piece
        if chance.random() < 0.1 and len(text) > max([1, *(span.end for span in spans)]):
            text = text.removesuffix(".")
        return Doc(text, spans)

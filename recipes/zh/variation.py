"""Copies of labelled texts with other names, and with the symbols and Latin words of chat."""

import random
import re
import string
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spanwise import Doc, Phrase, Span
from spanwise.doc import in_order

_EMOJI = [*map(chr, range(0x1F600, 0x1F645)), *"👍🙏🎉🔥💪✨🌹💯★☆♥→~", "❤️", "👍🏻", "🇨🇳"]
_HYPHENATED = ["Wi-Fi", "wi-fi", "e-mail", "Type-C", "T-shirt", "Hi-Fi", "K-pop", "COVID-19"]
_DOMAINS = ["com", "cn", "com.cn", "org", "net", "edu.cn", "io"]
_QUOTES = [str.maketrans("「」『』“”", marks) for marks in ("“”‘’“”", "「」『』「」", '""\'\'""')]
_CLAUSE_ENDS = set("，。！？；,!?")
_LATIN = re.compile("[A-Za-z0-9]")
_SWAP_SHARE = 0.5
_CHAT_SHARE = 0.06
_CLAUSE_SHARE = 0.08


class Piece(NamedTuple):
    """A stretch that no word or entity leaves, with the spans and phrases inside it."""

    text: str
    spans: Sequence[tuple[int, int, str | None, bool]] = ()
    phrases: Sequence[tuple[int, int, str]] = ()
    name: str | None = None
    """The label of an entity that is all of it."""


def _token(text: str, tag: str, flag: str) -> Piece:
    return Piece(text, [(0, len(text), tag, True)], [(0, len(text), flag)])


def pieces(doc: Doc) -> list[Piece]:
    items = [*doc.spans, *doc.phrases]
    inner = {at for each in items for at in range(each.start + 1, each.end)}
    starts = [at for at in range(len(doc.text)) if at not in inner]
    found = [Piece(doc.text[a:b], [], []) for a, b in zip(starts, [*starts[1:], None], strict=True)]
    number = {at: index for index, at in enumerate(starts)}
    for at in sorted(inner):
        number[at] = number[at - 1]
    for span in doc.spans:
        own, base = number[span.start], starts[number[span.start]]
        found[own].spans.append((span.start - base, span.end - base, span.label, span.is_word))
        if not span.is_word and span.text == found[own].text:
            found[own] = found[own]._replace(name=span.label)
    for phrase in doc.phrases:
        own, base = number[phrase.start], starts[number[phrase.start]]
        found[own].phrases.append((phrase.start - base, phrase.end - base, phrase.label))
    return found


class Varier:
    """Draws each distinct name equally often, so that rare names are learnt."""

    def __init__(self, texts: Sequence[list[Piece]], seed: int) -> None:
        self._chance = random.Random(seed)
        names: dict[str, dict[str, Piece]] = defaultdict(dict)
        for piece in (piece for text in texts for piece in text if piece.name):
            names[piece.name][piece.text] = piece
        self._names = {label: list(own.values()) for label, own in names.items()}

    def copy(self, text: list[Piece], *, swap: bool) -> Doc:
        chance = self._chance
        if swap:
            text = [self._swapped(piece) for piece in text]
        if chance.random() < _CLAUSE_SHARE:
            text = self._clause(text)
        if chance.random() < _CHAT_SHARE:
            text = list(self._with_chat(text))
        whole, spans, phrases, base = "".join(piece.text for piece in text), [], [], 0
        whole = whole.translate(chance.choices(_QUOTES, [7, 2, 1])[0])
        for piece in text:
            for a, b, label, is_word in piece.spans:
                own = whole[base + a : base + b]
                spans.append(Span(base + a, base + b, label, own, is_word=is_word))
            for a, b, flag in piece.phrases:
                phrases.append(Phrase(base + a, base + b, flag, whole[base + a : base + b]))
            base += len(piece.text)
        return Doc(whole, in_order(spans), phrases=phrases)

    def _swapped(self, piece: Piece) -> Piece:
        if piece.name is None or self._chance.random() > _SWAP_SHARE:
            return piece
        return self._chance.choice(self._names[piece.name])

    def _clause(self, text: list[Piece]) -> list[Piece]:
        """One clause without its punctuation, as titles and queries are written."""
        ends = [-1, *(at for at, piece in enumerate(text) if piece.text in _CLAUSE_ENDS), len(text)]
        at = self._chance.randrange(len(ends) - 1)
        clause = text[ends[at] + 1 : ends[at + 1]]
        return clause if any(piece.spans for piece in clause) else text

    def _with_chat(self, text: list[Piece]) -> Iterator[Piece]:
        chance = self._chance
        padded = [Piece("中"), *text, Piece(""), Piece("")]
        for at in range(len(text) + 1):
            before, piece, after = padded[at : at + 3]
            if _LATIN.search(before.text[-1:] + after.text[:1] + piece.text):
                yield piece
                continue
            if piece.text in _CLAUSE_ENDS or not piece.text:
                yield from self._aside() if chance.random() < 0.5 else ()
            is_noun = [span[2] for span in piece.spans] == ["NOUN"] and len(piece.text) > 1
            if is_noun and after.text not in ("", *_CLAUSE_ENDS) and chance.random() < 0.15:
                padded[at + 1] = piece = self._latin()
            yield piece

    def _aside(self) -> list[Piece]:
        chance = self._chance
        emoji = [_token(chance.choice(_EMOJI), "SYM", "x")] * chance.randint(1, 3)
        slang = _token(self._letters(2, 5), "X", "eng")
        return chance.choice([emoji, emoji, [*emoji, slang], [slang, *emoji], [self._address()]])

    def _latin(self) -> Piece:
        if self._chance.random() < 0.5:
            return self._address()
        return _token(self._chance.choice(_HYPHENATED), "X", "eng")

    def _address(self) -> Piece:
        chance = self._chance

        def name() -> str:
            more = [
                "",
                "",
                "",
                str(chance.randrange(10_000)),
                chance.choice("._-") + self._letters(),
            ]
            return self._letters() + chance.choice(more)

        host = f"{chance.choice([name(), name(), '163', 'qq'])}.{chance.choice(_DOMAINS)}"
        if chance.random() < 0.45:
            return _token(
                f"{chance.choice([name(), name(), chance.randrange(10**9)])}@{host}", "X", "x"
            )
        start = chance.choice(["www.", "http://", "https://", "https://www.", "http://www."])
        path = "".join(f"/{name()}" for _ in range(chance.randrange(3)))
        query = f"?{self._letters(1, 3)}={chance.choice([name(), chance.randrange(999)])}"
        return _token(start + host + path + (query if chance.random() < 0.25 else ""), "X", "x")

    def _letters(self, fewest: int = 1, most: int = 8) -> str:
        size = self._chance.randint(fewest, most)
        return "".join(self._chance.choices(string.ascii_lowercase, k=size))

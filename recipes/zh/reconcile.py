"""Make both grains of words from the teacher's answer, and from jieba's and spaCy's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from pathlib import Path

import jieba
import regex

from recipes.zh.teacher import ADDRESS, EMOJI, PREFIX, SUFFIX
from spanwise import Doc, Phrase, Span
from spanwise.doc import in_order
from spanwise.text.normalise import normalise
from spanwise.text.symbols import side

_HAN = regex.compile(r"\p{Han}+")
_MARKS = regex.compile(r"([—…―─])\1+|\.{3,}|。{3,}")
_PUNCTUATION = regex.compile(r"[^\P{P}%％‰#@&/]+")
_NUMBER = regex.compile(r"[\d〇○零一二三四五六七八九十]+")
_SURE = 0.8
_FLAGS = {"NOUN": "n", "PROPN": "nz", "VERB": "v", "AUX": "v", "ADJ": "a", "ADV": "d", "NUM": "m"}
_FLAGS |= {"PRON": "r", "DET": "r", "ADP": "p", "CCONJ": "c", "SCONJ": "c", "PART": "u"}
_FLAGS |= {PREFIX: "a", SUFFIX: "n", "PER": "nr", "LOC": "ns", "ORG": "nt"}
_FINER = {"n": "t f q r", "p": "f", "u": "y", "d": "c", "c": "d", "x": "y", "r": "m"}
"""The flags of jieba's word list that are taken where the teacher's tag does not rule them out."""


def simplified(text: str) -> str:
    return _HAN.sub(lambda found: normalise(found[0], simplify=True), text)


def word(text: str, start: int, end: int, label: str | None, score: float | None = None) -> Span:
    return Span(start, end, label, text[start:end], score, is_word=True)


def mended(text: str, words: Iterable[Span], entities: Iterable[Span]) -> Doc:
    """Addresses, emoji and punctuation are words of their own, whatever the teacher says."""
    patterns = (ADDRESS, "X"), (EMOJI, "SYM"), (_MARKS, "PUNCT")
    owner: list[Span | None] = [None] * len(text)
    fixed = [word(text, *m.span(), tag) for p, tag in patterns[::-1] for m in p.finditer(text)]
    for span in *words, *fixed:
        owner[span.start : span.end] = [span] * (span.end - span.start)
    cuts = [
        at
        for at in range(1, len(text))
        if owner[at] is not owner[at - 1] or side(text[at]) * side(text[at - 1]) < 0
    ]
    pieces = [
        word(text, start, end, _tag(text[start:end], whole), whole.score)
        for start, end in pairwise([0, *cuts, len(text)])
        if (whole := owner[start]) is not None
    ]
    starts = {each.start for each in pieces if each.label not in ("PUNCT", "SYM")}
    ends = {each.end for each in pieces if each.label not in ("PUNCT", "SYM")}
    named = (e for e in entities if e.start in starts and e.end in ends and "@" not in e.text)
    return Doc(text, in_order([*pieces, *named]))


def _tag(piece: str, whole: Span) -> str | None:
    if _PUNCTUATION.fullmatch(piece):
        return "PUNCT"
    return "X" if whole.label == "PUNCT" and piece.isalnum() else whole.label


class Opinions:
    """Where spaCy's and jieba's words start in one text."""

    def __init__(self, text: str, spacy_starts: Iterable[int]) -> None:
        self.plain = simplified(text)
        self.spacy = {*spacy_starts, len(text)}
        self.jieba = {0, *(end for _, _, end in jieba.tokenize(self.plain))}

    def contradict(self, span: Span) -> bool:
        """Whether both end a word inside one that the teacher is unsure of."""
        inner = set(range(span.start + 1, span.end))
        return (span.score or 1) < _SURE and bool(inner & self.spacy & self.jieba & self._han(span))

    def _han(self, span: Span) -> set[int]:
        return set(range(span.start, span.end)) if _HAN.fullmatch(span.text) else set()


def with_ordinary_words(doc: Doc, opinions: Opinions) -> Doc:
    """They are its phrases, with jieba's flags. Affixes get GSD's own tag again."""
    names = {(each.start, each.end): each.label for each in doc.entities}
    phrases, before = [], ""
    for group in _groups(doc.words, names, opinions):
        start, end = group[0].start, group[-1].end
        before = _flag(group, opinions.plain[start:end], names.get((start, end)), before)
        phrases.append(Phrase(start, end, before, doc.text[start:end]))
    spans = [replace(s, label="PART") if s.label in (PREFIX, SUFFIX) else s for s in doc.spans]
    return Doc(doc.text, [replace(span, score=None) for span in spans], phrases=phrases)


def _groups(
    words: Sequence[Span], names: dict[tuple[int, int], str | None], opinions: Opinions
) -> Iterator[list[Span]]:
    group = [words[0]]
    for left, right in pairwise(words):
        is_name = names.get((left.start, right.end)) == "PER" and right.end - left.start <= 4
        if not (_may_join(left, right) and (is_name or _joins(left, right, opinions))):
            yield group
            group = []
        group.append(right)
    yield group


def _may_join(left: Span, right: Span) -> bool:
    return left.end == right.start and left.text[-1].isalnum() and right.text[0].isalnum()


def _joins(left: Span, right: Span, opinions: Opinions) -> bool:
    """Two of the three must say so: spaCy, jieba, and the teacher's tags.

    A suffix always joins a word of several characters.
    """
    if right.label == SUFFIX and len(left.text) > 1:
        return True
    is_affix = left.label == PREFIX or right.label == SUFFIX
    is_date = bool(_NUMBER.fullmatch(left.text)) and right.text in "年月日号時时點点"
    votes = right.start not in opinions.spacy, right.start not in opinions.jieba
    return sum(votes) + (is_affix or is_date) >= 2


def _flag(group: Sequence[Span], plain: str, name: str | None, before: str) -> str:
    listed, tags = _listed_flags().get(plain, ""), [each.label for each in group]
    if name is not None:
        return _FLAGS[name]
    if len(group) > 1 and tags[0] == "NUM":
        return "t" if plain[-1] in "年月日号时点" else "m"
    if len(group) > 1 and listed[:1] in tuple("nvadmrpctf"):
        return listed[0]
    flag = _FLAGS.get((tags[0] if tags[0] in ("VERB", "PRON", "DET") else tags[-1]) or "", "x")
    if plain in tuple("的了着过地得之") and tags[0] in ("AUX", "PART", "SCONJ"):
        return "u"
    if flag == "n" and before == "m" and len(plain) == 1:
        return "q"
    if plain.isascii() and plain[0].isalpha() and plain.replace("-", "").isalnum():
        return "eng"
    return listed if listed in _FINER.get(flag, "").split() else flag


@cache
def _listed_flags() -> dict[str, str]:
    lines = Path(jieba.__file__).with_name("dict.txt").read_text("utf-8").splitlines()
    return {entry: flag for entry, _, flag in map(str.split, lines)}

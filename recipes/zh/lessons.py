"""What the tables learn: the ordinary words of ``zh``, mended with jieba's word list."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import jieba
import regex

import spanwise
from spanwise.text.normalise import normalise

Word = tuple[int, int, str]
"""A start, an end and a label."""

_NAMES = {"PER": "nr", "LOC": "ns", "ORG": "nt"}
_HAN = regex.compile(r"\p{Han}+")
_MIXED = regex.compile(r"(?|(\d*[A-Za-z]+)\p{Han}{2,}|(\p{Han}{2,})[A-Za-z]+\d*)")
_LATIN = regex.compile(r"\d*[A-Za-z][A-Za-z\d]*")
_PLACE_SHARE = 0.05
"""A word is a place if a province or a city of its name has this share of its count, or more."""
_COMMON = 20_000
"""The count from which a character is a function word."""
_KNOWN = 100
"""The count from which a listed name or term is known."""
_NAME_SHARE = 0.03
"""The least ratio of a known name's count to the geometric mean of its halves' counts."""
_TERM_LIFT = 2000
"""How many times as common a known term must be as its halves would make it by chance."""
_SWAP_SHARE, _NEW_SHARE, _NEW_NAME_SHARE = 0.4, 0.15, 0.5
_RIVAL_SHARES = 0.01, 0.4
"""For most words, and for those that start with a digit."""
_SHARED_FLAGS = set("acdmnpqruv")
_PARTICLES = {"的": "uj", "了": "ul", "着": "uz", "著": "uz", "过": "ug", "地": "uv", "得": "ud"}
_OWN_FLAGS = {("u", word): flag for word, flag in _PARTICLES.items()} | {("v", "在"): "p"}
"""For the teacher's flag and a word, the flag that jieba gives that word."""
_FINER = {("n", "vn"): "vn", ("n", "s"): "s", ("f", "s"): "s"}
"""For the teacher's flag and the list's, a flag of the list that the teacher does not have."""


class Answer(NamedTuple):
    """What ``zh`` says of a text."""

    text: str
    words: list[Word]
    entities: list[Word]
    proper: list[int]
    """Where the fine words start that are proper nouns."""


@cache
def listed() -> dict[str, tuple[int, str]]:
    """The count and the tag of each of jieba's words."""
    lines = Path(jieba.__file__).with_name("dict.txt").read_text("utf-8").splitlines()
    return {word: (int(count), tag) for word, count, tag in map(str.split, lines)}


def answers(texts: Sequence[str], teacher: str = "zh") -> Iterator[Answer]:
    fine, ordinary = (spanwise.load(teacher, grain=g).pipe(texts) for g in ("fine", "ordinary"))
    for text, own, coarse in zip(texts, fine, ordinary, strict=True):
        proper = [word.start for word in own.words if word.label == "PROPN"]
        yield Answer(text, triples(coarse.words), triples(own.entities), proper)


def triples(spans: Iterable[spanwise.Span]) -> list[Word]:
    return [(span.start, span.end, span.label) for span in spans]


def invented(real: Sequence[Answer]) -> Iterator[str]:
    """Texts with some words swapped for others of the same tag, until each listed word is used.

    Some are made up of two listed ones, and some get a character after them that makes a rival word
    with their last. They all show the student what the teacher does where real text rarely goes.
    """
    chance, waiting = random.Random(0), defaultdict(list)
    for word, (_, tag) in listed().items():
        waiting[tag].append(word)
    rivals = defaultdict(list)
    for word in (
        word for word, (count, _) in listed().items() if len(word) == 2 and count >= _KNOWN
    ):
        rivals[word[0]].append(word[1])
    for words in waiting.values():
        chance.shuffle(words)

    lists = {tag: [word for word in words if len(word) > 1] for tag, words in waiting.items()}

    def swapped(word: str) -> str:
        tag = listed().get(word, (0, "nr"))[1] if _HAN.fullmatch(word) and len(word) > 1 else ""
        if tag[:1] == "n" and chance.random() < (_NEW_NAME_SHARE if tag != "n" else _NEW_SHARE):
            left, right = chance.choices(lists[tag], k=2)
            at = chance.randrange(1, len(left))
            return left[:at] + right[-min(len(left) - at, len(right) - 1) :]
        tag = listed().get(word, (0, ""))[1] if len(word) > 1 else ""
        tag = tag if waiting[tag] or tag[:1] not in ("n", "v", "a") else chance.choice("nnnilv")
        return waiting[tag].pop() if waiting[tag] and chance.random() < _SWAP_SHARE else word

    for answer in chance.sample(real, len(real)):
        plain = normalise(answer.text, simplify=True)
        words = [plain[a:b] for a, b in pairwise([0, *(end for _, end, _ in answer.words)])]
        others = list(map(swapped, words))
        for at, word in enumerate(others[:-1]):
            share = _RIVAL_SHARES[word[:1].isdigit()] * (len(word) > 1)
            if rivals[word[-1]] and chance.random() < share:
                others[at] += chance.choice(rivals[word[-1]])
        if sum(map(str.__ne__, words, others)) > len(words) / 12:
            yield "".join(others)


@cache
def known_words() -> dict[str, str]:
    """The listed names and terms whose halves hold together, with their tags."""
    total = sum(count for count, _ in listed().values())

    def is_known(word: str, count: int, tag: str) -> bool:
        halves = [(word[:at], word[at:]) for at in range(2, len(word) - 1)]
        entries = [[listed().get(half, (1, "")) for half in pair] for pair in halves]
        chance = max(left[0] * right[0] for left, right in entries)
        if tag in ("n", "nz"):
            return len(word) == 4 and count * total >= _TERM_LIFT * chance
        is_proper = tag == "ns" or any(left[1] in ("ns", "nr", "nz") for left, _ in entries)
        return is_proper and count >= _NAME_SHARE * math.sqrt(chance)

    return {
        word: tag
        for word, (count, tag) in listed().items()
        if count >= _KNOWN and tag in ("n", "nz", "ns", "nt") and 4 <= len(word) <= 8
        if is_known(word, count, tag)
    }


def mended(answer: Answer) -> list[Word]:
    """The teacher's words, with known ones whole and with pairs of function words apart."""
    plain = normalise(answer.text, simplify=True)
    words = [piece for word in answer.words for piece in _apart(plain, *word)]
    if not any(plain[at : at + 4] in _openings() for at in range(len(plain) - 3)):
        return words
    path = [(a, b, word) for word, a, b in jieba.tokenize(plain, HMM=False)]
    common = {0, *(end for _, end, _ in words)} & {0, *(end for _, end, _ in path)}
    for low, high in pairwise(sorted(common)):
        own = [each for each in path if low <= each[0] < high]
        is_plain = _HAN.fullmatch(plain, low, high) and all(b - a > 1 for a, b, _ in own)
        if is_plain and any(word in known_words() for _, _, word in own):
            new = [(a, b, known_words().get(word, "")) for a, b, word in own]
            words = sorted([*(each for each in words if not low <= each[0] < high), *new])
    return words


@cache
def _openings() -> set[str]:
    return {word[:4] for word in known_words()}


def _apart(plain: str, start: int, end: int, flag: str) -> list[Word]:
    """Part a Latin word from a Chinese one, and the pairs such as 都是 that GSD alone joins."""
    word = plain[start:end]
    if word not in listed() and (mixed := _MIXED.fullmatch(word)):
        return [(start, start + mixed.end(1), ""), (start + mixed.end(1), end, "")]
    if len(word) != 2 or word in listed() or not _HAN.fullmatch(word):
        return [(start, end, flag)]
    entries = [listed().get(each, (0, "")) for each in word]
    are_common = min(entries)[0] >= _COMMON
    if flag in ("a", "c", "r") or (are_common and flag in ("v", "d", "p", "m")):
        tags = (tag if tag in _SHARED_FLAGS else "" for _, tag in entries)
        return [(at, at + 1, tag) for at, tag in enumerate(tags, start)]
    return [(start, end, flag)]


class Flags:
    """Makes flags agree with the teacher's entities, and with the list where it knows a name."""

    def __init__(self, taught: Iterable[Answer]) -> None:
        votes = Counter[str]()
        for answer in taught:
            plain = normalise(answer.text, simplify=True)
            names = {*answer.proper, *(start for start, _, _ in answer.entities)}
            for start, end, _ in answer.words:
                votes[plain[start:end]] += 1 if start in names else -1
        self._names = {
            word: tag
            for word, (_, tag) in listed().items()
            if tag in ("ns", "nt") and len(word) > 1 and votes[word] > 0
        }
        for word, (count, tag) in listed().items():
            name = word[:-1]
            if tag == "ns" and word[-1] in "省市" and len(name) > 1 and count >= _KNOWN / 4:
                share = count / listed().get(name, (1,))[0]
                is_place = share >= _PLACE_SHARE and (share <= 1 or votes[name] > 0)
                self._names |= dict.fromkeys([name, word] * is_place, "ns")

    def word_list(self) -> str:
        """jieba's list, in which each known name has its flag as its tag."""
        rows = (
            (word, count, self._names.get(word, tag)) for word, (count, tag) in listed().items()
        )
        return "".join(f"{word} {count} {tag}\n" for word, count, tag in rows)

    def of(self, answer: Answer, words: Iterable[Word]) -> Iterator[Word]:
        plain = normalise(answer.text, simplify=True)
        whole = {(a, b): _NAMES[label] for a, b, label in answer.entities}
        around = {at: flag for (a, b), flag in whole.items() for at in range(a, b)}
        for start, end, flag in words:
            word = plain[start:end]
            if name := self._names.get(word) or whole.get((start, end)):
                flag = name
            elif start in answer.proper and around.get(start) in ("nr", "ns"):
                flag = around[start]
            elif _LATIN.fullmatch(word):
                flag = "eng"
            elif len(word) > 1:
                flag = _FINER.get((flag, listed().get(word, (0, ""))[1]), flag)
            yield start, end, _OWN_FLAGS.get((flag, word), flag)

"""The personal data that has a fixed form: addresses, and numbers that can be validated.

A candidate is tried at every place where one can start, and then each of its prefixes, so that a
number is found whatever stands beside it: ``12 4111 1111 1111 1111 12 27``. That needs
lookaround, which RE2 lacks. Bounded and possessive repeats keep these expressions linear.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import regex

from spanwise.errors import ConfigError
from spanwise.rules import validators
from spanwise.rules.search_form import SearchedText
from spanwise.text.units import UNSPACED, Offsets

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_LOCAL = rf"[{_LETTER}_.%+'\-]"
_HOST = rf"[{_LETTER}_\-]"
_DOMAIN = rf"(?:(?:{_HOST}++\.)+(?=\p{{L}}){_HOST}+(?<!-)|(?:[{UNSPACED}]++\.)+\p{{L}}{{2,3}})"
_GAP = r"(?:[ \t]{0,2}[\-.\u2012-\u2015\u2212][ \t]{0,2}|\s{1,3})"
_PHONE_GAP = rf"(?:{_GAP}|/|{_GAP}?[(（]|[)）]{_GAP}?)"
_START = r"(?<!\d)(?<!\b0\.)"
"""Not inside a number, nor in the digits of a fraction."""

_EMAIL = rf"""
    (?: (?:\G|(?<!{_LOCAL})) [.'\-]*+ \K (?:(?!%40){_LOCAL})++ | (?<![{UNSPACED}]) [{UNSPACED}]++ )
    (?: (?:@|%40) {_DOMAIN} )+
"""
_CARD = rf"""
    {_START} (?=2[2-7]|[3-9])
    (?: \d{{13,19}}+ | \d{{4,8}}+ (?:{_GAP}\d{{4,15}}+){{1,3}} (?:{_GAP}\d{{1,3}}+)? ) (?!\d)
"""
_PHONE = rf"""
    (?:[(（](?=\+?\d{{1,6}}[)）]))? (?:\+[ ]?[(（]?|{_START}) (?=(?:\d\D{{0,5}}){{7}})
    \d{{1,17}}+ (?:{_PHONE_GAP}\d\b){{0,2}} (?:{_PHONE_GAP}\d{{2,12}}+){{0,6}} (?:-\d)? (?!\d)
"""
_IBAN = rf"(?i) [a-z]{{2}}\d\d (?:{_GAP}?[a-z\d]){{11,30}}"
_IP = r"""(?i)
    (?<!\d\.?) \d{1,3} (?:\.\d{1,3}){3} (?!\d|\.\d\b|\.\d+\.\d)
  | (?<![a-z\d]) (?=[:a-f]{0,20}\d) (?=[:a-f\d]{0,20}[a-f\d]{3})
    [a-f\d]{0,4} (?::[a-f\d]{0,4}){2,7} (?:\.\d{1,3}){0,3} (?![a-z\d])
"""
_SSN = rf"""(?i)
    {_START} \d{{3}} (?P<gap>{_GAP}) \d\d (?P=gap) \d{{4}} (?!\d)
  | (?=\d{{9}}) (?<=(?:ss[n\#]|\bi?tin\b|social\ security)\D{{0,30}}) \d{{9}} (?!\d)
"""
_CHINESE_ID = rf"(?i) {_START} [1-9]\d{{5}} (?:{_GAP}?\d{{4}}){{2}} {_GAP}?\d{{3}}[\dx] (?!\d)"
_PREFIX_END = regex.compile(r"(?r)(?<=[A-Za-z])|(?<=\d)(?!\d)|$")
_AMERICAN_PHONE = regex.compile(
    r"(?:1[-. ])?(?:\(\d{3}\) ?\d{3}[-. ]|\d{3}-\d{3}-|\d{3}\.\d{3}\.)\d{4}"
    r"|[2-9]\d\d-\d\d(?!00)\d\d"
)
"""These groupings mean a telephone number even if it has no area code, or was never issued."""


class Recogniser(NamedTuple):
    """``candidates`` finds the longest text that could be one. Without a check, each is one."""

    label: str
    candidates: regex.Pattern[str]
    check: Callable[[str], bool] | None = None

    def find(self, text: str) -> Iterator[Offsets]:
        covered = 0
        for match in self.candidates.finditer(text, overlapped=self.check is not None):
            start, candidate = match.start(), match[0]
            if self.check is None:
                yield match.span()
                continue
            for prefix in _PREFIX_END.finditer(candidate):
                if start + prefix.end() <= covered:
                    break
                if self.check(candidate[: prefix.end()]):
                    covered = start + prefix.end()
                    yield start, covered
                    break


LABELS = ("EMAIL", "IBAN", "CN_ID", "CARD", "SSN", "IP", "PHONE")
"""Where two kinds match the same text, the earlier one names it."""


@lru_cache(maxsize=16)
def recognisers(labels: tuple[str, ...], phone_regions: tuple[str, ...]) -> list[Recogniser]:
    if unknown := sorted(set(labels) - set(LABELS)):
        raise ConfigError(f"{unknown[0]!r:.40} is not built in. Choose from {', '.join(LABELS)}.")
    if "PHONE" in labels:
        _check_regions(phone_regions)
    kinds = {
        "EMAIL": (_EMAIL, None),
        "IBAN": (_IBAN, _is_iban),
        "CN_ID": (_CHINESE_ID, validators.is_chinese_id),
        "CARD": (_CARD, _is_card),
        "SSN": (_SSN, validators.is_ssn),
        "IP": (_IP, validators.is_ip_address),
        "PHONE": (_PHONE, partial(_is_phone, regions=phone_regions)),
    }
    flags = regex.VERBOSE | regex.VERSION1
    chosen = ((label, *kinds[label]) for label in LABELS if label in labels)
    return [Recogniser(label, regex.compile(each, flags), check) for label, each, check in chosen]


def find_personal_data(text: str, kinds: Iterable[Recogniser]) -> Iterator[tuple[int, int, str]]:
    """The start, end and label of each match. Matches may overlap."""
    searched = SearchedText(text)
    if regex.search(r"[\d@]", searched.text):
        for kind in kinds:
            for start, end in searched.in_original(list(kind.find(searched.text))):
                yield start, end, kind.label


def _is_card(text: str) -> bool:
    return 13 <= len(validators.compact(text)) <= 19 and validators.passes_luhn(text)


def _is_iban(text: str) -> bool:
    return len(validators.compact(text)) >= 15 and validators.is_iban(text)


def _is_phone(text: str, regions: Sequence[str]) -> bool:
    if not 7 <= len(validators.compact(text)) <= 17:
        return False
    if "/" in text and not text.lstrip("(（").startswith(("+", "0")):
        return False  # a date: only Europe's numbers, which start so, have a slash
    if "US" in regions and _AMERICAN_PHONE.fullmatch(text):
        return True
    return validators.is_phone_number(" ".join(text.split()), regions)


def _check_regions(regions: Sequence[str]) -> None:
    from phonenumbers import SUPPORTED_REGIONS

    if unknown := sorted(set(regions) - SUPPORTED_REGIONS):
        raise ConfigError(f"{unknown[0]!r:.40} is no region. Give a country's code, such as DE.")

"""Find the numbers that can be checked: of cards, accounts, people, telephones and machines.

A candidate is tried at every place where one can start, and then each of its prefixes, so that a
number is found whatever stands beside it: ``12 4111 1111 1111 1111 12 27``. That needs
lookaround, which RE2 lacks. Bounded and possessive repeats keep these expressions linear.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import NamedTuple

import regex

from spanwise.redaction.evidence import CHECKED, DOUBTFUL, PLAUSIBLE, Form, weighed
from spanwise.rules import telephones, validators
from spanwise.rules.validators import compact

_GAP = r"(?:[ \t]{0,2}[\-.\u2012-\u2015\u2212][ \t]{0,2}|\s{1,3})"
_PHONE_GAP = rf"(?:{_GAP}|/|{_GAP}?[(（]|[)）]{_GAP}?)"
_START = r"(?<!\d)(?<!\b0\.)"
"""Not inside a number, nor in the digits of a fraction."""

_CARD = rf"""
    {_START} (?=2[2-7]|[3-9])
    (?: \d{{13,19}}+ | \d{{4,8}}+ (?:{_GAP}\d{{4,15}}+){{1,3}} (?:{_GAP}\d{{1,3}}+)? ) (?!\d)
"""
_PHONE = rf"""
    (?:[(（](?=\+?\d{{1,6}}[)）]))?
    (?: \+[ ]?[(（]? \d{{1,17}}+ (?:{_PHONE_GAP}\d{{1,12}}+){{0,8}}
      | {_START} (?=(?:\d\D{{0,5}}){{7}})
        \d{{1,17}}+ (?:{_PHONE_GAP}\d\b){{0,2}} (?:{_PHONE_GAP}\d{{2,12}}+){{0,6}} (?:-\d)? )
    (?!\d)
"""
_SSN = rf"{_START} \d{{3}} (?: (?P<gap>{_GAP}) \d\d (?P=gap) | \d\d ) \d{{4}} (?!\d)"
_CHINESE_ID = (
    rf"(?i) {_START} [1-9]\d{{5}} (?:{_GAP}?\d{{4}}){{2}} (?:{_GAP}?\d{{3}}[\dx]|\d) (?!\d)"
)

_DIGITS = re.compile(r"[0-9](?:[^\w\x00]{0,5}+[0-9]){6,}+")
"""Seven digits or more that stand close together, as those of each kind above do."""
_IP_ALONE = re.compile(r"\d{1,3}(?:\.\d{1,3}){3}(?::\d{1,5})?")
_MARGIN = 4
_DATE_OR_TIME = re.compile(
    r"""(?x) (?<![\d+]) (?<!\d[-/.])
    (?: (?:19|20)\d\d ([-/.]) [01]?\d \1 [0-3]?\d | [0-3]?\d ([-/.]) [0-3]?\d \2 (?:19|20)\d\d
      | [0-2]?\d:[0-5]\d (?::[0-6]\d (?:[.,]\d{1,9})?)? ) (?![-/.]?\d)"""
)
_PREFIX_END = regex.compile(r"(?r)(?<=[\dXx])(?![\dXx])")
_USUAL_CARD = re.compile(r"\d{4}(?:\D{1,5}\d{4}){3}(?:\D{1,5}\d{3})?|\d{4}\D+\d{6}\D+\d{4,5}")
_USUAL_LENGTH = re.compile(r"\d{15,16}|4\d{12}|3[068]\d{12}|62\d{15,17}")
_AMERICAN_PHONE = re.compile(
    r"(?:1[-. ])?(?:\(\d{3}\)[- ]?\d{3}[-. ]|\d{3}-\d{3}-|\d{3}\.\d{3}\.)\d{4}"
    r"|[2-9]\d\d-\d\d(?!00)\d\d"
)
"""These groupings mean a telephone number even if it has no area code, or was never issued."""
_EXTENSION = re.compile(
    r"(?i),? ?(?:x|(?:ext|extension|poste|durchwahl)\.?:? ?|转|分机)\d{1,6}(?!\d)"
)

_IBAN_START = re.compile(r"[0-9](?<=[A-Za-z]{2}[0-9])[0-9]")
_IP_SIGN = re.compile(r"\.\d{1,3}\.\d{1,3}\.\d|:(?:[A-Fa-f\d]{0,4}:){3}|::")
_IP = regex.compile(
    r"""(?ix)
    (?<!\d\.?) \d{1,3} (?:\.\d{1,3}){3} (?!\d|\.\d\b|\.\d+\.\d)
  | (?<![a-z\d]) (?=[:a-f]{0,20}\d) (?=[:a-f\d]{0,20}[a-f\d]{3})
    [a-f\d]{0,4} (?::[a-f\d]{0,4}){2,7} (?:\.\d{1,3}){0,3} (?![a-z\d])
    """
)
_IP_BEFORE = regex.compile(r"(?r)[A-Za-z\d.:]*")
_IP_AFTER = re.compile(r"[A-Za-z\d.:]*")
_PRODUCT = re.compile(r"(?:\b[A-Z][A-Za-z]+/|[=<>~]=|[a-z]@v)\Z")
"""What stands before a version of four parts, as in ``Chrome/120.0.0.0``."""


class Recogniser(NamedTuple):
    """``candidates`` finds the longest text that could be a number of at least so many ``digits``.

    ``grade`` gives the probability of such a text or of its start, which is 0 if it needs a cue,
    and ``None`` if it cannot be one.
    """

    label: str
    digits: int
    candidates: regex.Pattern[str]
    grade: Callable[[str], float | None]

    def find(self, text: str) -> Iterator[Form]:
        """At each place, the longest number that passes its check, or else the longest at all."""
        passed = failed = 0
        for match in self.candidates.finditer(text, overlapped=True):
            start, candidate, longest = match.start(), match[0], None
            for prefix in _PREFIX_END.finditer(candidate):
                if (end := start + prefix.end()) <= passed or end - start < self.digits:
                    break
                if (probability := self.grade(candidate[: prefix.end()])) is None:
                    continue
                form = Form(start, end, self.label, probability)
                if probability > DOUBTFUL:
                    longest, passed = form, end if start >= passed else passed
                    break
                if longest is None and start >= max(passed, failed):
                    longest, failed = form, end
            if longest is not None:
                yield longest


@lru_cache(maxsize=16)
def recognisers(kinds: frozenset[str], regions: tuple[str, ...]) -> list[Recogniser]:
    if "PHONE" in kinds and regions != validators.PHONE_REGIONS:
        telephones.check_regions(regions)
    every = (
        ("CN_ID", 15, _CHINESE_ID, _chinese_id),
        ("CARD", 13, _CARD, _card),
        ("SSN", 9, _SSN, _ssn),
        ("PHONE", 7, _PHONE, partial(_phone, regions=regions)),
    )
    return [
        Recogniser(label, digits, regex.compile(each, regex.VERBOSE | regex.VERSION1), grade)
        for label, digits, each, grade in every
        if label in kinds
    ]


def find(text: str, kinds: Sequence[Recogniser]) -> Iterator[Form]:
    """The numbers of some kinds. Dates and times are no part of any."""
    for region in _DIGITS.finditer(text) if kinds else ():
        if _IP_ALONE.fullmatch(region[0]):
            continue
        origin = max(region.start() - _MARGIN, 0)
        near = _DATE_OR_TIME.sub(_blotted, text[origin : region.end() + _MARGIN])
        if not _DIGITS.search(near):
            continue
        digits = sum(map(str.isdigit, near))
        for kind in kinds:
            for start, end, label, probability in kind.find(near) if digits >= kind.digits else ():
                form = Form(origin + start, origin + end, label, probability)
                if label == "PHONE" and (extension := _EXTENSION.match(text, form.end)):
                    form = form._replace(end=extension.end())
                if final := weighed(text, form, is_bare=near[start:end].isdigit()):
                    yield final
                if (
                    probability == CHECKED
                    and form.start <= region.start() < region.end() <= form.end
                ):
                    digits = 0  # none is left for another kind


def ibans(text: str) -> Iterator[Form]:
    for match in _IBAN_START.finditer(text):
        start = match.start() - 2
        if (whole := _iban_form(text[start : start + 2].upper())) is None:
            continue
        if (found := whole.match(text, start)) is None:
            continue
        probability = CHECKED if validators.is_iban(found[0]) else DOUBTFUL * found[0].isupper()
        if form := weighed(text, Form(*found.span(), "IBAN", probability), is_bare=True):
            yield form


def ip_addresses(text: str) -> Iterator[Form]:
    done = 0
    while sign := _IP_SIGN.search(text, done):
        before, after = (
            _IP_BEFORE.match(text, done, sign.start()),
            _IP_AFTER.match(text, sign.end()),
        )
        assert before is not None
        assert after is not None
        done = after.end()
        for match in _IP.finditer(text, before.start(), done):
            start, address = match.start(), match[0]
            address = address if address.endswith("::") else address.rstrip(":")
            if validators.is_ip_address(address) and not _PRODUCT.search(
                text, max(start - 20, 0), start
            ):
                probability = DOUBTFUL if len(address) == len("1.2.3.4") else PLAUSIBLE
                if form := weighed(text, Form(start, start + len(address), "IP", probability)):
                    yield form


def _blotted(match: re.Match[str]) -> str:
    return "," * len(match[0])


def _card(text: str) -> float | None:
    if not 13 <= len(digits := compact(text)) <= 19:
        return None
    is_usual = _USUAL_CARD.fullmatch(text)
    if validators.passes_luhn(digits):
        return CHECKED if is_usual else PLAUSIBLE if _USUAL_LENGTH.fullmatch(digits) else DOUBTFUL
    return DOUBTFUL if is_usual else 0.0


def _ssn(text: str) -> float | None:
    if len(compact(text)) < 9:
        return None
    if text.isdigit():
        return 0.0
    return PLAUSIBLE if validators.is_ssn(text) else DOUBTFUL


def _chinese_id(text: str) -> float | None:
    """One of 15 digits was issued before 1999, and has no check digit."""
    if len(digits := compact(text)) == 18:
        return CHECKED if validators.is_chinese_id(digits) else DOUBTFUL
    return 0.0 if len(digits) == 15 else None


def _phone(text: str, regions: Sequence[str]) -> float | None:
    if not 7 <= len(compact(text)) <= 17:
        return None
    if "+" in text:
        return CHECKED if validators.is_phone_number(text) else DOUBTFUL
    if "/" in text and not text.lstrip("(（").startswith("0"):
        return None  # only Europe's numbers, which start so, have a slash
    if ("US" in regions and _AMERICAN_PHONE.fullmatch(text)) or telephones.is_national(
        text, regions
    ):
        return CHECKED if text[0] in "(（" else PLAUSIBLE
    return 0.0


@lru_cache(maxsize=1024)
def _iban_form(country: str) -> re.Pattern[str] | None:
    """As many letters and digits as the country's account numbers have."""
    from stdnum import numdb

    if not (layout := numdb.get("iban").info(country)[0][1].get("bban")):
        return None
    length = sum(map(int, re.findall(r"\d+", layout)))
    return re.compile(rf"[A-Za-z]{{2}}\d\d(?:{_GAP}?[A-Za-z\d]){{{length}}}")

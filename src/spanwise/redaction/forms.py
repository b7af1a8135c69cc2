"""Find the personal data that has a fixed form: addresses of mail and machines, numbers and keys.

Most text has none. So the texts of a batch are searched as one, for a few cheap signs, and the
slower expressions and checks run only where those are.
"""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

import regex

from spanwise.errors import ConfigError
from spanwise.redaction import credentials, numbers
from spanwise.redaction.evidence import CHECKED, SEPARATOR, Form
from spanwise.rules.search_form import SearchedText
from spanwise.text.units import UNSPACED

KINDS = ("EMAIL", "IBAN", "CN_ID", "CARD", "SSN", "IP", "PHONE", "SECRET")

_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_LOCAL = rf"[{_LETTER}_.%+'\-]"
_HOST = rf"[{_LETTER}_\-]"
_DOMAIN = rf"(?:(?:{_HOST}++\.)+(?=\p{{L}}){_HOST}+(?<!-)|(?:[{UNSPACED}]++\.)+\p{{L}}{{2,3}})"
_BOUNCED = rf"=(?:{_HOST}{{1,63}}+\.){{1,4}}(?:com|org|net|edu|gov|io|uk|de|fr|es|it|nl|br|cn)"
"""A mailing list puts a subscriber's address into its own, with ``=`` for ``@``."""
_EMAIL = regex.compile(
    rf"""
    (?: (?:\G|(?<!{_LOCAL})) [.'\-]*+ \K (?:(?!%40){_LOCAL})++ (?:{_BOUNCED})?
      | (?<![{UNSPACED}]) [{UNSPACED}]++
      | "[^"\x00\n]{{1,64}}" )
    (?!@[23]x\.) (?: (?:@|%40) {_DOMAIN} )+
    """,
    regex.VERBOSE | regex.VERSION1,
)
_AT = re.compile("@|%40")
_CHUNK_BEFORE = regex.compile(r'(?r)"[^"\x00\n]{1,64}"|[^\s\x00]*')
_CHUNK_AFTER = re.compile(r"[^\s\x00]*")


class FormFinder:
    """Finds the forms of some ``kinds``. National telephone numbers are those of ``regions``."""

    def __init__(self, kinds: Collection[str], regions: Sequence[str]) -> None:
        if unknown := sorted(set(kinds) - set(KINDS)):
            choices = ", ".join(KINDS)
            raise ConfigError(f"{unknown[0]!r:.40} is not built in. Choose from {choices}.")
        self._kinds = frozenset(kinds)
        self._numbers = numbers.recognisers(self._kinds, tuple(regions))

    def __call__(self, texts: Sequence[str]) -> dict[int, list[Form]]:
        """The forms of each text that has any, by the text's number. They may overlap."""
        searched = SearchedText(SEPARATOR.join(texts))
        by_text: dict[int, list[Form]] = {}
        if forms := self._find(searched.text):
            origins = [0, *accumulate(len(text) + 1 for text in texts)]
            offsets = searched.in_original([(form.start, form.end) for form in forms])
            for (start, end), (_, _, *rest) in zip(offsets, forms, strict=True):
                number = bisect_right(origins, start) - 1
                form = Form._make((start - origins[number], end - origins[number], *rest))
                by_text.setdefault(number, []).append(form)
        return by_text

    def _find(self, text: str) -> list[Form]:
        forms = list(credentials.find(text)) if "SECRET" in self._kinds else []
        if "EMAIL" in self._kinds and ("@" in text or "%40" in text):
            forms += _emails(text, passwords_end={form.end for form in forms})
        if "IBAN" in self._kinds:
            forms += numbers.ibans(text)
        if "IP" in self._kinds:
            forms += numbers.ip_addresses(text)
        return [*forms, *numbers.find(text, self._numbers)]


def _emails(text: str, passwords_end: Collection[int]) -> Iterator[Form]:
    """In ``//name:password@example.com``, the password and the host are no address."""
    done = 0
    while at := _AT.search(text, done):
        before = _CHUNK_BEFORE.match(text, 0, at.start())
        after = _CHUNK_AFTER.match(text, at.end())
        assert before is not None
        assert after is not None
        done = after.end()
        for match in _EMAIL.finditer(text, before.start(), done):
            if match.start() + match[0].rfind("@") not in passwords_end:
                yield Form(*match.span(), "EMAIL", CHECKED)

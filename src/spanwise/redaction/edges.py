"""Fit a model's stretch to the text: whole tokens are in, and markup and separators are out.

A model reads ``Zx81_Qm`` as four units, and may find three of them likely. An identifier with any
letter or digit left showing is not hidden, so the stretch grows to the ends of its token. What a
token is depends on the label: ``_`` joins the parts of a user name, but not those of a file's name.
"""

from collections.abc import Iterable, Iterator
from functools import cache

import regex

from spanwise.redaction.stretches import Stretch, merged
from spanwise.text.units import UNSPACED

_W = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{UNSPACED}]]"
_CODE = rf"(?:{_W}{{0,40}}\d{_W}{{0,40}}|\p{{Lu}}+)"
"""A part of a number, as against a word beside it."""
_EXTENSION = r"(?i:pdf|docx?|xlsx?|csv|txt|log|json|xml|html?|png|jpe?g|zip)\b"
_IN_SECRET = rf"[{_W}!#$%*+./?@^_~\-]"
_IN_URL = rf"[{_W}#%&+./?@_~\-]"


def _joined(joiner: str, part: str, last: str | None = None) -> tuple[str, str]:
    return rf"(?:(?<!{_W}){part}{joiner})*{_W}++", rf"{_W}++(?:{joiner}{last or part}(?!{_W}))*"


_WORD = f"{_W}+", f"{_W}+"
_NAME = _joined("['’-]", r"\p{Lu}\p{Ll}*", r"\p{Lu}\p{Ll}+")
_TOKENS = {
    "PERSON": _NAME,
    "PER": _NAME,
    "ADDRESS": _joined("[-/]", _CODE),
    "USERNAME": _joined("[-_.]", f"{_W}++", f"(?!{_EXTENSION}){_W}++"),
    "EMAIL": _joined("[-_.+@]", f"{_W}++"),
    "IP": _joined(r"\.", r"\d++"),
    "SECRET": (f"{_W}{_IN_SECRET}*", rf"{_IN_SECRET}*{_W}(?:==|=(?![\w\"']))?"),
    "URL": (f"(?:https?:)?{_IN_URL}*{_W}", f"[{_IN_URL}:=]*{_W}"),
    **dict.fromkeys(("ID", "CN_ID", "BIRTH_DATE", "DATE"), _joined("[-_./]", _CODE)),
    **dict.fromkeys(
        ("PHONE", "CARD", "IBAN", "SSN"), _joined("[-. ]", r"(?<!\d[:,/])\d++(?![:,/]\d)")
    ),
}
"""For a label, the token up to a stretch's first character, and that from its last one on."""

_CLITIC = regex.compile(r"(?i)(?<=\p{L}['’])(?:t|s|d|m|ll|re|ve)(?:[^\p{L}\p{N}]+|\Z)")
"""The end of a contraction, such as ``can't``, starts no stretch."""
_CONTENT = r"[\p{L}\p{M}\p{N}]"
_BETWEEN_MARKUP = regex.compile(
    rf"(?:[+(（]{{1,2}}(?=\d))?{_CONTENT}(?:[^\"<>{{}}|*\t]*{_CONTENT})?[)）]?"
)
_BETWEEN_QUOTES = regex.compile(r"""(?s)[^\s"'`<(\[{=:,*“：，](?:.*[^\s"'`>)\]},;.*”，。])?""")
"""A secret may have any sign inside it, and most signs at its ends."""


def fitted(stretches: Iterable[Stretch], text: str) -> list[Stretch]:
    """The parts of some stretches, which are in order, grown to whole tokens and merged.

    No part grows over what an earlier one has taken, so a long token is read only once.
    """
    grown, done = [], 0
    for part in (part for stretch in stretches for part in trimmed(stretch, text)):
        start, end, label, probability, (low, high) = part
        if start and text[start - 1] in "'’" and label != "SECRET":
            if clitic := _CLITIC.match(text, start, end + 1):
                start, low = clitic.end(), max(low, clitic.end())
            if start >= end:
                continue
            low, high = (low, high) if low < high else (start, end)
        left, right = _token(label if label in _TOKENS else None)
        if start > done and (before := left.match(text, done, start + 1)):
            start, low = before.start(), before.start() if low == start else low
        if end > done and (after := right.match(text, end - 1)):
            end, high = after.end(), after.end() if high == end else high
        grown.append(Stretch(start, end, label, probability, (low, high)))
        done = max(done, end)
    return merged(grown)


def trimmed(stretch: Stretch, text: str) -> Iterator[Stretch]:
    """The parts of a stretch that lie between markup, without the punctuation at their ends."""
    if text[stretch.start : stretch.end].replace(" ", "").isalnum() and not _is_tag(
        text, stretch.start
    ):
        yield stretch
        return
    parts = _BETWEEN_QUOTES if stretch.label == "SECRET" else _BETWEEN_MARKUP
    for match in parts.finditer(text, stretch.start, stretch.end):
        (start, end), part = match.span(), match[0]
        if parts is _BETWEEN_MARKUP:
            start += part[0] in "(（" and ")" not in part[:-1] and "）" not in part[:-1]
            end -= part[-1] in ")）" and "(" not in part[1:] and "（" not in part[1:]
        if any(map(str.isalnum, part)) and not _is_tag(text, start):
            low, high = max(start, stretch.core[0]), min(end, stretch.core[1])
            core = (low, high) if low < high else (start, end)
            yield Stretch(start, end, stretch.label, stretch.probability, core)


def _is_tag(text: str, start: int) -> bool:
    return text.endswith("</", 0, start) and ">" in text[start : start + 12]


@cache
def _token(label: str | None) -> tuple[regex.Pattern[str], regex.Pattern[str]]:
    left, right = _TOKENS.get(label or "", _WORD)
    return regex.compile(left, regex.V1 | regex.REVERSE), regex.compile(right, regex.V1)

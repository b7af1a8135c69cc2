"""Read the lines that hold escapes or base64 a second time, as they are once decoded.

Logs and markup spell ``José`` as ``Jos%C3%A9``, ``Jos\\u00e9`` or ``Jos&#233;``. An escape, or a
whole token of base64, is hidden if any of what it stands for is.
"""

import binascii
import html
import json
import re
import string
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple
from urllib.parse import unquote

from spanwise.redaction.scripts import UNREAD
from spanwise.redaction.stretches import Stretch, merged

_SHORTEST, _LONGEST_CODE = 16, 1000
"""Base64 has at least so many digits. If it is no text, it is a file once it has so many."""
_PACKED = (b"%PDF-", b"PK\x03\x04", b"\x1f\x8b\x08")
_DIGITS = (string.ascii_letters + string.digits + "+/_-").encode()
_SIGNS = bytes.maketrans(_DIGITS + b"\\&=\x1b", b"a" * len(_DIGITS) + b"%%%%")
_B, _MORE = "[A-Za-z0-9+/_-]", "[%=][89ABab][0-9A-Fa-f]"
_ESCAPE = re.compile(
    rf"""
      (?P<percent> %[0-7][0-9A-Fa-f] | [%=][CDcd][0-9A-Fa-f]{_MORE}
                 | [%=][Ee][0-9A-Fa-f](?:{_MORE}){{2}} | [%=][Ff][0-4](?:{_MORE}){{3}} )
    | (?P<json> \\u[Dd][89ABab][0-9A-Fa-f]{{2}}\\u[Dd][C-Fc-f][0-9A-Fa-f]{{2}}
              | \\{{1,4}}u(?![Dd][89A-Fa-f])[0-9A-Fa-f]{{4}} )
    | (?P<short> \\[nrt"/\\] )
    | (?P<entity> &(?:\#[0-9]{{1,7}}|\#[Xx][0-9A-Fa-f]{{1,6}}|[A-Za-z]{{2,8}}); )
    | (?P<colour> \x1b\[[0-9;]{{0,24}}[mK] )
    | (?P<base64> (?:(?:{_B}{{4}}){{15,19}}\r?\n)+ {_B}++={{0,2}} (?![^\r\n])
                | {_B}{{{_SHORTEST},}}+ (?:=|%3[Dd]){{0,2}} )
    """,
    re.VERBOSE,
)
_PART = re.compile(rf"[A-Za-z0-9+]{{{_SHORTEST},}}=*")
_STANDARD = str.maketrans("-_", "+/", "\r\n=")


class Escape(NamedTuple):
    """Stored characters and the ``text`` that they stand for, or ``None`` for an encoded file."""

    start: int
    end: int
    text: str | None


class DecodedLine:
    """The ``text`` of a line, and the way back to the offsets of the ``stored`` text around it."""

    def __init__(self, stored: str, start: int, end: int, escapes: list[Escape]) -> None:
        self._origin, self.escapes = start, escapes
        self._starts, self._ends, parts, size = list[int](), list[int](), list[str](), 0
        for escape in escapes:
            parts += stored[start : escape.start], " " if escape.text is None else escape.text
            self._starts.append(size := size + len(parts[-2]))
            self._ends.append(size := size + len(parts[-1]))
            start = escape.end
        self.text = "".join([*parts, stored[start:end]])

    def files(self) -> list[Stretch]:
        return [Stretch.certain(*e[:2], UNREAD) for e in self.escapes if e.text is None]

    def as_stored(self, stretch: Stretch) -> Stretch:
        """A stretch of the decoded text, in the stored one."""
        start, end = self._offset(stretch.start, is_end=False), self._offset(stretch.end, True)
        return stretch._replace(start=start, end=end, core=(start, end))

    def _offset(self, offset: int, is_end: bool) -> int:
        at = (bisect_left if is_end else bisect_right)(self._starts, offset) - 1
        if at < 0:
            return self._origin + offset
        if offset >= self._ends[at]:
            return self.escapes[at].end + offset - self._ends[at]
        return self.escapes[at].end if is_end else self.escapes[at].start


def decoded_lines(text: str) -> list[DecodedLine]:
    """Each line that has an escape. Most texts are quickly seen to have none."""
    signs = text.encode("ascii", "replace").translate(_SIGNS)
    if b"%" not in signs and b"a" * _SHORTEST not in signs:
        return []
    groups, end = list[list[Escape]](), -1
    for escape in (each for match in _ESCAPE.finditer(text) for each in _escapes(match)):
        if escape.start > end:
            groups.append([])
        groups[-1].append(escape)
        end = end if escape.end <= end else _line_end(text, escape.end)
    lines = []
    for own in groups:
        start, end = text.rfind("\n", 0, own[0].start) + 1, _line_end(text, own[-1].end)
        has_strings = text.find('"', start, end) >= 0  # Elsewhere, as in C:\temp, \t is no tab.
        if escapes := [each for each in own if has_strings or each.end - each.start > 2]:
            lines.append(DecodedLine(text, start, end, escapes))
    return lines


def _line_end(text: str, start: int) -> int:
    return end if (end := text.find("\n", start)) >= 0 else len(text)


def with_decoded(
    found: list[Stretch], lines: Iterable[tuple[DecodedLine, list[Stretch]]], text: str
) -> list[Stretch]:
    """What was ``found`` in a stored text, with the findings in its lines. No escape is cut."""
    more, escapes = list[Stretch](), list[Escape]()
    for line, own in lines:
        more += map(line.as_stored, own)
        escapes += line.escapes
    return merged([*more, *(part for each in found for part in _uncut(each, escapes, text))])


def _uncut(stretch: Stretch, escapes: list[Escape], text: str) -> Iterator[Stretch]:
    """An escape at an edge is hidden whole, unless it stands for spacing or punctuation.

    The letter of ``\\n`` may be the first of a word, as in ``"CORP\\nora"``, and is then hidden.
    """
    start, end = stretch[:2]
    at = bisect_right(escapes, start, key=attrgetter("start")) - 1
    if at >= 0 and escapes[at].start < start < (first := escapes[at]).end:
        starts_word = first.end - first.start == 2 and text[first.end : first.end + 1].islower()
        start = first.start if _has_letters(first) or starts_word else first.end
    at = bisect_left(escapes, end, key=attrgetter("start")) - 1
    if at >= 0 and end < (last := escapes[at]).end:
        end = last.end if _has_letters(last) else last.start
    if start < end:
        low, high = max(start, stretch.core[0]), min(end, stretch.core[1])
        yield stretch._replace(
            start=start, end=end, core=(low, high) if low < high else (start, end)
        )


def _has_letters(escape: Escape) -> bool:
    return escape.text is None or any(map(str.isalnum, escape.text))


def _escapes(match: re.Match[str]) -> Iterator[Escape]:
    stored = match[0]
    if match.lastgroup == "base64":
        if whole := _base64(match):
            yield whole
        elif not stored.isalnum():  # It may be one part of a path or a name.
            yield from filter(None, map(_base64, _PART.finditer(match.string, *match.span())))
    elif match.lastgroup == "colour":
        yield Escape(*match.span(), " ")
    elif match.lastgroup == "percent":
        yield Escape(*match.span(), unquote(stored.replace("=", "%")))
    elif match.lastgroup != "entity":
        yield Escape(*match.span(), json.loads('"\\' + (stored.lstrip("\\") or "\\") + '"'))
    elif (text := html.unescape(stored)) != stored:
        yield Escape(*match.span(), text or " ")


def _base64(match: re.Match[str]) -> Escape | None:
    digits = match[0].partition("%")[0].translate(_STANDARD)
    if len(digits) % 4 == 1 or digits.islower() or digits.isupper() or digits.isdigit():
        return None
    data = binascii.a2b_base64(digits + "==")
    if not data.startswith(_PACKED):
        text = data.replace(b"\0", b"").decode(errors="replace")  # as UTF-16 has between letters
        odd = sum(c == "\ufffd" or not (c.isprintable() or c.isspace()) for c in text[:400])
        if 10 * odd < min(len(text), 400):
            return Escape(*match.span(), f" {text} ")
    is_file = data.startswith(_PACKED) or len(digits) >= _LONGEST_CODE
    return Escape(*match.span(), None) if is_file else None

"""Give ``\\w``, ``\\W`` and ``\\b`` the letters of other alphabets, which RE2's own lack.

The class is a few wide ranges, as ``\\pL`` would make a pattern some fifty times as large. Scripts
without spaces are left out, so that ``KX-\\w+`` does not run on to the end of a Chinese sentence.
"""

import re
from itertools import pairwise

_RANGES = (
    *((0x30, 0x39), (0x41, 0x5A), (0x5F, 0x5F), (0x61, 0x7A)),
    *((0xC0, 0xD6), (0xD8, 0xF6), (0xF8, 0x588)),  # Latin, accents, Greek, Cyrillic and Armenian
    *((0x591, 0x5F2), (0x620, 0x669), (0x66E, 0x6D3), (0x6D5, 0x963)),  # Hebrew and Arabic
    *((0x966, 0xDFF), (0x10A0, 0x135F)),  # India's scripts, Georgian and Ethiopic
    *((0x1E00, 0x1FFF), (0xAC00, 0xD7A3)),  # more of Latin and Greek, and Hangul
)
_GAPS = [(a[1] + 1, b[0] - 1) for a, b in pairwise([(0, -1), *_RANGES, (0x110000, 0)])]
_WORD, _OTHER = (
    "".join(rf"\x{{{low:x}}}-\x{{{high:x}}}" for low, high in ranges) for ranges in (_RANGES, _GAPS)
)
_ATOM = re.compile(r"\\Q.*?(?:\\E|\Z)|\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]])*\]|\\.|.", re.DOTALL)
_FLAGS = re.compile(r"(?:\(\?[a-zA-Z-]+\))*")


def widened(expression: str) -> str:
    """The same expression, with wider classes for ``\\w`` and ``\\W``."""
    return _ATOM.sub(_widened_atom, expression) if "\\w" in expression.lower() else expression


def _widened_atom(atom: re.Match[str]) -> str:
    classes = {r"\w": _WORD, r"\W": _OTHER}
    if atom[0] in classes:
        return f"[{classes[atom[0]]}]"
    if atom[0].startswith("["):
        return re.sub(r"\\.", lambda escape: classes.get(escape[0], escape[0]), atom[0])
    return atom[0]


def between_boundaries(expression: str) -> tuple[str, bool, bool] | None:
    """For one that starts or ends with ``\\b``: a wider one, and which of its ends had that.

    RE2 cannot look around, so the wider one reads the character beside the match instead, and the
    match is its first group. It also matches at RE2's own ``\\b``, so check ``is_boundary``.
    """
    flags = _FLAGS.match(expression)
    assert flags
    atoms, depth = _ATOM.findall(expression, flags.end()), 0
    for atom in atoms:
        depth += (atom == "(") - (atom == ")")
        if atom == "|" and not depth:
            return None
    starts, ends = atoms[:1] == [r"\b"], atoms[-1:] == [r"\b"]
    if not (starts or ends) or len(atoms) <= starts + ends:
        return None
    inner = "".join(atoms[starts : len(atoms) - ends])
    before, after = rf"(?:\b|\A|[{_OTHER}])" * starts, rf"(?:\b|\z|[{_OTHER}])" * ends
    return f"{flags[0]}{before}({inner}){after}", starts, ends


def is_boundary(utf8: bytes, at: int) -> bool:
    """Whether just one of the characters on either side of an offset belongs to a word."""
    before = utf8[max(at - 4, 0) : at].decode(errors="ignore")[-1:]
    after = utf8[at : at + 4].decode(errors="ignore")[:1]
    return _is_in_a_word(before) != _is_in_a_word(after)


def _is_in_a_word(character: str) -> bool:
    return bool(character) and any(low <= ord(character) <= high for low, high in _RANGES)

"""The label and the weight that follow an entry's text or a pattern, however they are spelt."""

import math
import unicodedata
from difflib import get_close_matches
from functools import lru_cache

import regex

from spanwise.errors import DataError, Source, quote

NAMED_WEIGHTS = {"force": math.inf, "forbid": -math.inf}
_SPELLINGS = {
    **dict.fromkeys(["force", "forced", "inf", "+inf", "+infinity", "∞", "+∞", "强制"], math.inf),
    **dict.fromkeys(["forbid", "forbidden", "-inf", "-infinity", "-∞", "禁止"], -math.inf),
}
_MINUS = str.maketrans("\u2212\u2010\u2012\u2013\u2014", "-----")
_SIGNED = regex.compile(r"[-+](?![1-9]\d*,\d{3}$)(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?")
"""With a decimal point or comma, but not ``+1,000``, which may be a thousand."""
_NUMERIC = regex.compile(r"[-+±~].*\d.*|[\d.,%]*\d[\d.,%]*|[-+.]+|[-+]?nan")
_VERBS = regex.compile(
    r"ban(?:ned)?|block(?:ed)?|deny|exclude|never|ignore|avoid|remove|delete|disallow|prohibit"
    r"|favou?r(?:ed)?|boost|prefer|o|排除|删除|禁用"
)
"""Words that are far likelier to be a guess at a weight than a label. ``O`` means no entity."""
_TWO_IN_ONE = regex.compile(r"(.+?)[\s,;，；]+(\S+)")


def parse_weight(field: str) -> float | None:
    """The weight that a field spells, if it spells one."""
    plain = _plain(field)
    if plain in _SPELLINGS:
        return _SPELLINGS[plain]
    return float(plain.replace(",", ".")) if _SIGNED.fullmatch(plain) else None


def parse_fields(fields: list[str], source: Source, separator: str) -> tuple[str | None, float]:
    """The label and the weight. What may be a misspelt weight never passes for a label."""
    found = _interpret(tuple(fields))
    if isinstance(found, str):
        raise DataError(
            f"{quote(found, 40)} is neither a label nor a weight. After the text give a label, and "
            f"then force, forbid or a number with its sign, each after a {separator}. Any label "
            "may stand before a weight.",
            source,
        )
    return found


@lru_cache(maxsize=1024)
def _interpret(fields: tuple[str, ...]) -> tuple[str | None, float] | str:
    """A label and a weight, or the field that is at fault."""
    weights = [parse_weight(field) for field in fields]
    match fields, weights:
        case (), _:
            return None, math.inf
        case _, [float(weight)]:
            return None, weight
        case (label,), _:
            parts = _TWO_IN_ONE.fullmatch(label)
            if parts and not _resembles_weight(parts[1]):
                last = parse_weight(parts[2])
                if last is not None and _plain(parts[2]) != "force":
                    return parts[1], last
            return label if _resembles_weight(label) else (label, math.inf)
        case (label, _), [first, float(weight)] if first is None or label.isupper():
            if first != -math.inf and not regex.fullmatch(r"[\d.]+", label):
                return label, weight
            return label
        case (_, label), [float(weight), None] if not _resembles_weight(label):
            return label, weight
    return fields[-1]


def _resembles_weight(field: str) -> bool:
    plain = _plain(field)
    if _NUMERIC.fullmatch(plain) or get_close_matches(plain, ["forbid", "forbidden"], cutoff=0.8):
        return True
    return bool(_VERBS.fullmatch(plain)) and (
        field == "O" or (plain != "o" and not field.isupper())
    )


def _plain(field: str) -> str:
    return "".join(unicodedata.normalize("NFKC", field).translate(_MINUS).lower().split())

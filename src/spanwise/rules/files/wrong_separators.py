"""Notice lines whose fields are parted by something other than a tab.

Such a line would be one long entry that matches nothing. Commas and spaces also occur in names,
as in ``Washington, DC``, so only some of these lines are sure to be slips.
"""

import math
import warnings
from collections.abc import Sequence

import regex

from spanwise.errors import DataError, DataWarning, Source, located, quote
from spanwise.rules.files.label_and_weight import parse_weight

_LAST_FIELD = regex.compile(r"(?r)(?P<gap>[\s,;，；|]+)(?P<last>[^\s,;，；|]+)$")
_USUAL_LABELS = regex.compile(
    "PER|PERSON|LOC|LOCATION|ORG|ORGANI[SZ]ATION|GPE|MISC|PRODUCT|PROPN|NOUN|VERB|ADJ|ADV"
)
_ENDS_IN_HAN = regex.compile(r"(?r)\p{Han}$")


def check_separators(
    texts: Sequence[tuple[str, Source]], labels: set[str | None], total: int, separator: str
) -> None:
    """Refuse the sure slips among the ``texts`` that were read with no field, and warn of others.

    ``labels`` are those of the file's other lines. A doubtful line is refused too if it stands
    among lines with labels, or if most of the ``total`` lines are like it.
    """
    doubtful = []
    for text, source in texts:
        if (match := _LAST_FIELD.search(text)) and match.start():
            before, gap, last = text[: match.start()], match["gap"], match["last"]
            if _is_surely_a_field(before, gap, last, labels):
                raise DataError(slip_message(text, separator), source)
            if _may_be_a_field(before, gap, last):
                doubtful.append((text, source))
    if doubtful:
        text, source = doubtful[0]
        if any(labels) or 2 * len(doubtful) > total:
            raise DataError(slip_message(text, separator), source)
        message = f"{slip_message(text, separator)} Such lines, each one entry: {len(doubtful):,}."
        warnings.warn(located(message, source), DataWarning, stacklevel=2)


def slip_message(line: str, separator: str) -> str:
    return (
        f"{quote(line, 40)} seems to end in a label or a weight. Put a {separator} before that. If "
        f"the whole line is to match, put a {separator} and force after it."
    )


def _is_surely_a_field(before: str, gap: str, last: str, labels: set[str | None]) -> bool:
    if len(gap) > 2 or parse_weight(last) == -math.inf:
        return True
    is_label = bool(_USUAL_LABELS.fullmatch(last)) or last in labels
    return is_label and (gap != " " or (last.isupper() and not before.isupper()))


def _may_be_a_field(before: str, gap: str, last: str) -> bool:
    if (weight := parse_weight(last)) is not None and (weight != math.inf or gap != " "):
        return True
    is_tag = bool(regex.fullmatch(r"[a-z][a-z_.-]*|[A-Z][A-Z_-]{3,}", last))
    if gap == " ":
        return is_tag and bool(_ENDS_IN_HAN.search(before.rstrip(" 0123456789")))
    if gap in (", ", "; ") or last.isdigit():
        return is_tag or bool(_ENDS_IN_HAN.search(before))
    return gap != "  " or is_tag or last.isupper()

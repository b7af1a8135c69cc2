"""``Entry`` and the rules that entries of a user dictionary have in common."""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

from spanwise.errors import DataError, Source, quote

LONGEST_ENTRY = 256
"""In characters: half a window, so that the next window holds what the last one cut."""
HEAVIEST = 100.0
CERTAIN_COUNT = 10**8
"""A word with this count is forced. It is above the sum of all counts in jieba's word list."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A text, and how much the model should want it as a span.

    The ``weight`` is added to the span's log-odds: ``math.inf`` forces it, and ``-math.inf``
    forbids it. Without a ``label``, that holds for any label. ``is_word`` says that a label which
    the model lacks is a part of speech, and not an entity's.

    A ``count``, as in jieba's dictionaries, makes the entry evidence where it would be forced: it
    wins over the shorter spans that it holds, but seldom over a longer one or one that it cuts.
    """

    text: str
    label: str | None = None
    weight: float = math.inf
    _: KW_ONLY
    is_word: bool = False
    count: int | None = None
    source: Source | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        text, label, weight = self.text, self.label, self.weight
        if not isinstance(text, str) or not isinstance(label, str | None):
            raise TypeError(
                f"An entry's text is a string, and its label a string or None, not {text!r:.40} "
                f"and {label!r:.40}. For a weight, use spanwise.Entry(text, weight=...)."
            )
        fault = find_fault(text, label, weight, LONGEST_ENTRY)
        if self.count is not None and not (self.count >= 1 and weight == math.inf):
            fault = f"has the count {self.count}. Give 1 or more, and no weight beside it"
        if fault:
            raise DataError(f"The entry {quote(text, 40)} {fault}.", self.source)


class Rule(NamedTuple):
    """What entries and patterns may share: all but what they match."""

    label: str | None
    weight: float
    is_word: bool
    joins: bool = False
    """Whether the weight is the least lead that the match has over the paths inside it."""
    source: Source | None = None
    """Where the first entry or pattern with this rule was read."""


def rule_of(entry: Entry) -> tuple[str | None, float, bool, bool]:
    """The fields of its ``Rule``. A count weighs 1, and 0.25 for each further digit."""
    if entry.count is None or entry.count >= CERTAIN_COUNT:
        return entry.label, entry.weight, entry.is_word, False
    return entry.label, 1 + int(math.log10(entry.count)) / 4, entry.is_word, True


def find_fault(text: str, label: str | None, weight: float, longest: int) -> str | None:
    """What is wrong with the fields that entries and patterns share, with the remedy."""
    if not text.strip() or (label is not None and not label.strip()):
        return "has a blank text or label. Mend or remove it"
    if len(text) > longest:
        return f"has {len(text):,} characters. Keep to {longest:,}"
    if not (abs(weight) <= HEAVIEST or math.isinf(weight)):
        return f"has the weight {weight}. Keep within ±{HEAVIEST:.0f}, or force or forbid it"
    return None

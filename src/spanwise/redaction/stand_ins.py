"""Write a text with a stand-in for each hidden stretch."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from spanwise.redaction.edits import Edit
from spanwise.redaction.stretches import Stretch
from spanwise.rules.search_form import SearchedText
from spanwise.rules.validators import compact

UNLABELLED = "REDACTED"
_NUMBERS = ("CARD", "CN_ID", "IBAN", "PHONE", "SSN")


class StandIns:
    """``[LABEL]``, or if ``numbered``, ``[LABEL_1]`` for the same thing in every text it is given.

    Case, spacing and a number's punctuation make no difference, nor does a later mention's label.
    """

    def __init__(self, *, numbered: bool) -> None:
        self._numbered = numbered
        self._given: dict[str, str] = {}
        self._counts = Counter[str]()

    def edits(self, text: str, stretches: Iterable[Stretch]) -> list[Edit]:
        edits = []
        for start, end, name, score, core in stretches:
            label = name or UNLABELLED
            edits.append(Edit(start, end, label, score, self._stand_in(text[slice(*core)], label)))
        return edits

    def _stand_in(self, hidden: str, label: str) -> str:
        if not self._numbered:
            return f"[{label}]"
        plain = unicodedata.normalize("NFKC", SearchedText(hidden).text).casefold()
        key = compact(plain) if label in _NUMBERS else " ".join(plain.split())
        if key not in self._given:
            self._counts[label] += 1
            self._given[key] = f"[{label}_{self._counts[label]}]"
        return self._given[key]

"""Write a text with a stand-in for each hidden stretch."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from spanwise.doc import Doc, Span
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

    def write(self, text: str, stretches: Iterable[Stretch]) -> Doc:
        """The new text, with its stand-ins as spans. It holds nothing of what was hidden."""
        parts: list[str] = []
        spans, read, written = [], 0, 0
        for each in stretches:
            label = each.label or UNLABELLED
            stand_in = self._stand_in(text[slice(*each.core)], label)
            parts += text[read : each.start], stand_in
            start = written + each.start - read
            read, written = each.end, start + len(stand_in)
            spans.append(Span(start, written, label, stand_in, each.probability))
        return Doc("".join([*parts, text[read:]]), spans)

    def _stand_in(self, hidden: str, label: str) -> str:
        if not self._numbered:
            return f"[{label}]"
        plain = unicodedata.normalize("NFKC", SearchedText(hidden).text).casefold()
        key = compact(plain) if label in _NUMBERS else " ".join(plain.split())
        if key not in self._given:
            self._counts[label] += 1
            self._given[key] = f"[{label}_{self._counts[label]}]"
        return self._given[key]

"""What a user's dictionary says of one text."""

import math
from dataclasses import KW_ONLY, dataclass, field

from spanwise.errors import DataError, Source

LONGEST_ENTRY = 256
"""In characters: half a window, so that the next window holds what the last one cut."""
HEAVIEST = 100.0


@dataclass(frozen=True, slots=True)
class Entry:
    """A text, and how much the model should want it as a span.

    The ``weight`` is added to the span's log-odds: ``math.inf`` forces it, and ``-math.inf``
    forbids it. Without a ``label``, that holds for any label. ``is_word`` says that a label which
    the model lacks is a part of speech, and not an entity's.
    """

    text: str
    label: str | None = None
    weight: float = math.inf
    _: KW_ONLY
    is_word: bool = False
    source: Source | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        text, label, weight = self.text, self.label, self.weight
        if not isinstance(text, str) or not isinstance(label, str | None):
            raise TypeError(
                f"An entry's text is a string, and its label a string or None, not {text!r:.40} "
                f"and {label!r:.40}. For a weight, use spanwise.Entry(text, weight=...)."
            )
        fault = None
        if not text.strip() or (label is not None and not label.strip()):
            fault = "has a blank text or label. Mend or remove it"
        elif len(text) > LONGEST_ENTRY:
            fault = f"has {len(text):,} characters. Keep to {LONGEST_ENTRY}"
        elif not (abs(weight) <= HEAVIEST or math.isinf(weight)):
            fault = f"has the weight {weight}. Keep within ±{HEAVIEST:.0f}, or force or forbid it"
        if fault:
            raise DataError(f"The entry {text[:40]!r} {fault}.", self.source)

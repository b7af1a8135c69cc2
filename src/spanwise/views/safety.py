"""Escape control characters, so that users' text cannot act on a terminal."""

import re

# Controls, line separators, bidirectional overrides and lone surrogates.
_ACTIVE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(text: str, *, keep: str = "") -> str:
    """Spell out each character that a terminal would obey, except those in ``keep``."""
    return _ACTIVE.sub(lambda match: match[0] if match[0] in keep else ascii(match[0])[1:-1], text)

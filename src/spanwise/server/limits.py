"""The server's limits on requests. It needs no extra, so the command's help can quote it."""

from dataclasses import dataclass

DICTIONARY_ENTRIES = 10_000
DICTIONARY_MATCHES = 10_000_000
PATTERNS = 100
PATTERN_MATCHES = 2_000_000
PATTERN_INSTRUCTIONS = 100_000
PATTERN_STEPS = 1_000_000_000
"""Characters times RE2's instructions, which is the most work that one search can be."""
REGIONS = 10
LABEL_CHARACTERS = 100
PAGE_CHARACTERS = 10_000
HEADER_SECONDS = 10
UPLOAD_SECONDS = 30
LINGER_SECONDS = 5
SHUTDOWN_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The limits that flags set. ``body`` is in bytes, and ``queue`` counts waiting requests."""

    body: int = 1 << 20
    texts: int = 1000
    top_k: int = 16
    queue: int = 256

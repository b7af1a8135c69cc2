"""Compile a client's entries and patterns, within the server's limits."""

import re
from collections.abc import Iterable, Iterator

from spanwise import DataError, Dictionary, Entry, Pattern, Source
from spanwise.rules.files import parse_entries
from spanwise.server import limits

_ENTRY_BAR = re.compile("[|｜]")
_PATTERN_BAR = re.compile(r"\s[|｜](?:\s|$)")
"""In a pattern, a bar without spaces around it is an alternation."""


def typed_entries(content: str) -> Iterator[Entry | Pattern]:
    """Parse entries typed on the page, where a bar may stand for a tab, as Tab moves the focus."""
    return parse_entries(_lines(content, _ENTRY_BAR, "The dictionary"), None, "bar")


def typed_patterns(content: str) -> Iterator[Entry | Pattern]:
    return parse_entries(_lines(content, _PATTERN_BAR, "The patterns"), "patterns", "spaced bar")


def compile_patterns(patterns: Iterable[Entry | Pattern], characters: int) -> Dictionary:
    """Refuse patterns that could take long on this many characters, before compiling the rest."""
    import re2

    listed, compiled, size = list(patterns), Dictionary(()), 0
    if len(listed) > limits.PATTERNS or len(listed) * characters > limits.PATTERN_MATCHES:
        raise DataError(
            f"There are over {limits.PATTERNS} patterns, or they could match over "
            f"{limits.PATTERN_MATCHES:,} times. Send less text or fewer patterns."
        )
    for pattern in listed:
        one = Dictionary([pattern])
        re2.purge()  # its cache would keep up to a gigabyte of past clients' patterns
        compiled, size = one + compiled, size + one._patterns[0].size
        if size > limits.PATTERN_INSTRUCTIONS or size * characters > limits.PATTERN_STEPS:
            remedy = "Send less text, or lower their counts of repeats."
            raise DataError(f"The patterns are too large for this text. {remedy}", pattern.source)
    return compiled


def together(*parts: Dictionary | None) -> Dictionary | None:
    """Join dictionaries, of which a later one overrides an earlier one.

    A single dictionary is returned as it is, so that the requests which use it share a batch.
    """
    filled = [part for part in parts if part]
    return sum(filled[1:], filled[0]) if filled else None


def _lines(content: str, bar: re.Pattern[str], name: str) -> Iterator[tuple[str, Source]]:
    for number, line in enumerate(re.split(r"\r\n?|\n", content.removeprefix("\ufeff")), 1):
        yield line if "\t" in line else bar.sub("\t", line), Source(name, number)

"""Read dictionaries: lists of entries, in our format or in jieba's, and lists of patterns."""

from collections.abc import Iterable, Iterator

from spanwise.errors import ConfigError, Source
from spanwise.rules.entries import Entry
from spanwise.rules.files.jieba import NUMBER, split_jieba
from spanwise.rules.files.label_and_weight import NAMED_WEIGHTS
from spanwise.rules.files.lists import parse_list
from spanwise.rules.files.patterns import parse_patterns
from spanwise.rules.patterns import Pattern

__all__ = ["NAMED_WEIGHTS", "NUMBER", "parse_entries", "split_jieba"]


def parse_entries(
    lines: Iterable[tuple[str, Source]], format: str | None, separator: str = "tab"
) -> Iterator[Entry | Pattern]:
    """Fields are between tabs. ``separator`` names what the user typed for one, in messages."""
    if format not in (None, "list", "jieba", "patterns"):
        raise ConfigError(
            f"{format!r} is no format of dictionaries. Choose list, jieba or patterns."
        )
    filled = [(text.rstrip().lstrip(" "), source) for text, source in lines if text.strip()]
    if format == "patterns":
        return parse_patterns(filled, separator)
    return parse_list(filled, format, separator)

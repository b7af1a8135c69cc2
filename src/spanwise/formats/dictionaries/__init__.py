"""Read dictionaries: lists of entries, in our format or in jieba's, and lists of patterns."""

from collections.abc import Iterable, Iterator

from spanwise.errors import ConfigError, Source
from spanwise.formats.dictionaries.fields import NAMED_WEIGHTS
from spanwise.formats.dictionaries.jieba import NUMBER, split_jieba
from spanwise.formats.dictionaries.lists import parse_list
from spanwise.formats.dictionaries.patterns import parse_patterns
from spanwise.formats.dictionaries.slips import refuse_spreadsheet
from spanwise.text.entries import Entry
from spanwise.text.patterns import Pattern

__all__ = ["NAMED_WEIGHTS", "NUMBER", "parse_entries", "refuse_spreadsheet", "split_jieba"]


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

"""Read dictionaries and word lists: an entry on each line, in our format or in jieba's."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence

import regex

from spanwise.errors import ConfigError, DataError, Source
from spanwise.text.entries import Entry

DICTIONARY_FORMATS = ("list", "jieba")
NAMED_WEIGHTS = {"force": math.inf, "forbid": -math.inf}
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# jieba takes only a whole count and a lower-case tag; other word lists have any number and label.
_JIEBA = regex.compile(r"(.+?)(?: +([0-9]+))?(?: +([a-z]+))?")
_WORD_LIST = regex.compile(rf"(.+?)(?:\s+({NUMBER}))?(?:\s+([A-Za-z][A-Za-z_-]*))?")
_HAN = regex.compile(r"\p{Han}")
_SPREADSHEET = regex.compile(r'^[^\t]+[,;][^\t ][^\t]*$|^".*"$')
_WEIGHT = regex.compile(r"force|forbid|[-+][0-9]+(?:\.[0-9]+)?")


def parse_entries(lines: Iterable[tuple[str, Source]], format: str | None) -> Iterator[Entry]:
    if format not in (None, *DICTIONARY_FORMATS):
        raise ConfigError(f"{format!r} is no format of dictionaries. Choose list or jieba.")
    filled = [(text.rstrip().lstrip(" "), source) for text, source in lines if text.strip()]
    if format is None:
        refuse_spreadsheet(filled, " To take the lines as they are, use --dictionary-format list.")
    is_jieba = format == "jieba" if format else _looks_like_jieba(filled)
    return (_jieba(*line) if is_jieba else _listed(*line) for line in filled)


def refuse_spreadsheet(lines: Sequence[tuple[str, Source]], escape: str = "") -> None:
    """A list that was saved as CSV would be read as long entries that match nothing."""
    odd = [(text, source) for text, source in lines if _SPREADSHEET.search(text)]
    if 2 * len(odd) > len(lines):
        raise DataError(
            f"Most lines have commas, semicolons or quotes, as in {odd[0][0][:40]!r}. Part the "
            f"fields with tabs, and leave them unquoted.{escape}",
            odd[0][1],
        )


def split_jieba(line: str, *, lenient: bool = False) -> tuple[str, float | None, str | None]:
    """Split ``word [count] [tag]`` at spaces. ``lenient`` allows any number and any label."""
    match = (_WORD_LIST if lenient else _JIEBA).fullmatch(line) if len(line.split()) > 1 else None
    if match is None:
        return line, None, None
    return match[1], None if match[2] is None else float(match[2]), match[3]


def _looks_like_jieba(lines: Sequence[tuple[str, Source]]) -> bool:
    """No line has a tab, and most lines with Chinese and a space end in a count or a tag."""
    if any("\t" in text for text, _ in lines):
        return False
    spaced = [line for line in lines if " " in line[0] and _HAN.search(line[0])]
    marked = [source for text, source in spaced if split_jieba(text)[0] != text]
    if found := 2 * len(marked) > len(spaced):
        logging.getLogger("spanwise").info(f"{marked[0].path}: read in jieba's format.")
    return found


def _jieba(line: str, source: Source) -> Entry:
    """A count of 0 is how jieba deletes a word."""
    text, count, tag = split_jieba(line)
    if count == 0:
        return Entry(text, None, -math.inf, source=source)
    return Entry(text, tag, is_word=True, source=source)


def _listed(line: str, source: Source) -> Entry:
    text, *fields = (field.strip() for field in line.split("\t"))
    rest, weight = list(filter(None, fields)), math.inf
    if rest and _WEIGHT.fullmatch(rest[-1]):
        weight = NAMED_WEIGHTS.get(rest[-1]) or float(rest[-1])
        del rest[-1]
    if len(rest) > 1 or (rest and regex.fullmatch(r"[\d.]+", rest[0])):
        raise DataError(
            f"{rest[-1][:40]!r} is neither a label nor a weight. After the text give a label, and "
            "then force, forbid or a number with its sign, each after a tab.",
            source,
        )
    return Entry(text, rest[0] if rest else None, weight, source=source)

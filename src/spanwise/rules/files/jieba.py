"""The lines of jieba's user dictionary, ``word [count] [tag]``, and of word lists like it."""

import logging
import math
from collections.abc import Sequence

import regex

from spanwise.errors import Source
from spanwise.rules.entries import CERTAIN_COUNT, Entry
from spanwise.rules.files.label_and_weight import parse_weight

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
HAN = regex.compile(r"\p{Han}")
# jieba takes only a whole count and a lower-case tag; other word lists have any number and label.
_JIEBA = regex.compile(r"(.+?)(?:\s+(\d+))?(?:\s+([a-z]+))?")
_WORD_LIST = regex.compile(rf"(.+?)(?:\s+({NUMBER}))?(?:\s+([A-Za-z][A-Za-z_-]*))?")
_COUNTED = regex.compile(r"(.+?)\s+(\d+)(?:\s+([A-Za-z][A-Za-z_-]*))?")
_TAB_AND_COUNT = regex.compile(r"[^\t]+\t\s*\d+(?:\s+[A-Za-z]+)?")


def split_jieba(line: str, *, lenient: bool = False) -> tuple[str, float | None, str | None]:
    """Split ``word [count] [tag]`` at spaces. ``lenient`` allows any number and any label."""
    match = (_WORD_LIST if lenient else _JIEBA).fullmatch(line) if len(line.split()) > 1 else None
    if match is None:
        return line, None, None
    return match[1], None if match[2] is None else float(match[2]), match[3]


def has_count(line: str) -> bool:
    """Whether a line has a count, and perhaps a tag, after spaces or after a tab."""
    return bool((_TAB_AND_COUNT if "\t" in line else _COUNTED).fullmatch(line))


def looks_like_jieba(lines: Sequence[tuple[str, Source]]) -> bool:
    """Most lines with Chinese and a space end in a count or a tag. Our own lines have no say."""
    spaced = [
        (text, source)
        for text, source in lines
        if (has_count(text) if "\t" in text else len(text.split()) > 1) and HAN.search(text)
    ]
    marked = sum(jieba_fields(text)[0] != text for text, _ in spaced)
    if found := 2 * marked > len(spaced):
        logging.getLogger("spanwise").info(f"{spaced[0][1].path}: read in jieba's format.")
    return found


def parse_jieba(line: str, source: Source) -> Entry:
    """A count of 0 is how jieba deletes a word, and a word without a count is forced."""
    text, count, tag = jieba_fields(line)
    weight = None if tag is None or len(tag) < 4 else parse_weight(tag)
    if count == 0 or weight == -math.inf:
        return Entry(text, None, -math.inf, source=source)
    evidence = None if weight or count is None else int(min(count, CERTAIN_COUNT))
    return Entry(text, None if weight else tag, is_word=True, count=evidence, source=source)


def jieba_fields(line: str) -> tuple[str, float | None, str | None]:
    """A line's word, count and tag. After a count, a tag may be in any case."""
    fields = split_jieba(line)
    if fields[0] == line and (match := _COUNTED.fullmatch(line)):
        return match[1], float(match[2]), match[3]
    return fields

"""Read what users give jieba: bytes for text, and dictionaries as files or as lines."""

import math
import re
from collections.abc import Iterable, Iterator
from os import PathLike, fspath
from typing import NamedTuple

from spanwise.errors import DataError, Source

Text = str | bytes
Path = str | PathLike[str]
Lines = Path | Iterable[Text]
"""A path, a file that is open, or a list of lines."""

_LINE_END = re.compile(r"\r\n?|\n")
_SEPARATOR = re.compile(r"[\s;，；|]|(?<!\d),|,(?!\d)")
"""What may part fields by mistake. A comma between digits belongs to names of chemicals."""


class UserWord(NamedTuple):
    """A line of a dictionary."""

    text: str
    number: int | None
    tag: str | None


def strdecode(sentence: Text) -> str:
    """The text of a string, or of bytes in UTF-8."""
    if isinstance(sentence, str):
        return sentence
    if not isinstance(sentence, bytes):
        raise TypeError(f"Expected one string, not {type(sentence).__name__}.")
    try:
        return sentence.decode()
    except UnicodeDecodeError as error:
        remedy = "Decode them first, as in text.decode('gb18030')."
        raise DataError(f"These bytes are not UTF-8 at byte {error.start}. {remedy}") from None


def filled_lines(file: Lines) -> Iterator[tuple[str, Source]]:
    """The lines that are not blank, without the whitespace around them."""
    if isinstance(file, str | PathLike):
        with open(file, "rb") as stream:  # noqa: PTH123 (a missing file raises as in jieba)
            yield from _filled(stream, fspath(file))
    else:
        yield from _filled(file, str(getattr(file, "name", "the dictionary")))


def _filled(lines: Iterable[Text], name: str) -> Iterator[tuple[str, Source]]:
    number = 0
    for stored in lines:
        try:
            text = strdecode(stored)
        except DataError:
            message = "This line is not UTF-8. Save the file as UTF-8."
            raise DataError(message, Source(name, number + 1)) from None
        for line in _LINE_END.split(text.rstrip("\r\n")):
            number += 1
            if line := line.lstrip("\ufeff").strip():
                yield line, Source(name, number)


def read_words(file: Lines) -> list[UserWord]:
    """The lines ``word [count] [tag]``. A file with commas between its fields is refused."""
    from spanwise.rules.files import parse_entries  # cutting starts sooner without these
    from spanwise.rules.files.jieba import jieba_fields
    from spanwise.rules.files.wrong_separators import check_separators

    words, doubtful = [], []
    for line, source in filled_lines(file):
        text, count, tag = jieba_fields(line)
        if (
            "\t" in text
            or text.startswith('"')
            or tag in ("forbid", "forbidden", "force", "forced")
        ):
            (entry,) = parse_entries([(line, source)], "jieba")
            text, tag = getattr(entry, "text", text), entry.label
            count = 0 if entry.weight == -math.inf else getattr(entry, "count", None)
        elif count is None and _SEPARATOR.search(text):
            doubtful.append((text, source))
        words.append(UserWord(text, None if count is None else int(count), tag))
    check_separators(doubtful, set(), len(words), "tab")
    return words

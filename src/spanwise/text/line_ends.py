"""Tell the line ends of lists, signatures and tables from those of hard-wrapped prose."""

import re
from collections.abc import Iterator
from itertools import pairwise

import regex

_ENDS = r"\n\r\v\x85\u2028"
_PAGE_END = r"[\f\u2029]"
_END = rf"(?>\r\n|[{_ENDS}])"
LINE_END = re.compile(rf"{_END}|{_PAGE_END}")
_BLANK_LINE = re.compile(rf"{_END}[^\S{_ENDS}]*+{_END}|{_PAGE_END}")
_ITEM = regex.compile(
    r"""[-*+•◦▪‣·–—#]\s | [>•●■◆]                    # a bullet, a heading or a quotation
      | \(?(?:\d{1,2}|[a-z])[.)]\s | [（(]?[\d一二三四五六七八九十]{1,2}[、）]
      | \p{Lu}[\w-]{0,20}:\s | \p{Han}{1,6}：         # the name of a field""",
    regex.VERBOSE,
)
_COLUMNS = re.compile(r"[\t|│]|[^\s.!?:] {3}|^[-=_*~]{2,}$")
_SENTENCE_END = regex.compile(r"(?r)[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\"']*$")
_HAS_SENTENCE = regex.compile(r"[.!?…](?![\w/])|[。！？]")
_LOWER_CASE_WORD = regex.compile(r"(?<!\S)\p{Ll}+(?![\w@]|[.:/]\S)|\p{Lo}{3}")
"""In a script without case, three letters count as such a word."""
_WORD = regex.compile(r"\p{Lo}{3}|[^\s\p{Lo}]+")
_WIDE = regex.compile(r"[\p{East_Asian_Width=W}\p{East_Asian_Width=F}]+")
_UNBROKEN = regex.compile(r"\p{East_Asian_Width=W}|\S+")
_WRAP_WIDTHS = range(50, 161)
"""Programs wrap at such widths. Narrower lines count as wrapped only on other evidence."""
_FULL = 0.85


def paragraph_starts(text: str) -> list[int]:
    """The offsets that follow a blank line or a page break."""
    return [match.end() for match in _BLANK_LINE.finditer(text)]


def line_starts(text: str) -> Iterator[int]:
    """The offsets of paragraphs, and of the lines that do not continue the line above."""
    for start, end in pairwise([0, *paragraph_starts(text), len(text)]):
        if start:
            yield start
        starts = [start, *(match.end() for match in LINE_END.finditer(text, start, end))]
        lines = {at: line for at, to in pairwise([*starts, end]) if (line := text[at:to].strip())}
        if len(lines) > 1:
            continuing = _continuing(list(lines.values()))
            yield from (
                at for at, goes in zip(list(lines)[1:], continuing, strict=True) if not goes
            )


def _continuing(lines: list[str]) -> list[bool]:
    """Whether each line of a paragraph but the last runs on into the next.

    A line is *full* if the next word would hardly have fitted on it. It runs on if it is full and
    the paragraph is wrapped prose, or if it is part of a sentence that ends further down.
    """
    widths = list(map(_width, lines))
    widest = max(widths)
    is_full = [
        width + 1 + _width(_first_word(below)) >= _FULL * widest
        for width, below in zip(widths, lines[1:], strict=False)
    ]
    lower = [len(_LOWER_CASE_WORD.findall(line)) for line in lines]
    ends = [_SENTENCE_END.search(line[-8:]) is not None for line in lines]
    is_even = 2 * sum(is_full) >= len(is_full)
    is_wrapped = is_even and _is_wrapped_prose(lines, sum(lower), widest, all(is_full))
    continuing, ends_below = [False] * len(is_full), False
    for at in reversed(range(len(is_full))):
        above, below = lines[at], lines[at + 1]
        if above[-1] in ":：" or _ITEM.match(below) or any(map(_COLUMNS.search, (above, below))):
            continuing[at] = False
        elif is_full[at] and is_wrapped:
            continuing[at] = True
        elif is_full[at]:
            is_worded = (
                lower[at] >= 2 or (lower[at + 1] >= 2 and " " in above) or below[0].islower()
            )
            continuing[at] = is_worded and (ends[at + 1] or (ends_below and is_even))
        else:
            continuing[at] = lower[at] >= 2 and ends[at + 1] and not ends[at] and len(lines) <= 3
        ends_below = continuing[at] and (ends[at + 1] or ends_below)
    return continuing


def _is_wrapped_prose(lines: list[str], lower: int, widest: int, is_all_full: bool) -> bool:
    """Whether lines of even length, with ``lower`` words in lower case, are running text."""
    text = " ".join(lines)
    is_worded = 3 * lower >= len(_WORD.findall(text))
    if not _HAS_SENTENCE.search(text):
        return is_worded and is_all_full and widest in _WRAP_WIDTHS
    if widest < _WRAP_WIDTHS.start:
        return is_worded and any(line[0].islower() and " " in line for line in lines[1:])
    return widest in _WRAP_WIDTHS and (is_worded or bool(_SENTENCE_END.search(text[-8:])))


def _width(line: str) -> int:
    """In the columns of a terminal, where a Chinese character takes two."""
    return len(line) if line.isascii() else len(line) + sum(map(len, _WIDE.findall(line)))


def _first_word(line: str) -> str:
    match = _UNBROKEN.match(line)
    return match[0] if match else ""

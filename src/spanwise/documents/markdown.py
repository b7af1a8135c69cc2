"""Markdown, read without its marks, so that they neither hide a name nor vanish with it."""

import re
from collections.abc import Iterator
from functools import partial

from spanwise.documents.base import Part
from spanwise.documents.file import BOM
from spanwise.documents.html import COMMENT, ENTITY, TAG, TAGS, Page, character
from spanwise.documents.plain import PlainText
from spanwise.documents.runs import URL, VERBATIM, Reading, Run, Stored, Syntax

_WITHIN_PARAGRAPH = r"(?:[^\n]|\n(?![ \t\r]*\n))"
_MARKS = re.compile(
    "|".join(
        [
            r"\\[!-/:-@\[-`{-~]",
            r"^[ \t]*(?P<fence>`{3,}+|~{3,}+)(?P<block>(?s:.*?))(?:^[ \t]*(?P=fence)|\Z)",
            rf"(?P<ticks>`++)(?P<code>{_WITHIN_PARAGRAPH}{{1,2000}}?)(?P=ticks)",
            # A numbered stand-in before a bracket is no link.
            r"!?\[(?![A-Z_]+_\d+\])(?P<label>(?:[^\[\]]|\[[^\[\]]*+\]){0,1000}+)\]"
            r"\((?P<target>(?:[^()\s]|\([^()\s]*+\))*+)(?P<title>\s[^()\n]*+)?\)",
            r"^[ ]{0,3}\[[^\]^\n]+\]:[ \t]*(?P<defined>\S*[/:]\S*)",
            r"(?P<mark>\*{1,3}+|~~|(?<!\w)_{1,3}+)"
            rf"(?P<stressed>(?=\S){_WITHIN_PARAGRAPH}{{1,500}}?)(?<=\S)(?P=mark)(?!(?<=_)\w|\*)",
            COMMENT,
            TAG,
        ]
    ),
    re.MULTILINE,
)
_DEEPEST_MARKS = 8


def _read_as(stored: str) -> str | Run:
    if stored[0] == "&":
        return character(stored)
    if stored[0] == "\\":
        return stored[1]
    if stored[0] == "%":
        return URL.decode(stored)
    if re.fullmatch(r"\r?\n[ \t>]*", stored):  # A name may go on in the next line of a quotation.
        return "\n"
    return Run(stored)


_TEXT = Syntax(
    re.compile(
        rf"{ENTITY}(?<=;)|\\[!-/:-@\[-`{{-~]|(?:%[0-9A-F]{{2}})+|\||"
        r"(?:(?:\r?\n[ \t>]*+)++(?:[-*+]|\d{1,9}[.)]|#{1,6})[ \t])|(?:\r?\n[ \t>]*+)++"
    ),
    _read_as,
)


class Markdown(PlainText):
    """A file is one record. To ``tag`` it is plain text, so that offsets count in the file."""

    def parts(self) -> Iterator[Part]:
        reading, stored = Reading(self), Stored(self.file.text())
        source = _Source(reading, stored)
        source.read(int(stored.text.startswith(BOM)), len(stored.text))
        yield reading.part(lambda: self.file.encode(str(stored)))


class _Source:
    def __init__(self, reading: Reading, stored: Stored) -> None:
        self._stored = stored
        self._page = Page(reading, stored, "")
        self._stressed: list[re.Match[str]] = []
        reading.then(self._drop_empty_marks)

    def read(self, start: int, end: int, depth: int = 0) -> None:
        at = start
        while depth < _DEEPEST_MARKS and (match := _MARKS.search(self._stored.text, at, end)):
            self._add(_TEXT, at, match.start())
            at = self._marked(match, depth + 1)
        self._add(_TEXT, at, end)

    def _marked(self, match: re.Match[str], depth: int) -> int:
        """Read one construct, and say where the text goes on."""
        if match["fence"] or match["ticks"]:
            self._add(VERBATIM, *match.span("block" if match["fence"] else "code"))
        elif match["label"] is not None:
            self.read(*match.span("label"), depth)
            self._address(match, "target")
            if match["title"]:
                self._address(match, "title")
        elif match["defined"]:
            self._add(_TEXT, match.start(), match.start("defined"))
            self._address(match, "defined")
        elif match["mark"]:
            self.read(*match.span("stressed"), depth)
            self._stressed.append(match)
        elif match["comment"] is not None or _is_html(match):
            return self._page.markup(match)
        else:
            self._add(_TEXT, *match.span())
        return match.end()

    def _add(self, syntax: Syntax, start: int, end: int) -> None:
        for run in self._stored.runs(syntax, start, end):
            self._page.flow.add(run)

    def _address(self, match: re.Match[str], group: str) -> None:
        put = partial(self._stored.replace, *match.span(group))
        syntax = _TEXT if group == "title" else URL
        self._page.add_value(match[group], put, None, self._page.place(match.start()), syntax)

    def _drop_empty_marks(self) -> None:
        """Marks around nothing would show as stars."""
        emptied = {(start, end) for start, end, new in self._stored.splices if not new}
        for match in self._stressed:
            if (inner := match.span("stressed")) in emptied:
                self._stored.replace(match.start(), inner[0], "")
                self._stored.replace(inner[1], match.end(), "")


def _is_html(match: re.Match[str]) -> bool:
    """Prose has other uses for angle brackets, and may name a tag that it never closes."""
    tag = match["tag"] or ""
    if tag in ("script", "style", "title", "textarea") and not match["end"]:
        return match.string.find(f"</{tag}", match.end(), match.endpos) >= 0
    return tag.lower() in TAGS

"""The manual's pages, and the examples on them."""

import re
import shlex
from textwrap import dedent
from typing import NamedTuple

from tests.data import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

_BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.DOTALL | re.MULTILINE)
_DATA = ("", "json", "toml", "xml")
_SCORE = re.compile(r"(\d+\.\d+)")


class Code(NamedTuple):
    """A block of Python."""

    text: str


class Command(NamedTuple):
    """A shell command, and in a console block the output that is shown below it."""

    words: list[str]
    shown: str | None = None

    @property
    def text(self):
        return " ".join(self.words)

    def values(self, *flags):
        return [self.words[at + 1] for at, word in enumerate(self.words) if word in flags]


def examples(markdown):
    """Each command and each block of Python, in order."""
    for _, language, block in _BLOCK.findall(markdown):
        if language == "python":
            yield Code(dedent(block))
            continue
        joined = dedent(block).replace("\\\n", "")
        if language == "sh":
            lines = (shlex.split(line, comments=True) for line in joined.splitlines())
            yield from map(Command, filter(None, lines))
        elif language == "console":
            before, *entries = re.split(r"^\$ ", joined, flags=re.MULTILINE)
            assert not before, "a console block starts with a prompt"
            for line, shown in (entry.split("\n", 1) for entry in entries):
                yield Command(shlex.split(line, comments=True), shown)
        else:
            assert language in _DATA, f"a {language} block would not be run"


def agrees(shown, printed):
    """Whether a page shows what was printed.

    A line of three dots stands for any lines, and a score may be off by one in its last digit.
    """
    pattern = ""
    for line in shown.splitlines():
        parts = _SCORE.split(line.rstrip())
        exact = "".join(_near(part) if at % 2 else re.escape(part) for at, part in enumerate(parts))
        pattern += r"(?:.*\n)*" if line == "..." else exact + r" *\n"
    return re.fullmatch(pattern, printed) is not None


def _near(score):
    places = len(score.partition(".")[2])
    near = (f"{float(score) + step / 10**places:.{places}f}" for step in (-1, 0, 1))
    return f"(?:{'|'.join(map(re.escape, near))})"

"""A user's dictionary, compiled for matching. It belongs to no model, and changes none."""

import re
import warnings
from collections.abc import Iterable, Mapping
from copy import copy
from os import PathLike

from spanwise.errors import DataWarning, Source
from spanwise.rules.entries import Entry, Rule
from spanwise.rules.entry_table import EntryTable
from spanwise.rules.patterns import CompiledPattern, Pattern

Listed = Mapping[str, str | None] | Iterable[str | Entry | Pattern]


class Dictionary:
    """Texts and patterns that a model must, should or must not find as spans.

    ``entries`` maps texts to labels, or lists texts, ``Entry`` and ``Pattern`` objects. Compile a
    large one once, and give it to any number of calls and models. ``a + b`` holds both.
    """

    def __init__(self, entries: Listed, *, ignore_case: bool = False) -> None:
        listed = _listed(entries)
        texts = [each for each in listed if isinstance(each, Entry)]
        patterns = [each for each in listed if isinstance(each, Pattern)]
        self._size = len(listed)
        self._tables = [EntryTable(texts, ignore_case)] if texts else []
        self._patterns = [CompiledPattern(each, ignore_case=ignore_case) for each in patterns]

    @classmethod
    def read(
        cls,
        path: str | PathLike[str],
        *,
        format: str | None = None,
        encoding: str = "utf-8",
        ignore_case: bool = False,
    ) -> "Dictionary":
        """Read a file in the ``format`` ``list``, ``jieba`` or ``patterns``.

        Without one, the file's look decides between the first two.
        """
        from spanwise.formats.lines import read_lines
        from spanwise.rules.files import parse_entries

        entries = list(parse_entries(read_lines(str(path), encoding), format))
        if not entries:
            warnings.warn(f"{path}: the dictionary is empty.", DataWarning, stacklevel=2)
        return cls(entries, ignore_case=ignore_case)

    @classmethod
    def parse(
        cls, content: str, *, format: str | None = None, ignore_case: bool = False
    ) -> "Dictionary":
        """Like ``read``, for what a file would hold."""
        from spanwise.rules.files import parse_entries

        texts = re.split(r"\r\n?|\n", content.removeprefix("\ufeff"))
        lines = ((text, Source("the dictionary", at)) for at, text in enumerate(texts, 1))
        return cls(parse_entries(lines, format), ignore_case=ignore_case)

    def __add__(self, other: "Dictionary") -> "Dictionary":
        """Where both force one text, the right one stands. Their weights for one text add up."""
        if not isinstance(other, Dictionary):
            return NotImplemented
        both = Dictionary(())
        both._size = self._size + other._size
        both._tables = other._tables + self._tables
        both._patterns = other._patterns + self._patterns
        return both

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<spanwise.Dictionary: {self._size:,} entries>"

    def _in_any_case(self) -> "Dictionary":
        """The same, but its entries ignore case. Its patterns stay as they are."""
        other = copy(self)
        other._tables = [table.in_any_case for table in self._tables]
        return other

    @property
    def _rules(self) -> list[Rule]:
        """Those of each table in turn, and then one for each pattern."""
        patterns = (each.pattern for each in self._patterns)
        rules = [rule for table in self._tables for rule in table.rules]
        return rules + [Rule(p.label, p.weight, p.is_word, source=p.source) for p in patterns]


Entries = Dictionary | Listed


def compiled(entries: Entries | None) -> Dictionary | None:
    """What a ``dictionary`` argument stands for."""
    return entries if entries is None or isinstance(entries, Dictionary) else Dictionary(entries)


def read_files(
    dictionary: str | PathLike[str] | None,
    patterns: str | PathLike[str] | None,
    *,
    format: str | None = None,
    encoding: str = "utf-8",
    ignore_case: bool = False,
) -> Dictionary | None:
    """One dictionary of a file of entries and a file of patterns, either of which may be absent."""
    parts = [
        Dictionary.read(path, format=kind, encoding=encoding, ignore_case=ignore_case)
        for path, kind in ((dictionary, format), (patterns, "patterns"))
        if path is not None
    ]
    return sum(parts[1:], parts[0]) if parts else None


def _listed(entries: Listed) -> list[Entry | Pattern]:
    if isinstance(entries, str | bytes | PathLike):
        raise TypeError("A dictionary is a mapping or a list. For a file, use Dictionary.read.")
    if isinstance(entries, Mapping):
        return [Entry(text, label) for text, label in entries.items()]
    return [each if isinstance(each, Entry | Pattern) else Entry(each) for each in entries]

"""The options that give a command a dictionary and patterns."""

from pathlib import Path
from typing import Annotated

from typer import Option

import spanwise
from spanwise.errors import ConfigError

DictionaryFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="Entries to force, favour or forbid: a list, or jieba's form."),
]
DictionaryFormat = Annotated[
    str | None, Option(metavar="NAME", help="list or jieba. Else it follows from its look.")
]
PatternFile = Annotated[
    Path | None,
    Option(metavar="FILE", help="A regular expression on each line, then a tab and its label."),
]
IgnoreCase = Annotated[
    bool, Option("--ignore-case", help="Match entries and patterns in any case.")
]


def read_dictionary(
    dictionary: Path | None,
    patterns: Path | None,
    format: str | None = None,
    encoding: str = "utf-8",
    ignore_case: bool = False,
) -> "spanwise.Dictionary | None":
    """Compile the two files into one dictionary. Return ``None`` if neither is given."""
    from spanwise.rules.dictionary import read_files  # importing Numba would slow --help

    if format and dictionary is None:
        raise ConfigError("--dictionary-format goes with --dictionary. Give one.")
    if ignore_case and dictionary is None and patterns is None:
        raise ConfigError("--ignore-case goes with --dictionary or --patterns. Give one.")
    return read_files(
        dictionary, patterns, format=format, encoding=encoding, ignore_case=ignore_case
    )

"""Read a list of patterns: an expression on each line, with its label, weight, check and group."""

from collections.abc import Iterator, Sequence

import regex

from spanwise.errors import DataError, Source, quote
from spanwise.formats.quoting import bare
from spanwise.rules.files.label_and_weight import parse_fields, parse_weight
from spanwise.rules.files.wrong_separators import slip_message
from spanwise.rules.patterns import Pattern
from spanwise.rules.validators import CHECKS

_OPTION = regex.compile(r"(\w+)\s*=\s*(.*)")
_TRAILING_WORD = regex.compile(r'(?r)(?<=[^\s\\])([\s,;，；]+)"?([-+]?[\w.=-]+)"?$')
_SYNTAX = regex.compile(r'(?r)[\])}+*?$"]$|\\[a-zA-Z]$')
_DELIMITED = regex.compile(r"""/.+/[gimu]+|r".+"|r'.+'|"(?=.*,).+"|["'].*\\.*["']|/.*\\.*/""")
_AFTER_A_BAR = regex.compile(r"(?P<before>.*[^\\])[|｜] ?(?P<word>[-+]?[\w.=-]+)")
_WORDS = regex.compile(r"[\w |.-]+")
"""A choice among plain words, as in ``USD|EUR``."""
_RECORD = regex.compile(r'[\[\s]*\{\s*"')


def parse_patterns(lines: Sequence[tuple[str, Source]], separator: str) -> Iterator[Pattern]:
    """A line that starts with ``#`` and a space is a comment."""
    for text, source in lines:
        if text != "#" and not text.startswith("# "):
            yield _pattern(text, source, separator)


def _pattern(line: str, source: Source, separator: str) -> Pattern:
    expression, *cells = (cell.strip() for cell in line.split("\t"))
    fields: list[str] = []
    options: dict[str, str] = {}
    for cell in (bare(cell).strip() for cell in cells if cell):
        if option := _OPTION.fullmatch(cell):
            options[option[1].lower()] = option[2]
        elif fields and cell.lower() in CHECKS:
            options["check"] = cell
        else:
            fields.append(cell)
    if unknown := options.keys() - {"check", "group"}:
        raise DataError(f"{quote(min(unknown))} is no option. Give check= or group=.", source)
    _check_expression(expression, bool(cells), source, separator)
    label, weight = parse_fields(fields, source, separator)
    if label is not None and regex.search(r"[\\\[(*+{|]", label):
        message = f"{quote(label, 40)} is no label. Give the expression first, and then its label."
        raise DataError(message, source)
    check, group = options.get("check", "").lower() or None, options.get("group", "0")
    number = int(group) if regex.fullmatch("[0-9]{1,4}", group) else group
    return Pattern(expression, label, weight, check, group=number, source=source)


def _check_expression(expression: str, has_fields: bool, source: Source, separator: str) -> None:
    """Refuse what is a valid expression, but would match nothing that its writer meant."""
    if _RECORD.match(expression):
        remedy = f"Write an expression on each line, then a {separator} and its label."
        raise DataError(f"This is JSON. {remedy}", source)
    if not has_fields and (match := _TRAILING_WORD.search(expression)):
        gap, word = match.groups()
        is_field = word.isupper() or "=" in word or parse_weight(word) is not None
        if is_field or gap != " " or _SYNTAX.search(expression[: match.start()]):
            raise DataError(slip_message(expression, separator), source)
    if not has_fields and (match := _AFTER_A_BAR.fullmatch(expression)):
        before, word = match["before"].rstrip(), match["word"]
        is_field = (word.isupper() and not _WORDS.fullmatch(before)) or word.lower() == "forbid"
        if is_field or (word[0].isalpha() and _SYNTAX.search(before)):
            raise DataError(slip_message(expression, separator), source)
    if _DELIMITED.fullmatch(expression):
        raise DataError(
            f"The pattern {quote(expression, 40)} is between quotes or slashes. Remove them, or if "
            "they are to match, put the first in brackets, as in [/].",
            source,
        )

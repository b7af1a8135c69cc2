"""Read a list of entries: a text on each line, with its label and weight or in jieba's format."""

from collections.abc import Iterator, Sequence

import regex

from spanwise.errors import DataError, Source, quote
from spanwise.formats.quoting import bare
from spanwise.formats.word_lists import refuse_spreadsheet
from spanwise.rules.entries import Entry
from spanwise.rules.files import jieba
from spanwise.rules.files.label_and_weight import parse_fields, parse_weight
from spanwise.rules.files.wrong_separators import check_separators

_EXPRESSION = regex.compile(r"\\[dwsDWS](?![A-Za-z])|\\p\{|\[[^\]]{0,20}(?:a-z|A-Z|0-9)|\(\?[:i]")
_PARTED = regex.compile(r"[\s,;，；|]")


def parse_list(
    lines: Sequence[tuple[str, Source]], format: str | None, separator: str
) -> Iterator[Entry]:
    """The format ``list`` takes each text as it is. Otherwise, slips are mended or refused."""
    if format == "list":
        yield from (_listed(*line, separator, unquote=False) for line in lines)
        return
    escape = " To take the lines as they are, use --dictionary-format list." * (separator == "tab")
    if format is None:
        cells = [
            (text.replace('"', "") if "\t" in text else text, source) for text, source in lines
        ]
        refuse_spreadsheet(cells, escape, separator)
    is_jieba = format == "jieba" or jieba.looks_like_jieba(lines)
    is_mixed = format is None and any("\t" in text for text, _ in lines)
    labels: set[str | None] = set()
    unparted = []
    for text, source in lines:
        if is_jieba and _is_jiebas(text, is_mixed):
            entry = jieba.parse_jieba(text, source)
        else:
            entry = _listed(text, source, separator, unquote=True)
            labels.add(entry.label)
        if ("\\" in text or "[" in text or "(?" in text) and _EXPRESSION.search(entry.text):
            raise DataError(
                f"{quote(entry.text, 40)} seems to be a regular expression, and an entry is "
                f"matched letter by letter. Put it among the patterns.{escape}",
                source,
            )
        is_bare = "\t" not in text and (entry.text == text or entry.is_word)
        if is_bare and _PARTED.search(entry.text):
            unparted.append((entry.text, source))
        yield entry
    check_separators(unparted, labels, len(lines), separator)


def _is_jiebas(line: str, is_mixed: bool) -> bool:
    """Beside lines with tabs, ``new york`` is a text, and not the word ``new`` with a tag."""
    if "\t" in line:
        return jieba.has_count(line) and parse_weight(line.split()[-1]) is None
    if line.startswith('"'):
        return False
    return not is_mixed or jieba.has_count(line) or bool(jieba.HAN.search(line))


def _listed(line: str, source: Source, separator: str, *, unquote: bool) -> Entry:
    cells = [cell.strip() for cell in line.split("\t")]
    if unquote and '"' in line:
        cells = [bare(cell).strip() for cell in cells]
    label, weight = parse_fields(list(filter(None, cells[1:])), source, separator)
    return Entry(cells[0], label, weight, source=source)

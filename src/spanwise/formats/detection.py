"""Tell the format of a labelled file, by its extension and its contents."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import PurePath

from spanwise.errors import DataError, Source
from spanwise.formats.annotation import doccano, inline, label_studio, rasa, webanno
from spanwise.formats.catalogue import READABLE, by_suffix
from spanwise.formats.columns import conllu, mtod, ontonotes, seq, slash
from spanwise.formats.columns.rows import csv_delimiter, find_header, is_comment, is_tagged_row
from spanwise.formats.lines import Line
from spanwise.formats.records import adapters, containers, jsonl, scanning
from spanwise.formats.records.fields import Record
from spanwise.formats.spacing import is_unspaced
from spanwise.formats.trees import brackets

_SAMPLE = 200
_JSON_OPENING = re.compile(r'\[?\s*\{\s*"|\[?\s*\[\s*"')


def detect(path: str | PurePath, lines: Sequence[Line]) -> str:
    """Tell the format of a file that is not blank."""
    sample = list(islice((text for text, _ in lines if text.strip()), _SAMPLE))
    rows = [text for text in sample if not is_comment(text)] or sample
    named = by_suffix(path)
    if named == "jsonl" or (named is None and _is_json(rows)):
        return _json_format(lines)
    if named == "words" and _most(rows, slash.looks_like):
        return "slash"
    if named not in (None, "conll"):
        return named
    if adapters.is_pubtator(lines) or adapters.is_standoff_xml(lines):
        return "records"
    # Several column formats go by the extension .conll.
    if rows[0].startswith(webanno.SIGNATURE):
        return "webanno"
    if _most(rows, slash.is_piped):
        return "slash"
    if _most(rows, ontonotes.looks_like) or rows[0].startswith("#begin document"):
        return "ontonotes"
    if _most(rows, _is_conllu_row):
        return "conllu"
    if (found := named or _by_shape(rows, lines)) is None:
        raise DataError(
            "the format is not clear from the extension or the first lines; if the file is "
            f"labelled, name its format with --format ({', '.join(READABLE)})",
            Source(lines[0].source.path),
        )
    return found


def _is_json(rows: list[str]) -> bool:
    opening = "".join(text.strip()[:40] for text in rows[:3])
    is_spread = bool(_JSON_OPENING.match(opening)) and not _most(rows, is_tagged_row)
    return is_spread or _most(rows, lambda text: text.lstrip().startswith('{"'))


def _json_format(lines: Sequence[Line]) -> str:
    if doccano.looks_like(_line_records(lines)):
        return "doccano"
    if "text" not in next(_line_records(lines), {}) and label_studio.looks_like(lines):
        return "label-studio"
    return "jsonl" if jsonl.looks_like(value for value, _ in scanning.values(lines)) else "records"


def _line_records(lines: Sequence[Line]) -> Iterator[Record]:
    """The objects with a text that fill a line each, up to the first line that is none."""
    outside_arrays = takewhile(lambda line: not line.text.lstrip().startswith("["), lines)
    with suppress(DataError):
        for record, _ in (each for line in outside_arrays for each in scanning.objects([line])):
            if not any(isinstance(record.get(key), str) for key in ("text", "data")):
                return
            yield record


def _by_shape(rows: list[str], lines: Sequence[Line]) -> str | None:
    if _most(rows, mtod.looks_like):
        return "mtod"
    if containers.is_table_of_records(lines):
        return "records"
    if find_header(lines):
        return "conll"
    if _most(rows, lambda text: seq.split_item(text.split()[0]) is not None):
        return "seq"
    if _most(rows, is_tagged_row) or csv_delimiter(lines):
        return "conll"
    trees = [text.strip() for text in rows if not brackets.is_markup(text)]
    if trees and trees[0].startswith("(") and _most(trees, lambda text: text[0] in "()"):
        return "brackets"
    if rasa.looks_like(lines):
        return "rasa"
    if inline.looks_like(lines):
        return "inline"
    if _most(rows, slash.looks_like):
        return "slash"
    if is_unspaced(rows) and _is_segmented(rows):
        return "words"
    return None


def _most(rows: list[str], test: Callable[[str], bool]) -> bool:
    return 2 * sum(map(test, rows)) >= len(rows)


def _is_conllu_row(text: str) -> bool:
    cells = text.strip().split("\t")
    return len(cells) == 10 and bool(conllu.ID.fullmatch(cells[0]))


def _is_segmented(rows: list[str]) -> bool:
    """Raw text has few spaces, and taking its lines for words would teach a model nonsense."""
    found = [text.split() for text in rows]
    count = sum(map(len, found))
    is_table = len(found) > 9 and len(set(map(len, found))) == 1 and len(found[0]) <= 2
    return count > len(found) and sum(map(len, rows)) <= 8 * count and not is_table

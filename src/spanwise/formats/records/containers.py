"""Take other tools' records out of their files: JSON in any layout, tables, and a few others."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

from spanwise.errors import DataError, Source
from spanwise.formats.columns.rows import find_header
from spanwise.formats.lines import Line
from spanwise.formats.options import Notes, quote
from spanwise.formats.quoting import csv_rows
from spanwise.formats.records import adapters, record_keys, scanning
from spanwise.formats.records.fields import Record, decode

_SAMPLE = 200
_TITLE_LINES = 10
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# NumPy prints an array without commas, and Python would join its strings into one.
_NUMPY = re.compile(rf"\[\s*+(?:(?:{_STRING}|\d++)\s*+)++\]")


@dataclass(frozen=True, slots=True)
class _RecordSource(Source):
    """Where records share a line, a place also has the record's number, from 1."""

    record: int = 0

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}, record {self.record}"


def records(lines: Sequence[Line], notes: Notes) -> list[tuple[Record, Source]]:
    if adapters.is_pubtator(lines):
        return adapters.pubtator(lines, notes)
    if adapters.is_standoff_xml(lines):
        return adapters.standoff_xml(lines, notes)
    if not next(text for text, _ in lines if text.strip()).lstrip().startswith(("[", "{")):
        return list(_table_records(lines))
    found = [(x, source) for value, source in scanning.values(lines) for x in _unwrapped(value)]
    if len({source for _, source in found}) < len(found):
        found = [(x, _RecordSource(s.path, s.line, n)) for n, (x, s) in enumerate(found, 1)]
    for source in (source for value, source in found if value is None):
        notes.add("a record that is null is left out", source)
    kept = [(_as_record(value, source), source) for value, source in found if value is not None]
    return adapters.from_manifest(kept, notes)


def is_table_of_records(lines: Sequence[Line]) -> bool:
    """Whether a table has a document on each row, with its spans or its tags in one cell."""
    with suppress(DataError):
        for record, _ in islice(_table_records(lines), _SAMPLE):
            has_text = record_keys.text_key(record) or record_keys.tokens_key(record)
            tags = (record_keys.tag_list(record[key]) for key in record_keys.tag_keys(record))
            if has_text and (record_keys.span_keys(record) or any(each[1:] for each in tags)):
                return True
    return False


def _unwrapped(value: Any, depth: int = 2) -> list[Any]:
    """The list of records inside an object that is no record itself, or else the value alone."""
    if isinstance(value, dict) and not (
        record_keys.text_key(value) or record_keys.tokens_key(value)
    ):
        lists = [
            items
            for inner in value.values()
            if isinstance(inner, list | dict) and depth
            for items in [_unwrapped(inner, depth - 1) if isinstance(inner, dict) else inner]
            if any(map(_is_record, items[:_SAMPLE])) and items[0] is not inner
        ]
        if len(lists) == 1:
            return lists[0]
    return [value]


def _is_record(value: object) -> bool:
    if isinstance(value, dict):
        has_text = record_keys.text_key(value) or record_keys.tokens_key(value)
        is_labelled = record_keys.span_keys(value) or record_keys.tag_keys(value)
        return bool(has_text and (is_labelled or "intent" in value))
    return isinstance(value, list) and [*map(type, value)] in ([str, dict], [str, list])


def _as_record(value: Any, source: Source) -> Record:
    if isinstance(value, dict):
        spelt = [
            k for k, v in value.items() if isinstance(v, str) and record_keys.may_hold_spans(k)
        ]
        return value | {key: _value(key, value[key], source) for key in spelt}
    if not _is_record(value):
        remedy = 'write {"text": ..., "spans": [...]}, or a pair of a text and its annotations'
        raise DataError(f"{quote(value)} is not a record; {remedy}", source)
    text, annotations = value
    record = annotations if isinstance(annotations, dict) else {"spans": annotations}
    return record | {"text": text}


def _table_records(lines: Sequence[Line]) -> Iterator[tuple[Record, Source]]:
    first, delimiter = find_header(lines) or (_header_line(lines), None)
    header = next(text for text, _ in lines[first:] if text.strip())
    delimiter = delimiter or max("\t,;", key=header.rstrip().count)
    rows = ((row, source) for row, source in csv_rows(lines[first:], delimiter) if any(row))
    names = next(rows, ([], None))[0]
    for row, source in rows:
        # Tabs at the end of a line may have been trimmed.
        if any(row[len(names) :]) or (len(row) < len(names) and delimiter != "\t"):
            remedy = f"give each column a cell, in quotes if it holds a {quote(delimiter)}"
            raise DataError(f"expected {len(names)} columns but found {len(row)}; {remedy}", source)
        cells = zip(names, row + [""] * len(names), strict=False)
        yield {name: _value(name, cell, source) for name, cell in cells if name or cell}, source


def _header_line(lines: Sequence[Line]) -> int:
    """The first line that names a column of texts and one of spans. A title may stand above it."""
    for number, (text, _) in enumerate(lines[:_TITLE_LINES]):
        names = dict.fromkeys((name.strip(' "') for name in re.split("[\t,;]", text)), "")
        if record_keys.text_key(names) and any(map(record_keys.may_hold_spans, names)):
            return number
    return 0


def _value(name: str, cell: str, source: Source) -> Any:
    """A cell that spells a list or an object, as JSON, Python or NumPy does, becomes one."""
    if not cell.startswith(("[", "{")):
        return cell
    if _NUMPY.fullmatch(cell):
        cell = f"[{','.join(re.findall(_STRING + r'|[0-9]+', cell))}]"
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return decode(cell if _is_json(cell) else json.dumps(ast.literal_eval(cell)), source)[0]
    if record_keys.names_spans(name):
        raise DataError(f"{quote(cell)} is not a list in JSON or Python; mend it", source)
    return cell


def _is_json(cell: str) -> bool:
    with suppress(ValueError):
        json.loads(cell)
        return True
    return False

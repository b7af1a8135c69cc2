"""Tables with a row for each span: CSV, TSV and Parquet."""

from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import BinaryIO

from spanwise.errors import DataError
from spanwise.extras import require
from spanwise.formats.options import Notes
from spanwise.formats.span_tables import delimited
from spanwise.formats.span_tables.layout import Columns, SpanRows

TABLE_FORMATS = ("csv", "tsv", "parquet")
_SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".parquet": "parquet", ".pq": "parquet"}


def table_by_suffix(path: str | PurePath) -> str | None:
    return _SUFFIXES.get(PurePath(path).suffix.lower())


def require_pyarrow() -> None:
    require("parquet", "Parquet", "pyarrow")


def write_table(
    blocks: Iterable[SpanRows], columns: Columns, stream: BinaryIO, format: str, *, is_file: bool
) -> None:
    """Stream the spans of tagged blocks, each beside its document's values for ``columns``.

    A CSV or TSV *file* starts with a byte order mark, by which Excel knows it for UTF-8.
    """
    blocks = _noting_losses(blocks, notes := Notes())
    try:
        if format == "parquet":
            require_pyarrow()
            from spanwise.formats.span_tables import parquet

            parquet.write(blocks, columns, stream)
        else:
            delimited.write(blocks, columns, stream, "," if format == "csv" else "\t", is_file)
    except UnicodeEncodeError as error:
        near = ascii(error.object[max(error.start - 20, 0) : error.end + 20])
        raise DataError(f"UTF-8 cannot hold the lone surrogate in {near}; write jsonl") from None
    notes.warn()


def _noting_losses(blocks: Iterable[SpanRows], notes: Notes) -> Iterator[SpanRows]:
    for block in blocks:
        for part in block.left_out:
            kind = f"a table of spans cannot hold {part}; write jsonl to keep them"
            if kind not in notes.cases:
                notes.add(kind, None)
        yield block

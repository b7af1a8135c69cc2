"""A table of spans as Parquet, and Arrow's values as plain ones. Needs pyarrow."""

import base64
import math
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from spanwise.formats.span_tables.layout import (
    SPAN_COLUMNS,
    Block,
    Columns,
    as_text,
    free_names,
    span_values,
)

_GROUP_BYTES = 16 * 2**20
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
# Arrow cannot take rows from its view types.
_WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


def write(blocks: Iterable[Block], columns: Columns, stream: BinaryIO) -> None:
    types = {name: _common_type(each) for name, each in columns.items()}
    fields = zip(map(str, free_names(columns)), types.values(), strict=True)
    schema = pa.schema([*fields, *((name, _TYPES[kind]) for name, kind in SPAN_COLUMNS.items())])
    write_batches(_batches(blocks, types, schema), schema, stream)


def write_batches(batches: Iterable[Any], schema: Any, stream: BinaryIO) -> None:
    """Gather small record batches into row groups, which readers want large."""
    with pq.ParquetWriter(stream, schema) as writer:
        group, size = [], 0
        for batch in batches:
            group.append(batch)
            size += batch.get_total_buffer_size()
            if size >= _GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group, schema))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group, schema))


def plain_values(array: Any) -> list[Any]:
    """An Arrow array's values as JSON can hold them: dates and decimals become strings."""
    if pa.types.is_timestamp(array.type) or pa.types.is_time(array.type):
        return array.cast(pa.string()).to_pylist()  # Python's types have no nanoseconds
    return [_plain(value) for value in array.to_pylist()]


def _plain(value: object) -> object:
    match value:
        case None | str() | int():
            return value
        case float():
            return None if math.isnan(value) else value if math.isfinite(value) else str(value)
        case bytes():
            return base64.b64encode(value).decode()
        case list() | tuple():
            return [_plain(each) for each in value]
        case dict():
            return {key: _plain(each) for key, each in value.items()}
    return str(value)


def _common_type(types: set[Any]) -> Any:
    """The one type that holds all a column's values, or else string."""
    found = {_TYPES.get(each, pa.string()) if isinstance(each, type) else each for each in types}
    schemas = [pa.schema([("column", _WITHOUT_VIEWS.get(each, each))]) for each in found]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return pa.string()


def _batches(blocks: Iterable[Block], types: dict[str, Any], schema: Any) -> Iterator[Any]:
    first = 0
    for block in blocks:
        spans = span_values(block.docs, first)
        own = [pa.array(values, _TYPES[SPAN_COLUMNS[name]]) for name, values in spans.items()]
        places = pa.array(np.asarray(own[0]) - first)
        others = [
            _array(block.others.get(name, [None] * len(block.docs)), kind).take(places)
            for name, kind in types.items()
        ]
        yield pa.RecordBatch.from_arrays([*others, *own], schema=schema)
        first += len(block.docs)


def _array(values: Any, kind: Any) -> Any:
    if not isinstance(values, list):
        if values.type == kind or kind != pa.string():
            return values.cast(kind, safe=False)
        values = plain_values(values)
    if kind == pa.string():
        return pa.array(map(as_text, values), kind)
    if kind == pa.float64():
        values = [value if value is None else float(value) for value in values]
    return pa.array(values, kind)

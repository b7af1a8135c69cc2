"""A table of spans as Parquet, and Arrow's values as plain ones. Needs pyarrow."""

import base64
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from spanwise.formats.span_tables.layout import (
    SPAN_COLUMNS,
    Columns,
    SpanRows,
    as_text,
    free_names,
)

_GROUP_BYTES = 16 * 2**20
_TYPES = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
# Arrow cannot take rows from its view types.
_WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
_LISTS = {
    pa.ListType: pa.list_,
    pa.LargeListType: pa.large_list,
    pa.ListViewType: pa.list_view,
    pa.LargeListViewType: pa.large_list_view,
}


def write(blocks: Iterable[SpanRows], columns: Columns, stream: BinaryIO) -> None:
    types = {name: _common_type(each) for name, each in columns.items()}
    fields = zip(map(str, free_names(columns)), types.values(), strict=True)
    schema = pa.schema([*fields, *((name, _TYPES[kind]) for name, kind in SPAN_COLUMNS.items())])
    with closing(GroupWriter(stream, schema)) as writer:
        for batch in _batches(blocks, types, schema):
            writer.add(batch)


class GroupWriter:
    """Gathers small record batches into row groups, which readers want large."""

    def __init__(self, stream: Any, schema: Any) -> None:
        self.schema, self._writer = schema, pq.ParquetWriter(stream, schema)
        self._group: list[Any] = []
        self._size = 0

    def add(self, batch: Any) -> None:
        self._group.append(batch)
        self._size += batch.get_total_buffer_size()
        if self._size >= _GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        if self._group:
            self._flush()
        self._writer.close()

    def _flush(self) -> None:
        group, self._group, self._size = self._group, [], 0
        self._writer.write_table(pa.Table.from_batches(group, self.schema))


def without_views(table: Any) -> Any:
    return table.cast(pa.schema(map(_viewless, table.schema), table.schema.metadata))


def _viewless(field: Any) -> Any:
    return rebuilt(field, lambda each: each.with_type(_WITHOUT_VIEWS.get(each.type, each.type)))


def rebuilt(field: Any, change: Callable[[Any], Any]) -> Any:
    """A field with a change made to it and to each field inside it, at any depth."""
    kind = field.type
    inner = [rebuilt(kind.field(at), change) for at in range(kind.num_fields)]
    if pa.types.is_struct(kind):
        kind = pa.struct(inner)
    elif pa.types.is_map(kind):
        kind = pa.map_(*inner[0].type, kind.keys_sorted)
    elif pa.types.is_fixed_size_list(kind):
        kind = pa.list_(inner[0], kind.list_size)
    elif type(kind) in _LISTS:
        kind = _LISTS[type(kind)](*inner)
    return change(field.with_type(kind))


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
    schemas = [pa.schema([_viewless(pa.field("column", each))]) for each in found]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return pa.string()


def _batches(blocks: Iterable[SpanRows], types: dict[str, Any], schema: Any) -> Iterator[Any]:
    first = 0
    for block in blocks:
        own = [pa.array(block.values[name], _TYPES[kind]) for name, kind in SPAN_COLUMNS.items()]
        places = np.asarray(own[0])
        own[0] = pa.array(places + first)
        others = [_array(block.other(name), kind) for name, kind in types.items()]
        # A long cell is repeated for each span, so only some spans are given theirs at a time.
        step = max(_GROUP_BYTES // max(sum(each.nbytes for each in others), 1), 16)
        for at in range(0, len(places), step):
            repeated = [each.take(places[at : at + step]) for each in others]
            sliced = [pa.concat_arrays([each[at : at + step]]) for each in own]
            yield pa.RecordBatch.from_arrays([*repeated, *sliced], schema=schema)
        first += block.documents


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

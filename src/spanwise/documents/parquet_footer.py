"""The texts in a Parquet file's schema: the names of its columns, and its metadata."""

import json
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import pyarrow as pa

from spanwise.documents.base import Input, Part, Piece, Results, split
from spanwise.documents.fields import distinct, field_of_key
from spanwise.documents.records import is_json
from spanwise.errors import DataError
from spanwise.formats.span_tables.parquet import rebuilt

_PANDAS = b"pandas"
# Readers work these out again from the columns. Polars lists an Enum's values in its field.
_DERIVED = (b"org.apache.spark.sql.parquet.row.metadata", b"ARROW:schema", b"content_defined")
_OF_FIELDS = (b"PARQUET:field_id", b"ARROW:extension:name")


class Footer:
    """Names are read, as are the values of the file's metadata."""

    def __init__(self, table: Input, schema: Any) -> None:
        self._table, self._schema = table, schema
        self._names = list(dict.fromkeys(_all_names(schema)))
        self._entries: dict[bytes, Part] = {}
        for key, value in (schema.metadata or {}).items():
            if key != _PANDAS and not key.startswith(_DERIVED):
                text = value.decode(errors="replace").strip()
                format = "json" if text[:1] in ("{", "[") and is_json(text) else None
                if part := table.embedded(value, "", "metadata", format, "utf-8"):
                    self._entries[key] = part
        self._keys = [key.decode(errors="replace") for key in self._entries]
        self.pieces = [Piece(name, field_of_key(name), "a name", names=()) for name in self._names]
        self.pieces += [Piece(key, None, "a name", names=()) for key in self._keys]
        self.pieces += [
            each._replace(names=()) for e in self._entries.values() for each in e.pieces
        ]

    def schema(self, results: Results) -> Any:
        """The schema of the new file, given a result for each piece."""
        texts, given = [result.text for result in results], Counter[str]()
        renamed = {}
        for old, new in zip(self._names, texts, strict=False):
            if new != old:
                renamed[old] = distinct(new, given)
        if any(
            name in renamed for field in self._schema for name in _all_names(_inner(field.type))
        ):
            message = "the name of a field in a struct is personal data; store it as a map"
            raise DataError(message, self._table.file.source)
        keys = texts[len(self._names) :]
        values = split(self._entries.values(), results[len(self._names) + len(self._keys) :])
        metadata = {key: part.write(own) for key, (part, own) in zip(keys, values, strict=False)}
        if not renamed:
            metadata |= _for_pandas(self._schema)
        fields = [
            rebuilt(each, _bare).with_name(renamed.get(each.name, each.name))
            for each in self._schema
        ]
        return pa.schema(fields, metadata or None)


def _inner(kind: Any) -> list[Any]:
    return [kind.field(at) for at in range(kind.num_fields)]


def _all_names(fields: Any) -> Iterator[str]:
    for field in fields:
        yield field.name
        yield from _all_names(_inner(field.type))


def _bare(field: Any) -> Any:
    """Without comments and lists of values."""
    kept = {key: value for key, value in (field.metadata or {}).items() if key in _OF_FIELDS}
    return pa.field(field.name, field.type, field.nullable, kept or None)


def _for_pandas(schema: Any) -> dict[str, bytes]:
    """The index and the types that pandas noted, without its copy of ``attrs``."""
    with suppress(ValueError, TypeError, AttributeError):
        noted = json.loads((schema.metadata or {}).get(_PANDAS, b""))
        wanted = ("index_columns", "column_indexes", "columns", "creator", "pandas_version")
        return {"pandas": json.dumps({k: v for k, v in noted.items() if k in wanted}).encode()}
    return {}

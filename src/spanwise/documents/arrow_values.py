"""The values of an Arrow batch, at any depth, as the pieces of its rows. Needs pyarrow."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from spanwise.documents.base import Input, Part, Piece, Results
from spanwise.documents.fields import context_of, distinct, field_of_key, path_of
from spanwise.documents.json_values import LONG_NUMBER

Names = tuple[str, ...]
Rebuild = Callable[[], Any]

_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
_EMPTIED = "a number or a date cannot hold a stand-in, so one that is hidden becomes null"


class Values:
    """Strings, dates and long numbers are read. Bytes that are not text are left out."""

    def __init__(self, table: Input, batch: Any, lines: range) -> None:
        self._table, self._lines = table, lines
        self._pieces: list[list[Piece]] = [[] for _ in lines]
        # For each piece, the changes to its array, and its index there.
        self._slots: list[list[tuple[dict[int, str], int]]] = [[] for _ in lines]
        self._columns = [
            self._open(array, field, np.arange(len(lines)), (field.name,))
            for array, field in zip(batch.columns, batch.schema, strict=True)
        ]

    def parts(self) -> Iterator[Part]:
        """A part for each row, which only notes its changes."""
        return (Part(pieces, partial(self._note, row)) for row, pieces in enumerate(self._pieces))

    def columns(self) -> list[Any]:
        """The arrays with all the changes that were noted."""
        return [rebuild() for rebuild in self._columns]

    def _note(self, row: int, results: Results) -> bytes:
        for (changes, index), result in zip(self._slots[row], results, strict=True):
            if result.edits:
                changes[index] = result.text
        return b""

    def _open(
        self, array: Any, field: Any, rows: Any, names: Names, is_key: bool = False
    ) -> Rebuild:
        """Add an array's pieces to the ``rows`` that its values belong to."""
        kind = array.type
        if isinstance(kind, pa.BaseExtensionType):
            if kind.extension_name == "arrow.uuid":
                return lambda: array
            storage = self._open(array.storage, field, rows, names)
            return lambda: pa.ExtensionArray.from_storage(kind, storage())
        if types.is_dictionary(kind):
            values = self._open(array.dictionary_decode(), field, rows, names, is_key)
            return lambda: _encoded(values(), array)
        if types.is_nested(kind):
            array = pa.concat_arrays([array])  # A slice would share its children with other rows.
            children = self._children(array, rows, names)
            own = array.buffers()[: kind.num_buffers]
            return lambda: pa.Array.from_buffers(
                kind, len(array), own, children=[c() for c in children]
            )
        if kind in _STRINGS or kind in _BYTES or types.is_fixed_size_binary(kind):
            return self._open_texts(array, field, rows, names, is_key)
        changes = self._add(_spelt(array), rows, names)
        return lambda: self._emptied(array, field, changes) if changes else array

    def _children(self, array: Any, rows: Any, names: Names) -> list[Rebuild]:
        kind = array.type
        if types.is_struct(kind):
            inner = enumerate(kind)
            return [self._open(array.field(at), f, rows, (*names, f.name)) for at, f in inner]
        if types.is_fixed_size_list(kind):
            rows = np.repeat(rows, kind.list_size)
        else:
            rows = np.repeat(
                rows, array.sizes if hasattr(array, "sizes") else np.diff(array.offsets)
            )
        if not types.is_map(kind):
            return [self._open(array.values, kind.value_field, rows, names)]
        keys = self._open(array.keys, kind.key_field, rows, names, is_key=True)
        items = self._open(array.items, kind.item_field, rows, names)
        fields = [kind.key_field, kind.item_field]
        return [lambda: pa.StructArray.from_arrays([keys(), items()], fields=fields)]

    def _open_texts(self, array: Any, field: Any, rows: Any, names: Names, is_key: bool) -> Rebuild:
        values, is_bytes = array.to_pylist(), array.type not in _STRINGS
        if is_bytes:
            texts = self._decoded(values, array.type, field, names)
        else:
            texts = {at: value or "" for at, value in enumerate(values)}
        changes = self._add(texts, rows, names, is_key)

        def rebuild() -> Any:
            given = defaultdict[int, Counter[str]](Counter)
            for at, text in changes.items():
                new = distinct(text, given[rows[at]]) if is_key else text
                values[at] = new.encode() if is_bytes else new
            return pa.array(values, array.type) if changes or is_bytes else array

        return rebuild

    def _decoded(self, values: list[Any], kind: Any, field: Any, names: Names) -> dict[int, str]:
        """The values that are UTF-8. The others are emptied in place, unless the field is kept."""
        width = kind.byte_width if types.is_fixed_size_binary(kind) else 0
        texts = {} if width else dict(_as_texts(values))
        others = [at for at, value in enumerate(values) if value and at not in texts]
        if others and self._table.options.fields.to_read([Piece("", names=names)])[0]:
            message = "bytes that are not text are left out; --keep-field keeps them"
            self._table.unread(message, f"column {path_of(names)}")
            for at in others:
                values[at] = None if field.nullable else bytes(width)
        return texts

    def _add(
        self, texts: dict[int, str], rows: Any, names: Names, is_key: bool = False
    ) -> dict[int, str]:
        """The dictionary that will hold the new texts, by their indices."""
        changes: dict[int, str] = {}
        field, place, owners = context_of(names), path_of(names), rows.tolist() if texts else []
        for at, text in texts.items():
            self._pieces[row := owners[at]].append(
                Piece(
                    text, (is_key and field_of_key(text)) or field, place, self._lines[row], names
                )
            )
            self._slots[row].append((changes, at))
        return changes

    def _emptied(self, array: Any, field: Any, changes: dict[int, str]) -> Any:
        """Where null is not allowed, a number becomes 0, and a date the first day of 1970."""
        self._table.options.notes.add(_EMPTIED, self._table.file.source)
        is_hidden = np.isin(np.arange(len(array)), list(changes))
        return pc.if_else(is_hidden, pa.scalar(None if field.nullable else 0, array.type), array)


def _spelt(array: Any) -> dict[int, str]:
    """The dates and the long whole numbers of an array as text, by their indices."""
    kind = array.type
    if types.is_date(kind) or types.is_timestamp(kind):
        stamps = array.cast(pa.timestamp(kind.unit)) if types.is_timestamp(kind) else array
        days = stamps.cast(pa.string()).to_pylist()
        return {at: day[:10] for at, day in enumerate(days) if day}
    if types.is_integer(kind) or kind == pa.float64() or types.is_decimal(kind):
        sizes = np.abs(array.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
        is_long = (sizes >= 10 ** (LONG_NUMBER - 1)) & (sizes < 1e40) & (sizes == np.floor(sizes))
        places = np.flatnonzero(is_long)
        numbers = array.take(places).to_pylist()
        return {at: str(abs(int(n))) for at, n in zip(places.tolist(), numbers, strict=True)}
    return {}


def _as_texts(values: list[bytes | None]) -> Iterator[tuple[int, str]]:
    for at, value in enumerate(values):
        if value is not None and b"\0" not in value:
            text = value.decode(errors="replace")
            if text.encode() == value:
                yield at, text


def _encoded(values: Any, old: Any) -> Any:
    """With a new dictionary in the order of the old one, which may list values that no row has."""
    kinds = pc.unique(values.take(pc.sort_indices(old.indices))).drop_null()
    indices = pc.index_in(values, kinds).cast(old.type.index_type)
    return pa.DictionaryArray.from_arrays(indices, kinds, ordered=old.type.ordered)

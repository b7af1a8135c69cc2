"""Parquet, read a few rows at a time. Needs pyarrow."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any, BinaryIO, Self

import pyarrow as pa
import pyarrow.parquet as pq

from spanwise.doc import Doc
from spanwise.documents.base import (
    Change,
    Input,
    TextOptions,
    find_column,
    no_column,
)
from spanwise.documents.file import File
from spanwise.errors import DataError, Source
from spanwise.formats.options import quote
from spanwise.formats.span_tables.layout import BLOCK_CHARACTERS, BLOCK_DOCUMENTS, Block, Columns
from spanwise.formats.span_tables.parquet import plain_values, write_batches

_BUFFER_BYTES = 2**20
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.null())


class Parquet(Input):
    """A row's number, from 1, stands for its line. A text of null is empty."""

    def __init__(self, file: File, options: TextOptions) -> None:
        super().__init__(file, options)
        if not file.is_stored:
            raise DataError("Parquet cannot be read from a pipe; name its file", file.source)
        with self._opened() as table:
            self._schema = table.schema_arrow
        names = self._schema.names
        if (column := find_column(names, options.text_column)) is None:
            raise DataError(no_column(names, options.text_column), file.source)
        if len(set(names)) < len(names):
            raise DataError("two columns have the same name; rename one", file.source)
        self._column = column
        self._others = [name for at, name in enumerate(names) if at != column]
        kind = self._schema.types[column]
        if (kind.value_type if pa.types.is_dictionary(kind) else kind) not in _TEXT_TYPES:
            message = f"the column {quote(names[column])} holds {kind}, not text"
            raise DataError(f"{message}; give --text-column another", file.source)

    def columns(self) -> Columns:
        own = {name: {self._schema.field(name).type} for name in self._others}
        return self._columns_like(self._others) | own

    def docs(self) -> Iterator[Doc]:
        return chain.from_iterable(self._docs(*each) for each in self._batches())

    @classmethod
    def blocks(cls, inputs: Iterable[Self]) -> Iterator[Block]:
        return chain.from_iterable(each._blocks() for each in inputs)

    def _blocks(self) -> Iterator[Block]:
        """The rows with their other columns left in Arrow, which keeps their types."""
        for batch, lines in self._batches():
            origin = {"path": [self.file.path] * len(lines), "line": list(lines)}
            others = {name: batch.column(name) for name in self._others}
            yield Block(
                self._texts(batch), origin | others if self._needs_origin(others) else others
            )

    def rewrite(self, change: Change, stream: BinaryIO) -> None:
        batches, ahead = tee(self._batches())
        texts = iter(change(doc for each in ahead for doc in self._docs(*each)))
        field = self._schema.field(self._column)

        def changed(batch: Any) -> Any:
            pairs = zip(
                batch.column(self._column).to_pylist(), islice(texts, len(batch)), strict=True
            )
            values = pa.array([None if old is None else new.text for old, new in pairs], field.type)
            return batch.set_column(self._column, field, values)

        write_batches((changed(batch) for batch, _ in batches), self._schema, stream)

    def _texts(self, batch: Any) -> list[str]:
        return [text or "" for text in batch.column(self._column).to_pylist()]

    def _docs(self, batch: Any, lines: range) -> Iterator[Doc]:
        others = [plain_values(batch.column(name)) for name in self._others]
        for text, line, *values in zip(self._texts(batch), lines, *others, strict=True):
            meta = dict(zip(self._others, values, strict=True))
            yield self._doc(text, meta, Source(self.file.name, line))

    def _batches(self) -> Iterator[tuple[Any, range]]:
        """Record batches, fewer rows to each where rows are long, and their rows' numbers."""
        first = 1
        with self._opened() as table:
            for group in range(table.num_row_groups):
                facts = table.metadata.row_group(group)
                fitting = BLOCK_CHARACTERS * facts.num_rows // max(facts.total_byte_size, 1)
                size = min(max(fitting, 64), BLOCK_DOCUMENTS)
                for batch in table.iter_batches(size, row_groups=[group], use_threads=False):
                    yield batch, range(first, first := first + len(batch))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        """With a buffer and no reading ahead, a row group need not fit in memory."""
        with Path(self.file.name).open("rb") as stream:
            try:
                yield pq.ParquetFile(stream, buffer_size=_BUFFER_BYTES, pre_buffer=False)
            except (pa.ArrowException, OSError) as error:
                cause = str(error).strip().splitlines()[0].rstrip(".")
                message = f"this is not a whole Parquet file ({cause}); export it again"
                raise DataError(message, self.file.source) from None

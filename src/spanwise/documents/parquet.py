"""Parquet, read a few rows at a time. Needs pyarrow."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from spanwise.doc import Doc
from spanwise.documents.arrow_values import Values
from spanwise.documents.base import Input, Part, Results
from spanwise.documents.fields import find_column, no_column
from spanwise.documents.folders import partition_of
from spanwise.documents.parquet_footer import Footer
from spanwise.errors import DataError, Source
from spanwise.formats.options import quote
from spanwise.formats.span_tables.layout import BLOCK_CHARACTERS, BLOCK_DOCUMENTS, Block, Columns
from spanwise.formats.span_tables.parquet import GroupWriter, plain_values

_BUFFER_BYTES = 2**20
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.null())
_INT32 = re.compile(r"0|-?[1-9][0-9]{0,8}")


class Parquet(Input):
    """A row's number, from 1, stands for its line. A text of null is empty."""

    has_columns = has_blocks = True

    def columns(self) -> Columns:
        own = {name: {self._schema.field(name).type} for name in self._others}
        own |= {name: {value.type} for name, value in self._partitions.items()}
        return self._columns_like(own) | own

    def docs(self) -> Iterator[Doc]:
        for texts, others, lines in self._rows():
            for text, line, *values in zip(
                texts, lines, *map(plain_values, others.values()), strict=True
            ):
                meta = dict(zip(others, values, strict=True))
                yield self._doc(text, meta, Source(self.file.name, line))

    def blocks(self) -> Iterator[Block]:
        """The rows with their other columns left in Arrow, which keeps their types."""
        for texts, others, lines in self._rows():
            origin = {"path": [self.file.path] * len(lines), "line": list(lines)}
            yield Block(texts, origin | others if self._needs_origin(others) else others)

    def parts(self) -> Iterator[Part]:
        """The footer's texts, and then each row. A batch is written with its last row."""
        footer, sink = Footer(self, self._schema), _Sink()
        writers: list[GroupWriter] = []

        def begin(results: Results) -> bytes:
            writers.append(GroupWriter(sink, footer.schema(results)))
            return sink.take()

        def write(values: Values, _: Results) -> bytes:
            writers[0].add(pa.RecordBatch.from_arrays(values.columns(), schema=writers[0].schema))
            return sink.take()

        def end(_: Results) -> bytes:
            writers[0].close()
            return sink.take()

        yield Part(footer.pieces, begin)
        for batch, lines in self._batches():
            values = Values(self, batch, lines)
            yield from values.parts()
            yield Part([], partial(write, values))
        yield Part([], end)

    @cached_property
    def _schema(self) -> Any:
        with self._opened() as table:
            schema = table.schema_arrow
        if len(set(schema.names)) < len(schema.names):
            raise DataError("two columns have the same name; rename one", self.file.source)
        return schema

    @cached_property
    def _others(self) -> list[str]:
        """The names of the columns besides the one to tag."""
        names, wanted = self._schema.names, self.options.fields.text_column
        if (column := find_column(names, wanted)) is None:
            raise DataError(no_column(names, wanted), self.file.source)
        kind = self._schema.types[column]
        if (kind.value_type if pa.types.is_dictionary(kind) else kind) not in _TEXT_TYPES:
            message = f"the column {quote(names[column])} holds {kind}, not text"
            raise DataError(f"{message}; give --text-column another", self.file.source)
        return [name for at, name in enumerate(names) if at != column]

    @cached_property
    def _partitions(self) -> dict[str, Any]:
        """The columns that a dataset keeps in the names of its folders."""
        folder = Path(self.file.name).parent
        names = folder.relative_to(self.file.folder or folder).parts
        return {
            name: pa.scalar(int(value), pa.int32())
            if value and _INT32.fullmatch(value)
            else pa.scalar(value)
            for name, value in filter(None, map(partition_of, names))
            if name not in self._schema.names
        }

    def _rows(self) -> Iterator[tuple[list[str], dict[str, Any], range]]:
        """For each batch: the texts to tag, the other columns, and the rows' numbers."""
        [column] = set(self._schema.names) - set(self._others)
        for batch, lines in self._batches():
            others = {name: batch.column(name) for name in self._others}
            others |= {name: pa.repeat(each, len(batch)) for name, each in self._partitions.items()}
            yield [text or "" for text in batch.column(column).to_pylist()], others, lines

    def _batches(self) -> Iterator[tuple[Any, range]]:
        """Record batches, fewer rows to each where rows are long, and their rows' numbers."""
        first = 1
        with self._opened() as table:
            for group in range(table.num_row_groups):
                facts = table.metadata.row_group(group)
                fitting = BLOCK_CHARACTERS * facts.num_rows // max(facts.total_byte_size, 1)
                size = min(max(fitting, 64), BLOCK_DOCUMENTS)
                for batch in table.iter_batches(size, row_groups=[group], use_threads=False):
                    self.file.position = self.file.size * first // max(table.metadata.num_rows, 1)
                    yield batch, range(first, first := first + len(batch))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        """With a buffer and no reading ahead, a row group need not fit in memory.

        Spark's timestamps are read in microseconds, as nanoseconds end in the year 2262.
        """
        if not (self.file.is_stored or self.file.depth):
            raise DataError("Parquet cannot be read from a pipe; name its file", self.file.source)
        with self.file.open() as stream:
            try:
                yield pq.ParquetFile(
                    stream,
                    buffer_size=_BUFFER_BYTES,
                    pre_buffer=False,
                    coerce_int96_timestamp_unit="us",
                )
            except (pa.ArrowException, OSError) as error:
                cause = str(error).strip().splitlines()[0].rstrip(".")
                message = f"this is not a whole Parquet file ({cause}); export it again"
                raise DataError(message, self.file.source) from None


class _Sink(io.RawIOBase):
    """Holds what the writer has written until it is taken."""

    def __init__(self) -> None:
        self._held: list[bytes] = []

    def writable(self) -> bool:
        return True

    def write(self, data: Any, /) -> int:
        self._held.append(bytes(data))
        return len(self._held[-1])

    def take(self) -> bytes:
        held, self._held = self._held, []
        return b"".join(held)

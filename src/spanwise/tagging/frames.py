"""Tag a column of a data frame. Narwhals gives pandas, Polars and Arrow one interface."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import narwhals.stable.v2 as nw

from spanwise.doc import Doc
from spanwise.errors import DataError
from spanwise.formats.span_tables.layout import SPAN_COLUMNS, free_names, span_values

_ROWS_AT_ONCE = 4096
_TYPES: dict[type, Any] = {int: nw.Int64, float: nw.Float64, str: nw.String}


def tag_frame(native: Any, column: str, tag: Callable[[Iterable[str]], Iterable[Doc]]) -> Any:
    """The table of spans, of the same kind as ``native``."""
    frame = nw.from_native(native, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            "tag_table takes a pandas or Polars DataFrame or an Arrow Table, not "
            f"{type(native).__name__}. Collect a lazy frame first. For a list of texts, use pipe."
        )
    if column not in frame.columns:
        raise DataError(f"The table has no column {column!r}. Give column one of {frame.columns}.")
    values = span_values(tag(_texts(frame.get_column(column))))
    others = [name for name in frame.columns if name != column]
    names = dict(zip(others, free_names(others), strict=True))

    def series(name: str, values: Any) -> Any:
        return nw.new_series(name, values, _TYPES[SPAN_COLUMNS[name]], backend=frame.implementation)

    # The texts give way to numbers before rows are repeated, so that none is copied for each span.
    numbers = series("document", list(range(len(frame))))
    rows = frame.rename({**names, column: "document"}).with_columns(numbers)
    rows = _without_views(rows)[values.pop("document"), :]
    table = rows.with_columns(*(series(name, each) for name, each in values.items()))
    table = table[:, [table.columns.index(name) for name in (*names.values(), *SPAN_COLUMNS)]]
    return (nw.maybe_reset_index(table) if _is_numbered(frame) else table).to_native()


def _without_views(frame: Any) -> Any:
    """Arrow cannot take rows from its view types, in which Polars hands over its strings."""
    if not frame.implementation.is_pyarrow():
        return frame
    from spanwise.formats.span_tables.parquet import without_views

    return nw.from_native(without_views(frame.to_native()))


def _texts(series: Any) -> Iterator[str]:
    for first in range(0, len(series), _ROWS_AT_ONCE):
        part = series[first : first + _ROWS_AT_ONCE]
        pairs = zip(part.to_list(), part.is_null().to_list(), strict=True)
        for row, (text, is_missing) in enumerate(pairs, first):
            if not (is_missing or isinstance(text, str)):
                raise DataError(
                    f"Row {row} of the column {series.name!r} is {type(text).__name__}, not text. "
                    "Name another column, or convert this one to strings."
                )
            yield "" if is_missing else text


def _is_numbered(frame: Any) -> bool:
    """Whether pandas' index only counts the rows. Any other index stays with its rows."""
    index = nw.maybe_get_index(frame)
    return index is None or (index.names == [None] and index.tolist() == list(range(len(index))))

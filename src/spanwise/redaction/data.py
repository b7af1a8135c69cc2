"""Redact the values in nested dictionaries and lists, and in data frames."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from numbers import Integral, Real
from typing import Any
from uuid import UUID

import numpy as np

from spanwise.documents.fields import distinct
from spanwise.errors import DataError, UnreadScriptError
from spanwise.redaction.edits import KEY, Piece, Record, Redacted

DEEPEST = 200
_SHORTEST_NUMBER = 3
"""A card's security code has so many digits."""
_RECORDS_AT_ONCE = 256

Redact = Callable[[Sequence[Record]], list[list[Redacted]]]
_Change = Callable[[Any, Piece], Any]


class _Fields(dict[Any, Any]):
    """Values under names that cannot change: those of a frame's columns or a tuple's fields."""


def redact_data(value: Any, redact: Redact) -> Any:
    """Each item of a list and each row of a frame is a record. Anything else is one record."""
    if isinstance(value, list):
        return list(_records(value, redact))
    if hasattr(value, "columns") or hasattr(value, "to_frame"):
        return _frame(value, redact)
    return next(_records([value], redact))


def _records(values: Iterable[Any], redact: Redact) -> Iterator[Any]:
    rest, done = iter(values), 0
    while block := list(islice(rest, _RECORDS_AT_ONCE)):
        try:
            results = redact(list(map(_pieces, block)))
        except UnreadScriptError as error:
            number = done + error.record
            raise UnreadScriptError(f"Record {number}: {error}", number) from None
        yield from map(_rewritten, block, results)
        done += len(block)


def _pieces(value: Any) -> list[Piece]:
    pieces: list[Piece] = []
    _walk(value, None, lambda _, piece: pieces.append(piece), 0)
    return pieces


def _rewritten(value: Any, results: list[Redacted]) -> Any:
    """A number or a date that is hidden becomes a string. All others stay as they are."""
    rest = iter(results)
    return _walk(value, None, lambda old, _: new.text if (new := next(rest)).edits else old, 0)


def _walk(value: Any, field: str | None, change: _Change, depth: int) -> Any:
    """A copy of a value, with ``change`` applied to each part that can be read as text."""
    if depth > DEEPEST:
        raise DataError(f"The data is nested over {DEEPEST} deep, or holds itself. Flatten it.")
    if isinstance(value, Mapping):
        copy, given = {}, Counter[str]()
        for key, each in value.items():
            is_read = isinstance(key, str) and not isinstance(value, _Fields)
            if (new := change(key, Piece(key, KEY)) if is_read else key) is not key:
                while (numbered := distinct(new, given)) in value:
                    pass
                new = numbered
            copy[new] = _walk(each, key if isinstance(key, str) else field, change, depth + 1)
        return copy
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return type(value)(**_walk(_Fields(value._asdict()), field, change, depth))
    if isinstance(value, list | tuple | np.ndarray):
        items = [_walk(each, field, change, depth + 1) for each in value]
        return tuple(items) if isinstance(value, tuple) else items
    text = _as_text(value)
    return value if text is None else change(value, Piece(text, field))


def _as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, bool | np.bool_ | time | timedelta):
        return None
    if isinstance(value, Real | Decimal):
        # A column of whole numbers with one missing is a column of floats.
        is_whole = isinstance(value, Integral) or float(value).is_integer()
        digits = str(int(value)) if is_whole else ""  # type: ignore[arg-type]
        return digits if len(digits) >= _SHORTEST_NUMBER else None
    if isinstance(value, date | UUID):
        return str(value).removesuffix(" 00:00:00")
    raise TypeError(
        f"redact_data cannot read {type(value).__name__}, and passes nothing on unread. Convert "
        "it to dictionaries, lists, strings and numbers."
    )


def _frame(native: Any, redact: Redact) -> Any:
    """Columns that do not change keep their type. The labels of pandas' rows are redacted too."""
    import narwhals.stable.v2 as nw

    given = nw.from_native(native, allow_series=True, pass_through=True)
    if not isinstance(given, nw.DataFrame | nw.Series):
        raise TypeError(
            "redact_data takes a pandas, Polars or Arrow table, not "
            f"{type(native).__name__}. Collect a lazy frame first."
        )
    frame = given.to_frame() if isinstance(given, nw.Series) else given
    columns = list(frame.iter_columns())
    names, old = [column.name for column in columns], list(map(_values, columns))
    index = nw.maybe_get_index(frame)
    if index is not None and type(index).__name__ != "RangeIndex":
        names += index.names
        old += (index.get_level_values(level).tolist() for level in range(index.nlevels))
    rows = (
        [_Fields({name: cell}) for name, cell in zip(names, row, strict=True)]
        for row in zip(*old, strict=True)
    )
    new: list[list[Any]] = [[] for _ in names]
    changed = set()
    for number, row in enumerate(_records(rows, redact)):
        for at, cell in enumerate(row):
            new[at] += cell.values()
            if _pieces(new[at][-1]) != _pieces(old[at][number]):
                changed.add(at)
    for at in sorted(changed.intersection(range(len(columns)))):
        frame = frame.with_columns(_column(names[at], new[at], frame).alias(names[at]))
    result = (frame.get_column(names[0]) if isinstance(given, nw.Series) else frame).to_native()
    if index is not None and max(changed, default=0) >= len(columns):
        levels = new[len(columns) :]
        labels = list(zip(*levels, strict=True)) if len(levels) > 1 else levels[0]
        result = result.set_axis(
            nw.get_native_namespace(frame).Index(labels).set_names(index.names)
        )
    return result


def _values(column: Any) -> list[Any]:
    pairs = zip(column.to_list(), column.is_null().to_list(), strict=True)
    return [None if is_missing else value for value, is_missing in pairs]


def _column(name: str, values: list[Any], frame: Any) -> Any:
    """A column in which a number or a date was hidden becomes a column of strings."""
    import narwhals.stable.v2 as nw

    if any(isinstance(value, dict | list | tuple) for value in values):
        return nw.new_series(name, values, backend=frame.implementation)
    texts = [None if each is None else _as_text(each) or str(each) for each in values]
    return nw.new_series(name, texts, backend=frame.implementation)

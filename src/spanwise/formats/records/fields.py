"""Decode and encode JSON records, and check the types of their fields."""

import json
import re
from collections.abc import Collection
from typing import Any, NoReturn

from spanwise.errors import DataError, Source
from spanwise.formats.options import Notes, quote
from spanwise.formats.trees.from_spans import MAX_DEPTH

Record = dict[str, Any]

# What JSON allows raw, but a terminal obeys, a line splitter splits at, or UTF-8 cannot hold.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON value")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)
_LENIENT = json.JSONDecoder()


def decode(text: str, source: Source, start: int = 0, allows_nan: bool = False) -> tuple[Any, int]:
    """The JSON value at ``start`` and its end. Bad syntax raises ``ValueError``."""
    try:
        value, end = (_LENIENT if allows_nan else _DECODER).raw_decode(text, start)
        # The decoder's own limit on depth varies with the call stack.
        level = [value]
        for _ in range(MAX_DEPTH):
            nested = (each for each in level if isinstance(each, dict | list))
            level = [x for each in nested for x in (each.values() if type(each) is dict else each)]
            if not level:
                return value, end
    except RecursionError:
        pass
    raise DataError(f"the record is nested over {MAX_DEPTH} levels deep; flatten it", source)


def cause(error: ValueError) -> str:
    """The decoder's complaint, without a line number of its own."""
    return re.sub(r"line \d+ | \(char \d+\)|; use sys\..*", "", str(error))


def encode(record: Record, source: Source | None) -> str:
    """A record on one line, without a line end."""
    try:
        line = json.dumps(record, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError) as error:
        message = f"the document is not JSON ({error}); keep plain values in meta"
        raise DataError(message, source) from None
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def meta_of(record: Record, known: Collection[str]) -> Record:
    """A record's own ``meta``, and its keys that are not ``known``."""
    others = {key: value for key, value in record.items() if key not in known}
    own = others.get("meta")
    if not isinstance(own, dict) or own.keys() & others.keys() - {"meta"}:
        return others
    del others["meta"]
    return others | own


def flatten_meta(meta: Record, taken: Collection[str]) -> Record:
    """Undo ``meta_of``: the keys stand in the record itself, unless their names are ``taken``."""
    inner = {key: value for key, value in meta.items() if key in taken or key == "meta"}
    outer = {key: value for key, value in meta.items() if key not in inner}
    return outer | {"meta": inner} if inner else outer


class Fields:
    """Takes values of the right type out of the record at ``source``."""

    def __init__(self, source: Source, notes: Notes) -> None:
        self.source = source
        self.notes = notes

    def fail(self, message: str) -> NoReturn:
        raise DataError(message, self.source)

    def refuse(self, message: str) -> None:
        """Report a bad span, after which the reader may go on."""
        self.notes.refuse(DataError(message, self.source))

    def get(self, item: Record, key: str, kind: Any, name: str, *, needed: bool = False) -> Any:
        value = item.get(key)
        if value is None and not needed:
            return None
        if value is None:
            self.fail(f'{quote(item)} has no "{key}"; give it {name}')
        # A table library writes 3.0 for 3 once a column has a gap.
        if kind is int and isinstance(value, float) and value.is_integer():
            return int(value)
        if not isinstance(value, kind) or isinstance(value, bool) != (kind is bool):
            self.fail(f'"{key}" is {quote(value)}; make it {name}')
        return value

    def integer(self, item: Record, key: str) -> int:
        return self.get(item, key, int, "an integer", needed=True)

    def name(self, item: Record, key: str, *, needed: bool = False) -> Any:
        value = self.get(item, key, str, "a string", needed=needed)
        if value is None or value == value.strip():
            return value
        self.notes.add("whitespace around a label or an intent is trimmed", self.source, value)
        return value.strip()

    def names(self, item: Record, key: str) -> list[str]:
        values = self.get(item, key, list, "a list") or []
        if not all(isinstance(value, str) for value in values):
            self.fail(f'"{key}" is {quote(values)}; make it a list of strings')
        return [self.name({key: value}, key) for value in values]

    def number(self, item: Record, key: str, *, needed: bool = False) -> Any:
        value = self.get(item, key, int | float, "a number", needed=needed)
        if value is not None and not abs(value) < 1e300:
            self.fail(f'"{key}" is {quote(value)}; make it a probability')
        return value

    def objects(self, item: Record, key: str) -> list[Record]:
        values = self.get(item, key, list, "a list") or []
        for value in values:
            if not isinstance(value, dict):
                self.fail(f'"{key}" holds {quote(value)}; write each as an object with named keys')
        return values

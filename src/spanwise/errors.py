"""The errors and warnings that Spanwise raises on purpose."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_WITHHOLDING = ContextVar("withholding", default=False)


@dataclass(frozen=True, slots=True)
class Source:
    """A place in a user's file. Lines count from 1."""

    path: str
    line: int | None = None

    def __str__(self) -> str:
        return self.path if self.line is None else f"{self.path}, line {self.line}"


def located(message: str, source: Source | None) -> str:
    """Put the place, when it is known, in front of a message."""
    return message if source is None else f"{source}: {message}"


def quote(value: object, limit: int = 60) -> str:
    """A user's value for a message: short, with control characters escaped."""
    if _WITHHOLDING.get():
        return "(not shown)"
    shown = repr(value[: limit + 1] if isinstance(value, str) else value)
    return shown if len(shown) <= limit + 2 else shown[:limit] + "…"


@contextmanager
def withholding_values() -> Iterator[None]:
    """Keep users' values out of messages, as redaction must: they may be what it is to hide."""
    token = _WITHHOLDING.set(True)
    try:
        yield
    finally:
        _WITHHOLDING.reset(token)


class SpanwiseError(Exception):
    """A fault that the user can mend. The message gives the value, the cause and the remedy."""


class DataError(SpanwiseError, ValueError):
    """A file or a document that cannot be read, written, scored or learnt from."""

    def __init__(self, message: str, source: Source | None = None) -> None:
        super().__init__(located(message, source))
        self.source = source


class UnreadScriptError(DataError):
    """A text to redact that is mostly in a script that no model has learnt.

    ``record`` is its place, from 0, among the texts or records of the call.
    """

    def __init__(self, message: str, record: int = 0) -> None:
        super().__init__(message)
        self.record = record


class ConfigError(SpanwiseError, ValueError):
    """A setting that is unknown, out of range or at odds with another."""


class ModelError(SpanwiseError):
    """A model that is missing, damaged, too new, or in the way of a new one."""


class MissingExtraError(SpanwiseError, ImportError):
    """A feature whose optional packages are not installed."""


class DataWarning(UserWarning):
    """Something in the data was changed, guessed or left out, by a documented rule."""

"""Turn the library's errors, warnings and log records into plain lines."""

import errno
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import typer

from spanwise.cli.output import say
from spanwise.errors import DataWarning, SpanwiseError

# A shell's status for a process that SIGINT or SIGPIPE ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141
_REMEDIES = {
    errno.ENOSPC: "free some space, or write elsewhere",
    errno.EDQUOT: "free some space, or write elsewhere",
    errno.EFBIG: "raise the limit on file size, or write elsewhere",
    errno.ENOENT: "check the path, and that its folder exists",
    errno.EISDIR: "name a file",
}


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage())


@contextmanager
def plain_messages() -> Iterator[None]:
    """Run a command. Bad input ends it with one message and status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with _warnings_as_lines(), _log_as_lines():
            yield
            sys.stdout.flush()
    except BrokenPipeError:
        _drop_unwritable_output()
        raise typer.Exit(_PIPE_CLOSED) from None
    except KeyboardInterrupt:
        raise typer.Exit(_INTERRUPTED) from None
    except (SpanwiseError, OSError) as error:
        _drop_unwritable_output()
        say(f"error: {_describe(error)}")
        raise typer.Exit(2) from None


def _describe(error: Exception) -> str:
    if not isinstance(error, OSError) or error.errno is None:
        return str(error)
    place = "" if error.filename is None else f"{error.filename}: "
    remedy = _REMEDIES.get(error.errno, "check the path and its permissions")
    return f"{place}{error.strerror}; {remedy}"


def _drop_unwritable_output() -> None:
    """Discard output that cannot be written, or Python would print a second error at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@contextmanager
def _warnings_as_lines() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.simplefilter("default", DataWarning)
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        yield


@contextmanager
def _log_as_lines() -> Iterator[None]:
    logger, handler = logging.getLogger("spanwise"), _Handler()
    level, propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        logger.propagate = propagate

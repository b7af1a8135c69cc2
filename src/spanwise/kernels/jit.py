"""The one way in which Spanwise compiles a function."""

import contextlib
import hashlib
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

F = TypeVar("F", bound=Callable[..., Any])

# Full fastmath assumes that no infinity occurs, and -inf is how a chart says "forbidden".
# Reassociation is left out too: tracing a best path back must repeat its sums bit for bit.
_OPTIONS = {"nogil": True, "fastmath": {"contract", "nsz"}, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile on first call, release the GIL, and cache on disk wherever a folder is writable.

    Numba tries `NUMBA_CACHE_DIR`, the package's `__pycache__` and the user's cache folder. If all
    are read-only, each process compiles for itself.

    Kernels that tag use the built-in `max` and `sum`: loading an array's own methods imports SciPy.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable folder
        compiled._cache = _Cache(function)  # as `cache=True` does with Numba's own class
    return cast(F, compiled)


@cache
def _announce() -> None:
    logging.getLogger("spanwise").info("Compiling for this processor. Later runs start at once.")


@cache
def _digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, which also notices a change in the modules that a kernel calls into.

    Numba looks at the kernel's own file alone, and would keep running old code after an upgrade
    that changed only a helper. Helpers live beside the kernel or beside this file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        files = (function.__code__.co_filename, __file__)
        self._sources = tuple(_digest(Path(file).parent) for file in files)

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Any, ...]:
        return (*super()._index_key(signature, codegen), self._sources)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba's own first imports all that compiling needs, which doubles the time to start."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            if (compiled := self._load_overload(signature, context)) is not None:
                return compiled
        _announce()
        return None

    def save_overload(self, signature: Any, data: Any) -> None:
        with contextlib.suppress(OSError):  # a full disk costs the next process time, no more
            super().save_overload(signature, data)

"""The one way in which Spanwise compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

# Full fastmath assumes that no infinity occurs, and -inf is how a chart says "forbidden".
# Reassociation is left out too: tracing a best path back must repeat its sums bit for bit.
_OPTIONS = {"nogil": True, "fastmath": {"contract", "nsz"}, "error_model": "numpy"}


def kernel(function: F) -> F:
    """Compile on first call, release the GIL, and cache on disk wherever a folder is writable.

    Numba tries `NUMBA_CACHE_DIR`, the package's `__pycache__` and the user's cache folder. If all
    are read-only, each process compiles for itself.
    """
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(F, numba.njit(**_OPTIONS)(function))

"""The decorator that compiles a function with Numba, and the disk cache of compiled code.

Numba's own cache is not used. It ignores a folder that is read-only, and it looks at a kernel's own
file alone, so it would run old code after a change to a helper. This file uses private members of
Numba (`_cache`, `_reduce`, `_rebuild` and `_nrt`), which is why pyproject.toml bounds its version.
"""

import contextlib
import hashlib
import logging
import pickle
import sys
from collections.abc import Callable
from functools import cache
from inspect import isfunction
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys
from numba.misc.appdirs import user_cache_dir

from spanwise.atomic_write import replacing

F = TypeVar("F", bound=Callable[..., Any])

# Full fastmath assumes that no infinity occurs, and -inf is how a chart says "forbidden".
# Reassociation is left out too: tracing a best path back must repeat its sums bit for bit.
_OPTIONS = {"nogil": True, "fastmath": {"contract", "nsz"}, "error_model": "numpy"}
_INLINE = {"forceinline": True, "_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_OWN = "spanwise."


def kernel(function: F) -> F:
    """Compile on first call, release the GIL, and cache on disk.

    Kernels that tag use the built-in `max` and `sum`: loading an array's own methods imports SciPy.
    """
    compiled = numba.njit(**_OPTIONS)(function)
    compiled._cache = _Cache(function)
    return cast(F, compiled)


def entry(function: Callable[..., Any], source: Callable[..., Any]) -> Any:
    """A kernel that only enters the code that ``jit.tracing`` makes of ``source``."""
    compiled = numba.njit(**_OPTIONS, _nrt=False, no_cfunc_wrapper=True)(function)
    compiled._cache, compiled.source = _Cache(source), source
    return compiled


def inline(function: F) -> F:
    """Compile a helper into the kernels that call it. It must not make or return an array.

    It counts no references, which would cost two atomic operations for each array at each call.
    """
    return cast(F, numba.njit(**_OPTIONS, **_INLINE)(function))


@cache
def _announce() -> None:
    logging.getLogger("spanwise").info("Compiling for this processor. Later runs start at once.")


@cache
def _digest(folder: Path) -> str:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()


def _source(value: Any) -> Any:
    """The Python function of a kernel, or else the value itself."""
    if not isinstance(value, numba.core.dispatcher.Dispatcher):
        return value
    return getattr(value, "source", value.py_func)


class _Cache(caching.NullCache):  # type: ignore[misc]
    """A file for each signature, read from any cache folder and written to the first writable.

    Watched for changes are this folder, the kernel's own, and those of the functions that its
    module imports by name.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def _paths(self, signature: Any, codegen: Any) -> list[Path]:
        function, home = self._function, Path(self._function.__code__.co_filename).parent
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        code = function.__module__, function.__code__.co_firstlineno, closure, signature
        target = sys.implementation.cache_tag, numba.__version__, codegen.magic_tuple()
        imported = map(_source, function.__globals__.values())
        own = (each for each in imported if isfunction(each) and each.__module__.startswith(_OWN))
        watched = {Path(each.__code__.co_filename).parent for each in own}
        watched |= {home, Path(__file__).parent}
        key = repr((code, target, list(map(_digest, sorted(watched)))))
        name = f"{function.__name__}-{hashlib.sha256(key.encode()).hexdigest()[:32]}.nbc"
        folders = numba.config.CACHE_DIR, home / "__pycache__", user_cache_dir("spanwise", False)
        return [Path(folder, name) for folder in folders if folder]

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # Numba's `context.refresh()` would double the time to start
        for path in self._paths(signature, context.codegen()):
            with contextlib.suppress(OSError, EOFError, pickle.UnpicklingError):
                return compiler.CompileResult._rebuild(context, *pickle.loads(path.read_bytes()))
        _announce()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        for path in self._paths(signature, result.codegen):
            with contextlib.suppress(OSError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with replacing(path) as stream:
                    stream.write(serialize.dumps(result._reduce()))
                return

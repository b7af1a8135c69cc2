"""Run one graph of an exported network with ONNX Runtime."""

import ctypes
import os
from pathlib import Path
from typing import Any
from weakref import WeakSet

from spanwise.backends.cores import core_limit
from spanwise.errors import ConfigError
from spanwise.jit.arrays import Arrays
from spanwise.storage.folder import damaged

# ONNX Runtime would report on its use to Microsoft, from a thread that it starts on import. That
# thread also keeps a forked child from ever exiting.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

_SLOWER_FUSIONS = {"SkipLayerNormFusion", "BiasGeluFusion"}
"""On a CPU, what these make takes longer than the parts."""

_CUDA = "CUDAExecutionProvider"
_OPEN: WeakSet[onnxruntime.InferenceSession] = WeakSet()


def _never_free_inherited_sessions() -> None:
    """One still runs in a forked child, but freeing it would wait for its parent's threads."""
    for session in _OPEN:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_never_free_inherited_sessions)


def _require_cuda(providers: list[str], remedy: str) -> None:
    if _CUDA not in providers:
        raise ConfigError(f"ONNX Runtime has the CPU alone here. {remedy}, or leave device out.")


class Session:
    """A graph that takes the arrays that it needs from those that it is offered."""

    def __init__(self, path: Path, threads: int | None, gpu: int | None = None) -> None:
        options = onnxruntime.SessionOptions()
        # With 0, ONNX Runtime takes a thread for each physical core of the whole machine.
        options.intra_op_num_threads = threads or core_limit() or 0
        options.log_severity_level = 4  # errors arrive as exceptions
        options.enable_mem_pattern = False  # it would keep a plan for each shape of batch
        options.add_session_config_entry("session.force_spinning_stop", "1")
        providers: list[Any] = ["CPUExecutionProvider"]
        if gpu is not None:
            _require_cuda(onnxruntime.get_available_providers(), "Replace it with onnxruntime-gpu")
            onnxruntime.preload_dlls()  # Without torch, nothing else finds pip's CUDA libraries.
            providers.insert(0, (_CUDA, {"device_id": gpu}))
        try:
            self._session = onnxruntime.InferenceSession(
                path,
                options,
                providers,
                disabled_optimizers=_SLOWER_FUSIONS if gpu is None else None,
            )
        except Exception as error:  # its errors share no narrower base
            raise damaged(path, f"ONNX Runtime reports {type(error).__name__}") from error
        if gpu is not None:  # ONNX Runtime falls back to the CPU if CUDA does not start
            _require_cuda(self._session.get_providers(), f"Check CUDA and GPU {gpu}")
        _OPEN.add(self._session)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, offered: Arrays) -> Arrays:
        results = self._session.run(self._outputs, {name: offered[name] for name in self._inputs})
        return dict(zip(self._outputs, results, strict=True))

"""Run one graph of an exported network with ONNX Runtime."""

import ctypes
import os
from pathlib import Path
from weakref import WeakSet

from spanwise.runtime.cores import core_limit
from spanwise.runtime.folder import damaged
from spanwise.text.features import Batch

# ONNX Runtime would report on its use to Microsoft, from a thread that it starts on import. That
# thread also keeps a forked child from ever exiting.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

_SLOWER_FUSIONS = {"SkipLayerNormFusion", "BiasGeluFusion"}
"""On a CPU, what these make takes longer than the parts."""

_OPEN: WeakSet[onnxruntime.InferenceSession] = WeakSet()


def _never_free_inherited_sessions() -> None:
    """One still runs in a forked child, but freeing it would wait for its parent's threads."""
    for session in _OPEN:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_never_free_inherited_sessions)


class Session:
    """A graph that takes the arrays that it needs from those that it is offered."""

    def __init__(self, path: Path, threads: int | None) -> None:
        options = onnxruntime.SessionOptions()
        # With 0, ONNX Runtime takes a thread for each physical core of the whole machine.
        options.intra_op_num_threads = threads or core_limit() or 0
        options.log_severity_level = 4  # errors arrive as exceptions
        options.enable_mem_pattern = False  # it would keep a plan for each shape of batch
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                path, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
            )
        except Exception as error:  # its errors share no narrower base
            raise damaged(path, f"ONNX Runtime reports {type(error).__name__}") from error
        _OPEN.add(self._session)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, offered: Batch) -> Batch:
        results = self._session.run(self._outputs, {name: offered[name] for name in self._inputs})
        return dict(zip(self._outputs, results, strict=True))

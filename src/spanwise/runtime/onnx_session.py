"""Run one graph of an exported network with ONNX Runtime."""

import os
from pathlib import Path

import onnxruntime

from spanwise.runtime.folder import damaged
from spanwise.text.features import Batch

_SLOWER_FUSIONS = {"SkipLayerNormFusion", "BiasGeluFusion"}
"""On a CPU, what these make takes longer than the parts."""


class Session:
    """A graph that takes the arrays that it needs from those that it is offered."""

    def __init__(self, path: Path, threads: int | None) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or _usable_cores()
        options.log_severity_level = 4  # errors arrive as exceptions
        options.enable_mem_pattern = False  # it would keep a plan for each shape of batch
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self._session = onnxruntime.InferenceSession(
                path, options, ["CPUExecutionProvider"], disabled_optimizers=_SLOWER_FUSIONS
            )
        except Exception as error:  # its errors share no narrower base
            raise damaged(path, f"ONNX Runtime reports {type(error).__name__}") from error
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._outputs = [each.name for each in self._session.get_outputs()]

    def __call__(self, offered: Batch) -> Batch:
        results = self._session.run(self._outputs, {name: offered[name] for name in self._inputs})
        return dict(zip(self._outputs, results, strict=True))


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

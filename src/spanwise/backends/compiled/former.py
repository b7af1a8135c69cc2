"""Run an exported compact network over characters with the kernels of ``compact``."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from spanwise.backends.compiled import compact, integers, linear
from spanwise.jit.arrays import Array, Arrays
from spanwise.storage.folder import damaged

TABLES = ("units", "words", "span_words")
SCALES = "/steps"
"""A table in int8 has this beside it: the scale of each row."""
IN_INTEGERS = "integer_layers"
"""A network that has this key is multiplied in integers where the processor is quicker so."""
_LAYERS = ("edges", "mixes", "gate", "hidden", "output")
_ENCODER = ("units", "words", "edges", "edge_biases", "norms", "mixes", "gaps", "gate")
_HEAD = ("span_words", "hidden", "output")
_CACHE_LINE = 64


class CompiledNetwork:
    """Gives what the graphs of an ONNX export give."""

    def __init__(self, path: Path) -> None:
        try:
            arrays = safetensors.numpy.load(path.read_bytes())
        except safetensors.SafetensorError as error:
            raise damaged(path, error) from None
        for name in TABLES:
            if name + SCALES in arrays:
                arrays[name] = arrays[name] * arrays[name + SCALES]
        if IN_INTEGERS in arrays and integers.AVAILABLE:
            arrays |= {name: linear.in_integers(arrays[name]) for name in _LAYERS}
        kinds, labels = arrays["counts"].tolist()
        self.encoder = *(_aligned(arrays[name]) for name in _ENCODER), kinds
        self.head = *(_aligned(arrays[name]) for name in _HEAD), labels
        self._constants = {name: arrays[name] for name in ["transitions"] if name in arrays}

    def encode(self, inputs: Arrays) -> Arrays:
        ids, rows = inputs["ids"], inputs.get("word_rows")
        rows = np.empty((*ids.shape[:2], 0), np.int32) if rows is None else rows
        arguments: Any = ids, rows, inputs["lengths"], *self.encoder
        states, gate = compact.encode(*arguments)
        return {"states": states, "gate": gate}

    def score_spans(self, inputs: Arrays) -> Arrays:
        states, first, rows = inputs["states"], inputs["first"], inputs.get("span_words")
        rows = np.zeros(len(first), np.int32) if rows is None else rows
        flat = states.reshape(-1, states.shape[2])
        arguments: Any = flat, first, inputs["last"], rows, *self.head
        return {"scores": compact.score_spans(*arguments)} | self._constants


def _aligned(array: Array) -> Array:
    """A copy that starts on a cache line, so that no load of lanes straddles two."""
    raw = np.empty(array.nbytes + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    copy = raw[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy

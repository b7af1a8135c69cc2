"""The weights of an exported compact network.

They have torch's names, except that each lexicon's embedding is one table. A table in int8 has the
scale of each row beside it, and the layers are then in float16.
"""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from spanwise.architecture import Architecture
from spanwise.jit.arrays import Arrays, Singles
from spanwise.storage.folder import PACKED_WEIGHTS, damaged

UNITS, WORDS, HEAD_WORDS = "encoder.units.table.weight", "encoder.words.table", "head.words.table"
SCALES = "/steps"
HEAD_WORD_SIZE = 32
_TABLES = UNITS, WORDS, HEAD_WORDS
_LEVELS = 127


def write_compact_weights(folder: Path, weights: Arrays, *, int8: bool) -> None:
    """Store float32 weights, as they are or in a quarter of the room."""
    stored = {name: np.ascontiguousarray(each) for name, each in weights.items()}
    for name, array in list(stored.items()) if int8 else ():
        if name in _TABLES:
            scales = (np.abs(array).max(1, keepdims=True) / _LEVELS).astype(np.float16)
            steps = np.rint(array / np.where(scales > 0, scales, 1)).clip(-_LEVELS, _LEVELS)
            stored[name], stored[name + SCALES] = steps.astype(np.int8), scales
        else:
            stored[name] = array.astype(np.float16)
    (folder / PACKED_WEIGHTS).write_bytes(safetensors.numpy.save(stored))


def read_compact_weights(folder: Path, architecture: Architecture) -> Arrays:
    """The weights in float32, but for tables that are in int8."""
    try:
        stored = safetensors.numpy.load_file(folder / PACKED_WEIGHTS)
        stored = _of_format_2(stored, architecture) if "counts" in stored else stored
    except (safetensors.SafetensorError, KeyError, ValueError) as error:
        raise damaged(folder / PACKED_WEIGHTS, error) from None
    return {k: v if v.dtype == np.int8 else v.astype(np.float32) for k, v in stored.items()}


def in_floats(weights: Arrays) -> Arrays:
    """With each table multiplied by its scales."""
    names = (name for name in weights if not name.endswith(SCALES))
    return {name: weights[name] * weights.get(name + SCALES, np.float32(1)) for name in names}


def _of_format_2(stored: Arrays, architecture: Architecture) -> Arrays:
    """Formats 1 and 2 stored the layers as their kernels read them, for the paper's head alone."""
    encoder: Any = architecture.encoder
    size, (kinds, labels) = encoder.encoder_size, stored["counts"].tolist()
    hidden, weights = getattr(architecture.head, "hidden_size", 0), Arrays()

    def unpack(name: str, packed: Singles, outputs: int, inputs: slice) -> Singles:
        matrix = packed.swapaxes(1, 2).reshape(-1, packed.shape[1])[:outputs]
        weights[f"{name}.weight"], weights[f"{name}.bias"] = matrix[:, inputs], matrix[:, -1]
        return matrix

    widths = {"units": size, "words": encoder.embedding_size, "span_words": HEAD_WORD_SIZE}
    for name, (old, width) in zip(_TABLES, widths.items(), strict=True):
        if stored[old].size:
            weights[name] = stored[old][:, :width]
        if old + SCALES in stored:
            weights[name + SCALES] = stored[old + SCALES]
    layers = [f"encoder.layers.{at}" for at in range(len(stored["mixes"]))]
    for layer, (scale, shift) in zip([*layers, "encoder"], stored["norms"], strict=True):
        weights[f"{layer}.norm.weight"], weights[f"{layer}.norm.bias"] = scale, shift
    for layer, packed in zip(layers, stored["mixes"], strict=True):
        unpack(f"{layer}.mix", packed, size, slice(-1))
    if kinds:
        unpack("head.gate.tag", stored["gate"], 3 * kinds, slice(-1))
    ends, both = "head.features.endpoints", hidden * (1 + (labels > 1))
    first = unpack(f"{ends}.boundaries.first", stored["hidden"], both, slice(size))
    weights[f"{ends}.boundaries.last.weight"] = first[:, size : 2 * size]
    weights[f"{ends}.product.weight"] = first[:, 2 * size : 3 * size]
    unpack("head.composition", stored["output"], 1, slice(hidden))
    if labels > 1:
        unpack("head.label", stored["output"], labels, slice(hidden, both))
        weights["head.composition.bias"] = np.zeros(1, np.float32)
    if WORDS in weights:
        weights["head.word_projection.weight"] = first[:, 3 * size : -1]
        sides = np.hsplit(unpack("encoder.word_edges", stored["edges"], size, slice(0))[:, :-1], 2)
        weights["encoder.word_edges.weight"] = np.concatenate(sides)[:, : encoder.embedding_size]
        weights["encoder.word_edges.bias"] = stored["edge_biases"].ravel()
    return weights | {f"head.{key}": stored[key] for key in ["transitions"] if key in stored}

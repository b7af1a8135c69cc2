"""Run an exported compact network over characters with the kernels of ``compact``."""

from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from spanwise.backends.compiled import compact, integers, linear
from spanwise.jit.arrays import Array, Arrays, Ids, Indices, Singles
from spanwise.jit.compiler import kernel
from spanwise.jit.lanes import prefetch
from spanwise.storage.folder import damaged
from spanwise.structures.candidates import BARRIER
from spanwise.text.hashing import (
    EMPTY,
    Keys,
    Points,
    bloom_bits,
    bucket_end,
    bucket_of,
    bucket_start,
    mixed,
)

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


@kernel
def _extended(key: np.uint64, points: Points, start: int, end: int) -> np.uint64:
    for at in range(start, end):
        key = mixed(key, points[at])
    return key


@kernel
def find(
    points: Points,
    starts: Indices,
    ends: Indices,
    firsts: Indices,
    lengths: Indices,
    spaced: bool,
    longest: int,
    keys: Keys,
    table: Keys,
    rows: Points,
) -> Ids:
    """``found[b, i, w]``: the row of the key of units ``[i, i + w + 1)`` of run ``b``, or 0.

    Units are ``points[start:end]``, and if ``spaced`` a key has a space between each two. The
    time goes in waiting for memory, so each pass asks for what the next will read.
    """
    found = np.zeros((len(lengths), max(lengths), longest), np.int32)
    cells, room = found.reshape(-1), found.shape[1] * longest
    probes, places = np.empty(room, np.uint64), np.empty(room, np.int64)
    for run in range(len(lengths)):
        tried = count = 0
        for i in range(lengths[run]):
            key = np.uint64(EMPTY)
            for w in range(min(longest, lengths[run] - i)):
                unit = firsts[run] + i + w
                key = mixed(key, ord(" ")) if spaced and w else key
                key = _extended(key, points, starts[unit], ends[unit])
                probes[tried], places[tried] = key, run * room + i * longest + w
                prefetch(table, (bucket_of(key, table),))
                tried += 1
        for each in range(tried):
            key = probes[count] = probes[each]
            places[count] = places[each]
            count += table[bucket_of(key, table)] & bloom_bits(key) == bloom_bits(key)
        for probe in range(count):
            at = bucket_start(probes[probe], table)
            prefetch(keys, (at + 1,))
            prefetch(rows, (at + 1,))
        for probe in range(count):
            key = probes[probe]
            at, end = bucket_start(key, table), bucket_end(key, table)
            while at < end and keys[at] < key:
                at += 1
            if at < end and keys[at] == key:
                cells[places[probe]] = rows[at]
    return found


@kernel
def enumerate_spans(
    lengths: Indices, chunks: Indices, limits: Indices, gate: Singles, threshold: float
) -> tuple[Indices, Indices]:
    """The first and last positions of the spans that ``propose`` finds by itself."""
    length, widest = chunks.shape[1], (max(limits[0]), max(limits[1]))
    most = sum(lengths) * min(widest[0], length)
    first, last = np.empty(most, np.int64), np.empty(most, np.int64)
    kinds, size = gate.shape[2], 0
    running = np.empty(kinds)
    for item in range(len(lengths)):
        for i in range(lengths[item]):
            for j in range(i, lengths[item]):
                gaps = chunks[item, j] - chunks[item, i]
                if gaps >= BARRIER or j - i >= widest[int(gaps > 0)]:
                    break
                alive = passes = j == i or kinds == 0
                for k in range(kinds):
                    running[k] = running[k] * gate[item, j, k, 2] if j > i else gate[item, i, k, 1]
                    stops = 1.0 - gate[item, j + 1, k, 2] if j + 1 < lengths[item] else 1.0
                    alive |= running[k] >= threshold
                    passes |= running[k] * stops >= threshold
                if not alive:
                    break
                if passes:
                    first[size], last[size] = item * length + i, item * length + j
                    size += 1
    return first[:size], last[:size]

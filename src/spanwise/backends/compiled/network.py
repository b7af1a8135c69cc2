"""Run an exported compact network with the compiled kernels."""

import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spanwise.architecture import WINDOW, Architecture
from spanwise.backends.compiled import encoder, heads
from spanwise.backends.compiled.packing import Packing
from spanwise.backends.compiled.products import TILE, Linear, aligned
from spanwise.jit.arrays import Arrays, Singles
from spanwise.jit.lanes import LANES
from spanwise.storage.compact_weights import read_compact_weights
from spanwise.storage.folder import PACKED_WEIGHTS, damaged
from spanwise.structures.candidates import Candidates, propose, span_inputs
from spanwise.structures.scores import Scores
from spanwise.text.batch import Batch


class _Encoded(NamedTuple):
    outputs: Singles  # [B * N and some spare rows, outputs of the readout]
    gate: Singles
    states: Singles | None
    pooled: Singles | None


class CompiledScorer:
    """Scores batches on one core. It is thread-safe."""

    on_gpu = False

    def __init__(self, folder: Path, architecture: Architecture) -> None:
        self._arguments, self._threshold = (folder.resolve(), architecture), architecture.gate
        weights = read_compact_weights(folder, architecture)
        try:
            self.parts = parts = Packing(weights, architecture)
        except (KeyError, ValueError):
            raise damaged(folder / PACKED_WEIGHTS, "it is not the manifest's network") from None
        self._intents: Arrays = {k: weights[k] for k in weights if k.startswith("intent.")}
        found = parts.columns, len(weights.get("intent.bias", ()))
        if found != (len(architecture.label_set.columns), len(architecture.intents)):
            raise damaged(folder, "its manifest lists other labels than its network has")
        self._width = max(map(_width, _layers((parts.encoder, parts.endpoints)))) + LANES
        self._local = threading.local()

    def __reduce__(self) -> tuple[object, ...]:
        return CompiledScorer, self._arguments

    def score(self, batch: Batch) -> Scores:
        scratch = self.scratch(batch.ids.shape[1])
        encoded, intents = self._encode(batch, scratch), None
        candidates = propose(batch, encoded.gate, self._threshold)
        if encoded.pooled is not None:
            weight, bias = self._intents["intent.weight"], self._intents["intent.bias"]
            intents = (encoded.pooled[:, None, : weight.shape[1]] * weight).sum(2) + bias
        values = self._values(batch, encoded, candidates, scratch)
        return Scores(candidates, values, self.parts.transitions, None, intents)

    def _encode(self, batch: Batch, scratch: Singles) -> _Encoded:
        parts, (items, length, _) = self.parts, batch.ids.shape
        size, readout = parts.encoder.norms.shape[2], parts.encoder.readout.outputs.shape[1]
        encoded = _Encoded(
            np.empty((items * length + TILE, readout), np.float32),
            np.zeros((items, length, parts.kinds, encoder.GATE_TAGS), np.float32),
            None if parts.endpoints is None else np.empty((items * length, size), np.float32),
            np.empty((items, size), np.float32) if self._intents else None,
        )
        encoder.encode(parts.encoder, batch.ids, batch.word_rows, batch.lengths, scratch, *encoded)
        return encoded

    def _values(
        self, batch: Batch, encoded: _Encoded, candidates: Candidates, scratch: Singles
    ) -> Singles:
        parts, spans, terms = self.parts, (candidates.first, candidates.last), []
        if parts.roles is not None:
            terms.append(values := _rows(len(spans[0]), parts.columns))
            sizes = batch.lengths, candidates.length
            heads.score_roles(parts.roles, encoded.outputs, *sizes, *spans, scratch, values)
        if parts.endpoints is not None:
            terms.append(values := _rows(len(spans[0]), parts.columns))
            words = span_inputs(batch, *spans).get("span_words")
            heads.score_endpoints(parts.endpoints, encoded.states, *spans, words, scratch, values)
        return sum(terms[1:], terms[0])

    def scratch(self, length: int) -> Singles:
        """The calling thread's own room for a sentence's layers."""
        rows = max(length, WINDOW) + 2 * self.parts.encoder.margin + TILE
        scratch = getattr(self._local, "scratch", None)
        if scratch is None or scratch.shape[1] < rows:
            scratch = aligned(np.zeros((encoder.BUFFERS, rows, self._width), np.float32))
            self._local.scratch = scratch
        return scratch


def _rows(count: int, columns: int) -> Singles:
    """[count, columns], with spare cells after it."""
    return np.empty(count * columns + LANES, np.float32)[:-LANES].reshape(count, columns)


def _layers(part: object) -> list[Linear]:
    if isinstance(part, Linear):
        return [part]
    return [layer for each in part for layer in _layers(each)] if isinstance(part, tuple) else []


def _width(layer: Linear) -> int:
    """At least the number of a layer's inputs from one row, and of its outputs."""
    inputs = layer.weights.shape[-2] * (2 if layer.weights.dtype == np.int32 else 1)
    return int(max(inputs, layer.outputs.shape[-1]))

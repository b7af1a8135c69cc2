"""Choose the spans of a batch that are worth scoring, and say which labels each may have.

A batch has B sentences, padded to N units, and a position counts units in the flattened [B * N].
"""

from typing import NamedTuple

import numpy as np

from spanwise.jit.arrays import Array, Arrays, Indices, Mask, Singles
from spanwise.jit.compiler import kernel
from spanwise.text.batch import Batch

BARRIER = 2**20
"""More than the stretches of whitespace in any span."""
_NO_GATE = np.empty((0, 0, 0, 3), np.float32)


class Candidates(NamedTuple):
    """S spans, sorted by the position of their first unit and then of their last."""

    first: Indices  # [S]
    last: Indices  # [S]
    lengths: Indices
    chunks: Indices
    limits: Indices

    @property
    def length(self) -> int:
        """N, to which the sentences are padded."""
        return self.chunks.shape[1]

    @property
    def legal(self) -> Mask:
        """[S, C] Whether a span may have the label of a column."""
        legal = np.ones((len(self.first), self.limits.shape[1]), np.bool_)
        self.fill_illegal(legal, False)
        return legal

    def fill_illegal(self, table: Array, value: float) -> None:
        """Put a value in each cell of [S, C] whose span is too wide for its column."""
        _fill_illegal(table, value, self.first, self.last, self.chunks, self.limits)

    def only(self, rows: Array) -> "Candidates":
        return self._replace(first=self.first[rows], last=self.last[rows])

    def rows(self, first: Indices, last: Indices) -> Indices:
        """The row of each of some spans, which must be among the candidates."""
        keys = span_keys(self.first, self.last, self.length)
        return keys.searchsorted(span_keys(first, last, self.length))

    def including(self, first: Indices, last: Indices) -> "Candidates":
        """These candidates and some more spans, sorted and without repeats."""
        keys = span_keys(self.first, self.last, self.length)
        more = span_keys(first, last, self.length)
        if not len(more := more[keys.take(keys.searchsorted(more), mode="clip") != more]):
            return self
        more.sort()
        more = more[np.diff(more, prepend=-1) > 0]
        first, extra = np.divmod(np.insert(keys, keys.searchsorted(more), more), self.length)
        return self._replace(first=first, last=first + extra)

    def covering(self, units: Mask) -> Mask:
        """[S] Whether a span holds any of the positions at which a mask [B * N] is true."""
        counts = np.concatenate([[0], units.cumsum()])
        return counts[self.last + 1] > counts[self.first]


def propose(batch: Batch, gate: Singles | None, threshold: float) -> Candidates:
    """The spans that have a legal label and pass the gate, and those that the batch requires.

    ``gate`` [B, N, K, 3] holds, for K kinds of span, the probability that a unit is outside one,
    begins one, or is inside one. A span of several units passes if that gives it ``threshold`` as
    some kind. The gate prunes while the spans are listed, as most would be listed in vain.
    """
    gate = _NO_GATE if gate is None else gate
    if gate.size and (breaks := _breaks(batch)) is not None:
        moved, gate = gate[..., 2] * breaks[..., None], gate.copy()
        gate[..., 1] += moved
        gate[..., 2] -= moved
    threshold = min(threshold, batch.pruning)
    bounds = batch.lengths, batch.chunks, batch.limits
    found = Candidates(*enumerate_spans(*bounds, gate, threshold), *bounds)
    return found if batch.required is None else found.including(*batch.required.T)


def _breaks(batch: Batch) -> Array | None:
    """The breaks that a dictionary has set, together with a full break at each barrier."""
    chunks = batch.chunks
    if chunks[:, -1].sum() - chunks[:, 0].sum() < BARRIER:
        return batch.breaks
    is_barrier = np.diff(chunks, prepend=chunks[:, :1]) >= BARRIER
    return np.maximum(is_barrier, 0 if batch.breaks is None else batch.breaks)


def span_keys(first: Indices, last: Indices, length: int) -> Indices:
    """A number for each span, which sorts as candidates do."""
    return first * length + (last - first)


def span_inputs(batch: Batch, first: Indices, last: Indices) -> Arrays:
    """A head's inputs for some spans: their positions, and the lexicon's row for each, or 0."""
    inputs = {"first": first, "last": last}
    if (rows := batch.word_rows) is not None:
        extra, longest = last - first, rows.shape[2]
        inputs["span_words"] = rows.take(first * longest + extra, mode="clip") * (extra < longest)
    return inputs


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


@kernel
def _fill_illegal(
    table: Array,
    value: float,
    first: Indices,
    last: Indices,
    chunks: Indices,
    limits: Indices,
) -> None:
    flat = chunks.ravel()
    for span in range(len(first)):
        extra, gaps = last[span] - first[span], flat[last[span]] - flat[first[span]]
        for column in range(limits.shape[1]):
            if gaps >= BARRIER or extra >= limits[int(gaps > 0), column]:
                table[span, column] = value

"""Choose the spans of a batch that are worth scoring, and say which labels each may have.

A batch has B sentences, padded to N units, and a position counts units in the flattened [B * N].
"""

from typing import NamedTuple

import numpy as np

from spanwise.jit.arrays import Array, Arrays, Indices, Mask, Singles
from spanwise.jit.tracing import (
    DOUBLE,
    Tensor,
    Value,
    Variable,
    loop,
    maximum,
    minimum,
    repeat_while,
    traced,
    when,
    where,
)
from spanwise.text.batch import Batch

BARRIER = 2**20
"""More than the stretches of whitespace in any span."""
_MOST_KINDS = 3
"""Words, compounds and entities."""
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
        fill_illegal_cells(table, value, self.first, self.last, self.chunks, self.limits)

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
    bounds, gate = (batch.lengths, batch.chunks, batch.limits), _NO_GATE if gate is None else gate
    if gate.size and batch.breaks is not None:
        moved, gate = gate[..., 2] * batch.breaks[..., None], gate.copy()
        gate[..., 1] += moved
        gate[..., 2] -= moved
    spans, threshold = np.empty((2, 2 * batch.chunks.size), np.int64), min(threshold, batch.pruning)
    while (count := list_spans(*bounds, gate, threshold, spans)) > spans.shape[1]:
        spans = np.empty((2, count), np.int64)
    found = Candidates(spans[0, :count], spans[1, :count], *bounds)
    return found if batch.required is None else found.including(*batch.required.T)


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


@traced
def list_spans(
    lengths: Tensor, chunks: Tensor, limits: Tensor, gate: Tensor, threshold: Value, spans: Tensor
) -> Value:
    """The number of spans. ``spans`` [2, room] gets their first and last positions, if they fit."""
    count, length, kinds = Variable(0), chunks.shape[1], gate.shape[2]
    widest = [Variable(0), Variable(0)]
    for column in loop(limits.shape[1]):
        for spaced, each in enumerate(widest):
            each.set(maximum(each, limits[spaced, column]))
    for item in loop(lengths.shape[0]):
        own, tags, end = chunks.part(item), gate.part(item), lengths[item]
        for i in loop(end):
            j, goes_on = Variable(i), Variable(True)
            running = [Variable(0.0) for _ in range(_MOST_KINDS)]
            for _ in repeat_while(lambda: goes_on):  # noqa: B023
                following = minimum(j + 1, end - 1)
                gaps, passes = own[following] - own[i], Variable((j == i) | (kinds == 0))
                is_open = (j + 1 < end) & (gaps < BARRIER)
                goes_on.set(passes)
                for kind, chance in enumerate(running):
                    with when(kind < kinds):
                        is_fresh = own[i] - own[maximum(i - 1, 0)] >= BARRIER
                        begins = tags[i, kind, 1] + where(is_fresh, tags[i, kind, 2], 0)
                        chance.set(where(j > i, chance * tags[j, kind, 2], begins))
                        stops = 1 - where(is_open, tags[following, kind, 2], 0).to(DOUBLE)
                        goes_on.set(goes_on | (chance >= threshold))
                        passes.set(passes | (chance * stops >= threshold))
                with when(passes & (count < spans.shape[1])):
                    spans[0, count], spans[1, count] = item * length + i, item * length + j
                count += passes
                j += 1
                goes_on.set(goes_on & is_open & (j - i < where(gaps > 0, widest[1], widest[0])))
    return count


@traced
def fill_illegal_cells(
    table: Tensor, value: Value, first: Tensor, last: Tensor, chunks: Tensor, limits: Tensor
) -> None:
    for span in loop(first.shape[0]):
        i, j = first[span], last[span]
        gaps = chunks.flat[j] - chunks.flat[i]
        extra, own = where(gaps < BARRIER, j - i, BARRIER), limits.part(minimum(gaps, 1))
        for column in loop(limits.shape[1]):
            with when(extra >= own[column]):
                table[span, column] = value

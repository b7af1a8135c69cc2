"""Each unit's probability of lying in a span to hide, and the stretches where that is high enough.

It is the sum over all such spans that cover the unit. So a name that is torn between two boundaries
or two labels is hidden, though no single analysis of it is likely.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from spanwise.jit.arrays import Doubles, Indices, Mask
from spanwise.jit.tracing import (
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
from spanwise.redaction.stretches import Stretch
from spanwise.structures.segmentation import Segmentation
from spanwise.tagging.decode import Decoder
from spanwise.tagging.tagger import DecodedBatch
from spanwise.text.concatenation import JoinedTexts

_NEGLIGIBLE = 1e-9


class Coverage:
    """Each unit's probability, the part of it that goes on into the next unit, and its best label.

    ``names`` are the labels of the model's columns, and then those that a dictionary adds.
    ``hidden`` says which of them count.
    """

    def __init__(self, joined: JoinedTexts, names: Sequence[str | None], hidden: Mask) -> None:
        self._joined, self._names, self._hidden = joined, names, hidden
        self._sums = np.zeros((len(joined.starts), 2))
        self._column = np.zeros(len(joined.starts), np.int64)

    def add(self, decoded: DecodedBatch, decoder: Decoder) -> None:
        """Take in some windows. A unit that two hold keeps the higher of its probabilities."""
        candidates, cells = decoded.scores.candidates, list(self._cells(decoded, decoder))
        if not cells:
            return
        found = map(np.concatenate, zip(*cells, strict=True)) if len(cells) > 1 else cells[0]
        rows, columns, chances = found
        spans = candidates.first, candidates.last, decoded.batch.units, candidates.lengths
        shares = np.zeros((decoded.batch.units.size, len(self._hidden) + 1), np.float32)
        _cover(rows, columns, chances, *spans, self._hidden, shares, self._sums, self._column)

    def _cells(
        self, decoded: DecodedBatch, decoder: Decoder
    ) -> Iterator[tuple[Indices, Indices, Doubles]]:
        """The rows, columns and probabilities of each layer's labelled spans that may count.

        A span that a dictionary renames is given under its new label.
        """
        renamed = decoded.constraints.renamed if decoded.constraints else None
        for number, layer in enumerate(decoder.layers):
            wanted = self._hidden[layer.columns] | (renamed is not None)
            if not wanted.any():
                continue
            structure = decoder.structure(number, decoded.scores)
            values = structure.scores.values
            cells = np.empty((2, values.size + 1), np.int64)
            rows, own = cells[:, : _list_legal_cells(values, wanted, cells)]
            if isinstance(structure, Segmentation):
                chances = structure.posteriors(rows, own)
            else:
                chances = structure.marginals().spans[rows, own].astype(np.float64)
                if decoded.scores.tree_tables is not None and number == 0:
                    # A joint model prunes unlikely spans, which keep what its first pass gave them.
                    first_pass = Segmentation(structure.scores).posteriors(rows, own)
                    chances = np.where(chances > 0, chances, first_pass)
            columns = layer.columns[own]
            if renamed is not None:
                _rename(rows, columns, *renamed)
            yield rows, columns, chances

    def stretches(self, threshold: float) -> Iterator[tuple[int, Stretch]]:
        """Each stretch of likely units, after the number of its text."""
        joined, least = self._joined, threshold * (1 - 1e-6)
        units = joined.starts, joined.ends, joined.bounds, joined.origins
        rows, peaks = np.empty((len(self._sums), 6), np.int64), np.empty(len(self._sums))
        votes = np.zeros(len(self._names))
        size = _list_runs(self._sums, self._column, least, *units, votes, rows, peaks)
        for row, peak in zip(rows[:size].tolist(), peaks[:size].tolist(), strict=True):
            text, start, end, low, high, column = row
            yield text, Stretch(start, end, self._names[column], peak, (low, high))

    def peak(self, text: int, start: int, end: int) -> tuple[float, str | None]:
        """The probability and label of the likeliest unit among some characters of a text."""
        joined, origin = self._joined, self._joined.origins[text]
        first = joined.ends.searchsorted(origin + start, "right")
        if not len(own := self._sums[first : joined.starts.searchsorted(origin + end), 0]):
            return 0.0, None
        best = own.argmax()
        return min(float(own[best]), 1.0), self._names[self._column[first + best]]


def _rename(rows: Indices, columns: Indices, changed: Indices, old: Indices, new: Indices) -> None:
    lows, highs = rows.searchsorted(changed), rows.searchsorted(changed, "right")
    for low, high, before, after in zip(lows, highs, old, new, strict=True):
        own = columns[low:high]
        own[own == before] = after


@traced
def _list_legal_cells(values: Tensor, wanted: Tensor, cells: Tensor) -> Value:
    """Their number. ``cells`` [2, room] gets their rows and columns."""
    size = Variable(0)
    for row in loop(values.shape[0]):
        for column in loop(values.shape[1]):
            cells[0, size], cells[1, size] = row, column
            size += (wanted[column] > 0) & (values[row, column] > -np.inf)
    return size


@traced
def _cover(
    rows: Tensor,
    columns: Tensor,
    chances: Tensor,
    first: Tensor,
    last: Tensor,
    units: Tensor,
    lengths: Tensor,
    hidden: Tensor,
    shares: Tensor,
    sums: Tensor,
    best: Tensor,
) -> None:
    """Add each labelled span's probability to its positions, and write the sums to their units.

    ``shares`` gets each position's probability for each label, and last the part that goes on.
    """
    labels = hidden.shape[0]
    for cell in loop(rows.shape[0]):
        column, chance, end = columns[cell], chances[cell], last[rows[cell]]
        with when((chance > _NEGLIGIBLE) & (hidden[column] > 0)):
            for at in loop(first[rows[cell]], end + 1):
                shares[at, column] += chance
                shares[at, labels] += where(at < end, chance, 0.0)
    for item in loop(lengths.shape[0]):
        for i in loop(lengths[item]):
            own, unit = shares.part(item * units.shape[1] + i), units[item, i]
            total, top = Variable(0.0), Variable(0)
            for column in loop(labels):
                total += own[column]
                top.set(where(own[column] > own[top], column, top))
            with when(total > sums[unit, 0]):
                sums[unit, 0], sums[unit, 1], best[unit] = total, own[labels], top


@traced
def _list_runs(
    sums: Tensor,
    best: Tensor,
    least: Value,
    starts: Tensor,
    ends: Tensor,
    bounds: Tensor,
    origins: Tensor,
    votes: Tensor,
    rows: Tensor,
    peaks: Tensor,
) -> Value:
    """Their number. ``rows`` gets (text, start, end, core's start, core's end, column) of each.

    Two neighbours are in one run if the less likely of them tends to share a span with the other.
    The core reaches over the units that have at least half of the run's peak.
    """
    size, text, first, count = Variable(0), Variable(0), Variable(0), sums.shape[0]
    for last in loop(count):
        own, following = sums[last, 0], sums[minimum(last + 1, count - 1), 0]
        joins = (last + 1 < count) & (following >= least)
        joins = joins & (2 * sums[last, 1] >= minimum(own, following))
        with when((own >= least) & ~joins):
            peak, label = Variable(0.0), Variable(best[first])
            low, high = Variable(first), Variable(last)
            for unit in loop(first, last + 1):
                peak.set(maximum(peak, sums[unit, 0]))
                votes[best[unit]] += sums[unit, 0]
                label.set(where(votes[best[unit]] > votes[label], best[unit], label))
            for unit in loop(first, last + 1):
                votes[best[unit]] = 0.0
            for _ in repeat_while(lambda: 2 * sums[low, 0] < peak):  # noqa: B023
                low += 1
            for _ in repeat_while(lambda: 2 * sums[high, 0] < peak):  # noqa: B023
                high += -1
            for _ in repeat_while(lambda: bounds[text + 1] <= first):  # noqa: B023
                text += 1
            for field, offset in enumerate((starts[first], ends[last], starts[low], ends[high]), 1):
                rows[size, field] = offset - origins[text]
            rows[size, 0], rows[size, 5], peaks[size] = text, label, minimum(peak, 1.0)
            size += 1
        first.set(where((own >= least) & joins, first, last + 1))
    return size

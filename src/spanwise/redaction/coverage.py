"""Each unit's probability of lying in a span to hide, and the stretches where that is high enough.

It is the sum over all such spans that cover the unit. So a name that is torn between two boundaries
or two labels is hidden, though no single analysis of it is likely.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from spanwise.jit.arrays import Doubles, Indices, Mask, Singles
from spanwise.jit.compiler import kernel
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
        _cover(rows, columns, chances, *spans, self._hidden, self._sums, self._column)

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
            rows, own = _legal_cells(structure.scores.values, wanted)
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
        rows, peaks = _runs(self._sums, self._column, len(self._names), least, *units)
        for (text, start, end, low, high, column), peak in zip(
            rows.tolist(), peaks.tolist(), strict=True
        ):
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


@kernel
def _legal_cells(values: Singles, wanted: Mask) -> tuple[Indices, Indices]:
    rows, columns = np.empty(values.size, np.int64), np.empty(values.size, np.int64)
    size = 0
    for row in range(len(values)):
        for column in range(len(wanted)):
            rows[size], columns[size] = row, column
            size += wanted[column] and values[row, column] > -np.inf
    return rows[:size], columns[:size]


@kernel
def _cover(
    rows: Indices,
    columns: Indices,
    chances: Doubles,
    first: Indices,
    last: Indices,
    units: Indices,
    lengths: Indices,
    hidden: Mask,
    sums: Doubles,
    best: Indices,
) -> None:
    """Add each labelled span's probability to its positions, and write the sums to their units."""
    length = units.shape[1]
    by_label, going_on = np.zeros((units.size, len(hidden)), np.float32), np.zeros(units.size)
    for cell, row in enumerate(rows):
        if chances[cell] > _NEGLIGIBLE and hidden[columns[cell]]:
            for at in range(first[row], last[row] + 1):
                by_label[at, columns[cell]] += chances[cell]
                going_on[at] += chances[cell] * (at < last[row])
    for item in range(len(lengths)):
        for i in range(lengths[item]):
            at, unit, total, top = item * length + i, units[item, i], 0.0, 0
            for column in range(len(hidden)):
                total += by_label[at, column]
                top = column if by_label[at, column] > by_label[at, top] else top
            if total > sums[unit, 0]:
                sums[unit, 0], sums[unit, 1], best[unit] = total, going_on[at], top


@kernel
def _runs(
    sums: Doubles,
    best: Indices,
    labels: int,
    least: float,
    starts: Indices,
    ends: Indices,
    bounds: Indices,
    origins: Indices,
) -> tuple[Indices, Doubles]:
    """Rows of (text, start, end, core's start, core's end, column), and their peaks.

    Two neighbours are in one run if the less likely of them tends to share a span with the other.
    The core reaches over the units that have at least half of the peak.
    """
    rows, peaks = np.empty((len(sums), 6), np.int64), np.empty(len(sums))
    votes, size, text, first = np.zeros(labels), 0, 0, 0
    for last in range(len(sums)):
        if sums[last, 0] < least:
            first = last + 1
            continue
        following = sums[last + 1, 0] if last + 1 < len(sums) else 0.0
        if following >= least and 2 * sums[last, 1] >= min(sums[last, 0], following):
            continue
        peak, label, low, high = 0.0, best[first], first, last
        for unit in range(first, last + 1):
            peak = max(peak, sums[unit, 0])
            votes[best[unit]] += sums[unit, 0]
            label = best[unit] if votes[best[unit]] > votes[label] else label
        for unit in range(first, last + 1):
            votes[best[unit]] = 0.0
        while 2 * sums[low, 0] < peak:
            low += 1
        while 2 * sums[high, 0] < peak:
            high -= 1
        while bounds[text + 1] <= first:
            text += 1
        for field, offset in enumerate((starts[first], ends[last], starts[low], ends[high])):
            rows[size, 1 + field] = offset - origins[text]
        rows[size, 0], rows[size, 5], peaks[size] = text, label, min(peak, 1.0)
        size, first = size + 1, last + 1
    return rows[:size], peaks[:size]

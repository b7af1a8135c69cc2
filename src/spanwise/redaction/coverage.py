"""Each unit's probability of lying in a span to hide, and the stretches where that is high enough.

It is the sum over all such spans that cover the unit. So a name that is torn between two boundaries
or two labels is hidden, though no single analysis of it is likely.
"""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from spanwise.jit.arrays import Array, Doubles
from spanwise.redaction.stretches import Stretch
from spanwise.structures.scores import Scores
from spanwise.structures.segmentation import Segmentation
from spanwise.tagging.decode import Decoder
from spanwise.tagging.tagger import DecodedBatch
from spanwise.text.concatenation import JoinedTexts

_NEGLIGIBLE = 1e-12


class Coverage:
    """Each unit's probability, the part of it that goes on into the next unit, and its best label.

    ``names`` are the labels of the model's columns, and then those that a dictionary adds.
    """

    def __init__(self, joined: JoinedTexts, names: Sequence[str | None], hidden: Collection[str]):
        self._joined, self._names = joined, names
        self._hidden = np.array([name in hidden for name in names])
        self._probability, self._continues = np.zeros((2, len(joined.starts)))
        self._column = np.zeros(len(joined.starts), np.int64)

    def add(self, decoded: DecodedBatch, decoder: Decoder) -> None:
        """A unit that two windows hold keeps the higher of its probabilities."""
        candidates, size = decoded.scores.candidates, decoded.scores.candidates.chunks.size
        marginals = self._marginals(decoded, decoder)
        by_column, ending = np.zeros((size, len(self._names))), np.zeros(size)
        for column in np.flatnonzero(self._hidden).tolist():
            rows = np.flatnonzero(marginals[:, column] > _NEGLIGIBLE)
            begins, ends = (
                np.bincount(edge[rows], marginals[rows, column], size)
                for edge in (candidates.first, candidates.last)
            )
            by_column[:, column] = (begins - ends).cumsum() + ends
            ending += ends
        total, units = by_column.sum(1), decoded.batch.units.ravel()
        is_real = (np.arange(candidates.length) < candidates.lengths[:, None]).ravel()
        at = np.flatnonzero(is_real & (total > self._probability.take(units, mode="clip")))
        self._probability[units[at]] = total[at]
        self._continues[units[at]] = total[at] - ending[at]
        self._column[units[at]] = by_column[at].argmax(1)

    def _marginals(self, decoded: DecodedBatch, decoder: Decoder) -> Doubles:
        """[S, names] A span that a dictionary renames counts under its new label."""
        scores = decoded.scores
        marginals = np.zeros((len(scores.values), len(self._names)))
        rows, old, new = (
            decoded.constraints.renamed if decoded.constraints else np.empty((3, 0), int)
        )
        for number, layer in enumerate(decoder.layers):
            if self._hidden[layer.columns].any() or len(rows):
                marginals[:, layer.columns] = _unpruned_marginals(decoder, number, scores)
        moved = marginals[rows, old]
        marginals[rows, old] = 0
        marginals[rows, new] = moved
        return marginals

    def stretches(self, threshold: float) -> list[list[Stretch]]:
        """For each text. Neighbours are one stretch if the less likely tends to join the other."""
        joined, probability = self._joined, self._probability
        found: list[list[Stretch]] = [[] for _ in joined.bounds[1:]]
        hidden = probability >= threshold * (1 - 1e-6)
        weaker = np.minimum(probability[:-1], probability[1:])
        joins = hidden[:-1] & hidden[1:] & (2 * self._continues[:-1] >= weaker)
        firsts = np.flatnonzero(hidden & ~np.append(False, joins))
        lasts = np.flatnonzero(hidden & ~np.append(joins, False))
        texts = joined.bounds.searchsorted(firsts, "right") - 1
        for text, first, last in np.column_stack([texts, firsts, lasts]).tolist():
            found[text] += self._stretch(first, last, int(joined.origins[text]))
        return found

    def _stretch(self, first: int, last: int, origin: int) -> Iterator[Stretch]:
        """Nothing, for punctuation that is probably no span."""
        joined, own = self._joined, self._probability[first : last + 1]
        peak, core = min(float(own.max()), 1.0), first + np.flatnonzero(2 * own >= own.max())
        start, end = int(joined.starts[first]), int(joined.ends[last])
        if peak >= 0.5 or any(map(str.isalnum, joined.text[start:end])):
            label = self._names[self._column[first + own.argmax()]]
            inner = int(joined.starts[core[0]]) - origin, int(joined.ends[core[-1]]) - origin
            yield Stretch(start - origin, end - origin, label, peak, inner)


def _unpruned_marginals(decoder: Decoder, number: int, scores: Scores) -> Array:
    """A joint model prunes unlikely spans. Those have the probability that its first pass gave."""
    structure = decoder.structure(number, scores)
    marginals = structure.marginals().spans
    if scores.tree_tables is None or number > 0:
        return marginals
    return np.where(marginals > 0, marginals, Segmentation(structure.scores).marginals().spans)

"""Choose a sentence's atoms by their max-marginals under a first-order semi-CRF.

An atom is a row ``(start, end, previous label, label)``: an edge of the lattice from the node
``(start, previous label)`` to the node ``(end, label)``. With ``C`` labels, the one node at
position 0 has the label ``C``.
"""

import numpy as np
from numpy.typing import NDArray

from spanwise.jit.arrays import Array, Doubles, Ids, Indices
from spanwise.jit.compiler import kernel

_FLOOR = 4  # atoms a position, however low the rate
_TOLERANCE = 1e-9


def quota(rate: float, length: int, width: int, labels: int) -> int:
    """How many atoms to keep, before ties."""
    every = length * width * labels * labels
    return every if rate >= 1 else max(int(rate * every), _FLOOR * length)


class Ranking:
    """The ``count`` best atoms of one sentence and their ties, best first.

    Ties may at most double the count. A sentence with no legal path has no atoms.
    """

    def __init__(self, scores: Array, transitions: Doubles, count: int) -> None:
        # scores [n, W, C]; transitions [C + 1, C], whose last row leaves the start node.
        before, after, self._into, self._out_of, through = _best_paths(scores, transitions)
        # An atom scores no more than its segment, so the best atoms belong to the best segments.
        segments = _highest(through.ravel(), count)
        start, width, label = np.unravel_index(segments, scores.shape)
        end = start + width + 1
        rest = scores[start, width, label] + after[end, label]
        max_marginals = (before[start] + transitions.T[label] + rest[:, None]).ravel()
        best = _highest(max_marginals, count)
        best = best[np.argsort(-max_marginals[best], kind="stable")]
        row, previous = np.divmod(best, len(transitions))
        self.atoms = np.stack([start[row], end[row], previous, label[row]], 1).astype(np.int32)

    def whole_paths(self, count: int) -> Ids:
        """The first ``count`` atoms and the best path through each, with repeats.

        This adds nothing new unless ``count`` falls among tied atoms.
        """
        return _completed(self.atoms[:count], self._into, self._out_of)


def path_atoms(segments: list[tuple[int, int, int]], labels: int) -> Ids:
    """The atoms of a segmentation."""
    previous = [labels] + [label for _, _, label in segments]
    rows = [(start, end, previous[i], label) for i, (start, end, label) in enumerate(segments)]
    return np.array(rows, np.int32).reshape(-1, 4)


def atom_keys(atoms: Ids, length: int, labels: int) -> Indices:
    """One integer an atom, which sorts by start, end, label and previous label."""
    start, end, previous, label = atoms.T.astype(np.int64)
    return ((start * (length + 1) + end) * labels + label) * (labels + 1) + previous


def _highest(values: Doubles, count: int) -> NDArray[np.intp]:
    """Indices of the ``count`` highest finite values and their ties, ``2 * count`` at most."""
    bound = np.partition(values, -count)[-count] if 0 < count < len(values) else -np.inf
    chosen = np.flatnonzero(values > bound - _TOLERANCE * (1 + abs(bound)))
    if len(chosen) > 2 * count:
        chosen = chosen[np.argsort(-values[chosen], kind="stable")[: 2 * count]]
    return chosen


@kernel
def _best_paths(scores: Array, transitions: Doubles) -> tuple[Doubles, Doubles, Ids, Ids, Doubles]:
    n, widths, labels = scores.shape
    # The best score from the start to a node, and from a node to the end.
    before = np.full((n + 1, labels + 1), -np.inf)
    after = np.full((n + 1, labels + 1), -np.inf)
    # (start, previous label) of the best atom into a node; (end, label) of the best out of it.
    into = np.zeros((n + 1, labels + 1, 2), np.int32)
    out_of = np.zeros((n + 1, labels + 1, 2), np.int32)
    # The best score up to a segment that starts here with this label, and of a path through it.
    entering = np.full((n, labels), -np.inf)
    through = np.full((n, widths, labels), -np.inf)
    choice = np.zeros(labels, np.int32)
    before[0, labels] = 0.0
    for i in range(n):
        for previous in range(labels + 1):
            for c in range(labels):
                score = before[i, previous] + transitions[previous, c]
                if score > entering[i, c]:
                    entering[i, c], choice[c] = score, previous
        for w in range(min(widths, n - i)):
            for c in range(labels):
                score = entering[i, c] + scores[i, w, c]
                if score > before[i + w + 1, c]:
                    before[i + w + 1, c] = score
                    into[i + w + 1, c, 0], into[i + w + 1, c, 1] = i, choice[c]
    after[n] = 0.0
    for i in range(n - 1, -1, -1):
        leaving = np.full(labels, -np.inf)
        for w in range(min(widths, n - i)):
            for c in range(labels):
                score = scores[i, w, c] + after[i + w + 1, c]
                through[i, w, c] = entering[i, c] + score
                if score > leaving[c]:
                    leaving[c], choice[c] = score, i + w + 1
        for previous in range(labels + 1):
            for c in range(labels):
                score = transitions[previous, c] + leaving[c]
                if score > after[i, previous]:
                    after[i, previous] = score
                    out_of[i, previous, 0], out_of[i, previous, 1] = choice[c], c
    return before, after, into, out_of, through


@kernel
def _completed(atoms: Ids, into: Ids, out_of: Ids) -> Ids:
    positions, labels, _ = into.shape
    # Whether a node's best path from the start, or to the end, has been added.
    reached = np.zeros((positions, labels), np.bool_)
    continued = np.zeros((positions, labels), np.bool_)
    found = np.empty((len(atoms) + 2 * positions * labels, 4), np.int32)
    size = 0
    for a in range(len(atoms)):
        put(found, size, atoms[a, 0], atoms[a, 1], atoms[a, 2], atoms[a, 3])
        size += 1
        at, label = atoms[a, 0], atoms[a, 2]
        while at > 0 and not reached[at, label]:
            reached[at, label] = True
            put(found, size, into[at, label, 0], at, into[at, label, 1], label)
            at, label = found[size, 0], found[size, 2]
            size += 1
        at, label = atoms[a, 1], atoms[a, 3]
        while at < positions - 1 and not continued[at, label]:
            continued[at, label] = True
            put(found, size, at, out_of[at, label, 0], label, out_of[at, label, 1])
            at, label = found[size, 1], found[size, 3]
            size += 1
    return found[:size]


@kernel
def put(rows: Ids, index: int, a: int, b: int, c: int, d: int) -> None:
    """Fill a row of four, without the cost of a slice."""
    rows[index, 0], rows[index, 1], rows[index, 2], rows[index, 3] = a, b, c, d

"""Find a given analysis in a forest."""

from collections.abc import Sequence

import numpy as np

from spanwise.dp.forest.construction import Forest, Segments
from spanwise.dp.forest.pruning import atom_keys, path_atoms
from spanwise.jit.arrays import Ids, Indices
from spanwise.jit.compiler import kernel


def lost_atoms(forest: Forest, gold: Sequence[Segments]) -> tuple[int, int]:
    """How many atoms of the gold segmentations are not in the forest, and how many there are."""
    lost = sum(int((_find_atoms(forest, i, found) < 0).sum()) for i, found in enumerate(gold))
    return lost, sum(map(len, gold))


def locate(forest: Forest, item: int, segments: Segments, branches: Ids) -> tuple[Indices, Indices]:
    """Where the forest lists an analysis's atoms and its branches (start, split, end, rule)."""
    atoms = _find_atoms(forest, item, segments)
    graph = forest.graphs[item]
    # No two nodes of an analysis share a split point.
    wanted = np.full((forest.lengths[item] + 1, 4), -1, np.int32)
    wanted[branches[:, 1]] = branches
    rows = _matching(graph.branches, graph.spans, wanted)
    if (atoms < 0).any() or len(rows) < len(branches):
        raise ValueError(f"the analysis of item {item} is not in the forest; is it too high?")
    return forest.atom_offsets[item] + atoms, forest.branch_offsets[item] + rows


def _find_atoms(forest: Forest, item: int, segments: Segments) -> Indices:
    """The index of each of a path's atoms in its graph, or -1."""
    length, labels = int(forest.lengths[item]), forest.labels
    keys = atom_keys(forest.graphs[item].atoms, length, labels)
    wanted = atom_keys(path_atoms(segments, labels), length, labels)
    rows = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, -1)[rows] == wanted, rows, -1)


@kernel
def _matching(branches: Ids, spans: Ids, wanted: Ids) -> Indices:
    """The branches that equal the row (start, split, end, rule) wanted at their split point."""
    rows = np.empty(len(wanted), np.int64)
    size = 0
    for row in range(len(branches)):
        rule, left, right = branches[row, 0], branches[row, 1], branches[row, 2]
        start, split, end = spans[left, 0], spans[left, 1], spans[right, 1]
        if rule == wanted[split, 3] and start == wanted[split, 0] and end == wanted[split, 2]:
            rows[size], size = row, size + 1
    return rows[:size]

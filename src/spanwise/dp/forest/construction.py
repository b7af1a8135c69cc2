"""From a batch's cheap scores to the forest that the joint model's networks will score."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from spanwise.dp.forest.graph import Graph, RuleTable, build_graph
from spanwise.dp.forest.pruning import Ranking, atom_keys, path_atoms, quota
from spanwise.dp.semimarkov.arguments import check_shapes
from spanwise.jit.arrays import Array, Ids, Indices, Mask

RATE = 0.001
"""The share of atoms that pruning keeps."""

_BUDGET = 10_000
"""A sentence that has more hyperedges than this for each position is pruned harder."""

Segments = list[tuple[int, int, int]]


class Rules(Protocol):
    """What inference needs of a grammar."""

    rules: Ids  # [rules, 3]: parent, left, right; sorted by left, then right
    starred: Mask  # [symbols]


@dataclass(frozen=True)
class Forest:
    """A batch's hypergraphs, and what must be scored in them, sentence after sentence.

    A branch is a rule at (start, split, end). Each atom, branch and span is listed once.
    """

    grammar: Rules
    labels: int
    lengths: Indices  # [B]
    graphs: list[Graph]
    atoms: Ids  # [A, 3]: row of leaf_spans, previous label (``labels`` at the start), label
    leaf_spans: Indices  # [., 3]: item, start, end
    atom_offsets: Indices  # [B + 1]
    branches: Ids  # [R, 3]: rule, row of child_spans on the left, and on the right
    child_spans: Indices  # [., 3]: item, start, end
    branch_offsets: Indices  # [B + 1]


def build(
    scores: Array,
    transitions: Array | None,
    lengths: Array,
    grammar: Rules,
    height: int,
    *,
    rate: float = RATE,
    max_width: int | None = None,
    budget: float = _BUDGET,
    gold: Sequence[Segments] | None = None,
) -> Forest:
    """Prune the atoms of a semi-Markov chart [B, N, W, C], and grow trees over the survivors.

    A sentence of length n keeps its ``rate * n * max_width * C * C`` best atoms, at least ``4 n``,
    and their ties. ``max_width`` defaults to W. If the graph would pass ``budget * n`` hyperedges,
    fewer are kept, down to the best path. The atoms of ``gold`` are added, for training.
    """
    lengths = np.asarray(lengths, np.int64)
    check_shapes(scores.shape, None if transitions is None else transitions.shape, lengths)
    _, _, width, labels = scores.shape
    if not 0 < rate <= 1:
        raise ValueError(f"the pruning rate must be above 0 and at most 1, but is {rate}")
    if height < 0 or not budget > 0:
        raise ValueError(f"height {height} must be at least 0, and budget {budget} above 0")
    if len(grammar.starred) < labels or (grammar.rules[:, 0] < labels).any():
        raise ValueError(f"the chart has {labels} labels, but the grammar has fewer")
    steps = np.zeros((labels + 1, labels))
    steps[:labels] = 0.0 if transitions is None else transitions
    table = RuleTable(grammar.rules if height else grammar.rules[:0], len(grammar.starred))
    graphs = []
    for item, length in enumerate(lengths.tolist()):
        count = quota(rate, length, width if rate == 1 else max_width or width, labels)
        ranking = Ranking(np.ascontiguousarray(scores[item, :length]), steps, count)
        required = path_atoms([], labels) if gold is None else _gold(gold[item], length, labels)
        graphs.append(_fit(ranking, required, length, labels, table, height, budget))
    return _gather(graphs, grammar, labels, lengths)


def _gold(segments: Segments, length: int, labels: int) -> Ids:
    atoms = path_atoms(segments, labels)
    start, end, _, label = atoms.T
    tiled = [*start.tolist(), length] == [0, *end.tolist()]
    if not tiled or ((start >= end) | (label < 0) | (label >= labels)).any():
        raise ValueError(f"{segments} does not cut {length} units into labels below {labels}")
    return atoms


def _fit(
    ranking: Ranking,
    required: Ids,
    length: int,
    labels: int,
    table: RuleTable,
    height: int,
    budget: float,
) -> Graph:
    """The graph over as many of the ranked atoms as the budget allows."""
    count = len(ranking.atoms)
    while True:
        atoms = np.concatenate([ranking.whole_paths(count), required])
        atoms = atoms[np.unique(atom_keys(atoms, length, labels), return_index=True)[1]]
        limit = budget * length if count > 1 else math.inf
        graph = build_graph(atoms, length, labels, table, height, limit)
        if isinstance(graph, Graph):
            return graph
        # Hyperedges grow about as the square of the atoms.
        count = max(1, int(0.85 * count / math.sqrt(graph)))


def _gather(graphs: list[Graph], grammar: Rules, labels: int, lengths: Indices) -> Forest:
    atom_offsets, rows = _stack([graph.atoms for graph in graphs], 4)
    opens_span = np.diff(rows[:, :3], axis=0, prepend=-1).any(1)
    atoms = np.column_stack([opens_span.cumsum() - 1, rows[:, 3:]]).astype(np.int32)
    span_offsets, child_spans = _stack([graph.spans for graph in graphs], 2)
    branch_offsets = np.cumsum([0, *(len(graph.branches) for graph in graphs)])
    branches = np.empty((branch_offsets[-1], 3), np.int32)
    for item, graph in enumerate(graphs):
        own, shift = branches[branch_offsets[item] : branch_offsets[item + 1]], span_offsets[item]
        for column in range(3):
            np.add(graph.branches[:, column], int(shift) if column else 0, out=own[:, column])
    return Forest(
        grammar=grammar,
        labels=labels,
        lengths=lengths,
        graphs=graphs,
        atoms=atoms,
        leaf_spans=rows[opens_span, :3],
        atom_offsets=atom_offsets,
        branches=branches,
        child_spans=child_spans,
        branch_offsets=branch_offsets,
    )


def _stack(tables: list[Ids], columns: int) -> tuple[Indices, Indices]:
    """Where each table begins, and all their rows with the table's number in front."""
    sizes = [len(table) for table in tables]
    rows = np.concatenate([np.empty((0, columns), np.int64), *tables])
    return np.cumsum([0, *sizes]), np.column_stack([np.repeat(np.arange(len(tables)), sizes), rows])

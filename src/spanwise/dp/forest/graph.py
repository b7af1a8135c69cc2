"""One sentence's hypergraph: every sequence of height-limited trees over its atoms."""

from typing import NamedTuple

import numpy as np

from spanwise.dp.forest import hyperedges
from spanwise.jit.arrays import Ids

# Each of the next _FORESIGHT heights is expected to multiply the hyperedges by _GROWTH, so that an
# oversized graph is given up while that is still cheap.
_GROWTH = 3
_FORESIGHT = 2


class Graph(NamedTuple):
    """Hyperedges over ``items`` items, of which ``inputs`` are the atoms and then the branches."""

    edges: Ids  # [E, 3]: head, a, b
    items: int
    inputs: Ids
    atoms: Ids  # [A, 4]: start, end, previous label, label
    branches: Ids  # [R, 3]: rule, left span, right span
    spans: Ids  # [S, 2]: start, end


class RuleTable:
    """A grammar's rules (parent, left, right), looked up by their children."""

    def __init__(self, rules: Ids, symbols: int) -> None:
        children = rules[:, 1].astype(np.int64) * symbols + rules[:, 2]
        if (np.diff(children) < 0).any():
            raise ValueError("rules must be sorted by their left child, then their right child")
        counts = np.bincount(children, minlength=symbols * symbols).reshape(symbols, symbols)
        self.counts = counts.astype(np.int32)
        first = (counts.cumsum().reshape(counts.shape) - counts).astype(np.int32)
        self.arrays = (rules[:, 0].astype(np.int32), first, self.counts)
        # Below the top level, one more hyperedge multiplies the two children.
        self.inner_counts = self.counts + (self.counts > 0)


def build_graph(
    atoms: Ids, length: int, labels: int, rules: RuleTable, height: int, limit: float
) -> Graph | float:
    """The graph over sorted atoms, or by what factor it would exceed ``limit`` hyperedges."""
    layer, first_node = hyperedges.leaf_layer(atoms, length, labels)
    nodes = int(first_node[-1])
    items = len(atoms) + nodes
    pairs = np.empty((0, 4), np.int32)
    edges: list[Ids] = []
    top = max(1, min(height, length - 1))
    for level in range(1, top + 1):
        cost = rules.counts if level == top else rules.inner_counts
        size = hyperedges.count_joins(layer, nodes, cost, level == top)
        expected = sum(map(len, edges)) + size * _GROWTH ** min(top - level, _FORESIGHT)
        if expected > limit:
            return expected / limit
        if level < top:
            layer, pairs, found, items = hyperedges.next_layer(
                layer, first_node, pairs, rules.arrays, labels, items, size
            )
            edges.append(found)
    found, branches, spans, items = hyperedges.top_level(
        layer, first_node, pairs, rules.arrays, len(atoms), items, size
    )
    inputs = np.concatenate([np.arange(len(atoms), dtype=np.int32), branches[:, 0]])
    return Graph(np.concatenate([*edges, found]), items, inputs, atoms, branches[:, 1:], spans)

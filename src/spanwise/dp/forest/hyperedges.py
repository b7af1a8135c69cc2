"""Kernels that lay out one sentence's hyperedges, a height at a time.

A hyperedge ``(head, a, b)`` adds the product of the items ``a`` and ``b`` to the item ``head``, and
comes after every hyperedge into ``a`` or ``b``. Atoms are the first items, followed by one *prefix*
for each lattice node: the analyses of the text up to that node. A *branch*, that is a rule at
``(start, split, end)``, is an item too, and like an atom it gets its value from the network.

Layer ``t`` holds the leaves and the trees of height at most ``t``, which join two entries of layer
``t - 1``, so that each tree is built in one way only. It consists of:

- ``cells`` [., 3]: start, end, symbol; those that start at ``i`` begin at ``first_cell[i]``;
- ``entries`` [., 4]: cell, from node, to node, item; a cell's begin at ``first_entry[cell]``.

The cells at a position keep their order from one layer to the next, and new ones come last. So
``pairs`` [., 4] (start, rank of the left cell, rank of the right cell, item of the first branch)
are met in the same order at each height, and a branch is found again without a search.

The rules with children ``(B, C)`` are ``first_rule[B, C]`` and the next ``rule_count[B, C] - 1``.
"""

import numpy as np

from spanwise.dp.forest.pruning import put
from spanwise.jit.arrays import Ids
from spanwise.jit.compiler import kernel

Layer = tuple[Ids, Ids, Ids, Ids]  # cells, first_cell, entries, first_entry


@kernel
def _link(edges: Ids, index: int, head: int, a: int, b: int) -> int:
    edges[index, 0], edges[index, 1], edges[index, 2] = head, a, b
    return index + 1


@kernel
def _offsets(rows: Ids, groups: int) -> Ids:
    """Where each group would begin if the rows were sorted by their first column."""
    first = np.zeros(groups + 1, np.int32)
    for row in range(len(rows)):
        first[rows[row, 0] + 1] += 1
    for group in range(groups):
        first[group + 1] += first[group]
    return first


@kernel
def _layer(cells: Ids, entries: Ids, length: int) -> Layer:
    first_entry = _offsets(entries, len(cells))
    free = first_entry.copy()
    grouped = np.empty_like(entries)
    for e in range(len(entries)):
        cell = entries[e, 0]
        put(grouped, free[cell], cell, entries[e, 1], entries[e, 2], entries[e, 3])
        free[cell] += 1
    return cells, _offsets(cells, length + 1), grouped, first_entry


@kernel
def leaf_layer(atoms: Ids, length: int, labels: int) -> tuple[Layer, Ids]:
    """Layer 0, from sorted atoms, and the first lattice node at each position."""
    node = np.zeros((length + 1, labels + 1), np.int32)
    node[0, labels] = 1
    for a in range(len(atoms)):
        node[atoms[a, 1], atoms[a, 3]] = 1
    first_node = np.zeros(length + 2, np.int32)
    nodes = 0
    for i in range(length + 1):
        for label in range(labels + 1):
            node[i, label], nodes = nodes, nodes + node[i, label]
        first_node[i + 1] = nodes
    cells = np.empty((len(atoms), 3), np.int32)
    entries = np.empty((len(atoms), 4), np.int32)
    size = 0
    for a in range(len(atoms)):
        start, end, previous, label = atoms[a, 0], atoms[a, 1], atoms[a, 2], atoms[a, 3]
        if a == 0 or (start, end, label) != (atoms[a - 1, 0], atoms[a - 1, 1], atoms[a - 1, 3]):
            size = _link(cells, size, start, end, label)
        put(entries, a, size - 1, node[start, previous], node[end, label], a)
    return _layer(cells[:size], entries, length), first_node


@kernel
def count_joins(layer: Layer, nodes: int, cost: Ids, by_cell: bool) -> int:
    """Sum ``cost[B, C]`` over the entries, or else the cells, that meet at a lattice node."""
    cells, _, entries, _ = layer
    symbols = len(cost)
    meeting = np.zeros((2, nodes, symbols), np.int32)  # those that leave a node; those that arrive
    last_cell = np.full((2, nodes), -1, np.int32)
    for e in range(len(entries)):
        cell = entries[e, 0]
        for side in range(2):
            node = entries[e, 1 + side]
            meeting[side, node, cells[cell, 2]] += (not by_cell) | (last_cell[side, node] != cell)
            last_cell[side, node] = cell
    total = 0
    for node in range(nodes):
        for left in range(symbols):
            if meeting[1, node, left]:
                partners = 0
                for right in range(symbols):
                    partners += cost[left, right] * meeting[0, node, right]
                total += meeting[1, node, left] * partners
    return total


@kernel
def _extent(cells: Ids, first_node: Ids) -> tuple[int, int, int]:
    """Bounds for two adjacent cells: their width, the nodes they pass, the nodes at a position."""
    length = len(first_node) - 2
    width, passed, crowd = 0, 0, 0
    for cell in range(len(cells)):
        width = max(width, 2 * (cells[cell, 1] - cells[cell, 0]))
    for i in range(length + 1):
        passed = max(passed, first_node[min(i + width, length) + 1] - first_node[i])
        crowd = max(crowd, first_node[i + 1] - first_node[i])
    return width, passed, crowd


@kernel
def _known(pairs: Ids, index: int, start: int, left: int, right: int) -> bool:
    if index == len(pairs):
        return False
    return bool((pairs[index, 0] == start) & (pairs[index, 1] == left) & (pairs[index, 2] == right))


@kernel
def next_layer(
    layer: Layer,
    first_node: Ids,
    pairs: Ids,
    rules: tuple[Ids, Ids, Ids],
    labels: int,
    items: int,
    size: int,
) -> tuple[Layer, Ids, Ids, int]:
    """The layer above, its pairs, its ``size`` hyperedges, and the new number of items."""
    cells, first_cell, entries, first_entry = layer
    parents, first_rule, rule_count = rules
    length = len(first_node) - 2
    edges = np.empty((size, 3), np.int32)
    new_cells = np.empty((len(cells) + size, 3), np.int32)
    new_entries = np.empty((len(entries) + size, 4), np.int32)
    new_pairs = np.empty((size, 4), np.int32)
    # What starts at the current position. Values from earlier positions are too low to be valid.
    width, passed, crowd = _extent(cells, first_node)
    cell_at = np.full((width + 1, len(first_rule)), -1, np.int32)
    item_at = np.full((crowd, passed, len(first_rule)), -1, np.int32)
    n_edges = n_cells = n_entries = n_pairs = seen = 0
    for i in range(length):
        cell_floor, item_floor, base = n_cells, items, first_node[i]
        for cell in range(first_cell[i], first_cell[i + 1]):
            cell_at[cells[cell, 1] - i, cells[cell, 2]] = n_cells
            if cells[cell, 2] < labels:
                for e in range(first_entry[cell], first_entry[cell + 1]):
                    put(
                        new_entries, n_entries, n_cells, entries[e, 1], entries[e, 2], entries[e, 3]
                    )
                    n_entries += 1
            n_cells = _link(new_cells, n_cells, i, cells[cell, 1], cells[cell, 2])
        for left in range(first_cell[i], first_cell[i + 1]):
            k = cells[left, 1]
            for right in range(first_cell[k], first_cell[k + 1]):
                count = rule_count[cells[left, 2], cells[right, 2]]
                if count == 0:
                    continue
                rule, j = first_rule[cells[left, 2], cells[right, 2]], cells[right, 1]
                branch = -1
                if _known(pairs, seen, i, left - first_cell[i], right - first_cell[k]):
                    branch, seen = pairs[seen, 3], seen + 1
                for a in range(first_entry[left], first_entry[left + 1]):
                    for b in range(first_entry[right], first_entry[right + 1]):
                        if entries[a, 2] != entries[b, 1]:
                            continue
                        if branch < 0:
                            branch, items = items, items + count
                        both, items = items, items + 1
                        n_edges = _link(edges, n_edges, both, entries[a, 3], entries[b, 3])
                        source, target = entries[a, 1], entries[b, 2]
                        for r in range(count):
                            parent = parents[rule + r]
                            head = item_at[source - base, target - base, parent]
                            if head < item_floor:
                                head, items = items, items + 1
                                item_at[source - base, target - base, parent] = head
                                if cell_at[j - i, parent] < cell_floor:
                                    cell_at[j - i, parent] = n_cells
                                    n_cells = _link(new_cells, n_cells, i, j, parent)
                                owner = cell_at[j - i, parent]
                                put(new_entries, n_entries, owner, source, target, head)
                                n_entries += 1
                            n_edges = _link(edges, n_edges, head, both, branch + r)
                if branch >= 0:
                    put(new_pairs, n_pairs, i, left - first_cell[i], right - first_cell[k], branch)
                    n_pairs += 1
    above = _layer(new_cells[:n_cells], new_entries[:n_entries], length)
    return above, new_pairs[:n_pairs], edges, items


@kernel
def _distinct_spans(cells: Ids, length: int) -> tuple[Ids, Ids]:
    spans = np.empty((len(cells), 2), np.int32)
    span_of = np.empty(len(cells), np.int32)
    ending = np.full(length + 1, -1, np.int32)  # the latest span with each end
    size = 0
    for cell in range(len(cells)):
        start, end = cells[cell, 0], cells[cell, 1]
        if ending[end] < 0 or spans[ending[end], 0] != start:
            spans[size, 0], spans[size, 1], ending[end] = start, end, size
            size += 1
        span_of[cell] = ending[end]
    return spans[:size], span_of


@kernel
def top_level(
    layer: Layer,
    first_node: Ids,
    pairs: Ids,
    rules: tuple[Ids, Ids, Ids],
    atoms: int,
    items: int,
    size: int,
) -> tuple[Ids, Ids, Ids, int]:
    """Extend prefixes by bare leaves and by trees whose two children are in ``layer``.

    A top-level tree gets no item, which would need both of its outer nodes. Instead a prefix takes
    the left child (``opened``), then the branch (``waiting``), then the right child, and each step
    remembers one node. ``size`` hyperedges take a branch.

    Returns the hyperedges, every branch as (item, rule, left span, right span), the spans as
    (start, end), and the number of items, of which the last is the whole sentence.
    """
    cells, first_cell, entries, first_entry = layer
    _, first_rule, rule_count = rules
    length = len(first_node) - 2
    spans, span_of = _distinct_spans(cells, length)
    crowd = _extent(cells, first_node)[2]
    edges = np.empty((size + 2 * len(entries) + atoms + crowd, 3), np.int32)
    branches = np.empty((size, 4), np.int32)
    # waiting[cell, node]: analyses that lack only this cell as a right child, from this node.
    waiting = np.full((len(cells), crowd), -1, np.int32)
    for e in range(len(entries)):
        cell = entries[e, 0]
        node = entries[e, 1] - first_node[cells[cell, 0]]
        if waiting[cell, node] < 0:
            waiting[cell, node], items = items, items + 1
    opened = np.empty(crowd, np.int32)
    ends = np.empty(crowd, np.int32)  # the nodes at which the current left cell ends
    shared = np.empty(crowd + 1, np.int32)  # those at which the right cell also starts
    n_edges = n_branches = seen = 0
    for left in range(len(cells)):
        i, k = cells[left, 0], cells[left, 1]
        opened[:] = -1
        n_ends = 0
        for e in range(first_entry[left], first_entry[left + 1]):
            source, target, item = entries[e, 1], entries[e, 2], entries[e, 3]
            lacking = waiting[left, source - first_node[i]]
            n_edges = _link(edges, n_edges, atoms + target, lacking, item)
            if item < atoms:
                n_edges = _link(edges, n_edges, atoms + target, atoms + source, item)
            node = target - first_node[k]
            if opened[node] < 0:
                opened[node], items = items, items + 1
                ends[n_ends], n_ends = node, n_ends + 1
            n_edges = _link(edges, n_edges, opened[node], atoms + source, item)
        for right in range(first_cell[k], first_cell[k + 1]):
            count = rule_count[cells[left, 2], cells[right, 2]]
            if count == 0:
                continue
            n_shared = 0
            for e in range(n_ends):
                shared[n_shared] = ends[e]
                n_shared += waiting[right, ends[e]] >= 0
            if n_shared == 0:
                continue
            if _known(pairs, seen, i, left - first_cell[i], right - first_cell[k]):
                branch, seen = pairs[seen, 3], seen + 1
            else:
                branch, items = items, items + count
            rule = first_rule[cells[left, 2], cells[right, 2]]
            for r in range(count):
                put(branches, n_branches, branch + r, rule + r, span_of[left], span_of[right])
                n_branches += 1
                for e in range(n_shared):
                    node = shared[e]
                    n_edges = _link(edges, n_edges, waiting[right, node], opened[node], branch + r)
    for node in range(first_node[length], first_node[length + 1]):
        n_edges = _link(edges, n_edges, items, atoms + node, atoms)
    return edges[:n_edges], branches[:n_branches], spans, items + 1

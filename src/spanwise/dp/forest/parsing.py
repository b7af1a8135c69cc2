"""Sums, posteriors and best analyses over a scored forest."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from spanwise.dp.forest import passes
from spanwise.dp.forest.construction import Forest, Rules, Segments
from spanwise.dp.forest.graph import Graph
from spanwise.dp.semimarkov import Paths
from spanwise.jit.arrays import Array, Doubles, Ids, Indices


class Parses(NamedTuple):
    """The best analysis of each item. Starred nodes are spliced out."""

    leaves: Paths
    leaf_probabilities: Doubles  # one a row of leaves.segments
    phrases: Indices  # [P, 4]: item, start, end, symbol; item after item, parents first
    phrase_probabilities: Doubles  # [P]


class Analysis(NamedTuple):
    """The leaves of one whole analysis of a sentence."""

    segments: Segments
    leaf_probability: float  # of these leaves, under whichever trees


def marginals(
    forest: Forest, atom_scores: Array, branch_scores: Array
) -> tuple[Doubles, Array, Array]:
    """The log partition function [B], and the posterior of each atom and of each branch."""
    totals = np.empty(len(forest.graphs))
    of_atoms, of_branches = np.empty_like(atom_scores), np.empty_like(branch_scores)
    for item, (graph, scores) in enumerate(_scored(forest, atom_scores, branch_scores)):
        totals[item], weight = _inside(graph, scores)
        found = passes.outside(graph.edges, weight, graph.inputs)
        of_atoms[_own(forest.atom_offsets, item)] = found[: len(graph.atoms)]
        of_branches[_own(forest.branch_offsets, item)] = found[len(graph.atoms) :]
    return totals, of_atoms, of_branches


def decode(forest: Forest, atom_scores: Array, branch_scores: Array) -> Parses:
    """The best analyses, with each leaf's and phrase's posterior. An impossible one is empty."""
    paths, phrases = [], [np.empty((0, 4), np.int64)]
    of_leaves: list[float] = []
    of_phrases: list[float] = []
    for item, (graph, scores) in enumerate(_scored(forest, atom_scores, branch_scores)):
        total, weight = _inside(graph, scores)
        posterior = passes.outside(graph.edges, weight, graph.inputs)
        best = _best(graph, scores, int(forest.lengths[item]), 1)
        score, used = best[0] if best else (total, np.empty(0, np.int32))
        leaves, found = _leaves(graph, used), _phrases(graph, used, forest.grammar)
        parents = _parents(graph, np.arange(len(graph.branches)), forest.grammar)
        of_leaves += _totals(leaves, graph.atoms[:, [0, 1, 3]], posterior[: len(graph.atoms)])
        of_phrases += _totals(found, parents, posterior[len(graph.atoms) :])
        paths.append((score, leaves))
        phrases.append(np.insert(found, 0, item, axis=1))
    return Parses(
        Paths.join(paths), np.array(of_leaves), np.concatenate(phrases), np.array(of_phrases)
    )


def topk(forest: Forest, atom_scores: Array, branch_scores: Array, k: int) -> list[list[Analysis]]:
    """Each item's ``k`` best sequences of leaves, ranked by their best trees."""
    if k < 1:
        raise ValueError(f"k must be at least 1, but is {k}")
    batch = []
    for item, (graph, scores) in enumerate(_scored(forest, atom_scores, branch_scores)):
        total = _inside(graph, scores)[0]
        analyses = []
        for _, used in _best(graph, scores, int(forest.lengths[item]), k):
            forced = scores.copy()
            forced[: len(graph.atoms)] = -np.inf
            forced[used] = scores[used]
            probability = math.exp(min(_inside(graph, forced)[0] - total, 0.0))
            analyses.append(Analysis(list(map(tuple, _leaves(graph, used).tolist())), probability))
        batch.append(analyses)
    return batch


def _own(offsets: Indices, item: int) -> slice:
    return slice(offsets[item], offsets[item + 1])


def _scored(forest: Forest, atoms: Array, branches: Array) -> Iterator[tuple[Graph, Doubles]]:
    """Each graph with the scores of its inputs."""
    expected = (len(forest.atoms),), (len(forest.branches),)
    if (atoms.shape, branches.shape) != expected:
        raise ValueError(
            f"the scores of atoms and branches must have the shapes {expected}, "
            f"but have {(atoms.shape, branches.shape)}"
        )
    for item, graph in enumerate(forest.graphs):
        own = atoms[_own(forest.atom_offsets, item)], branches[_own(forest.branch_offsets, item)]
        yield graph, np.concatenate(own, dtype=np.float64)


def _inside(graph: Graph, scores: Doubles) -> tuple[float, Doubles]:
    return passes.inside(graph.edges, graph.items, len(graph.atoms), graph.inputs, scores)


def _best(graph: Graph, scores: Doubles, length: int, k: int) -> list[tuple[float, Ids]]:
    """The score and the inputs of each of the best derivations that differ in their atoms."""
    # Two sets of atoms have the same sum of random keys with a probability of 2 ** -64.
    keys = np.zeros(len(scores), np.uint64)
    if k > 1:
        keys[: len(graph.atoms)] = np.random.PCG64(0).random_raw(len(graph.atoms))
    value, parts, first = passes.best_derivations(
        graph.edges, graph.items, len(graph.atoms), graph.inputs, scores, keys, k
    )
    roots = [root for root in range(first, len(value)) if value[root] > -np.inf]
    return [(float(value[root]), passes.used_inputs(parts, root, length)) for root in roots]


def _leaves(graph: Graph, used: Ids) -> Indices:
    """A derivation's leaves as (start, end, label), in order."""
    return graph.atoms[np.sort(used[used < len(graph.atoms)])][:, [0, 1, 3]].astype(np.int64)


def _phrases(graph: Graph, used: Ids, grammar: Rules) -> Indices:
    """A derivation's unstarred phrases as (start, end, symbol), parents first."""
    nodes = _parents(graph, used[used >= len(graph.atoms)] - len(graph.atoms), grammar)
    nodes = nodes[np.lexsort((-nodes[:, 1], nodes[:, 0]))]
    return nodes[~grammar.starred[nodes[:, 2]]].astype(np.int64)


def _parents(graph: Graph, branches: Array, grammar: Rules) -> Ids:
    """The node (start, end, symbol) that each of some branches makes."""
    rule, left, right = graph.branches[branches].T
    return np.column_stack([graph.spans[left, 0], graph.spans[right, 1], grammar.rules[rule, 0]])


def _totals(wanted: Indices, rows: Ids, posterior: Doubles) -> list[float]:
    """For each wanted (start, end, symbol), the summed posterior of the rows that equal it."""
    if not len(wanted):
        return []
    shape = int(rows.max()) + 1
    keys, row_keys = (np.ravel_multi_index(tuple(r.T), (shape,) * 3) for r in (wanted, rows))
    order = np.argsort(keys)
    place = order[np.searchsorted(keys[order], row_keys).clip(max=len(keys) - 1)]
    summed = np.bincount(place, posterior * (keys[place] == row_keys), len(keys))
    return np.minimum(summed, 1.0).tolist()

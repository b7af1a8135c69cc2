"""Sums, posteriors and best analyses over a scored forest."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spanwise.dp.forest import passes
from spanwise.dp.forest.construction import Forest, Longs, Rules, Segments, branch_rows
from spanwise.dp.forest.graph import Graph
from spanwise.dp.forest.pruning import Floats, Ints
from spanwise.dp.semimarkov import Paths

Scores = NDArray[Any]


class Parses(NamedTuple):
    """The best analysis of each item. Starred nodes are spliced out."""

    leaves: Paths
    leaf_probabilities: Floats  # one a row of leaves.segments
    phrases: Longs  # [P, 4]: item, start, end, symbol; item after item, parents first
    phrase_probabilities: Floats  # [P]
    log_partition: Floats  # [B]


class Analysis(NamedTuple):
    """One whole analysis of a sentence."""

    score: float
    probability: float
    leaf_probability: float  # of these leaves, under whichever trees
    segments: Segments
    phrases: list[tuple[int, int, int]]  # (start, end, symbol), parents first, none starred


def marginals(
    forest: Forest, atom_scores: Scores, branch_scores: Scores
) -> tuple[Floats, Scores, Scores]:
    """The log partition function [B], and the posterior of each atom and of each branch."""
    totals = np.empty(len(forest.graphs))
    of_atoms, of_branches = np.empty_like(atom_scores), np.empty_like(branch_scores)
    for item, (graph, scores) in enumerate(_scored(forest, atom_scores, branch_scores)):
        totals[item], weight = _inside(graph, scores)
        found = passes.outside(graph.edges, weight, graph.inputs)
        of_atoms[_own(forest.atom_offsets, item)] = found[: len(graph.atoms)]
        of_branches[_own(forest.branch_offsets, item)] = found[len(graph.atoms) :]
    return totals, of_atoms, of_branches


def decode(forest: Forest, atom_scores: Scores, branch_scores: Scores) -> Parses:
    """Viterbi, with the posterior of each leaf and phrase. No legal analysis gives no leaves."""
    paths, phrases, totals = [], [np.empty((0, 4), np.int64)], []
    of_leaves: list[float] = []
    of_phrases: list[float] = []
    for item, (graph, scores) in enumerate(_scored(forest, atom_scores, branch_scores)):
        total, weight = _inside(graph, scores)
        posterior = passes.outside(graph.edges, weight, graph.inputs)
        best = _best(graph, scores, int(forest.lengths[item]), 1, distinct_leaves=False)
        score, used = best[0] if best else (total, np.empty(0, np.int32))
        leaves, found = _read(graph, used, forest.grammar)
        start, _, end, rule = branch_rows(graph, np.arange(len(graph.branches))).T
        parents = np.column_stack([start, end, forest.grammar.rules[rule, 0]])
        of_leaves += _totals(leaves, graph.atoms[:, [0, 1, 3]], posterior[: len(graph.atoms)])
        of_phrases += _totals(found, parents, posterior[len(graph.atoms) :])
        totals.append(total)
        paths.append((score, leaves))
        phrases.append(np.insert(found, 0, item, axis=1))
    return Parses(
        Paths.join(paths),
        np.array(of_leaves),
        np.concatenate(phrases),
        np.array(of_phrases),
        np.array(totals),
    )


def topk(
    forest: Forest,
    atom_scores: Scores,
    branch_scores: Scores,
    k: int,
    *,
    distinct_leaves: bool = True,
) -> list[list[Analysis]]:
    """Each item's ``k`` best analyses, best first.

    With ``distinct_leaves``, a sequence of leaves appears only once, under its best trees.
    """
    if k < 1:
        raise ValueError(f"k must be at least 1, but is {k}")
    batch = []
    for item, (graph, scores) in enumerate(_scored(forest, atom_scores, branch_scores)):
        total = _inside(graph, scores)[0]
        analyses = []
        for score, used in _best(graph, scores, int(forest.lengths[item]), k, distinct_leaves):
            forced = scores.copy()
            forced[: len(graph.atoms)] = -np.inf
            forced[used] = scores[used]
            whole, of_leaves = np.exp(np.minimum([score, _inside(graph, forced)[0]], total) - total)
            leaves, phrases = (
                list(map(tuple, rows.tolist())) for rows in _read(graph, used, forest.grammar)
            )
            analyses.append(Analysis(score, float(whole), float(of_leaves), leaves, phrases))
        batch.append(analyses)
    return batch


def _own(offsets: Longs, item: int) -> slice:
    return slice(offsets[item], offsets[item + 1])


def _scored(forest: Forest, atoms: Scores, branches: Scores) -> Iterator[tuple[Graph, Floats]]:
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


def _inside(graph: Graph, scores: Floats) -> tuple[float, Floats]:
    return passes.inside(graph.edges, graph.items, len(graph.atoms), graph.inputs, scores)


def _best(
    graph: Graph, scores: Floats, length: int, k: int, distinct_leaves: bool
) -> list[tuple[float, Ints]]:
    """The score and the inputs of each of the best derivations."""
    # Two sets of inputs have the same sum of random keys with a probability of 2 ** -64.
    keys = np.zeros(len(scores), np.uint64)
    if k > 1:
        keyed = len(graph.atoms) if distinct_leaves else len(scores)
        keys[:keyed] = np.random.PCG64(0).random_raw(keyed)
    value, parts, first = passes.best_derivations(
        graph.edges, graph.items, len(graph.atoms), graph.inputs, scores, keys, k
    )
    roots = [root for root in range(first, len(value)) if value[root] > -np.inf]
    return [(float(value[root]), passes.used_inputs(parts, root, length)) for root in roots]


def _read(graph: Graph, used: Ints, grammar: Rules) -> tuple[Longs, Longs]:
    """A derivation's leaves and its unstarred phrases, each as (start, end, symbol), in order."""
    is_atom = used < len(graph.atoms)
    leaves = graph.atoms[np.sort(used[is_atom])][:, [0, 1, 3]]
    start, _, end, rule = branch_rows(graph, used[~is_atom] - len(graph.atoms)).T
    phrases = np.column_stack([start, end, grammar.rules[rule, 0]])[np.lexsort((-end, start))]
    return leaves.astype(np.int64), phrases[~grammar.starred[phrases[:, 2]]].astype(np.int64)


def _totals(wanted: Longs, rows: Ints, posterior: Floats) -> list[float]:
    """For each wanted (start, end, symbol), the summed posterior of the rows that equal it."""
    if not len(wanted):
        return []
    shape = int(rows.max()) + 1
    keys, row_keys = (np.ravel_multi_index(tuple(r.T), (shape,) * 3) for r in (wanted, rows))
    order = np.argsort(keys)
    place = order[np.searchsorted(keys[order], row_keys).clip(max=len(keys) - 1)]
    summed = np.bincount(place, posterior * (keys[place] == row_keys), len(keys))
    return np.minimum(summed, 1.0).tolist()

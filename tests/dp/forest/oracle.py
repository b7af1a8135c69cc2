"""Every analysis of a tiny sentence, listed one by one."""

import functools
import itertools
import math

import numpy as np

from spanwise.text.grammar import Grammar


def random_grammar(rng, labels, density=0.5):
    phrases = ["A", "A*"]
    symbols = range(labels + len(phrases))
    rules = itertools.product(symbols[labels:], symbols, symbols)
    kept = [rule for rule in rules if rng.random() < density]
    return Grammar([f"t{i}" for i in range(labels)], phrases, kept)


def paths(chart, length, at=0, previous=None):
    """Each legal segmentation, as a tuple of atoms (start, end, previous label, label)."""
    _, widths, labels = chart.shape
    if at == length:
        yield ()
        return
    for end, label in itertools.product(range(at + 1, min(at + widths, length) + 1), range(labels)):
        if chart[at, end - at - 1, label] > -math.inf:
            atom = (at, end, labels if previous is None else previous, label)
            yield from ((atom, *rest) for rest in paths(chart, length, end, label))


def path_score(path, chart, transitions):
    own = sum(float(chart[i, j - i - 1, label]) for i, j, _, label in path)
    return own + sum(float(transitions[previous, label]) for _, _, previous, label in path[1:])


def forests(path, grammar, height):
    """Each sequence of trees over a path, as a tuple of branches (start, split, end, rule)."""

    @functools.cache
    def trees(first, end):
        if end - first == 1:
            return [(path[first][3], 0, ())]
        found = []
        for split in range(first + 1, end):
            for left, right in itertools.product(trees(first, split), trees(split, end)):
                tall = 1 + max(left[1], right[1])
                for rule, (parent, b, c) in enumerate(grammar.rules.tolist()):
                    if (b, c) == (left[0], right[0]) and tall <= height:
                        branch = (path[first][0], path[split][0], path[end - 1][1], rule)
                        found.append((parent, tall, (*left[2], *right[2], branch)))
        return found

    def sequences(first):
        if first == len(path):
            return [()]
        return [
            (*tree[2], *rest)
            for end in range(first + 1, len(path) + 1)
            for rest in sequences(end)
            for tree in trees(first, end)
        ]

    return sequences(0)


def listed(forest, item):
    """The row of each of an item's atoms and branches, read as a scoring network reads them."""
    atoms, branches = {}, {}
    for row, (span, previous, label) in enumerate(forest.atoms.tolist()):
        owner, start, end = forest.leaf_spans[span].tolist()
        if owner == item:
            assert atoms.setdefault((start, end, previous, label), row) == row
    for row, (rule, left, right) in enumerate(forest.branches.tolist()):
        (owner, start, split), (other, again, end) = forest.child_spans[[left, right]].tolist()
        assert (owner, split) == (other, again)
        if owner == item:
            assert branches.setdefault((start, split, end, rule), row) == row
    return atoms, branches


def analyses(forest, item, chart, height, atom_scores, branch_scores):
    """(score, path, branches) for each analysis whose atoms were all kept, best first."""
    atoms, branches = listed(forest, item)
    found = []
    for path in paths(chart, int(forest.lengths[item])):
        if all(atom in atoms for atom in path):
            base = sum(float(atom_scores[atoms[atom]]) for atom in path)
            for trees in forests(path, forest.grammar, height):
                score = base + sum(float(branch_scores[branches[b]]) for b in trees)
                found.append((score, path, trees))
    return sorted((entry for entry in found if entry[0] > -np.inf), reverse=True)

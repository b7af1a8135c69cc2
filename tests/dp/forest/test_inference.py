import math

import numpy as np
import pytest

from spanwise.dp import forest as dp
from spanwise.dp import semimarkov
from spanwise.text.grammar import Grammar
from tests.dp.forest import oracle

LENGTHS = [6, 0, 1, 4]
logsumexp = np.logaddexp.reduce


@pytest.fixture(
    scope="module",
    params=[(h, rate, 1.0) for h in range(4) for rate in (1.0, 0.001)] + [(3, 1.0, 500.0)],
    ids=str,
)
def case(request):
    """A scored forest and its enumeration. The last has weights far beyond float64's range."""
    height, rate, scale = request.param
    rng = np.random.default_rng(height)
    chart = rng.normal(size=(len(LENGTHS), 6, 3, 2))
    chart[:, :, 1:][rng.random(chart[:, :, 1:].shape) < 0.2] = -np.inf
    grammar = oracle.random_grammar(rng, 2, density=0.4)
    forest = dp.build(chart, rng.normal(size=(2, 2)), LENGTHS, grammar, height, rate=rate)
    scores = [scale * rng.normal(size=len(rows)) for rows in (forest.atoms, forest.branches)]
    scores[1][::11] = -np.inf
    every = [oracle.analyses(forest, b, chart[b], height, *scores) for b in range(len(LENGTHS))]
    legal = {atom for path in oracle.paths(chart[0], 6) for atom in path}
    assert (set(oracle.listed(forest, 0)[0]) == legal) == (rate == 1)
    assert bool(len(forest.branches)) == bool(height)
    return forest, scores, every


def probabilities(found):
    scores = np.array([score for score, _, _ in found])
    return np.exp(scores - logsumexp(scores))


def leaves_of(path):
    return [(start, end, label) for start, end, _, label in path]


def phrases_of(trees, grammar):
    nodes = [(start, end, int(grammar.rules[rule, 0])) for start, _, end, rule in trees]
    return sorted((n for n in nodes if grammar.names[n[2]] == "A"), key=lambda n: (n[0], -n[1]))


def test_partition_and_marginals(case):
    forest, scores, every = case
    totals, of_atoms, of_branches = dp.marginals(forest, *scores)
    expected = np.zeros_like(of_atoms), np.zeros_like(of_branches)
    for item, found in enumerate(every):
        assert totals[item] == pytest.approx(logsumexp([entry[0] for entry in found]), abs=1e-9)
        atoms, branches = oracle.listed(forest, item)
        for p, (_, path, trees) in zip(probabilities(found), found, strict=True):
            expected[0][[atoms[atom] for atom in path]] += p
            expected[1][[branches[branch] for branch in trees]] += p
    np.testing.assert_allclose(of_atoms, expected[0], atol=1e-9)
    np.testing.assert_allclose(of_branches, expected[1], atol=1e-9)


def test_best_forest_and_its_posteriors(case):
    forest, scores, every = case
    parses = dp.decode(forest, *scores)
    leaves, phrases, of_leaves, of_phrases = [], [], [], []
    for item, found in enumerate(every):
        p = probabilities(found)
        shown = [(leaves_of(path), phrases_of(trees, forest.grammar)) for _, path, trees in found]
        assert parses.leaves.scores[item] == pytest.approx(found[0][0])
        leaves.append(shown[0][0])
        phrases += [[item, *phrase] for phrase in shown[0][1]]
        of_leaves += [p @ [leaf in other for other, _ in shown] for leaf in shown[0][0]]
        of_phrases += [p @ [phrase in other for _, other in shown] for phrase in shown[0][1]]
    assert parses.leaves.tolist() == leaves
    assert parses.phrases.tolist() == phrases
    np.testing.assert_allclose(parses.leaf_probabilities, of_leaves, atol=1e-9)
    np.testing.assert_allclose(parses.phrase_probabilities, of_phrases, atol=1e-9)


def test_topk(case):
    forest, scores, every = case
    for found, top in zip(every, dp.topk(forest, *scores, 9), strict=True):
        p, paths = probabilities(found), [path for _, path, _ in found]
        for analysis, path in zip(top, list(dict.fromkeys(paths))[:9], strict=True):
            assert analysis.segments == leaves_of(path)
            assert analysis.leaf_probability == pytest.approx(p @ [each == path for each in paths])


@pytest.mark.parametrize("height", range(6))
def test_each_bracketing_is_counted_once(height):
    grammar = Grammar(["t"], ["A"], [(1, b, c) for b in (0, 1) for c in (0, 1)])
    forest = dp.build(np.zeros((1, 9, 1, 1)), None, [9], grammar, height)
    total = dp.marginals(forest, np.zeros(len(forest.atoms)), np.zeros(len(forest.branches)))[0]
    path = [(i, i + 1, 0, 0) for i in range(9)]
    assert math.exp(total[0]) == pytest.approx(len(oracle.forests(path, grammar, height)))


def test_height_zero_is_the_semi_crf_on_long_input():
    rng = np.random.default_rng(0)
    chart, transitions = 5 * rng.normal(size=(1, 2000, 3, 3)), rng.normal(size=(3, 3))
    lengths = np.array([2000])
    forest = dp.build(chart, transitions, lengths, oracle.random_grammar(rng, 3), 0, rate=1)
    span, previous, label = forest.atoms.T
    _, start, end = forest.leaf_spans[span].T
    steps = np.vstack([transitions, np.zeros(3)])[previous, label]
    scores = chart[0, start, end - start - 1, label] + steps, np.empty(0)
    parses = dp.decode(forest, *scores)
    best = semimarkov.viterbi(chart, transitions, lengths)
    totals = semimarkov.log_partition(chart, transitions, lengths)
    start, end, label = best.segments.T
    posteriors = semimarkov.marginals(chart, transitions, lengths)[0, start, end - start - 1, label]
    assert parses.leaves.tolist() == best.tolist()
    np.testing.assert_allclose(dp.marginals(forest, *scores)[0], totals)
    np.testing.assert_allclose(parses.leaf_probabilities, posteriors, atol=1e-8)


@pytest.mark.parametrize("bad", [-np.inf, np.nan])
def test_no_legal_path_gives_no_analysis(bad):
    chart = np.zeros((1, 3, 1, 2))
    chart[0, 1] = bad
    forest = dp.build(chart, None, [3], oracle.random_grammar(np.random.default_rng(0), 2), 3)
    parses = dp.decode(forest, np.empty(0), np.empty(0))
    assert parses.leaves.tolist() == [[]]
    assert parses.leaves.scores.tolist() == [-np.inf]
    assert dp.topk(forest, np.empty(0), np.empty(0), 2) == [[]]


def test_scores_of_the_wrong_size_are_refused(case):
    forest, (atoms, branches), _ = case
    with pytest.raises(ValueError, match="must have the shapes"):
        dp.decode(forest, atoms[1:], branches)

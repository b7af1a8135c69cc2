import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spanwise.dp import forest as dp
from spanwise.dp import semimarkov
from tests.dp.forest import oracle

examples = settings(derandomize=True, deadline=None, max_examples=60)
rates = st.sampled_from([0.001, 0.2, 0.5])
seeds = st.integers(0, 2**32)


def pruned(seed, rate, decimals=12):
    """The kept atoms, each legal path's score, and the quota. Few decimals make ties."""
    rng = np.random.default_rng(seed)
    length, width, labels = rng.integers((2, 1, 2), (6, 4, 5)).tolist()
    chart = rng.normal(size=(length, width, labels)).round(decimals)
    transitions = rng.normal(size=(labels, labels)).round(decimals)
    chart[..., 1:][rng.random(chart[..., 1:].shape) < 0.2] = -np.inf
    transitions[0, 1] = -np.inf
    grammar = oracle.random_grammar(rng, labels)
    forest = dp.build(chart[None], transitions, [length], grammar, 0, rate=rate)
    scores = {p: oracle.path_score(p, chart, transitions) for p in oracle.paths(chart, length)}
    legal = {path: score for path, score in scores.items() if score > -np.inf}
    quota = max(int(rate * (length * width * labels * labels)), 4 * length)
    return set(oracle.listed(forest, 0)[0]), legal, quota


def max_marginals(scores):
    best = {}
    for path, score in scores.items():
        for atom in path:
            best[atom] = max(score, best.get(atom, -np.inf))
    return best


@examples
@given(seeds, rates, st.sampled_from([1, 12]))
def test_the_best_atoms_and_their_ties_are_kept(seed, rate, decimals):
    kept, scores, quota = pruned(seed, rate, decimals)
    best = max_marginals(scores)
    threshold = sorted(best.values(), reverse=True)[:quota][-1]
    assert kept == {atom for atom, value in best.items() if value > threshold - 1e-9}


@examples
@given(seeds, rates, st.sampled_from([-1, 0, 1, 12]))
def test_lemma_1_a_best_path_through_a_kept_atom_is_kept_whole(seed, rate, decimals):
    kept, scores, _ = pruned(seed, rate, decimals)
    best = max_marginals(scores)
    whole = max_marginals({path: score for path, score in scores.items() if kept >= set(path)})
    assert whole == pytest.approx({atom: best[atom] for atom in kept})


@examples
@given(seeds, rates, st.sampled_from([1, 12]))
def test_lemma_2_a_kept_path_beats_any_path_with_a_pruned_atom(seed, rate, decimals):
    kept, scores, _ = pruned(seed, rate, decimals)
    best_kept = max(score for path, score in scores.items() if kept >= set(path))
    assert all(score < best_kept for path, score in scores.items() if not kept >= set(path))


def posteriors_of_atoms(forest):
    return dp.marginals(forest, np.zeros(len(forest.atoms)), np.zeros(len(forest.branches)))[1]


def test_all_tied_scores_keep_few_atoms_on_whole_paths():
    grammar = oracle.random_grammar(np.random.default_rng(0), 12)
    forest = dp.build(np.zeros((1, 60, 8, 12)), None, [60], grammar, 0)
    assert 4 * 60 <= len(forest.atoms) <= 12 * 60
    assert (posteriors_of_atoms(forest) > 0).all()


@pytest.mark.parametrize("budget", [1, 3000])
def test_the_budget_bounds_the_graph_and_spares_the_best_path(budget):
    rng = np.random.default_rng(0)
    chart, grammar = rng.normal(size=(1, 80, 6, 12)), oracle.random_grammar(rng, 12, density=1)
    forest = dp.build(chart, None, [80], grammar, 3, rate=1, budget=budget)
    assert len(forest.atoms) < len(dp.build(chart, None, [80], grammar, 0, rate=1).atoms)
    assert len(forest.graphs[0].edges) <= 80 * max(1.2 * budget, 300)
    assert dp.lost_atoms(forest, semimarkov.viterbi(chart, None, np.array([80])).tolist())[0] == 0
    assert (posteriors_of_atoms(forest) > 0).all()


def test_gold_atoms_are_counted_when_lost_and_added_for_training():
    rng = np.random.default_rng(0)
    chart, grammar = rng.normal(size=(1, 6, 3, 5)), oracle.random_grammar(rng, 5)
    chart[0, 2, 0, 4] = -100
    gold = [[(0, 2, 1), (2, 3, 4), (3, 6, 0)]]
    forest = dp.build(chart, None, [6], grammar, 2)
    kept, wanted = set(oracle.listed(forest, 0)[0]), {(0, 2, 5, 1), (2, 3, 1, 4), (3, 6, 4, 0)}
    assert not wanted <= kept
    assert dp.lost_atoms(forest, gold) == (len(wanted - kept), 3)
    forest = dp.build(chart, None, [6], grammar, 2, gold=gold)
    assert set(oracle.listed(forest, 0)[0]) == kept | wanted


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 0}, "pruning rate"),
        ({"rate": 1.5}, "pruning rate"),
        ({"budget": 0}, "budget"),
        ({"gold": [[(0, 2, 0)]]}, "does not cut 3 units"),
        ({"gold": [[(0, 3, 2)]]}, "labels below 2"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    grammar = oracle.random_grammar(np.random.default_rng(0), 2)
    with pytest.raises(ValueError, match=message):
        dp.build(np.zeros((1, 3, 3, 2)), None, [3], grammar, 1, **options)

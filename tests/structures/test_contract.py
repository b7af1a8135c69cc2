"""What every structure must do, against a list of all its analyses.

To test another structure, add a function to ``CASES`` that gives its constructor, the extra
fields of its scores, and each sentence's analyses with their scores.
"""

import math
from itertools import pairwise, product

import numpy as np
import pytest
import torch

from spanwise.architecture import JointSpec
from spanwise.labels import Layer
from spanwise.structures import Evidence, forest
from spanwise.structures.candidates import propose
from spanwise.structures.nested import NestedSpans
from spanwise.structures.scores import Scores
from spanwise.structures.segmentation import Segmentation
from spanwise.text.grammar import Grammar
from tests.spans import batch_of, gold_of, labels_of, spans_of

LENGTHS, WIDTHS = [4, 1, 3], [3, 2]
CANDIDATES = propose(batch_of(LENGTHS, WIDTHS), None, 0.0)
ROWS = {span: row for row, span in enumerate(spans_of(CANDIDATES))}


def paths(start, length):
    if start == length:
        yield ()
    for end, label in product(range(start + 1, length + 1), range(len(WIDTHS))):
        if end - start <= WIDTHS[label]:
            yield from (((start, end, label), *rest) for rest in paths(end, length))


def path_scores(values, transitions, item):
    return {
        path: sum(float(values[ROWS[item, start, end], label]) for start, end, label in path)
        + sum(float(transitions[left[2], right[2]]) for left, right in pairwise(path))
        for path in paths(0, LENGTHS[item])
    }


def segmentation(values, transitions):
    return Segmentation, {}, [path_scores(values, transitions, item) for item in range(3)]


def trees(values, transitions):
    """Of height 0, where each atom's correction is 0.5. dp/forest's tests enumerate higher ones."""
    grammar = Grammar(["0", "1"], [], []).to_json()
    head = JointSpec(span_features=[], hidden_size=1, height=0, pruning=1.0, grammar=grammar)

    def tree_tables(leaves, children):
        shapes = {"leaves": (len(leaves[0]), 1), "previous": (3, 1), "labels": (2, 1)}
        tables = {name: np.ones(shape, np.float32) for name, shape in shapes.items()}
        tables["atom_output"] = np.array([0.5 / 3], np.float32)
        is_torch = torch.is_tensor(values)
        return {k: torch.from_numpy(table) if is_torch else table for k, table in tables.items()}

    every = (path_scores(values, transitions, item) for item in range(3))
    corrected = [{path: own[path] + 0.5 * len(path) for path in own} for own in every]
    over = forest.build(Layer(name="trees", labels=[0, 1]), labels_of(*WIDTHS), head)
    return over, {"tree_tables": tree_tables}, corrected


def nested(values, transitions):
    """Most units are kept from having a label alone, or there would be too many sets to list."""
    for span in (0, 0, 1), (0, 1, 2), (0, 3, 4), (2, 0, 1):
        values[ROWS[span]] = -math.inf
    scored = [{(): 0.0} for _ in LENGTHS]
    for ((item, start, end), row), label in product(ROWS.items(), range(2)):
        if (value := float(values[row, label])) > -math.inf:
            scored[item] |= {
                (*others, (start, end, label)): score + value
                for others, score in scored[item].items()
                if not any(i < start < j < end for i, j, _ in others)
            }
    return NestedSpans, {}, scored


CASES = [segmentation, nested, trees]


def make(case, seed, convert=np.asarray):
    """A structure, and for each sentence the probability of each analysis, the likeliest first."""
    random = np.random.default_rng(seed)
    values = np.where(CANDIDATES.legal, 2 * random.normal(size=CANDIDATES.legal.shape), -np.inf)
    arrays = [convert(each.astype(np.float32)) for each in (values, random.normal(size=(2, 2)))]
    over, more, scored = case(*arrays)
    distributions = []
    for own in scored:
        total = sum(map(math.exp, own.values()))
        distributions.append({a: math.exp(own[a]) / total for a in sorted(own, key=own.get)[::-1]})
    return over(Scores(CANDIDATES, *arrays, **more)), distributions


def marginal(distribution, span):
    return sum(chance for analysis, chance in distribution.items() if span in analysis)


def assert_is(found, item, analysis, distribution):
    base = item * CANDIDATES.length
    own = found.only(found.first // CANDIDATES.length == item)
    assert tuple(zip(own.first - base, own.last + 1 - base, own.column, strict=True)) == analysis
    expected = [marginal(distribution, span) for span in analysis]
    assert own.probability == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("case", CASES)
class TestEveryStructure:
    def test_decode(self, case, seed):
        structure, distributions = make(case, seed)
        found, _ = structure.decode()
        for item, distribution in enumerate(distributions):
            assert_is(found, item, next(iter(distribution)), distribution)

    def test_marginals(self, case, seed):
        structure, distributions = make(case, seed)
        expected = [
            [marginal(distributions[item], (start, end, label)) for label in range(2)]
            for item, start, end in ROWS
        ]
        assert structure.marginals().spans == pytest.approx(np.array(expected), abs=1e-4)

    def test_entropy(self, case, seed):
        structure, distributions = make(case, seed)
        expected = [-sum(p * math.log(p) for p in own.values()) for own in distributions]
        assert structure.entropy() == pytest.approx(expected, abs=1e-4)

    def test_topk(self, case, seed):
        structure, distributions = make(case, seed)
        for item, (ranked, own) in enumerate(zip(structure.topk(5), distributions, strict=True)):
            for (log_probability, found), analysis in zip(ranked, list(own)[:5], strict=True):
                assert math.exp(log_probability) == pytest.approx(own[analysis], abs=1e-4)
                assert_is(found, item, analysis, own)

    def test_loss(self, case, seed):
        structure, distributions = make(case, seed, torch.from_numpy)
        gold = [list(own)[1] for own in distributions]
        expected = -np.log([own[each] for own, each in zip(distributions, gold, strict=True)])
        if case is trees:  # its pruner is trained too
            pruner = make(segmentation, seed)[1]
            expected -= np.log([own[each] for own, each in zip(pruner, gold, strict=True)])
        assert structure.loss(gold_of(gold), "likelihood") == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("case", [segmentation, trees])
def test_expected_transitions(case, seed):
    structure, distributions = make(case, seed)
    expected = np.zeros((3, 2, 2))
    for item, distribution in enumerate(distributions):
        for path, chance in distribution.items():
            for left, right in pairwise(path):
                expected[item, left[2], right[2]] += chance
    assert structure.marginals().transitions == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("case", [case for case in CASES if case is not trees])
class TestEveryUnprunedStructure:
    def test_barred_cells_are_avoided_and_still_count(self, case, seed):
        structure, distributions = make(case, seed)
        barred = np.random.default_rng(seed).random(CANDIDATES.legal.shape) < [0.0, 0.6]
        (found, _), ranked = structure.decode(barred), structure.topk(1, barred)
        for item, own in enumerate(distributions):
            best = next(a for a in own if not any(barred[ROWS[item, i, j], c] for i, j, c in a))
            assert_is(found, item, best, own)
            assert math.exp(ranked[item][0][0]) == pytest.approx(own[best], abs=1e-4)

    def test_the_probability_of_evidence(self, case, seed):
        structure, distributions = make(case, seed, torch.from_numpy)
        allowed = np.random.default_rng(seed).random(CANDIDATES.legal.shape) < [1.0, 0.5]
        present = {(0, 1, 3): [True, True], (2, 2, 3): [False, True]}
        rows = np.array([ROWS[span] for span in present])

        def agrees(item, analysis):
            cells = {((item, start, end), label) for start, end, label in analysis}
            wanted = [{(s, c) for c in (0, 1) if present[s][c]} for s in present if s[0] == item]
            rest = cells.difference(*wanted)
            return all(len(cells & each) == 1 for each in wanted) and all(
                allowed[ROWS[s], c] for s, c in rest
            )

        evidence = Evidence(rows, np.array(list(present.values())), allowed)
        found = (structure.log_partition(evidence) - structure.log_partition()).exp()
        expected = [sum(own[a] for a in own if agrees(i, a)) for i, own in enumerate(distributions)]
        assert found == pytest.approx(expected, abs=1e-4)

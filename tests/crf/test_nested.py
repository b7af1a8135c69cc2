"""NestedCRF against the listing of all sets of spans."""

import math
import random
from itertools import combinations

import pytest
import torch

from spanwise.crf import NestedCRF

SEEDS = range(80)


def crosses(one, other):
    return one[0] < other[0] < one[1] < other[1] or other[0] < one[0] < other[1] < one[1]


class Case:
    """A random batch, with so many cells forbidden that its sets can be listed."""

    def __init__(self, seed, *, constrained=False):
        rng, generator = random.Random(seed), torch.Generator().manual_seed(seed)
        shape = rng.randint(1, 3), rng.randint(0, 8), rng.randint(1, 6), rng.randint(1, 3)
        self.lengths = [rng.choice([shape[1], rng.randint(0, shape[1])]) for _ in range(shape[0])]
        values = torch.randn(shape, generator=generator, dtype=torch.float64)
        values = values.round() if seed % 4 == 0 else values * rng.choice([1, 3, 40, 2000])
        self.scores = torch.full(shape, math.nan, dtype=torch.float64)
        self.required = torch.zeros(shape, dtype=torch.bool)
        self.sets = []
        for item, length in enumerate(self.lengths):
            spans = [(i, j) for i, j in combinations(range(length + 1), 2) if j - i <= shape[2]]
            cells = [(i, j, c) for i, j in spans for c in range(shape[3])]
            legal = rng.sample(cells, min(len(cells), 8))
            pool = cells if seed % 5 == 0 else legal
            needed = rng.sample(pool, min(len(pool), rng.randint(0, 2) * constrained))
            for i, j, c in cells:
                at = item, i, j - i - 1, c
                self.scores[at] = values[at] if (i, j, c) in legal else -math.inf
                self.required[at] = (i, j, c) in needed
            self.sets.append([each for each in self._all(legal) if set(needed) <= set(each)])
        self.scores.requires_grad_()
        self.dist = NestedCRF(self.scores, lengths=self.lengths).constrain(required=self.required)
        values = self.scores.tolist()
        self.totals = [
            torch.tensor(
                [sum(values[item][i][j - i - 1][c] for i, j, c in each) for each in sets],
                dtype=torch.float64,
            )
            for item, sets in enumerate(self.sets)
        ]

    @staticmethod
    def _all(cells):
        sets = [[]]
        for cell in sorted(cells, key=lambda cell: (cell[0], -cell[1], cell[2])):
            sets += [[*each, cell] for each in sets if not any(crosses(cell, b) for b in each)]
        return sets

    def over_cells(self, values, combine, start):
        """For each cell, the combination of the values of the sets that have it."""
        result = torch.full_like(self.scores, start).tolist()
        for item, sets in enumerate(self.sets):
            for each, value in zip(sets, values(self.totals[item]).tolist(), strict=True):
                for i, j, c in each:
                    result[item][i][j - i - 1][c] = combine(result[item][i][j - i - 1][c], value)
        return torch.tensor(result, dtype=torch.float64).view_as(self.scores)

    def marginals(self):
        return self.over_cells(lambda totals: totals.softmax(0), float.__add__, 0.0)


@pytest.fixture(scope="module", params=[False, True], ids=["free", "constrained"])
def cases(request):
    return [Case(seed, constrained=request.param) for seed in SEEDS]


def close(actual, expected, tolerance=1e-9):
    expected = torch.as_tensor(expected, dtype=actual.dtype)
    torch.testing.assert_close(actual, expected, atol=tolerance, rtol=tolerance)


def test_log_partition_and_its_gradient(cases):
    for case in cases:
        total = case.dist.log_partition
        close(total, [totals.logsumexp(0).item() for totals in case.totals])
        weights = torch.arange(1.0, len(total) + 1, dtype=torch.float64)
        (gradient,) = torch.autograd.grad(total, case.scores, weights, retain_graph=True)
        close(gradient, case.marginals() * weights[:, None, None, None])


def test_marginals_and_max_marginals(cases):
    for case in cases:
        close(case.dist.marginals, case.marginals())
        close(case.dist.max_marginals, case.over_cells(lambda totals: totals, max, -math.inf))


def test_mode_and_topk(cases):
    for case in cases:
        if not all(case.sets):
            with pytest.raises(ValueError, match="has no legal set"):
                case.dist.topk(2)
            continue
        for sets, totals, mode, ranked in zip(
            case.sets, case.totals, case.dist.mode, case.dist.topk(12), strict=True
        ):
            close(totals[sets.index(mode)], totals.max())
            places = [sets.index(each) for _, each in ranked]
            assert len(set(places)) == len(places)
            assert ranked[0][1] == mode
            close(totals[places], [score for score, _ in ranked])
            close(totals[places], totals.sort(descending=True).values[:12])


def test_log_prob_and_its_gradient(cases):
    rng = random.Random(0)
    for case in filter(lambda case: all(case.sets), cases):
        places = [rng.randrange(len(sets)) for sets in case.sets]
        gold = [sets[at][::-1] for sets, at in zip(case.sets, places, strict=True)]
        log_prob = case.dist.log_prob(gold)
        close(log_prob, [t.log_softmax(0)[at] for t, at in zip(case.totals, places, strict=True)])
        expected = -case.marginals()
        for item, each in enumerate(gold):
            for i, j, c in each:
                expected[item, i, j - i - 1, c] += 1
        close(torch.autograd.grad(log_prob.sum(), case.scores, retain_graph=True)[0], expected)


def test_float32_is_right_to_its_own_precision():
    scores = torch.randn(2, 300, 12, 20, generator=torch.Generator().manual_seed(0)) * 3 - 6
    single, double = NestedCRF(scores), NestedCRF(scores.double())
    assert single.log_partition.dtype == single.marginals.dtype == torch.float32
    close(single.log_partition, double.log_partition, 1e-6)
    close(single.marginals, double.marginals, 1e-6)
    assert NestedCRF(scores.bfloat16()).log_partition.dtype == torch.float32


def test_equal_scores_count_the_sets():
    """With one label, the sets over n positions number 2 ** (n + 1) times a Schröder number."""
    counts = [NestedCRF(torch.zeros(1, n, n, 1).double()).log_partition.exp() for n in range(2, 8)]
    little_schroeder = [1, 3, 11, 45, 197, 903]
    close(torch.cat(counts), [2 ** (n + 1) * s for n, s in enumerate(little_schroeder, 2)])


def test_more_labels_than_a_product_can_hold():
    close(NestedCRF(torch.zeros(1, 1, 1, 2500)).log_partition, [2500 * math.log(2)], 1e-6)


def test_constraints_add_up_and_broadcast():
    scores = torch.zeros(1, 3, 2, 2, requires_grad=True)
    required = torch.zeros(1, 3, 2, 2, dtype=torch.bool)
    required[0, 0, 1, 0] = True
    first_label = torch.tensor([True, False]).view(1, 1, 1, 2)
    dist = NestedCRF(scores).constrain(required=required).constrain(first_label)
    close(dist.log_partition.exp(), [8], 1e-6)
    assert dist.mode == [[(0, 2, 0)]]
    for gold in [], [(0, 2, 0), (0, 1, 1)]:
        log_prob = dist.log_prob([gold])
        assert log_prob.item() == -math.inf
        assert not torch.autograd.grad(log_prob, scores, retain_graph=True)[0].any()


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_a_faulty_score_spoils_only_its_item(value):
    scores = torch.zeros(2, 4, 3, 2)
    scores[1, 1, 1, 0] = value
    dist = NestedCRF(scores)
    assert dist.log_partition.isnan().tolist() == [False, True]
    assert dist.marginals[1].isnan().any()
    assert dist.marginals[0].isfinite().all()
    with pytest.raises(ValueError, match=r"item 1 has NaN or \+inf"):
        _ = dist.mode


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ([[(0, 2, 0), (1, 3, 1)]], r"span \(0, 2, 0\) of gold\[0\] crosses another"),
        ([[(0, 2, 0), (0, 2, 0)]], "is given twice"),
        ([[(1, 1, 0)]], "is empty"),
        ([[(3, 5, 0)]], "reaches outside its item"),
        ([[(-1, 1, 0)]], "reaches outside its item"),
        ([[(0, 3, 0)]], "wider than the width limit of scores, 2"),
        ([[(0, 1, 2)]], "label outside 0 to 1"),
        ([[], []], "gold has 2 sets, but the batch has 1 items"),
        ([[(0, 1)]], r"\(start, end, label\) integers"),
    ],
)
def test_faulty_gold_is_refused(gold, message):
    with pytest.raises(ValueError, match=message):
        NestedCRF(torch.zeros(1, 5, 2, 2), lengths=[4]).log_prob(gold)

"""Every method and loss against the listing of all paths."""

import random

import pytest
import torch
from hypothesis import assume, given
from hypothesis import strategies as st

from spanwise.crf import SemiCRF
from spanwise.crf.losses import segmentation_loss
from spanwise.dp import semimarkov
from tests.crf.oracle import Case, cases, enumerate_all, seeded, solvable


def close(actual, expected, tolerance=1e-8):
    torch.testing.assert_close(actual, expected, atol=tolerance, rtol=tolerance)


def weighted(values):
    """A scalar that depends differently on each finite element."""
    weights = torch.arange(values.numel(), dtype=values.dtype).view_as(values).cos()
    return (values * weights)[values.isfinite()].sum()


@pytest.mark.parametrize("name", ["log_partition", "marginals", "entropy"])
@seeded
@given(cases())
def test_value_and_gradient(name, case):
    case = case.leaves()
    expected = torch.stack([getattr(truth, name)() for truth in enumerate_all(case)])
    actual = SemiCRF(*case).entropy() if name == "entropy" else getattr(SemiCRF(*case), name)
    close(actual, expected, 1e-9)
    close(case.gradients(weighted(actual)), case.gradients(weighted(expected)), 1e-6)


@pytest.mark.parametrize("name", ["log_partition", "entropy"])
@seeded
@given(cases())
def test_float32_is_right_to_its_own_precision_at_any_scale(name, case):
    single = Case(*(t if t is None else t.float() for t in case[:2]), case.lengths).leaves()
    double = Case(*(t if t is None else t.detach().double() for t in single[:2]), case.lengths)
    double = double.leaves()
    expected = torch.stack([getattr(truth, name)() for truth in enumerate_all(double)])
    actual = SemiCRF(*single).entropy() if name == "entropy" else SemiCRF(*single).log_partition
    close(actual, expected.float(), 1e-6)
    gradients = [gradient.float() for gradient in double.gradients(weighted(expected))]
    close(single.gradients(weighted(actual)), gradients, 2e-6)


@seeded
@given(cases())
def test_max_marginals(case):
    expected = torch.stack([truth.max_marginals() for truth in enumerate_all(case)])
    close(SemiCRF(*case).max_marginals, expected)


@seeded
@given(cases())
def test_mode_is_a_best_path_and_leads_topk(case):
    case = solvable(case)
    dist = SemiCRF(*case)
    for path, truth in zip(dist.mode, enumerate_all(case), strict=True):
        close(truth.score(path), truth.scores.max())
    assert [paths[0][1] for paths in dist.topk(2)] == dist.mode


@seeded
@given(cases(), st.sampled_from([1, 2, 7, 10**9]))
def test_topk(case, k):
    for found, truth in zip(SemiCRF(*case).topk(k), enumerate_all(case), strict=True):
        scores = [score for score, _ in found]
        assert scores == sorted(scores, reverse=True)
        assert scores == pytest.approx(truth.scores.sort(descending=True).values[:k].tolist())
        assert scores == pytest.approx([truth.score(path).item() for _, path in found])
        assert len({tuple(path) for _, path in found}) == len(found)


@seeded
@given(cases())
def test_the_array_interface(case):
    arrays, truths = case.arrays(), enumerate_all(case)
    for name in ("log_partition", "marginals"):
        expected = torch.stack([getattr(truth, name)() for truth in truths])
        close(torch.from_numpy(getattr(semimarkov, name)(*arrays)), expected)
    for path, truth in zip(semimarkov.viterbi(*arrays).tolist(), truths, strict=True):
        if truth.paths:
            close(truth.score(path), truth.scores.max())
        else:
            assert path == []


@seeded
@given(cases())
def test_constrain(case):
    allowed = torch.rand(case.scores.shape, generator=torch.Generator().manual_seed(0)) < 0.8
    expected = [
        truth.scores[(truth.uses * ~mask).sum((1, 2, 3)) == 0].logsumexp(0)
        for truth, mask in zip(enumerate_all(case), allowed, strict=True)
    ]
    close(SemiCRF(*case).constrain(allowed).log_partition, torch.stack(expected))


def rivals(kind, truth, gold):
    return truth.scores + {"likelihood": 0, "perceptron": 1}.get(kind, truth.costs(gold))


@pytest.mark.parametrize("kind", ["perceptron", "margin", "likelihood", "softmax-margin"])
@seeded
@given(cases(), st.integers(0, 99))
def test_loss_and_gradient(kind, case, seed):
    case = solvable(case).leaves()
    assume(case.lengths)
    truths, smooth = enumerate_all(case), kind in ("likelihood", "softmax-margin")
    gold = [random.Random(seed).choice(truth.paths) for truth in truths]
    gaps = [rivals(kind, t, path) - t.score(path) for t, path in zip(truths, gold, strict=True)]
    expected = torch.stack([gap.logsumexp(0) if smooth else gap.max() for gap in gaps])
    actual = segmentation_loss(SemiCRF(*case), gold, kind)
    close(actual, expected)
    # Where several paths tie for the maximum, any of them gives a valid subgradient.
    unique = torch.tensor([smooth or (gap > gap.max() - 1e-6).sum() == 1 for gap in gaps])
    close(case.gradients(weighted(actual[unique])), case.gradients(weighted(expected[unique])))

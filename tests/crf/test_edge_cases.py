"""The behaviour that docs/crf.md promises at the edges."""

import math

import pytest
import torch

from spanwise.crf import SemiCRF, segmentation_loss
from tests.crf.oracle import Case, enumerate_all, make_case, segmentations

KINDS = ["perceptron", "margin", "likelihood", "softmax-margin"]
# One label has kernels of its own.
any_labels = pytest.mark.parametrize("labels", [1, 3])


def differentiable(dist, gold):
    losses = [segmentation_loss(dist, gold, kind) for kind in KINDS]
    return [dist.log_partition, dist.marginals, dist.entropy(), *losses]


def everything(case):
    """All results and their gradients, then all paths."""
    dist = SemiCRF(*case)
    gold = dist.sample(generator=torch.Generator().manual_seed(0))
    tensors = [dist.max_marginals]
    for value in differentiable(dist, gold):
        inputs = [tensor for tensor in case[:2] if tensor is not None]
        tensors += [value, *torch.autograd.grad(value.square().sum(), inputs, retain_graph=True)]
    return tensors, [gold, dist.mode, dist.topk(3)]


@any_labels
@pytest.mark.parametrize("positions", [0, 3])
def test_an_empty_item_has_one_empty_path(labels, positions):
    case = make_case((2, positions, 2, labels), [0, 0]).leaves()
    dist = SemiCRF(*case)
    assert dist.mode == dist.sample() == [[], []]
    assert dist.topk(5) == [[(0.0, [])]] * 2
    assert (dist.max_marginals == -math.inf).all()
    for value in [dist.log_partition, dist.marginals, dist.entropy(), dist.log_prob([[], []])]:
        assert not value.any()
        assert not any(gradient.any() for gradient in case.gradients(value.sum()))


def test_an_empty_batch():
    tensors, paths = everything(Case(torch.zeros(0, 4, 2, 3), torch.zeros(3, 3), []).leaves())
    assert paths == [[], [], []]
    assert not any(tensor.any() for tensor in tensors)


def test_one_position_is_a_softmax():
    scores, transitions, _ = make_case((2, 1, 4, 5))
    dist = SemiCRF(scores, transitions)
    torch.testing.assert_close(dist.marginals[:, 0, 0], scores[:, 0, 0].softmax(1))
    assert dist.mode == [[(0, 1, label)] for label in scores[:, 0, 0].argmax(1).tolist()]


@any_labels
def test_widths_past_the_length_change_nothing(labels):
    scores, transitions, lengths = make_case((2, 3, 40, labels), [3, 2])
    wide, narrow = (SemiCRF(part, transitions, lengths) for part in (scores, scores[:, :, :3]))
    assert wide.topk(4) == narrow.topk(4)
    assert wide.marginals[:, :, :3].equal(narrow.marginals)
    assert not wide.marginals[:, :, 3:].any()


@any_labels
@pytest.mark.parametrize("filler", [math.nan, math.inf, -math.inf, 1e30])
def test_padding_is_ignored(labels, filler):
    scores, *rest = make_case((3, 5, 3, labels), [5, 0, 2])
    padding = scores.isnan()
    actual, expected = (
        everything(Case(scores.masked_fill(padding, value), *rest).leaves())
        for value in (filler, 0.0)
    )
    torch.testing.assert_close(actual[0], expected[0], atol=0, rtol=0)
    assert actual[1] == expected[1]
    assert not any(t[padding].any() for t in actual[0][1:] if t.shape == scores.shape)


def test_forbidden_transitions_are_never_taken():
    case = make_case((50, 9, 3, 2))
    case.transitions.fill_diagonal_(-math.inf)
    tensors, (samples, modes, ranked) = everything(case.leaves())
    for path in [*samples, *modes, *(path for paths in ranked for _, path in paths)]:
        labels = [label for _, _, label in path]
        assert labels == [(labels[0] + i) % 2 for i in range(len(labels))]
    assert all(tensor.isfinite().all() for tensor in tensors[1:])


@any_labels
@pytest.mark.parametrize("mask", [-1e4, -1e9, -1e30, torch.finfo(torch.float32).min])
def test_a_very_low_score_acts_as_minus_infinity(labels, mask):
    scores, transitions, _ = make_case((2, 40, 3, labels))
    masked = torch.rand(scores.shape, generator=torch.Generator().manual_seed(0)) < 0.5
    masked[:, :, 0, 0] = False
    low, forbidden = (
        SemiCRF(scores.float().masked_fill(masked, value), transitions)
        for value in (mask, -math.inf)
    )
    torch.testing.assert_close(low.marginals, forbidden.marginals)
    assert low.mode == forbidden.mode


@any_labels
@pytest.mark.parametrize("scale", [1e12, 1e36])
def test_absurd_scores_still_give_finite_gradients(labels, scale):
    scores, transitions, lengths = make_case((2, 40, 3, labels), scale=scale)
    case = Case(scores.float(), transitions.float(), lengths).leaves()
    gradients = case.gradients(SemiCRF(*case).log_partition.sum())
    assert all(gradient.isfinite().all() for gradient in gradients)


@any_labels
def test_ties_go_to_the_lowest_label_and_width(labels):
    for transitions in (None, torch.zeros(labels, labels)):
        dist = SemiCRF(torch.zeros(2, 3, 2, labels), transitions)
        assert dist.mode == [[(0, 1, 0), (1, 2, 0), (2, 3, 0)]] * 2


@any_labels
def test_topk_stops_at_the_number_of_paths(labels):
    (ranked,) = SemiCRF(torch.zeros(1, 3, 2, labels)).topk(1000)
    assert sorted(path for _, path in ranked) == sorted(segmentations(3, 2, labels))


def test_strides_change_nothing():
    scores, transitions, lengths = case = make_case((3, 5, 3, 4), [5, 1, 4])
    strided = Case(
        scores.permute(3, 2, 1, 0).contiguous().permute(3, 2, 1, 0).requires_grad_(),
        transitions.T.contiguous().T.requires_grad_(),
        torch.tensor(lengths, dtype=torch.int32).repeat_interleave(2)[::2],
    )
    assert not any(tensor.is_contiguous() for tensor in strided)
    actual, expected = everything(strided), everything(case.leaves())
    torch.testing.assert_close(actual[0], expected[0], atol=0, rtol=0)
    assert actual[1] == expected[1]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_is_computed_in_single(dtype):
    scores, transitions, lengths = make_case((2, 4, 3, 3), [4, 3], scale=30.0)
    case = Case(scores.to(dtype), transitions.to(dtype), lengths).leaves()
    exact = Case(*(tensor.detach().double() for tensor in case[:2]), lengths).leaves()
    expected = torch.stack([truth.log_partition() for truth in enumerate_all(exact)])
    with torch.autocast("cpu", dtype):
        actual = SemiCRF(*case).log_partition
    torch.testing.assert_close(actual, expected.float())
    gradients = [gradient.to(dtype) for gradient in exact.gradients(expected.sum())]
    torch.testing.assert_close(case.gradients(actual.sum()), gradients)


@any_labels
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_the_callers_tensors_stay_as_they_were(labels, dtype):
    scores, transitions, lengths = make_case((2, 5, 3, labels), [5, 3])
    case = Case(scores.to(dtype), transitions.to(dtype), torch.tensor(lengths)).leaves()
    given = [*case, torch.ones(scores.shape, dtype=torch.bool)]
    before = [tensor.clone() for tensor in given]
    everything(case)
    SemiCRF(*case).constrain(given[-1]).marginals.detach().zero_()
    torch.testing.assert_close(given, before, atol=0, rtol=0, equal_nan=True)


@any_labels
def test_an_item_without_a_path_spares_the_others(labels):
    case = make_case((2, 3, 2, labels))
    case.scores[0, 0] = -math.inf
    case, gold = case.leaves(), [[(0, 2, 0), (2, 3, 0)]] * 2
    dist, alone = SemiCRF(*case), SemiCRF(case.scores[1:], case.transitions)
    assert dist.log_partition[0] == dist.log_prob(gold)[0] == dist.max_marginals[0].max()
    assert dist.topk(2)[0] == []
    promised = [-math.inf, 0.0, 0.0, *[math.inf] * len(KINDS)]
    results = differentiable(dist, gold), differentiable(alone, gold[1:])
    for expected, value, other in zip(promised, *results, strict=True):
        assert (value[0] == expected).all()
        torch.testing.assert_close(case.gradients(value.sum()), case.gradients(other.sum()))
    for decode in (lambda: dist.mode, dist.sample):
        with pytest.raises(ValueError, match="item 0 has no legal segmentation"):
            decode()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("forbidden", ["segment", "transition"])
def test_forbidden_gold_costs_infinity_and_has_no_gradient(kind, forbidden):
    case = make_case((1, 3, 2, 2))
    (case.scores[0, 0] if forbidden == "segment" else case.transitions)[1, 1] = -math.inf
    case = case.leaves()
    loss = segmentation_loss(SemiCRF(*case), [[(0, 2, 1), (2, 3, 1)]], kind)
    assert loss == math.inf
    assert not any(gradient.any() for gradient in case.gradients(loss.sum()))


@any_labels
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("value", [math.nan, -math.nan, math.inf])
@pytest.mark.parametrize("place", ["scores", "transitions"])
def test_nan_among_real_scores_is_not_hidden(labels, dtype, value, place):
    case = make_case((2, 4, 2, labels))
    (case.scores[1, 2] if place == "scores" else case.transitions)[0, -1] = value
    dist = SemiCRF(case.scores.to(dtype), case.transitions)
    for result in differentiable(dist, [[(0, 2, 0), (2, 4, 0)]] * 2):
        assert result[1].isnan().all()
        assert result[0].isnan().any() == (place == "transitions")
    for decode in (lambda: dist.mode, dist.sample, lambda: dist.topk(2)):
        with pytest.raises(ValueError, match=r"has NaN or \+inf"):
            decode()


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_look_without_gradients_does_not_cut_later_ones(mode):
    case = make_case((1, 3, 2, 2)).leaves()
    dist, (truth,) = SemiCRF(*case), enumerate_all(case)
    with mode():
        seen = dist.marginals
    with torch.no_grad():
        assert not dist.marginals.is_inference()
    assert dist.marginals.requires_grad
    torch.testing.assert_close(seen[0], truth.marginals())
    torch.testing.assert_close(
        case.gradients(dist.log_partition.sum()), case.gradients(truth.log_partition())
    )

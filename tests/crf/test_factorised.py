"""The layer's factorised path against the listing of all paths, and against the dense one."""

import math
import random
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.autograd import gradgradcheck

from spanwise.crf import SemiCRF, SemiCRFLayer, segmentation_loss
from spanwise.crf.factors import Factors
from spanwise.dp.semimarkov import factorised_logs, factorised_sums
from tests.crf.oracle import Case, enumerate_all, make_layer, seeded, segment_scores
from tests.crf.test_cross_checks import resident
from tests.crf.test_enumeration import close, weighted

GOLD = [[(0, 3, 1), (3, 5, 0)], [(0, 1, 2), (1, 2, 0)]]


@st.composite
def layers(draw):
    positions, labels = draw(st.sampled_from([(4, 3), (5, 2), (6, 1), (2, 17), (1, 33)]))
    lengths = [positions, *draw(st.lists(st.integers(0, positions), max_size=2))]
    layer, parts = make_layer(
        (len(lengths), positions, draw(st.integers(1, positions + 1)), labels),
        seed=draw(st.integers(0, 10**6)),
        linked=draw(st.sampled_from([True, True, False])),
        scale=draw(st.sampled_from([1.0, 30.0, 100.0, 4000.0])),
        forbid=draw(st.sampled_from([0.0, 0.1, 0.3])),
        ties=draw(st.booleans()),
        dtype=draw(st.sampled_from([torch.float32, torch.float64])),
    )
    return layer, parts, draw(st.permutations(lengths))


def gradients(value, layer, states):
    if not value.requires_grad:
        return [torch.zeros_like(each) for each in (states, *layer.parameters())]
    leaves = [states, *layer.parameters()]
    return torch.autograd.grad(weighted(value), leaves, materialize_grads=True, retain_graph=True)


def listed(layer, parts, lengths):
    transitions = None if layer.transitions is None else layer.transitions.double()
    return enumerate_all(Case(segment_scores(layer, parts), transitions, lengths))


@seeded
@given(layers(), st.integers(0, 99))
def test_against_enumeration(drawn, seed):
    layer, parts, lengths = drawn
    dist, truths = layer(parts, lengths), listed(*drawn)
    tolerance = 1e-9 if parts.dtype == torch.float64 else 2e-5
    pairs = [(dist.log_partition, torch.stack([truth.log_partition() for truth in truths]))]
    if all(truth.paths for truth in truths):
        gold = [random.Random(seed).choice(truth.paths) for truth in truths]
        own = torch.stack([truth.score(path) for truth, path in zip(truths, gold, strict=True)])
        pairs.append((dist.log_prob(gold), own - pairs[0][1]))
        for truth, path in zip(truths, dist.mode, strict=True):
            close(truth.score(path), truth.scores.max(), tolerance)
    else:
        with pytest.raises(ValueError, match="has no legal segmentation"):
            _ = dist.mode
    for actual, expected in pairs:
        close(actual, expected.to(actual.dtype), tolerance)
        close(gradients(actual, layer, parts), gradients(expected, layer, parts), tolerance)


@pytest.mark.parametrize("scale", [0.0, 1.0, 20.0, 60.0, 150.0, 1000.0])
@pytest.mark.parametrize("stretch", [7, 2048])
def test_long_items_agree_with_dense_scores(scale, stretch, monkeypatch):
    monkeypatch.setattr(factorised_sums, "STRETCH", stretch)
    layer, parts = make_layer((4, 70, 20, 19), scale=scale, forbid=0.05)
    lengths = [70, 0, 14, 43]
    dist = layer(parts, lengths)
    dense = SemiCRF(layer(parts, lengths).scores, layer.transitions, lengths)
    assert dist.mode == dense.mode
    gold = dense.sample(generator=torch.Generator().manual_seed(0))
    actual, expected = dist.log_prob(gold), dense.log_prob(gold)
    close(actual, expected)
    close(gradients(actual, layer, parts), gradients(expected, layer, parts))


def test_a_path_that_is_far_behind_in_both_directions_is_not_lost():
    layer, parts = make_layer((1, 5, 5, 2), scale=0.0)
    with torch.no_grad():
        layer.width_bias[:4] = -math.inf
        parts[0, :, 5] = torch.tensor([-900.0, 900.0, 900.0, -900.0, 0.0])
    close(layer(parts).log_partition, torch.tensor([2.0], dtype=torch.float64).log())


def test_usual_scores_need_neither_dense_scores_nor_log_space(monkeypatch):
    monkeypatch.delattr(Factors, "dense")
    monkeypatch.delattr(factorised_logs, "sweep")
    layer, parts = make_layer((2, 300, 100, 5), scale=5.0, dtype=torch.float32)
    with torch.no_grad():
        parts[:, :, 10] += 15.0  # a confident model: other labels fall behind by 1,500
        layer.transitions[1:3, 2:] = layer.width_bias[1:, 3] = -math.inf
    dist = layer(parts, [300, 7])
    assert all(each.isfinite().all() for each in gradients(dist.log_prob(dist.mode), layer, parts))


@pytest.mark.parametrize("value", [math.nan, math.inf])
@pytest.mark.parametrize("place", ["parts", "width_bias", "transitions"])
def test_nan_is_not_hidden(place, value):
    layer, parts = make_layer((2, 5, 3, 4))
    (parts[1] if place == "parts" else getattr(layer, place)).data[1, 2] = value
    total = layer(parts).log_partition
    assert total.isnan().tolist() == [place != "parts", True]
    assert torch.autograd.grad(total.sum(), parts)[0][1].isnan().all()
    with pytest.raises(ValueError, match=r"has NaN or \+inf"):
        _ = layer(parts).mode


@pytest.mark.parametrize("mask", [-1e4, -1e30, torch.finfo(torch.float32).min])
def test_a_very_low_score_acts_as_minus_infinity(mask):
    layer, parts = make_layer((2, 40, 4, 3), dtype=torch.float32)
    masked = torch.zeros(parts.shape, dtype=torch.bool)
    masked[:, 1::2, :3] = masked[:, ::2, 3:6] = masked[:, ::5, 7] = True  # words of two units
    low, forbidden = (layer(parts.masked_fill(masked, value)) for value in (mask, -math.inf))
    assert low.mode == forbidden.mode
    close(*(gradients(each.log_partition, layer, parts) for each in (low, forbidden)), 1e-6)


def test_the_gradient_with_respect_to_scores_that_are_built_later():
    layer, parts = make_layer((2, 5, 3, 4))
    dist = layer(parts, [5, 2])
    close(torch.autograd.grad(dist.log_partition.sum(), dist.scores)[0], dist.marginals)


def test_scores_can_be_changed_in_place():
    layer, parts = make_layer((1, 5, 3, 4))
    dist = layer(parts)
    dist.scores[:, :, 1:] = dist.scores[..., :3] = -math.inf
    assert dist.mode == [[(i, i + 1, 3) for i in range(5)]]
    assert dist.log_prob(dist.mode).item() == pytest.approx(0)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_scores_are_those_of_the_call_whenever_they_are_built(mode):
    layer, parts = make_layer((2, 5, 3, 4))
    dist, expected = layer(parts), layer(parts).entropy()
    with mode():
        unconnected, _ = layer(parts), dist.marginals
        layer.width_bias += 1
    close(unconnected.entropy(), expected)
    close(gradients(dist.entropy(), layer, parts), gradients(expected, layer, parts))


def test_second_derivatives():
    layer, parts = make_layer((2, 5, 3, 3))

    def function(parts, width_bias, transitions):
        values = {"width_bias": width_bias, "transitions": transitions}
        return torch.func.functional_call(layer, values, (parts, [5, 2])).log_prob(GOLD)

    assert gradgradcheck(function, (parts, *layer.parameters()), fast_mode=True)


def test_topk_starts_with_the_mode_when_rounding_breaks_ties():
    layer, parts = make_layer((8, 30, 3, 2), linked=False, dtype=torch.float32)
    dist = layer(parts[:, :1].expand(-1, 30, -1))
    modes = dist.mode
    assert [paths[0][1] for paths in dist.topk(3)] == modes


@pytest.mark.parametrize("scale", [1.0, 300.0])
def test_a_long_input_is_projected_a_stretch_at_a_time(scale, monkeypatch):
    torch.manual_seed(0)
    layer = SemiCRFLayer(6, 4, 3).double()
    states = (torch.randn(2, 5, 6).double() * scale).requires_grad_()

    def results():
        dist = layer(states, [5, 2])
        loss, mode = dist.log_prob(GOLD), dist.mode
        first = gradients(loss, layer, states)
        return loss, mode, first, gradients(segmentation_loss(dist, GOLD, "margin"), layer, states)

    expected = results()
    monkeypatch.setattr(factorised_sums, "STRETCH", 2)
    close(results(), expected)
    layer.projection.register_forward_hook(lambda *given: given[2] * 0)
    assert not layer(states).scores.any()


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="needs Linux")
def test_memory_grows_with_neither_width_nor_labels():
    layer = SemiCRFLayer(4, num_labels=32, max_width=100)
    for positions in (3000, 100_000):  # the first round compiles
        states = torch.randn(1, positions, 4, requires_grad=True)
        Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
        before = resident("VmRSS")
        layer(states).log_partition.backward()
    assert resident("VmHWM") - before < 30e6  # the parts alone would be 38 MB, the scores 1,280

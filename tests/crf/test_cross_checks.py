"""Finite differences, sampling, another library, and sizes that no enumeration reaches."""

import collections
import math
import re
from pathlib import Path

import pytest
import torch
import torch_struct
from torch.autograd import gradcheck, gradgradcheck

from spanwise.crf import SemiCRF, segmentation_loss
from tests.crf.oracle import Enumeration, make_case

GOLD = [[(0, 1, 0), (1, 4, 0)], [(0, 2, 0)]]
QUANTITIES = {
    "log_partition": lambda dist: dist.log_partition,
    "log_prob": lambda dist: dist.log_prob(GOLD),
    "softmax-margin": lambda dist: segmentation_loss(dist, GOLD, "softmax-margin"),
    "margin_loss": lambda dist: dist.margin_loss(GOLD),
    "marginals": lambda dist: dist.marginals,
    "entropy": lambda dist: dist.entropy(),
}


@pytest.mark.parametrize("name", QUANTITIES)
@pytest.mark.parametrize(("labels", "linked"), [(2, True), (2, False), (1, True)])
def test_gradcheck(name, labels, linked):
    case = make_case((2, 4, 3, labels), [4, 2], linked=linked).leaves()

    def function(*tensors):
        return QUANTITIES[name](SemiCRF(*tensors, case.lengths))

    assert gradcheck(function, case[:2])
    if name in ("log_partition", "log_prob"):
        assert gradgradcheck(function, case[:2], fast_mode=True)


@pytest.mark.parametrize(("labels", "linked"), [(3, True), (2, False), (1, True)])
def test_samples_follow_the_distribution(labels, linked):
    case, draws = make_case((1, 5, 3, labels), [4], linked=linked), 20_000
    case.scores[0, 1, 1, 0] = -math.inf
    many = SemiCRF(case.scores.expand(draws, -1, -1, -1), case.transitions, [4] * draws)
    samples = many.sample(generator=torch.Generator().manual_seed(0))
    counts = collections.Counter(map(tuple, samples))
    truth = Enumeration(case, 0)
    shares = torch.tensor([counts.pop(tuple(path), 0) for path in truth.paths]).double() / draws
    assert len(truth.paths) > 3
    assert not counts
    for seen, expected in [
        (shares, truth.scores.softmax(0)),
        (torch.tensordot(shares, truth.uses, 1), SemiCRF(*case).marginals[0]),
    ]:
        deviation = (expected * (1 - expected) / draws).sqrt()
        assert ((seen - expected).abs() <= 4 * deviation + 2 / draws).all()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_torch_struct_agrees():
    scores, transitions, _ = make_case((2, 12, 4, 3))
    # Its potentials are [B, N, width, next, previous], with a slot for width 0, and it sums over
    # a label before the first segment, which the first row must cancel.
    edges = scores.nan_to_num(0.0)[..., None] + transitions.T
    edges[:, 0] = scores[:, 0, ..., None] - math.log(3)
    edges = torch.nn.functional.pad(edges, (0, 0, 0, 0, 1, 0))
    theirs, ours = torch_struct.SemiMarkovCRF(edges), SemiCRF(scores, transitions)
    torch.testing.assert_close(ours.log_partition, theirs.partition)
    torch.testing.assert_close(ours.marginals, theirs.marginals[:, :, 1:].sum(-1))


def textbook_log_partition(scores, transitions):
    ending = [None]
    for end in range(1, len(scores) + 1):
        terms = [
            scores[start, end - start - 1]
            + ((ending[start][:, None] + transitions).logsumexp(0) if start else 0)
            for start in range(max(0, end - scores.shape[1]), end)
        ]
        ending.append(torch.stack(terms).logsumexp(0))
    return ending[-1].logsumexp(0)


@pytest.mark.parametrize("scale", [1.0, 500.0])
@pytest.mark.parametrize("shape", [(70, 4, 19), (33, 20, 32), (64, 2, 1)])
def test_the_textbook_recurrence_agrees(shape, scale):
    case = make_case((1, *shape), scale=scale).leaves()
    actual = SemiCRF(*case).log_partition[0]
    expected = textbook_log_partition(case.scores[0], case.transitions)
    torch.testing.assert_close(actual, expected)
    torch.testing.assert_close(case.gradients(actual), case.gradients(expected))


@pytest.mark.parametrize(("labels", "scale"), [(1, 1), (8, 0), (8, 1), (8, 10), (8, 3000)])
def test_marginals_sum_to_one_at_each_of_100_000_positions(labels, scale):
    positions, generator = 100_000, torch.Generator().manual_seed(0)
    scores = torch.randn(1, positions, 8, labels, generator=generator) * scale
    dist = SemiCRF(scores, torch.randn(labels, labels, generator=generator))
    reaching = dist.marginals[0].sum(2).flip(1).cumsum(1).flip(1)  # [i, w]: covers i to i + w
    covered = sum(reaching[:, w].roll(w) for w in range(8))
    assert (covered - 1).abs().max() < 2e-5
    assert dist.log_prob(dist.mode).item() == pytest.approx(
        dist.topk(1)[0][0][0] - dist.log_partition.item(), abs=0.05 * (1 + scale)
    )


def resident(field):
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


@pytest.mark.skipif(not Path("/proc/self/clear_refs").exists(), reason="needs Linux")
@pytest.mark.parametrize("kind", ["likelihood", "margin"])
def test_training_takes_under_three_times_the_memory_of_the_scores(kind):
    transitions = torch.randn(16, 16, requires_grad=True)
    for positions in (2, 100_000):  # the first round compiles
        scores = torch.zeros(1, positions, 16, 16, requires_grad=True)
        gold = [[(i, i + 2, 1) for i in range(0, positions, 2)]]
        Path("/proc/self/clear_refs").write_text("5")  # forget the peak so far
        before = resident("VmRSS")
        segmentation_loss(SemiCRF(scores, transitions), gold, kind).backward()
    assert scores.nbytes + resident("VmHWM") - before < 3 * scores.nbytes

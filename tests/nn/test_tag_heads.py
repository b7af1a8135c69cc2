"""The baselines against an enumeration of tag sequences."""

from itertools import pairwise, product

import pytest
import torch

from spanwise.nn.head import HeadParts
from spanwise.nn.tag_head import BioCRFHead, SoftmaxHead
from spanwise.structures.segmentation import Segmentation
from tests.spans import batch_of, gold_of, labels_of, scores_of

LENGTHS, LABELS = [5, 2], 2
GOLD = [[(0, 1, 0), (1, 4, 1), (4, 5, 1)], [(0, 2, 0)]]
GOLD_TAGS = [(0, 2, 3, 3, 2), (0, 1)]


def make(kind):
    torch.manual_seed(0)
    head = kind(None, HeadParts(labels_of(5, 5), 4)).requires_grad_(False)
    for parameter in head.parameters():
        parameter.normal_()
    return head, torch.randn(2, 5, 4)


def well_formed_scores(head, states):
    emissions, moves = head.tag(states), getattr(head, "transitions", torch.zeros(4, 4))
    return {
        tags: sum(emissions[at, tag] for at, tag in enumerate(tags))
        + sum(moves[pair] for pair in pairwise(tags))
        for tags in product(range(2 * LABELS), repeat=len(states))
        if tags[0] % 2 == 0 and all(b % 2 == 0 or a // 2 == b // 2 for a, b in pairwise(tags))
    }


@pytest.mark.parametrize("kind", [SoftmaxHead, BioCRFHead])
def test_the_span_scores_hold_exactly_the_well_formed_tag_sequences(kind):
    head, states = make(kind)
    batch = batch_of(LENGTHS, [5] * LABELS * (2 if kind is BioCRFHead else 1))
    dist = Segmentation(scores_of(head, states, batch)).crf()
    for item, length in enumerate(LENGTHS):
        scores = torch.stack(list(well_formed_scores(head, states[item, :length]).values()))
        torch.testing.assert_close(dist.log_partition[item], scores.logsumexp(0))
        assert float(dist.topk(1)[item][0][0]) == pytest.approx(float(scores.max()), abs=1e-4)


def test_the_crf_loss_is_the_negative_log_likelihood():
    head, states = make(BioCRFHead)
    for item, loss in enumerate(head.tag_loss(states, gold_of(GOLD))):
        scores = well_formed_scores(head, states[item, : LENGTHS[item]])
        total = torch.stack(list(scores.values())).logsumexp(0)
        torch.testing.assert_close(loss, total - scores[GOLD_TAGS[item]])


def test_the_softmax_loss_leaves_out_the_padding():
    head, states = make(SoftmaxHead)
    logs = head.tag(states).log_softmax(-1)
    expected = [-sum(logs[i, at, tag] for at, tag in enumerate(GOLD_TAGS[i])) for i in range(2)]
    torch.testing.assert_close(head.tag_loss(states, gold_of(GOLD)), torch.stack(expected))

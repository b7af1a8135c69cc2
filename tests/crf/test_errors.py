import re

import pytest
import torch

from spanwise.crf import SemiCRF, segmentation_loss

SCORES = torch.zeros(2, 4, 2, 3)
PATH = [(0, 2, 0), (2, 4, 1)]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ([SCORES[0]], ValueError, "[batch, length, width, labels]"),
        ([SCORES[0, 0, 0, 0]], ValueError, "[batch, length, width, labels]"),
        ([SCORES[:, :, :0]], ValueError, "at least one width and one label"),
        ([SCORES.long()], TypeError, "scores must be a floating-point tensor"),
        ([SCORES.numpy()], TypeError, "but is ndarray"),
        ([SCORES, torch.zeros(3, 2)], ValueError, "transitions must have the shape [3, 3]"),
        ([SCORES, torch.tensor([4, 4])], TypeError, "transitions must be a floating-point"),
        ([SCORES, None, [4]], ValueError, "lengths must have the shape [2]"),
        ([SCORES, None, [4, 5]], ValueError, "lengths[1] is 5, but must be from 0 to 4"),
        ([SCORES, None, [-1, 4]], ValueError, "lengths[0] is -1"),
        ([SCORES, None, [3.5, 4]], TypeError, "lengths must be integers"),
        ([SCORES, None, torch.ones(2, 4).bool()], TypeError, "take a mask as mask="),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=re.escape(message)):
        SemiCRF(*arguments)


@pytest.mark.parametrize("method", ["log_prob", "margin_loss"])
@pytest.mark.parametrize(
    ("gold", "message"),
    [
        ([PATH], "gold has 1 segmentations, but the batch has 2 items"),
        (PATH, "for each item, a list of (start, end, label) integers"),
        ([PATH, [(0, 2), (2, 4)]], "(start, end, label) integers"),
        ([PATH, [(0, 2, "PER"), (2, 4, "O")]], "(start, end, label) integers"),
        ([PATH, [(0, 0, 0), *PATH]], "segment (0, 0, 0) of gold[1] is empty"),
        ([PATH, [(0, 1, 0), (2, 4, 0)]], "segment (2, 4, 0) of gold[1] leaves a gap or overlaps"),
        ([PATH, PATH[::-1]], "leaves a gap or overlaps"),
        ([PATH, [(0, 4, 0)]], "is wider than the width limit of scores, 2"),
        ([PATH, [(0, 2, 3), (2, 4, 0)]], "has a label outside 0 to 2"),
        ([PATH, [(0, 2, -1), (2, 4, 0)]], "has a label outside 0 to 2"),
        ([PATH, []], "gold[1] covers 0 positions, but the item's length is 4"),
        ([[*PATH, (4, 5, 0)], PATH], "gold[0] covers 5 positions"),
    ],
)
def test_bad_gold(method, gold, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        getattr(SemiCRF(SCORES), method)(gold)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda dist: dist.topk(0), ValueError, "k must be at least 1"),
        (lambda dist: dist.topk(1.5), TypeError, "integer"),
        (lambda dist: dist.constrain(SCORES), TypeError, "allowed must be a boolean tensor"),
        (lambda dist: dist.constrain(SCORES[0] == 0), ValueError, "the shape of scores"),
        (lambda dist: segmentation_loss(dist, [PATH] * 2, "hinge"), ValueError, "perceptron, "),
        (lambda dist: SemiCRF(dist.scores, backend="cuda"), ValueError, "'numba' or 'triton'"),
        (lambda dist: setattr(dist, "scores", SCORES), AttributeError, "scores"),
        (lambda dist: setattr(dist, "transitions", None), AttributeError, "transitions"),
        (lambda dist: dist.max_marginals.sum().backward(), RuntimeError, "has no gradient"),
        (
            lambda dist: torch.autograd.grad(dist.entropy().sum(), dist.scores, create_graph=True),
            RuntimeError,
            "without create_graph=True",
        ),
    ],
)
def test_bad_calls(call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call(SemiCRF(SCORES.clone().requires_grad_()))

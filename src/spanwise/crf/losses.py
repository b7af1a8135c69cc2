"""The losses of a gold segmentation: likelihood, softmax-margin, margin and perceptron."""

from typing import get_args

from torch import Tensor

from spanwise.config import Loss
from spanwise.crf.distribution import SemiCRF
from spanwise.crf.functions import LogPartition
from spanwise.crf.hinge import hinge, with_cost
from spanwise.crf.segmentations import Gold
from spanwise.crf.torch_compile import eager


@eager
def segmentation_loss(dist: SemiCRF, gold: Gold, kind: Loss) -> Tensor:
    """[B] The loss of each item; `inf`, with a zero gradient, where its gold path is forbidden.

    With `f` a path's score and `cost` its number of segments that are not gold:

        perceptron      1 + max f - f(gold)
        margin          max (f + cost) - f(gold)
        likelihood      logsumexp f - f(gold)
        softmax-margin  logsumexp (f + cost) - f(gold)
    """
    if kind not in get_args(Loss):
        raise ValueError(f"kind must be one of {', '.join(get_args(Loss))}, but is {kind!r}")
    if kind == "likelihood":
        return -dist.log_prob(gold)
    if kind == "margin":
        return dist.margin_loss(gold)
    inputs, backend = dist._inputs, dist._backend
    segments = dist._segments(gold)
    if kind == "perceptron":
        return dist._output(hinge(inputs, backend, segments, costed=False) + 1.0)
    inputs = with_cost(inputs, segments)
    chart = backend.forward(inputs, keep=inputs.differentiable)
    return dist._output(LogPartition.apply(*inputs, chart, backend, segments))

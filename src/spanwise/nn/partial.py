"""The loss on partial annotation: how unlikely it is that any segmentation agrees with it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from spanwise.crf import SemiCRF
from spanwise.nn.inputs import Inputs

Mask = NDArray[np.bool_]


class Knowledge(NamedTuple):
    """The marked segments of a sentence, and what else may or may not be in it."""

    segments: list[tuple[int, int, int]]
    annotated: Mask  # [N]: the units of annotated stretches
    open_labels: Mask  # [labels]: those that may occur there unmarked, as outside text does
    layers: Sequence[Sequence[int]]  # the labels that compete for units

    def agrees(self, length: int, width: int) -> Mask:
        """[length, width, labels] The segments that contradict nothing."""
        agreeing = self.open_labels | ~_holds(self.annotated, length, width)[..., None]
        for labels in self.layers:
            taken = np.zeros(length, np.bool_)
            for start, end, label in self.segments:
                taken[start:end] |= label in labels
            agreeing[..., labels] &= ~_holds(taken, length, width)[..., None]
        for start, end, label in self.segments:
            agreeing[start, end - start - 1, label] = True
        return agreeing


def partial_loss(head: Any, states: Tensor, inputs: Inputs, gold: Sequence[Knowledge]) -> Tensor:
    """[B] ``log Z``, less ``log Z`` of the chart that the annotation constrains."""
    chart, transitions = head.chart(states, inputs)
    _, length, width, labels = inputs.allowed.shape
    agrees = torch.from_numpy(np.stack([each.agrees(length, width) for each in gold]))
    agrees = agrees.to(chart.device).repeat_interleave(chart.shape[3] // labels, dim=3)
    total, layers = chart.new_zeros(len(gold)), gold[0].layers
    for own in layers if len(layers) > 1 else [slice(None)]:
        steps = None if transitions is None else transitions[own][:, own]
        dist = SemiCRF(chart[..., own], steps, inputs.lengths)
        total = total + dist.log_partition - dist.constrain(agrees[..., own]).log_partition
    return total


def _holds(units: Mask, length: int, width: int) -> Mask:
    """[length, width] Whether a span holds any of some units."""
    counts = np.pad(units, (1, length + width - len(units))).cumsum()
    starts = np.arange(length)[:, None]
    return counts[starts + np.arange(1, width + 1)] > counts[starts]

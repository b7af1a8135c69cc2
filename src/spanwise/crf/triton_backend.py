"""Launches the Triton kernels. Imported only when that back end is chosen."""

from typing import Any

import numpy as np
import torch
import triton
from torch import Tensor

from spanwise.crf import triton_kernels as kernels
from spanwise.crf.backend import KernelTensors, TensorChart
from spanwise.dp.semimarkov.arguments import Paths

_TILE = 16


class TritonBackend:
    """Works on CUDA tensors, or on any under Triton's interpreter."""

    def __init__(self, device: torch.device) -> None:
        if device.type != "cuda" and isinstance(kernels.forward, triton.JITFunction):
            raise ValueError(
                f"backend='triton' needs CUDA tensors, but scores is on {device}; "
                "move it to a GPU or use the default back end"
            )

    def forward(self, inputs: KernelTensors) -> TensorChart:
        return _chart(inputs, summed=True)

    def backward(
        self, inputs: KernelTensors, sums: TensorChart, weights: Tensor, *, count: bool
    ) -> tuple[Tensor, Tensor]:
        scores, transitions, _ = inputs
        items, labels, count = len(scores), scores.shape[3], count and transitions is not None
        flipped = None if transitions is None else transitions.T.contiguous()
        marginals = torch.zeros_like(scores)
        counts = sums.totals.new_zeros(items, labels * count, labels * count)
        scratch = torch.zeros_like(sums.ending), sums.totals.new_empty(items, labels)
        tensors = (*sums, weights.contiguous(), *scratch, marginals, counts)
        flipped_inputs = inputs._replace(transitions=flipped)
        _launch(kernels.backward, flipped_inputs, *tensors, COUNT=count, TILE=_TILE)
        broken = sums.totals.isnan()[:, None, None]
        marginals.masked_fill_(broken[..., None], torch.nan)
        return marginals, counts.masked_fill_(broken, torch.nan).transpose(1, 2)

    def viterbi(self, inputs: KernelTensors) -> Paths:
        items, positions, widths, _ = inputs.scores.shape
        chart = _chart(inputs, summed=False)
        table = inputs.scores.new_zeros(items, positions, 3, dtype=torch.int64)
        _launch(kernels.trace, inputs, *chart, table, WIDTHS=triton.next_power_of_2(widths))
        rows = table.numpy(force=True)
        used = rows[:, :, 1] > 0
        return Paths(chart.totals.numpy(force=True), rows[used], np.cumsum([0, *used.sum(1)]))


def _chart(inputs: KernelTensors, *, summed: bool) -> TensorChart:
    items, positions, _, labels = inputs.scores.shape
    totals = inputs.scores.new_empty(items, dtype=torch.float64)
    chart = TensorChart(totals, *(totals.new_empty(items, positions + 1, labels) for _ in range(2)))
    _launch(kernels.forward, inputs, *chart, SUMMED=summed, TILE=_TILE)
    if inputs.transitions is not None:
        totals.masked_fill_(~(inputs.transitions < torch.inf).all(), torch.nan)
    return chart


def _launch(kernel: Any, inputs: KernelTensors, *tensors: Tensor, **constants: int) -> None:
    scores, transitions, lengths = inputs
    if not len(scores):
        return
    items, *sizes = scores.shape
    links = tensors[0] if transitions is None else transitions  # never read without transitions
    arguments = (scores, links, torch.tensor(lengths, device=scores.device), *tensors)
    with torch.cuda.device_of(scores):
        kernel[(items,)](
            *(argument.detach() for argument in arguments),
            *sizes,
            LINKED=transitions is not None,
            BLOCK=triton.next_power_of_2(sizes[2]),
            **constants,
        )

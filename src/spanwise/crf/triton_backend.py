"""Launches the Triton kernels. Imported only when that back end is chosen."""

from typing import Any

import numpy as np
import torch
import triton
from torch import Tensor

from spanwise.crf import triton_factorised as factorised
from spanwise.crf import triton_kernels as kernels
from spanwise.crf.backend import KernelTensors, TensorChart
from spanwise.crf.factors import Stretches
from spanwise.crf.segmentations import Segments, add_cells, excess
from spanwise.dp.semimarkov.arguments import Paths
from spanwise.dp.semimarkov.factorised import FIRST, INSIDE, LAST
from spanwise.jit.arrays import Indices

_TILE = 16


class TritonBackend:
    """Works on CUDA tensors, or on any under Triton's interpreter."""

    def __init__(self, device: torch.device) -> None:
        if device.type != "cuda" and isinstance(kernels.forward, triton.JITFunction):
            raise ValueError(
                f"backend='triton' needs CUDA tensors, but scores is on {device}; "
                "move it to a GPU or use the default back end"
            )

    def forward(self, inputs: KernelTensors, *, keep: bool) -> TensorChart:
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
        tensors = (*sums[:3], weights.contiguous(), *scratch, marginals, counts)
        given = scores, flipped, inputs.lengths, scores.shape
        _launch(kernels.backward, *given, *tensors, COUNT=count)
        return _spoiled(sums.totals, marginals), _spoiled(sums.totals, counts).mT

    def viterbi(self, inputs: KernelTensors) -> Paths:
        chart = _chart(inputs, summed=False)
        return _paths(kernels.trace, (*inputs, inputs.scores.shape), chart.totals, *chart[:3])

    def factorised_sums(
        self,
        stretches: Stretches,
        transitions: Tensor | None,
        lengths: Indices,
        gold: Segments | None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        factors = stretches.factors
        parts, (items, _, _, labels) = factors.parts(), factors.shape
        chart = _factorised_chart(parts, factors.width_bias, transitions, lengths, summed=True)
        (bias, totals, _, _), size = chart, 0 if transitions is None else labels
        flipped = None if transitions is None else transitions.T.contiguous()
        marginals, widths = torch.zeros_like(parts), totals.new_zeros(items, *bias.shape)
        counts, scratch = totals.new_zeros(items, size, size), totals.new_empty(items, labels)
        given = parts, flipped, lengths, factors.shape
        _launch(factorised.backward, *given, *chart, scratch, marginals, widths, counts)
        counts = counts.mT.contiguous()
        if gold is not None:
            own = _subtract(torch.zeros_like(totals), parts, marginals, *_part_cells(gold, parts))
            own = _subtract(own, bias, widths, *gold.widths(labels))
            if transitions is not None:
                own = _subtract(own, transitions, counts, *gold.transitions(labels))
            totals = excess(totals, own)
        stretches.write(0, _spoiled(totals, marginals))
        return totals, _spoiled(totals, widths), _spoiled(totals, counts)

    def factorised_viterbi(
        self, parts: Tensor, width_bias: Tensor, transitions: Tensor | None, lengths: Indices
    ) -> Paths:
        chart = _factorised_chart(parts, width_bias, transitions, lengths, summed=False)
        given = parts, transitions, lengths, parts.shape[:2] + width_bias.shape
        return _paths(factorised.trace, given, chart[1], *chart)


def _chart(inputs: KernelTensors, *, summed: bool) -> TensorChart:
    items, positions, _, labels = shape = inputs.scores.shape
    totals = inputs.scores.new_empty(items, dtype=torch.float64)
    ending, entering = totals.new_empty(2, items, positions + 1, labels)
    _launch(kernels.forward, *inputs, shape, totals, ending, entering, SUMMED=summed)
    _check(totals, inputs.transitions)
    return TensorChart(totals, ending, entering, [])


def _factorised_chart(
    parts: Tensor, bias: Tensor, transitions: Tensor | None, lengths: Indices, *, summed: bool
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The width bias in float64, then the totals, `ending` and `opened`."""
    bias, (items, positions, _, labels) = bias.double().contiguous(), parts.shape
    ending, opened = bias.new_empty(2, items, positions, labels)
    chart, shape = (bias, bias.new_empty(items), ending, opened), parts.shape[:2] + bias.shape
    _launch(factorised.forward, parts, transitions, lengths, shape, *chart, SUMMED=summed)
    _check(chart[1], transitions)
    _check(chart[1], bias)
    return chart


def _part_cells(gold: Segments, parts: Tensor) -> tuple[Indices, Indices]:
    """The item of each part that the gold paths use, and its index into the flattened parts."""
    starts, ends, labels = gold.rows.T
    base, sizes = gold.items * parts.shape[1], ends - starts
    inside = np.arange(sizes.sum()) + (base + ends - sizes.cumsum()).repeat(sizes)
    rows = [3 * (base + starts) + FIRST, 3 * (base + ends - 1) + LAST, 3 * inside + INSIDE]
    items, labels = (np.concatenate([x, x, x.repeat(sizes)]) for x in (gold.items, labels))
    return items, np.concatenate(rows) * parts.shape[3] + labels


def _subtract(own: Tensor, table: Tensor, uses: Tensor, items: Indices, cells: Indices) -> Tensor:
    """Add a table's cells to their items' scores `own`, and take 1 from their expected `uses`."""
    shared = uses.ndim > table.ndim
    at = torch.as_tensor(cells + shared * items * table.numel(), device=uses.device)
    uses.view(-1).index_add_(0, at, uses.new_full(at.shape, -1.0))
    return add_cells(own, items, table, cells)


def _check(totals: Tensor, shared: Tensor | None) -> None:
    """NaN or +inf in a table that all items share makes every total NaN."""
    if shared is not None:
        totals.masked_fill_(~(shared < torch.inf).all(), torch.nan)


def _spoiled(totals: Tensor, result: Tensor) -> Tensor:
    """The result, with NaN for each item whose total is NaN."""
    return result.masked_fill_(totals.isnan().view(-1, *[1] * (result.ndim - 1)), torch.nan)


def _paths(trace: Any, given: tuple[Any, ...], totals: Tensor, *chart: Tensor) -> Paths:
    """Only the segments come to the host."""
    table = totals.new_zeros(*given[0].shape[:2], 3, dtype=torch.int64)
    _launch(trace, *given, *chart, table)
    rows = table.numpy(force=True)
    used = rows[:, :, 1] > 0
    return Paths(totals.numpy(force=True), rows[used], np.cumsum([0, *used.sum(1)]))


def _launch(kernel: Any, *arguments: Any, **flags: bool) -> None:
    """Takes scores or parts, transitions, lengths, the dense shape, and the other tensors."""
    scores, transitions, lengths, (items, *sizes), *tensors = arguments
    if not items:
        return
    widths, block = map(triton.next_power_of_2, sizes[1:])
    known = {"HAS_TRANSITIONS": transitions is not None, "WIDTHS": widths, "BLOCK": block}
    constants = {
        k: v for k, v in (known | flags | {"TILE": _TILE}).items() if k in kernel.arg_names
    }
    transitions = tensors[0] if transitions is None else transitions  # then never read
    tensors = [scores, transitions, torch.tensor(lengths, device=scores.device), *tensors]
    with torch.cuda.device_of(scores):
        kernel[(items,)](*(each.detach() for each in tensors), *sizes, **constants)

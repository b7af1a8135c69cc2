"""The CRF's autograd functions. Each takes the scores and transitions first, for autograd."""

from typing import Any, NoReturn

import numpy as np
import torch
from torch import Tensor
from torch.autograd import Function

from spanwise.crf.backend import Backend, KernelTensors, TensorChart
from spanwise.crf.segmentations import Segments, excess, path_scores
from spanwise.crf.torch_compile import eager
from spanwise.dp.semimarkov.covariance import covariances
from spanwise.dp.semimarkov.entropy import entropies
from spanwise.dp.semimarkov.inference import max_marginals
from spanwise.jit.arrays import Indices

Gradients = tuple[Tensor | None, ...]


def _save(ctx: Any, inputs: KernelTensors, sums: TensorChart, backend: Backend | None) -> None:
    ctx.save_for_backward(inputs.scores, inputs.transitions, *sums[:3])
    ctx.lengths, ctx.backend, ctx.kept = inputs.lengths, backend, sums.kept


def _restore(ctx: Any) -> tuple[KernelTensors, TensorChart]:
    scores, transitions, totals, ending, entering = ctx.saved_tensors
    chart = TensorChart(totals, ending, entering, ctx.kept)
    return KernelTensors(scores, transitions, ctx.lengths), chart


class LogPartition(Function):
    """[B] in float64. Its gradient is the marginals, which are computed only when asked for.

    The score of `gold`, if given, is subtracted here. Left to autograd, its gradient would take a
    second tensor the size of the scores.
    """

    @staticmethod
    def forward(
        ctx: Any,
        scores: Tensor,
        transitions: Tensor | None,
        lengths: Indices,
        sums: TensorChart,
        backend: Backend,
        gold: Segments | None,
    ) -> Tensor:
        inputs = KernelTensors(scores, transitions, lengths)
        _save(ctx, inputs, sums, backend)
        result = sums.totals.clone()
        if gold is not None:
            result = excess(result, path_scores(scores, transitions, gold)[0])
        ctx.gold, ctx.impossible = gold, result.isinf()
        return result

    @staticmethod
    @eager
    def backward(ctx: Any, *gradients: Tensor) -> Gradients:
        (inputs, sums), count = _restore(ctx), ctx.needs_input_grad[1]
        weights = gradients[0].masked_fill(ctx.impossible, 0.0)
        cells, pairs = partition_gradients(
            inputs, sums, ctx.backend, ctx.gold, weights, count=count
        )
        return cells, pairs, None, None, None, None


def partition_gradients(
    inputs: KernelTensors,
    sums: TensorChart,
    backend: Backend,
    gold: Segments | None,
    weights: Tensor,
    *,
    count: bool,
) -> tuple[Tensor, Tensor | None]:
    """The gradients of `weights @ LogPartition`: of the scores and, if `count`, the transitions."""
    if torch.is_grad_enabled():  # the caller wants to differentiate this gradient
        marginals, counts = Expectations.apply(*inputs, sums, backend, count)
        marginals = marginals * weights.to(marginals.dtype)[:, None, None, None]
    else:
        marginals, counts = backend.backward(inputs, sums, weights, count=count)
    pairs = (counts * weights[:, None, None]).sum(0).contiguous() if count else None
    if gold is not None:
        _subtract(marginals, weights, gold.items, gold.cells(marginals.shape))
        if pairs is not None:
            _subtract(pairs, weights, *gold.transitions(len(pairs)))
    return marginals, pairs


def _subtract(target: Tensor, weights: Tensor, items: Indices, cells: Indices) -> None:
    owners, places = (torch.as_tensor(index, device=target.device) for index in (items, cells))
    target.view(-1).index_add_(0, places, weights[owners].to(target.dtype), alpha=-1)


class Expectations(Function):
    """The marginals and, with `count`, each item's expected uses of each transition."""

    @staticmethod
    def forward(
        ctx: Any,
        scores: Tensor,
        transitions: Tensor | None,
        lengths: Indices,
        sums: TensorChart,
        backend: Backend,
        count: bool,
    ) -> tuple[Tensor, Tensor]:
        inputs = KernelTensors(scores, transitions, lengths)
        _save(ctx, inputs, sums, backend)
        return backend.backward(inputs, sums, torch.ones_like(sums.totals), count=count)

    @staticmethod
    @eager
    def backward(ctx: Any, *gradients: Tensor) -> Gradients:
        _refuse_another_derivative()
        (inputs, sums), (values, transition_values) = _restore(ctx), gradients
        given, device = inputs.arrays(), inputs.scores.device
        if not transition_values.numel():
            transition_values = torch.zeros(len(values), *given.transitions.shape)
        arrays = values.numpy(force=True), transition_values.numpy(force=True)
        cells, pairs = (
            torch.from_numpy(part).to(device) for part in covariances(given, sums.chart(), *arrays)
        )
        return cells, pairs.sum(0) if ctx.needs_input_grad[1] else None, None, None, None, None


class Entropy(Function):
    """[B] in float64. Its gradient is minus the covariance with the path's score."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, transitions: Tensor | None, lengths: Indices) -> Tensor:
        inputs = KernelTensors(scores, transitions, lengths)
        result, chart = entropies(inputs.arrays())
        _save(ctx, inputs, TensorChart.of(chart), None)
        return torch.from_numpy(result)

    @staticmethod
    @eager
    def backward(ctx: Any, *gradients: Tensor) -> Gradients:
        _refuse_another_derivative()
        (inputs, sums), weights = _restore(ctx), -gradients[0].numpy(force=True)
        given, device = inputs.arrays(), inputs.scores.device
        transition_values = np.tile(given.transitions, (len(weights), 1, 1))
        cells, pairs = covariances(given, sums.chart(), given.scores, transition_values)
        cells *= weights[:, None, None, None]
        pairs = (pairs * weights[:, None, None]).sum(0)
        to_transitions = torch.from_numpy(pairs).to(device) if ctx.needs_input_grad[1] else None
        return torch.from_numpy(cells).to(device), to_transitions, None


def _refuse_another_derivative() -> None:
    if torch.is_grad_enabled():
        raise RuntimeError(
            "SemiCRF has two derivatives of log_partition and one of marginals and entropy; "
            "take this last one without create_graph=True"
        )


class MaxMarginals(Function):
    """Refuses a gradient, where a detached result would silently contribute none."""

    @staticmethod
    def forward(ctx: Any, scores: Tensor, transitions: Tensor | None, lengths: Indices) -> Tensor:
        through = max_marginals(KernelTensors(scores, transitions, lengths).arrays())
        return torch.from_numpy(through).to(scores.device)

    @staticmethod
    @eager
    def backward(ctx: Any, *gradients: Tensor) -> NoReturn:
        raise RuntimeError("max_marginals has no gradient; use max_marginals.detach()")

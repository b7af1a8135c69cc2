"""A `SemiCRF` of factorised scores, which builds the dense ones only if a member needs them."""

from typing import Any

import torch
from torch import Tensor

from spanwise.crf.arguments import cast
from spanwise.crf.backend import Backend, KernelTensors
from spanwise.crf.distribution import BackendName, SemiCRF
from spanwise.crf.factors import DenseScores, Factors, Stretches
from spanwise.crf.functions import Gradients, partition_gradients
from spanwise.crf.positions import Positions
from spanwise.crf.segmentations import Segmentation, Segments
from spanwise.crf.tag_scheme import TagScheme
from spanwise.crf.torch_compile import eager
from spanwise.dp.semimarkov.arguments import Paths


class FactorisedCRF(SemiCRF):
    """`log_partition`, `log_prob` and `mode` work on the factors.

    Once the dense scores have been built, every member and gradient goes through them instead. So a
    caller who changes `scores`, or takes a gradient with respect to them, sees a plain `SemiCRF`.
    """

    @eager
    def __init__(
        self,
        factors: Factors,
        transitions: Tensor | None,
        positions: Positions,
        backend: BackendName,
        scheme: TagScheme | None,
    ) -> None:
        """The factors are those of the packed positions."""
        self._transitions, self._positions, self._scheme = transitions, positions, scheme
        self._set_up(factors.features, factors.shape, backend)
        self._factors, self._placeholder = factors, None
        if torch.is_grad_enabled():
            self._placeholder = DenseScores.apply(*factors)
        self._built: list[Tensor] = []  # shared with the graph, which must not keep all this alive

    @property
    @eager
    def scores(self) -> Tensor:
        """[B, N, W, C] The scores of all segments."""
        if not self._built:
            with torch.inference_mode(False), torch.enable_grad():
                packed = _filled(self._placeholder, self._factors)
                self._built.append(self._positions.unpack(packed))
        return self._built[0]

    @eager
    def topk(self, k: int) -> list[list[tuple[float, Segmentation]]]:
        """See `SemiCRF.topk`."""
        ranked = super().topk(k)
        for paths, mode in zip(ranked, self.mode if self._paths else (), strict=False):
            if paths[0][1] != mode:  # a tie within rounding, which the factors broke the other way
                paths[:] = [(paths[0][0], mode), *(each for each in paths if each[1] != mode)][:k]
        return ranked

    def _best_paths(self) -> Paths:
        if self._built:
            return super()._best_paths()
        parts, bias = self._factors.parts(), self._factors.width_bias
        return self._backend.factorised_viterbi(
            parts, bias, self._kernel_transitions, self._positions.lengths
        )

    def _log_partition(self, less: Segments | None) -> Tensor:
        if self._built:
            return super()._log_partition(less)
        moved = (
            each if each is None else cast(each, self._kernel_device) for each in self._factors
        )
        rest = self._positions.lengths, self._backend, less, self._built
        return _LogPartition.apply(*moved, self._kernel_transitions, self._placeholder, *rest)


def _filled(placeholder: Tensor | None, factors: Factors) -> Tensor:
    if placeholder is None:
        return factors.dense()
    if not placeholder.stride(3):
        placeholder.data = factors.dense().to(placeholder.device)
    return placeholder


class _LogPartition(torch.autograd.Function):
    """As `functions.LogPartition`. The gradient is found at once, while the chart is in cache."""

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> Tensor:
        factors, (transitions, scores) = Factors(*arguments[:4]), arguments[4:6]
        ctx.lengths, ctx.backend, ctx.gold, ctx.built = arguments[6:]
        result, *gradients = _solve(ctx, factors, transitions)
        ctx.save_for_backward(*factors, transitions, scores)
        ctx.gradients, ctx.impossible = gradients, result.isinf()
        return result

    @staticmethod
    @eager
    def backward(ctx: Any, *gradients: Tensor) -> Gradients:
        saved, weights = ctx.saved_tensors, gradients[0].masked_fill(ctx.impossible, 0.0)
        if (ctx.needs_input_grad[5] and ctx.built) or torch.is_grad_enabled():
            return *[None] * 4, *_dense_gradients(ctx, saved, weights), *[None] * 4
        # They are scaled in place to save memory, so a second backward pass finds them again.
        to_features, *own = ctx.gradients or _solve(ctx, Factors(*saved[:4]), saved[4])[1:]
        ctx.gradients = None
        shared = [
            (weights.to(each.dtype) @ each.flatten(1)).view(each.shape[1:]) if needed else None
            for each, needed in zip(own, ctx.needs_input_grad[1:5], strict=True)
        ]
        return to_features.mul_(weights.to(to_features.dtype)[:, None, None]), *shared, *[None] * 5


def _solve(ctx: Any, factors: Factors, transitions: Tensor | None) -> list[Any]:
    """The result, then each item's gradients for the four factors and for the transitions."""
    stretches = Stretches(factors)
    result, *counts = ctx.backend.factorised_sums(stretches, transitions, ctx.lengths, ctx.gold)
    return [result, *stretches.gradients, *counts]


def _dense_gradients(ctx: Any, saved: tuple[Any, ...], weights: Tensor) -> Gradients:
    """Those of the transitions and of the dense scores, which can be differentiated again."""
    backend: Backend = ctx.backend
    scores = _filled(saved[5], Factors(*saved[:4]))
    inputs = KernelTensors(scores.to(weights.device), saved[4], ctx.lengths)
    chart, count = backend.forward(inputs, keep=True), ctx.needs_input_grad[4]
    cells, transitions = partition_gradients(inputs, chart, backend, ctx.gold, weights, count=count)
    return transitions, cells.to(scores.device)

"""Segment scores that are sums over positions, held without building [B, N, W, C].

`spanwise.dp.semimarkov.factorised` gives the formula.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from spanwise.dp.semimarkov.factorised import FIRST, INSIDE, LAST


class Factors(NamedTuple):
    """The parts [B, N, 3, C] are `features` themselves, or a linear function of them.

    The latter lets a long input's parts be computed a stretch at a time.
    """

    features: Tensor  # [B, N, H] float32 or float64; H is 3C without `weight`
    weight: Tensor | None  # [3C, H]
    offset: Tensor | None  # [3C]
    width_bias: Tensor  # [W, C]

    @property
    def shape(self) -> torch.Size:
        """That of the dense scores."""
        return self.features.shape[:2] + self.width_bias.shape

    def parts(self, start: int = 0, stop: int | None = None) -> Tensor:
        """[B, stop - start, 3, C]"""
        whole = stop is None or stop - start >= self.features.shape[1]
        parts = self.features if whole else self.features[:, start:stop]
        if self.weight is not None:
            with torch.autocast(parts.device.type, enabled=False):
                parts = functional.linear(parts, self.weight, self.offset)
        return parts.contiguous().view(*parts.shape[:2], 3, self.width_bias.shape[1])

    @torch.no_grad()
    def dense(self) -> Tensor:
        """[B, N, W, C] with no gradient, by growing all segments one position at a time."""
        parts, positions = self.parts(), self.shape[1]
        scores, running = parts.new_empty(self.shape), parts[:, :, FIRST].clone()
        parts = functional.pad(parts, (0, 0, 0, 0, 0, len(self.width_bias)))
        for w, bias in enumerate(self.width_bias.to(parts.dtype)):
            running += parts[:, w : w + positions, INSIDE]
            torch.add(running + bias, parts[:, w : w + positions, LAST], out=scores[:, :, w])
        return scores


class DenseScores(torch.autograd.Function):
    """The place of the dense scores in the graph. The tensor has no storage until it is filled."""

    @staticmethod
    def forward(ctx: Any, *tensors: Any) -> Tensor:
        factors = Factors(*tensors)
        ctx.set_materialize_grads(False)
        if factors.weight is not None:
            ctx.save_for_backward(factors.features, factors.weight)
        return factors.features.new_empty_strided(factors.shape, (0, 0, 0, 0))

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        if (cells := gradients[0]) is None:
            return None, None, None, None
        items, positions, widths, labels = cells.shape
        last, inside = (cells.new_zeros(items, positions + widths, labels) for _ in range(2))
        first = cells.new_zeros(items, positions, labels)
        for w, row in reversed(list(enumerate(cells.unbind(2)))):
            first = first + row
            last[:, w : w + positions] += row
            inside[:, w : w + positions] += first
        parts = torch.cat([first, last[:, :positions], inside[:, :positions]], dim=2)
        if not ctx.saved_tensors:
            return parts, None, None, cells.sum((0, 1))
        features, weight = ctx.saved_tensors
        to_weight = parts.flatten(0, 1).T @ features.flatten(0, 1)
        return parts @ weight, to_weight, parts.sum((0, 1)), cells.sum((0, 1))


class Stretches:
    """Takes the gradient of the parts from a back end, and passes it on to the factors.

    The gradients are each item's own: `features` [B, N, H], `weight` [B, 3C, H], `offset` [B, 3C].
    """

    def __init__(self, factors: Factors) -> None:
        self.factors = factors
        self.gradients: list[Tensor | None] = [None] * 3

    def write(self, start: int, marginals: Tensor) -> None:
        """Take one stretch's gradient [B, n, 3, C]. The last stretch begins a new round."""
        (features, weight, _, _), stop = self.factors, start + marginals.shape[1]
        if stop == features.shape[1]:
            self.gradients[1:] = None, None
        marginals = marginals.flatten(2)
        if weight is not None:
            with torch.autocast(features.device.type, enabled=False):
                shared = marginals.mT @ features[:, start:stop], marginals.sum(1)
                marginals = marginals @ weight
            for at, (total, more) in enumerate(zip(self.gradients[1:], shared, strict=True), 1):
                self.gradients[at] = more if total is None else total + more
        if marginals.shape == features.shape:
            self.gradients[0] = marginals
        else:
            whole = torch.empty_like(features) if self.gradients[0] is None else self.gradients[0]
            whole[:, start:stop], self.gradients[0] = marginals, whole

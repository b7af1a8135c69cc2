"""Inference in a linear chain: on the semi-Markov kernels, or in PyTorch's own operations.

Both take scores [B, N, T] whose padding is on the right, and the steps [T + 2, T] of
`dp.semimarkov.chain`. Tags go in and come out as one flat array, item after item.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from spanwise.crf.arguments import cast
from spanwise.crf.cuda import backend_for
from spanwise.crf.distribution import SemiCRF, require_paths
from spanwise.crf.functions import Gradients
from spanwise.crf.positions import Positions
from spanwise.crf.segmentations import Segments
from spanwise.crf.torch_compile import eager
from spanwise.dp.semimarkov.chain import START, Chain, likelihoods
from spanwise.jit.arrays import Array, Indices

_FORBIDDEN = -1e30
"""Stands for `-inf`, with which the gradient of `logsumexp` can be NaN."""


class KernelChain:
    """A chain is a semi-Markov CRF whose segments have width 1."""

    def __init__(self, scores: Tensor, steps: Tensor, positions: Positions) -> None:
        self._scores, self._steps, self._positions = scores, steps, positions

    def log_likelihood(self, tags: Indices) -> Tensor:
        if backend_for(self._scores) == "numba" and self._scores.is_cpu:
            result = _Likelihood.apply(self._scores, self._steps, self._positions, tags)
            if np.isfinite(result.numpy(force=True)).all():
                return result
        return self.in_log_space(tags)

    def in_log_space(self, tags: Indices) -> Tensor:
        """The log-likelihood for any scores, with two derivatives."""
        (items, places), dist = self._positions.filled.nonzero(), self._dist()
        gold = Segments(items, np.column_stack([places, places + 1, tags]))
        return dist._output(-dist._log_partition(gold))

    def marginals(self) -> Tensor:
        return self._dist().marginals[:, :, 0]

    def best_tags(self) -> Indices:
        return self._dist()._best().segments[:, 2]

    def _dist(self) -> SemiCRF:
        scores = _with_edges(self._scores, self._steps, self._positions)[:, :, None]
        lengths = self._positions.lengths
        return SemiCRF(scores, self._steps[:START], lengths, backend=backend_for(scores))


class _Likelihood(torch.autograd.Function):
    """[B] by `dp.semimarkov.chain`, which finds the gradient at once."""

    @staticmethod
    def forward(
        ctx: Any, scores: Tensor, steps: Tensor, positions: Positions, tags: Indices
    ) -> Tensor:
        arrays = scores.contiguous().numpy(force=True), steps.double().numpy(force=True)
        table = positions._replace(order=None).placed_tags(tags)
        found = likelihoods(Chain(*arrays, table, positions.lengths, torch.get_num_threads()))
        ctx.save_for_backward(scores, steps)
        ctx.found, ctx.positions, ctx.tags = found, positions, tags
        return torch.from_numpy(found.totals.astype(arrays[0].dtype))

    @staticmethod
    @eager
    def backward(ctx: Any, *gradients: Tensor) -> Gradients:
        (scores, steps), (weights,) = ctx.saved_tensors, gradients
        if torch.is_grad_enabled():  # The caller wants to differentiate this gradient.
            given = [x if x.requires_grad else x.detach().requires_grad_() for x in (scores, steps)]
            result = KernelChain(given[0], given[1], ctx.positions).in_log_space(ctx.tags)
            return *torch.autograd.grad(result, given, weights, create_graph=True), None, None
        to_scores, to_steps = map(torch.from_numpy, ctx.found[1:])
        to_steps = (weights.double() @ to_steps.flatten(1)).view(steps.shape)
        return to_scores * weights[:, None, None], to_steps, None, None


class TorchChain:
    """Runs on any device, with a few operations for each position."""

    def __init__(self, scores: Tensor, steps: Tensor, positions: Positions) -> None:
        scores, transitions = _with_edges(scores, steps, positions), steps[:START]
        self._positions, self._device = positions, scores.device
        self._filled = self._tensor(positions.filled)
        self._scores = scores.masked_fill(~self._filled[..., None], 0.0).clamp(min=_FORBIDDEN)
        self._transitions = transitions.to(scores.dtype).clamp(min=_FORBIDDEN)

    def log_likelihood(self, tags: Indices) -> Tensor:
        path = self._tensor(self._positions._replace(order=None).placed_tags(tags, 0))
        emitted = self._scores.gather(2, path[..., None]).sum((1, 2))
        steps = self._transitions[path[:, :-1], path[:, 1:]] * self._filled[:, 1:]
        gold = emitted + steps.sum(1)
        totals = self._last(self._prefixes(summed=True)).logsumexp(1) * self._filled[:, 0]
        return (gold - totals).masked_fill(gold < _FORBIDDEN / 2, -torch.inf)

    def marginals(self) -> Tensor:
        flipped = self._scores.flip(1), self._transitions.T, self._filled.flip(1)
        through = self._prefixes(summed=True) + _entering(*flipped, summed=True).flip(1)
        possible = through.amax(2) > _FORBIDDEN / 2
        return through.softmax(2) * (self._filled & possible)[..., None]

    def best_tags(self) -> Indices:
        prefixes = self._prefixes(summed=False)
        totals, tag = self._last(prefixes).max(1)
        require_paths(totals.masked_fill(totals < _FORBIDDEN / 2, -torch.inf).numpy(force=True))
        path = [tag]
        for t in reversed(range(prefixes.shape[1] - 1)):
            before = (prefixes[:, t] + self._transitions.T[path[-1]]).argmax(1)
            path.append(torch.where(self._filled[:, t + 1], before, tag))
        return torch.stack(path[::-1], 1).numpy(force=True)[self._positions.filled]

    def _prefixes(self, *, summed: bool) -> Tensor:
        """[B, N, T] The score of the prefixes that end with each tag at each position."""
        given = self._scores, self._transitions, self._filled
        return self._scores + _entering(*given, summed=summed)

    def _last(self, prefixes: Tensor) -> Tensor:
        lasts = self._tensor(self._positions.lengths - 1)
        return prefixes[torch.arange(len(lasts), device=self._device), lasts]

    def _tensor(self, array: Array) -> Tensor:
        return torch.as_tensor(array, device=self._device)


def _with_edges(scores: Tensor, steps: Tensor, positions: Positions) -> Tensor:
    """Add the start and end transitions to each item's first and last scores."""
    items = np.flatnonzero(positions.lengths)
    firsts = items * positions.size
    rows = np.concatenate([firsts, firsts + positions.lengths[items] - 1])
    edges = cast(steps[START:], scores.dtype).repeat_interleave(len(items), 0)
    flat = scores.flatten(0, 1).index_add(0, torch.as_tensor(rows, device=scores.device), edges)
    return flat.view(scores.shape)


def _entering(scores: Tensor, transitions: Tensor, filled: Tensor, *, summed: bool) -> Tensor:
    """[B, N, T] The log-sum or maximum of the prefixes before a position, with the step into it."""
    rows = [torch.zeros_like(scores[:, 0])]
    for emitted, counts in zip(scores.unbind(1)[:-1], filled.unbind(1), strict=False):
        pairs = (rows[-1] + emitted)[:, :, None] + transitions
        rows.append((pairs.logsumexp(1) if summed else pairs.amax(1)) * counts[:, None])
    return torch.stack(rows, 1)


def chain_of(scores: Tensor, steps: Tensor, positions: Positions) -> KernelChain | TorchChain:
    """The kernels where they run on the device of `scores`, so that nothing is copied from it."""
    has_kernels = scores.is_cpu or backend_for(scores) == "triton" or not scores.numel()
    return (KernelChain if has_kernels else TorchChain)(scores, steps, positions)

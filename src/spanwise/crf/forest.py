"""The joint model's loss over a pruned forest, with gradients."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from spanwise.dp.forest import Forest, locate, marginals
from spanwise.text.grammar import GoldForest


def negative_log_likelihood(
    forest: Forest, atom_scores: Tensor, branch_scores: Tensor, gold: Sequence[GoldForest]
) -> Tensor:
    """[B] The loss of the gold analyses, whose atoms the forest must have been built with."""
    if len(gold) != len(forest.graphs):
        raise ValueError(f"there are {len(gold)} gold analyses for {len(forest.graphs)} sentences")
    return _Loss.apply(atom_scores, branch_scores, forest, gold)


class _Loss(torch.autograd.Function):
    """``log Z``, less the score of the gold analysis. The gradient is posterior less gold count."""

    @staticmethod
    def forward(
        ctx: Any, atoms: Tensor, branches: Tensor, forest: Forest, gold: Sequence[GoldForest]
    ) -> Tensor:
        dtype = torch.promote_types(atoms.dtype, torch.float32)
        scores = [part.detach().to("cpu", dtype).numpy() for part in (atoms, branches)]
        totals, *slopes = marginals(forest, *scores)
        for item, analysis in enumerate(gold):
            for part, slope, rows in zip(
                scores, slopes, locate(forest, item, *analysis), strict=True
            ):
                totals[item] -= part[rows].sum(dtype=np.float64)
                slope[rows] -= 1
        ctx.slopes = slopes
        ctx.sizes = np.diff(forest.atom_offsets), np.diff(forest.branch_offsets)
        return torch.from_numpy(totals).to(atoms.device, dtype)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, Tensor, None, None]:
        weights = outer.cpu().numpy()
        atoms, branches = (
            torch.from_numpy(slope * np.repeat(weights, sizes)).to(outer.device)
            for slope, sizes in zip(ctx.slopes, ctx.sizes, strict=True)
        )
        return atoms, branches, None, None

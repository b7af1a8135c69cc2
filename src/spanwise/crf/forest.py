"""The joint model's kernels as torch functions: its loss, and its scorers' hidden layer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from spanwise.dp.forest import Forest, fused_relu, locate, marginals
from spanwise.jit.arrays import Ids
from spanwise.text.grammar import GoldAnalysis


def negative_log_likelihood(
    forest: Forest, atom_scores: Tensor, branch_scores: Tensor, gold: Sequence[GoldAnalysis]
) -> Tensor:
    """[B] The loss of the gold analyses, whose atoms the forest must have been built with."""
    if len(gold) != len(forest.graphs):
        raise ValueError(f"there are {len(gold)} gold analyses for {len(forest.graphs)} sentences")
    return _Loss.apply(atom_scores, branch_scores, forest, gold)


class _Loss(torch.autograd.Function):
    """``log Z``, less the score of the gold analysis. The gradient is posterior less gold count."""

    @staticmethod
    def forward(
        ctx: Any, atoms: Tensor, branches: Tensor, forest: Forest, gold: Sequence[GoldAnalysis]
    ) -> Tensor:
        dtype = torch.promote_types(atoms.dtype, torch.float32)
        scores = [part.detach().to("cpu", dtype).numpy() for part in (atoms, branches)]
        totals, *gradients = marginals(forest, *scores)
        for item, analysis in enumerate(gold):
            for part, gradient, rows in zip(
                scores,
                gradients,
                locate(forest, item, analysis.segments.tolist(), analysis.branches),
                strict=True,
            ):
                totals[item] -= part[rows].sum(dtype=np.float64)
                gradient[rows] -= 1
        ctx.gradients = gradients
        ctx.sizes = np.diff(forest.atom_offsets), np.diff(forest.branch_offsets)
        return torch.from_numpy(totals).to(atoms.device, dtype)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor, Tensor, None, None]:
        weights = outer.cpu().numpy()
        atoms, branches = (
            torch.from_numpy(gradient * np.repeat(weights, sizes)).to(outer.device)
            for gradient, sizes in zip(ctx.gradients, ctx.sizes, strict=True)
        )
        return atoms, branches, None, None


def rectified_dot(rows: Ids, a: Tensor, b: Tensor, c: Tensor, out: Tensor) -> Tensor:
    """``relu(a[i] + b[j] + c[k]) @ out`` for each row (i, j, k), in at least float32."""
    dtype = torch.promote_types(out.dtype, torch.float32)
    tables = (table.to("cpu", dtype).contiguous() for table in (a, b, c, out))
    return _RectifiedDot.apply(np.ascontiguousarray(rows), *tables).to(out.device)


class _RectifiedDot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Ids, *tables: Tensor) -> Tensor:
        ctx.rows = rows
        ctx.save_for_backward(*tables)
        return torch.from_numpy(fused_relu.forward(rows, *(t.detach().numpy() for t in tables)))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        tables = ctx.saved_tensors
        gradients = [torch.zeros_like(table) for table in tables]
        weights = outer.contiguous().numpy()
        # Most candidates are so unlikely that their gradient is lost in rounding the largest.
        negligible = np.finfo(weights.dtype).eps * np.abs(weights).max(initial=0)
        arrays = (tensor.detach().numpy() for tensor in (*tables, *gradients))
        fused_relu.backward(ctx.rows, weights, negligible, *arrays)
        return None, *(each * tables[3] for each in gradients[:3]), gradients[3]

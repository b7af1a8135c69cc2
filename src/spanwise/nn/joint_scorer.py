"""The hidden layer of the joint model's scoring networks, for very many candidates at once.

A candidate's input is a concatenation of three parts, each shared with many other candidates. The
caller projects each distinct part once, and one kernel gathers, adds, rectifies and reduces, so
that no [candidates, hidden] tensor exists.
"""

from typing import Any

import numpy as np
import torch
from numba.extending import register_jitable
from numpy.typing import NDArray
from torch import Tensor
from torch.autograd.function import once_differentiable

from spanwise.dp.jit import kernel

Array = NDArray[Any]


def rectified_dot(rows: NDArray[np.int32], a: Tensor, b: Tensor, c: Tensor, out: Tensor) -> Tensor:
    """``relu(a[i] + b[j] + c[k]) @ out`` for each row (i, j, k), in at least float32."""
    dtype = torch.promote_types(out.dtype, torch.float32)
    tables = (table.to("cpu", dtype).contiguous() for table in (a, b, c, out))
    return _RectifiedDot.apply(np.ascontiguousarray(rows), *tables).to(out.device)


class _RectifiedDot(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Array, *tables: Tensor) -> Tensor:
        ctx.rows = rows
        ctx.save_for_backward(*tables)
        scores = tables[0].new_empty(len(rows))
        a, b, c, out = (table.detach().numpy() for table in tables)
        _forward(rows, a, b, c, out, scores.numpy())
        return scores

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        tables = ctx.saved_tensors
        slopes = [torch.zeros_like(table) for table in tables]
        weights = outer.contiguous().numpy()
        # Most candidates are so unlikely that their gradient is lost in rounding the largest.
        negligible = np.finfo(weights.dtype).eps * np.abs(weights).max(initial=0)
        arrays = (tensor.detach().numpy() for tensor in (*tables, *slopes))
        _backward(ctx.rows, weights, negligible, *arrays)
        return None, *(slope * tables[3] for slope in slopes[:3]), slopes[3]


@kernel
def _forward(rows: Array, a: Array, b: Array, c: Array, out: Array, scores: Array) -> None:
    _dots(rows, a, b, c, out, scores)


@register_jitable(fastmath={"reassoc", "contract", "nsz"})  # a sum vectorises only if reordered
def _dots(rows: Array, a: Array, b: Array, c: Array, out: Array, scores: Array) -> None:
    zero = out.dtype.type(0)
    for row in range(len(rows)):
        i, j, k = rows[row, 0], rows[row, 1], rows[row, 2]
        total = zero
        for h in range(len(out)):
            hidden = a[i, h] + b[j, h] + c[k, h]
            total += (zero if hidden < zero else hidden) * out[h]
        scores[row] = total


@kernel
def _backward(
    rows: Array,
    weights: Array,
    negligible: float,
    a: Array,
    b: Array,
    c: Array,
    out: Array,
    to_a: Array,
    to_b: Array,
    to_c: Array,
    to_out: Array,
) -> None:
    """Sum the gradients of the tables, which still lack the factor ``out``, and that of ``out``."""
    zero = out.dtype.type(0)
    for row in range(len(rows)):
        weight = weights[row]
        if abs(weight) < negligible:
            continue
        i, j, k = rows[row, 0], rows[row, 1], rows[row, 2]
        for h in range(len(out)):
            hidden = a[i, h] + b[j, h] + c[k, h]
            passed = weight if hidden > zero else zero
            to_a[i, h] += passed
            to_b[j, h] += passed
            to_c[k, h] += passed
            to_out[h] += passed * hidden

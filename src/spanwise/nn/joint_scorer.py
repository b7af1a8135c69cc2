"""``compiled.rectified`` as a torch function, for the joint model's scoring networks."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.autograd.function import once_differentiable

from spanwise.compiled import rectified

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
        return torch.from_numpy(rectified.forward(rows, *(t.detach().numpy() for t in tables)))

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, outer: Tensor) -> tuple[Tensor | None, ...]:
        tables = ctx.saved_tensors
        slopes = [torch.zeros_like(table) for table in tables]
        weights = outer.contiguous().numpy()
        # Most candidates are so unlikely that their gradient is lost in rounding the largest.
        negligible = np.finfo(weights.dtype).eps * np.abs(weights).max(initial=0)
        arrays = (tensor.detach().numpy() for tensor in (*tables, *slopes))
        rectified.backward(ctx.rows, weights, negligible, *arrays)
        return None, *(slope * tables[3] for slope in slopes[:3]), slopes[3]

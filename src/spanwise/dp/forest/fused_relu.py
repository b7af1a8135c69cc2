"""The joint model's ReLU layer, ``relu(a[i] + b[j] + c[k]) @ out``, fused with its gathers.

This is the hidden layer of the joint model's scoring networks. A candidate's input is a
concatenation of three parts, each shared with many other candidates. The caller projects each
distinct part once, and one kernel gathers, adds, rectifies and reduces, so that no
[candidates, hidden] array exists.
"""

import numpy as np
from numba.extending import register_jitable

from spanwise.jit.arrays import Array
from spanwise.jit.compiler import kernel


@kernel
def forward(rows: Array, a: Array, b: Array, c: Array, out: Array) -> Array:
    """The score of each row."""
    scores = np.empty(len(rows), out.dtype)
    _dots(rows, a, b, c, out, scores)
    return scores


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
def backward(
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

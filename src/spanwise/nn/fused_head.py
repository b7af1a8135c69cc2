"""The span head over endpoint features as one autograd function, for training on a CPU.

Autograd would make a dozen arrays with a row for each span. This keeps one, and works through the
spans in blocks, so that the others stay small. On one core, that saves 27% of a training step of a
``compact`` model on UD Chinese GSD, and 17% on CoNLL-2000.
With a gate or a transformer, it saves 5 to 7%.
"""

from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn import functional

from spanwise.jit.lanes import LANES
from spanwise.nn import fused_head_kernels as kernels

_BLOCK = 2048
NEGLIGIBLE = 1e-5
"""The backward pass skips a span whose gradient is below this part of the batch's largest.

The gradient of a span that is not gold is its probability, so that is soon true of most spans.
"""


def applies(states: Tensor) -> bool:
    """Whether this is float32 training on a CPU. All else runs the head's plain tensor code."""
    plain = torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu")
    return not plain and states.requires_grad and states.is_cpu and states.dtype == torch.float32


class FusedScores(torch.autograd.Function):
    """``tanh(of_first[i] + of_last[j] + product @ (states[i] * states[j]) + rest) @ output.T``"""

    @staticmethod
    def forward(
        ctx: Any,
        first: Tensor,  # [S] i for each span
        last: Tensor,  # [S] j
        states: Tensor,  # [units, size]
        of_first: Tensor,  # [units, hidden]
        of_last: Tensor,  # [units, hidden]
        product: Tensor,  # [hidden, size]
        output: Tensor,  # [C, hidden]
        rest: Tensor | None,  # [S, hidden] what any other features add
    ) -> Tensor:
        hidden = states.new_empty(len(first), len(product))
        # A product is twice as fast if its columns fill whole vector registers.
        columns = functional.pad(output.T, (0, -len(output) % LANES)).contiguous()
        scores = states.new_empty(len(first), columns.shape[1])
        pairs, (by_first, by_last) = _block_like(states), _arrays(of_first, of_last)
        (starts, ends, units), weight = _arrays(first, last, states), product.T.contiguous()
        for at in range(0, len(first), _BLOCK):
            block = slice(at, at + _BLOCK)
            spans, own = (starts[block], ends[block]), hidden[block]
            kernels.multiply(*spans, units, pairs.numpy())
            torch.mm(pairs[: len(own)], weight, out=own)
            if rest is not None:
                own += rest[block]
            kernels.activate(*spans, by_first, by_last, own.numpy())
            torch.mm(own, columns, out=scores[block])
        ctx.save_for_backward(first, last, states, product, output, hidden)
        return scores[:, : len(output)]

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        first, last, states, product, output, hidden = ctx.saved_tensors
        to_states, to_product, to_output = (w.new_zeros(w.shape) for w in (states, product, output))
        to_first, to_last = states.new_zeros(2, len(states), len(product))
        to_rest = torch.zeros_like(hidden) if ctx.needs_input_grad[7] else None
        pairs, (units,) = _block_like(states), _arrays(states)
        sizes = gradient.abs().amax(1)
        negligible = sizes < NEGLIGIBLE * sizes.max()  # none is, beside a NaN
        for rows in (~negligible).nonzero()[:, 0].split(_BLOCK):
            spans = first[rows].numpy(), last[rows].numpy()
            outer, own = gradient.index_select(0, rows), hidden.index_select(0, rows)
            to_output.addmm_(outer.T, own)
            inner = outer @ output
            kernels.activate_backward(*spans, *_arrays(own, inner, to_first, to_last))
            if to_rest is not None:
                to_rest.index_copy_(0, rows, inner)
            kernels.multiply(*spans, units, pairs.numpy())
            to_product.addmm_(inner.T, pairs[: len(rows)])
            kernels.multiply_backward(*spans, units, *_arrays(inner @ product, to_states))
        return None, None, to_states, to_first, to_last, to_product, to_output, to_rest


def _block_like(states: Tensor) -> Tensor:
    return states.new_empty(_BLOCK, states.shape[1])


def _arrays(*tensors: Tensor) -> list[Any]:
    return [each.detach().contiguous().numpy() for each in tensors]

"""`SemiCRFLayer`: an output layer that turns encoder states into a semi-Markov CRF."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from spanwise.crf.arguments import cast, read_lengths
from spanwise.crf.distribution import BackendName, SemiCRF
from spanwise.crf.factorised import FactorisedCRF
from spanwise.crf.factors import Factors
from spanwise.crf.torch_compile import eager
from spanwise.dp.semimarkov import factorised_sums
from spanwise.dp.semimarkov.arguments import check_shapes
from spanwise.jit.arrays import Indices


class SemiCRFLayer(nn.Module):
    """Turns encoder states into a `SemiCRF`.

    A segment's score for each label is linear in its first state, its last state and the sum of
    its states, plus a bias for its width. The sum alone would be an ordinary CRF's emissions.

    Args:
        input_size: The size of an encoder state.
        num_labels: The number of segment labels, counting the one for "outside" if there is one.
        max_width: The most positions that a segment may cover.
        transitions: Whether to learn a score for each pair of adjacent labels.
        backend: See `SemiCRF`.
    """

    def __init__(
        self,
        input_size: int,
        num_labels: int,
        max_width: int,
        *,
        transitions: bool = True,
        backend: BackendName = "numba",
    ) -> None:
        super().__init__()
        sizes = {"input_size": input_size, "num_labels": num_labels, "max_width": max_width}
        for name, size in sizes.items():
            if size < 1:
                raise ValueError(f"{name} must be at least 1, but is {size}")
        self._backend = backend
        self.projection = nn.Linear(input_size, 3 * num_labels)
        self.width_bias = nn.Parameter(torch.zeros(max_width, num_labels))
        self.transitions = (
            nn.Parameter(torch.zeros(num_labels, num_labels)) if transitions else None
        )

    def forward(self, states: Tensor, lengths: Tensor | Sequence[int] | None = None) -> SemiCRF:
        """The distribution for states [B, N, input_size] and lengths [B]."""
        if states.ndim != 3 or states.shape[2] != self.projection.in_features:
            raise ValueError(
                f"states must have the shape [batch, length, {self.projection.in_features}], "
                f"but has {list(states.shape)}"
            )
        sizes, padding = self._padding(states, lengths)
        if padding is not None:  # NaN there would reach the weights' gradient as 0 * NaN
            states = states.masked_fill(padding[..., None], 0.0)
        dtype, linear = (
            torch.float64 if states.dtype == torch.float64 else torch.float32,
            self.projection,
        )
        bias = self.width_bias.to(dtype, copy=True)  # the dense scores may be built after a step
        if states.shape[1] > factorised_sums.STRETCH and _is_plain(linear):
            weight, offset = (each.to(dtype, copy=True) for each in (linear.weight, linear.bias))
            factors = Factors(states.to(dtype), weight, offset, bias)
        else:
            factors = Factors(cast(linear(states), dtype), None, None, bias)
        return FactorisedCRF(factors, self.transitions, sizes, self._backend)

    @eager
    def _padding(
        self, states: Tensor, lengths: Tensor | Sequence[int] | None
    ) -> tuple[Indices, Tensor | None]:
        """The checked lengths, and a mask [B, N] of the padding if there is any."""
        sizes = read_lengths(lengths, states)
        transitions = self.transitions
        shape = (*states.shape[:2], *self.width_bias.shape)
        check_shapes(shape, None if transitions is None else transitions.shape, sizes)
        if lengths is None or (sizes == shape[1]).all():
            return sizes, None
        return sizes, torch.as_tensor(np.arange(shape[1]) >= sizes[:, None], device=states.device)


def _is_plain(linear: nn.Module) -> bool:
    """Whether its weights say all that it does: no adapter has replaced it, and it has no hook."""
    hooks = linear._forward_hooks, linear._forward_pre_hooks, linear._backward_hooks
    return type(linear) is nn.Linear and linear.bias is not None and not any(hooks)

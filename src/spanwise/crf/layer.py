"""`SemiCRFLayer`: an output layer that turns encoder states into a semi-Markov CRF."""

from typing import Any

import torch
from torch import Tensor, nn

from spanwise.crf.arguments import Lengths, cast
from spanwise.crf.distribution import BackendName, SemiCRF
from spanwise.crf.factorised import FactorisedCRF
from spanwise.crf.factors import Factors
from spanwise.crf.parameters import zero_when_allocated
from spanwise.crf.positions import Positions
from spanwise.crf.tag_scheme import TagNames, TagScheme
from spanwise.crf.torch_compile import eager
from spanwise.dp.semimarkov import factorised_sums
from spanwise.dp.semimarkov.arguments import check_shapes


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
        self._scheme: TagScheme | None = None
        self.projection = nn.Linear(input_size, 3 * num_labels)
        self.width_bias = nn.Parameter(torch.zeros(max_width, num_labels))
        self.transitions = (
            nn.Parameter(torch.zeros(num_labels, num_labels)) if transitions else None
        )
        zero_when_allocated(self)

    @classmethod
    def for_tags(
        cls, input_size: int, tag_names: TagNames, max_width: int, **options: Any
    ) -> "SemiCRFLayer":
        """A layer that reads and gives your own tags, such as those of a Hugging Face `id2label`.

        They may be in any order, and in BIO, BIOES, BILOU or BMES. `labels` names its labels.
        """
        scheme = TagScheme(tag_names)
        layer = cls(input_size, len(scheme.labels), max_width, **options)
        layer._scheme = scheme
        return layer

    @property
    def labels(self) -> list[str] | None:
        """The name of each label, if the layer was made by `for_tags`."""
        return None if self._scheme is None else self._scheme.labels

    def reset_parameters(self) -> None:
        """Draw a new projection, and set the width bias and the transitions to 0."""
        self.projection.reset_parameters()
        for parameter in self.parameters(recurse=False):
            nn.init.zeros_(parameter)

    def forward(
        self, states: Tensor, lengths: Lengths | None = None, *, mask: Tensor | None = None
    ) -> SemiCRF:
        """The distribution for states [B, N, input_size], with lengths [B] or a mask [B, N].

        The mask may have gaps, as for a word's later sub-words, or padding on the left.
        """
        if states.ndim != 3 or states.shape[2] != self.projection.in_features:
            raise ValueError(
                f"states must have the shape [batch, length, {self.projection.in_features}], "
                f"but has {list(states.shape)}"
            )
        positions, padding = self._padding(states, lengths, mask)
        if padding is not None:  # NaN there would reach the weights' gradient as 0 * NaN
            states = positions.pack(states).masked_fill(padding[..., None], 0.0)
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
        return FactorisedCRF(factors, self.transitions, positions, self._backend, self._scheme)

    @eager
    def _padding(
        self, states: Tensor, lengths: Lengths | None, mask: Tensor | None
    ) -> tuple[Positions, Tensor | None]:
        """The checked positions, and a mask [B, N] of the packed padding if there is any."""
        positions = Positions.read(lengths, mask, states)
        transitions = self.transitions
        shape = (*states.shape[:2], *self.width_bias.shape)
        check_shapes(shape, None if transitions is None else transitions.shape, positions.lengths)
        if (positions.lengths == positions.size).all():
            return positions, None
        return positions, torch.as_tensor(~positions.filled, device=states.device)


def _is_plain(linear: nn.Module) -> bool:
    """Whether its weights say all that it does: no adapter has replaced it, and it has no hook."""
    hooks = linear._forward_hooks, linear._forward_pre_hooks, linear._backward_hooks
    return type(linear) is nn.Linear and linear.bias is not None and not any(hooks)

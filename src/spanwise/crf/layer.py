"""`SemiCRFLayer`: an output layer that turns encoder states into a semi-Markov CRF."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from spanwise.crf.arguments import read_lengths
from spanwise.crf.distribution import BackendName, SemiCRF
from spanwise.crf.eager import eager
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
        if lengths is not None:  # NaN in the padding would reach the weights' gradient as 0 * NaN
            padding = self._padding(states, lengths)
            states = states.masked_fill(padding[..., None], 0.0)
        projected = self.projection(states)
        projected = projected.to(torch.promote_types(projected.dtype, torch.float32))
        scores = self._scores(*projected.chunk(3, dim=2))
        return SemiCRF(scores, self.transitions, lengths, backend=self._backend)

    @eager
    def _padding(self, states: Tensor, lengths: Tensor | Sequence[int]) -> Tensor:
        checked = read_lengths(lengths, states)
        check_shapes((*states.shape[:2], *self.width_bias.shape), None, checked)
        sizes = torch.as_tensor(checked, device=states.device)
        return torch.arange(states.shape[1], device=states.device) >= sizes[:, None]

    def _scores(self, first: Tensor, last: Tensor, inside: Tensor) -> Tensor:
        """Three [B, N, C] to [B, N, W, C], by growing all segments one position at a time.

        Autograd takes this loop several times as fast as `unfold` and `cumsum`.
        """
        previous = nn.functional.pad(last, (0, 0, 1, 0))[:, :-1]
        growth = nn.functional.pad(inside + last - previous, (0, 0, 0, len(self.width_bias)))
        running, rows = first + previous, []
        for w, bias in enumerate(self.width_bias):
            running = running + growth[:, w : w + first.shape[1]]
            rows.append(running + bias)
        return torch.stack(rows, dim=2)

"""The passes that a back end provides, and the default one: the Numba kernels."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from spanwise.dp.semimarkov import inference
from spanwise.dp.semimarkov.batch import Batch, Chart, Integers, Paths


class Inputs(NamedTuple):
    """Checked, contiguous input on the device where the back end works."""

    scores: Tensor  # [B, N, W, C] float32 or float64
    transitions: Tensor | None  # [C, C] float64
    lengths: Integers  # [B]

    def batch(self) -> Batch:
        """The same input for the Numba kernels; on the CPU, the same memory."""
        transitions = None if self.transitions is None else self.transitions.numpy(force=True)
        scores = self.scores.numpy(force=True)
        return Batch.of(scores, transitions, self.lengths, torch.get_num_threads())


class Sums(NamedTuple):
    """A `Chart` of log-sums, as tensors."""

    totals: Tensor
    ending: Tensor
    entering: Tensor

    def chart(self) -> Chart:
        return Chart(*(part.numpy(force=True) for part in self))


class Backend(Protocol):
    """The three passes that training and decoding spend their time in."""

    def forward(self, inputs: Inputs) -> Sums: ...

    def backward(
        self, inputs: Inputs, sums: Sums, weights: Tensor, *, count: bool
    ) -> tuple[Tensor, Tensor]:
        """See `spanwise.dp.semimarkov.inference.expectations`."""

    def viterbi(self, inputs: Inputs) -> Paths: ...


class NumbaBackend:
    """Works on tensors in main memory."""

    def forward(self, inputs: Inputs) -> Sums:
        return Sums(*map(torch.from_numpy, inference.sum_chart(inputs.batch())))

    def backward(
        self, inputs: Inputs, sums: Sums, weights: Tensor, *, count: bool
    ) -> tuple[Tensor, Tensor]:
        scale = weights.contiguous().numpy(force=True)
        marginals, counts = inference.expectations(inputs.batch(), sums.chart(), scale, count=count)
        return torch.from_numpy(marginals), torch.from_numpy(counts)

    def viterbi(self, inputs: Inputs) -> Paths:
        return inference.best_paths(inputs.batch())

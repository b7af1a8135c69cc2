"""What a back end of the CRF must compute, and the CPU back end, which calls the Numba kernels."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from spanwise.dp.semimarkov import inference
from spanwise.dp.semimarkov.arguments import Chart, Integers, KernelArguments, Paths


class KernelTensors(NamedTuple):
    """Checked, contiguous input on the device where the back end works."""

    scores: Tensor  # [B, N, W, C] float32 or float64
    transitions: Tensor | None  # [C, C] float64
    lengths: Integers  # [B]

    def arrays(self) -> KernelArguments:
        """The same input for the Numba kernels; on the CPU, the same memory."""
        transitions = None if self.transitions is None else self.transitions.numpy(force=True)
        scores = self.scores.numpy(force=True)
        return KernelArguments.of(scores, transitions, self.lengths, torch.get_num_threads())


class TensorChart(NamedTuple):
    """A `Chart` of log-sums, as tensors."""

    totals: Tensor
    ending: Tensor
    entering: Tensor

    def chart(self) -> Chart:
        return Chart(*(part.numpy(force=True) for part in self))


class Backend(Protocol):
    """The three passes that training and decoding spend their time in."""

    def forward(self, inputs: KernelTensors) -> TensorChart: ...

    def backward(
        self, inputs: KernelTensors, sums: TensorChart, weights: Tensor, *, count: bool
    ) -> tuple[Tensor, Tensor]:
        """See `spanwise.dp.semimarkov.inference.expectations`."""

    def viterbi(self, inputs: KernelTensors) -> Paths: ...


class NumbaBackend:
    """Works on tensors in main memory."""

    def forward(self, inputs: KernelTensors) -> TensorChart:
        return TensorChart(*map(torch.from_numpy, inference.sum_chart(inputs.arrays())))

    def backward(
        self, inputs: KernelTensors, sums: TensorChart, weights: Tensor, *, count: bool
    ) -> tuple[Tensor, Tensor]:
        scale = weights.contiguous().numpy(force=True)
        given, chart = inputs.arrays(), sums.chart()
        marginals, counts = inference.expectations(given, chart, scale, count=count)
        return torch.from_numpy(marginals), torch.from_numpy(counts)

    def viterbi(self, inputs: KernelTensors) -> Paths:
        return inference.best_paths(inputs.arrays())

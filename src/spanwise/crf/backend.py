"""What a back end of the CRF must compute, and the CPU back end, which calls the Numba kernels."""

from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from spanwise.crf.factors import Stretches
from spanwise.crf.segmentations import Segments
from spanwise.dp.semimarkov import factorised_sums, factorised_viterbi, inference
from spanwise.dp.semimarkov.arguments import Chart, KernelArguments, Paths
from spanwise.dp.semimarkov.factorised import FactorisedArguments
from spanwise.jit.arrays import Indices, Reals


class KernelTensors(NamedTuple):
    """Checked, contiguous input on the device where the back end works."""

    scores: Tensor  # [B, N, W, C] float32 or float64
    transitions: Tensor | None  # [C, C] float64
    lengths: Indices  # [B]

    @property
    def differentiable(self) -> bool:
        """Whether a backward pass may follow."""
        return torch.is_grad_enabled() and any(t is not None and t.requires_grad for t in self[:2])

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
    kept: list[Reals]  # the forward pass's exponentials, until a backward pass overwrites them

    @classmethod
    def of(cls, chart: Chart, *kept: Reals) -> "TensorChart":
        totals, ending, entering = map(torch.from_numpy, chart)
        return cls(totals, ending, entering, list(kept))

    def chart(self) -> Chart:
        return Chart(*(part.numpy(force=True) for part in self[:3]))


class Backend(Protocol):
    """The passes that training and decoding spend their time in."""

    def forward(self, inputs: KernelTensors, *, keep: bool) -> TensorChart:
        """`keep` says that a backward pass is expected."""

    def backward(
        self, inputs: KernelTensors, sums: TensorChart, weights: Tensor, *, count: bool
    ) -> tuple[Tensor, Tensor]:
        """See `spanwise.dp.semimarkov.inference.expectations`."""

    def viterbi(self, inputs: KernelTensors) -> Paths: ...

    def factorised_sums(
        self,
        stretches: Stretches,
        transitions: Tensor | None,
        lengths: Indices,
        gold: Segments | None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Write the parts' gradient, and return the first three fields of `factorised.Sums`.

        All are those of the log partition less the score of `gold`, if that is given.
        """

    def factorised_viterbi(
        self, parts: Tensor, width_bias: Tensor, transitions: Tensor | None, lengths: Indices
    ) -> Paths: ...


class NumbaBackend:
    """Works on tensors in main memory."""

    def forward(self, inputs: KernelTensors, *, keep: bool) -> TensorChart:
        given = inputs.arrays()
        kept = [np.empty_like(given.scores)] if keep else []
        return TensorChart.of(inference.sum_chart(given, *kept), *kept)

    def backward(
        self, inputs: KernelTensors, sums: TensorChart, weights: Tensor, *, count: bool
    ) -> tuple[Tensor, Tensor]:
        kept = (sums.kept or self.forward(inputs, keep=True).kept).pop()
        given, scale = inputs.arrays(), weights.contiguous().numpy(force=True)
        marginals, counts = inference.expectations(given, sums.chart(), kept, scale, count=count)
        return torch.from_numpy(marginals), torch.from_numpy(counts)

    def viterbi(self, inputs: KernelTensors) -> Paths:
        return inference.best_paths(inputs.arrays())

    def factorised_sums(
        self,
        stretches: Stretches,
        transitions: Tensor | None,
        lengths: Indices,
        gold: Segments | None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        factors = stretches.factors

        def read(start: int) -> FactorisedArguments:
            parts = factors.parts(start, start + factorised_sums.STRETCH)
            return _factorised(parts, factors.width_bias, transitions, lengths - start)

        def write(start: int, marginals: Reals) -> None:
            stretches.write(start, torch.from_numpy(marginals))

        sums = factorised_sums.differentiate(read, write, factors.features.shape[1], gold)
        totals, widths, counts = map(torch.from_numpy, sums[:3])
        return totals, widths, counts

    def factorised_viterbi(
        self, parts: Tensor, width_bias: Tensor, transitions: Tensor | None, lengths: Indices
    ) -> Paths:
        return factorised_viterbi.best_paths(_factorised(parts, width_bias, transitions, lengths))


def _factorised(
    parts: Tensor, width_bias: Tensor, transitions: Tensor | None, lengths: Indices
) -> FactorisedArguments:
    bias = np.ascontiguousarray(width_bias.numpy(force=True), np.float64)
    pairs = np.empty((0, 0)) if transitions is None else transitions.numpy(force=True)
    return FactorisedArguments(
        parts.numpy(force=True), bias, pairs, lengths, torch.get_num_threads()
    )

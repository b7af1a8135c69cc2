"""`SemiCRF`: the distribution over labelled segmentations that segment scores define."""

import importlib.util
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from spanwise.crf import objectives
from spanwise.crf.arguments import check_floats, check_mask, read_lengths
from spanwise.crf.backend import Backend, KernelTensors, NumbaBackend, TensorChart
from spanwise.crf.eager import eager
from spanwise.crf.functions import Entropy, Expectations, LogPartition, MaxMarginals
from spanwise.crf.segmentations import Gold, Segmentation, Segments
from spanwise.dp.semimarkov.arguments import Integers, Reals, check_shapes
from spanwise.dp.semimarkov.inference import read_paths
from spanwise.dp.semimarkov.kbest import ranked_paths
from spanwise.errors import MissingExtraError

BackendName = Literal["numba", "triton"]


class SemiCRF:
    """An exact first-order semi-Markov CRF over a batch of sequences.

    A segmentation is a list of `(start, end, label)` that covers an item from left to right, ends
    exclusive. Its score is the sum of its segments' scores and of the transitions between them.
    Results are on the device of `scores`, in float64 for float64 scores and else in float32.

    Args:
        scores: [B, N, W, C]; `scores[b, i, w, c]` scores segment `[i, i + w + 1)` with label `c`.
            `-inf` forbids a segment. Cells that reach past an item's length are never read.
        transitions: [C, C], indexed `[previous, next]`; `-inf` forbids.
        lengths: [B] integers from 0 to N; N for every item by default.
        backend: "numba" works on the CPU, and copies tensors there from any other device.
            "triton" keeps the forward, backward and Viterbi passes on the GPU.
    """

    @eager
    def __init__(
        self,
        scores: Tensor,
        transitions: Tensor | None = None,
        lengths: Tensor | Sequence[int] | Integers | None = None,
        *,
        backend: BackendName = "numba",
    ) -> None:
        check_floats("scores", scores)
        if transitions is not None:
            check_floats("transitions", transitions)
        sizes = read_lengths(lengths, scores)
        check_shapes(scores.shape, None if transitions is None else transitions.shape, sizes)
        self._scores, self._transitions = scores, transitions
        self._dtype = torch.promote_types(scores.dtype, torch.float32)
        self._backend_name, self._backend = backend, _backend(backend, scores)
        device = scores.device if backend == "triton" else torch.device("cpu")
        self._inputs = KernelTensors(
            scores.to(device).to(self._dtype).contiguous(),
            None if transitions is None else transitions.to(device).double().contiguous(),
            sizes,
        )
        # Not `functools.cached_property`: in Python 3.11 all threads and instances share its lock.
        self._results: dict[tuple[str, bool, bool], Tensor] = {}
        self._chart: TensorChart | None = None
        self._mode: list[Segmentation] | None = None

    @property
    def scores(self) -> Tensor:
        """[B, N, W, C] The scores as they were given."""
        return self._scores

    @property
    def transitions(self) -> Tensor | None:
        """[C, C] The transitions as they were given."""
        return self._transitions

    @property
    def lengths(self) -> Tensor:
        """[B] The length of each item."""
        return torch.tensor(self._inputs.lengths, device=self.scores.device)

    @property
    @eager
    def log_partition(self) -> Tensor:
        """[B] The log of the summed weight of all segmentations; `-inf` where there is none."""
        return self._output(self._log_partition(None))

    @property
    @eager
    def marginals(self) -> Tensor:
        """[B, N, W, C] The probability of each segment; 0 if forbidden or in the padding."""
        return self._once(
            "marginals",
            lambda: Expectations.apply(*self._inputs, self._sums, self._backend, False)[0],
        )

    @property
    @eager
    def max_marginals(self) -> Tensor:
        """[B, N, W, C] The score of the best segmentation with each segment, or `-inf`."""
        return self._once("max_marginals", lambda: MaxMarginals.apply(*self._inputs))

    @property
    @eager
    def mode(self) -> list[Segmentation]:
        """The best segmentation of each item. Raises `ValueError` if an item has none."""
        if self._mode is None:
            paths = self._backend.viterbi(self._inputs)
            _require_paths(paths.scores)
            self._mode = paths.tolist()
        return self._mode

    @eager
    def log_prob(self, gold: Gold) -> Tensor:
        """[B] The log-probability of one segmentation an item; `-inf` if it is forbidden."""
        return self._output(-self._log_partition(Segments.of_gold(gold, self._inputs)))

    @eager
    def margin_loss(self, gold: Gold) -> Tensor:
        """[B] The structured hinge loss, at a cost of 1 for each segment that is not gold."""
        segments = Segments.of_gold(gold, self._inputs)
        loss = objectives.hinge(self._inputs, self._backend, segments, costed=True)
        return self._output(loss.relu())

    @eager
    def entropy(self) -> Tensor:
        """[B] The entropy in nats; 0 where there is no segmentation."""
        return self._output(Entropy.apply(*self._inputs))

    @eager
    def topk(self, k: int) -> list[list[tuple[float, Segmentation]]]:
        """Each item's k best `(score, segmentation)`, best first; fewer if it has fewer."""
        ranked = ranked_paths(self._inputs.arrays(), k)
        _require_paths(np.array([paths[0][0] if paths else 0.0 for paths in ranked]))
        return [
            [(score, list(map(tuple, rows.tolist()))) for score, rows in paths] for paths in ranked
        ]

    @eager
    def sample(self, *, generator: torch.Generator | None = None) -> list[Segmentation]:
        """Draw one segmentation an item. Raises `ValueError` if an item has none."""
        chart, shape = self._sums.chart(), (*self.scores.shape[:2], 2)
        _require_paths(chart.totals)
        device = "cpu" if generator is None else generator.device
        uniforms = torch.rand(shape, dtype=torch.float64, generator=generator, device=device)
        return read_paths(self._inputs.arrays(), chart, uniforms.numpy(force=True)).tolist()

    @eager
    def constrain(self, allowed: Tensor) -> "SemiCRF":
        """The distribution over the segmentations that use only allowed segments.

        `allowed` is boolean, with the shape of `scores`; an axis of size 1 is broadcast.
        """
        check_mask("allowed", allowed, self.scores)
        scores = torch.where(allowed.to(self.scores.device), self.scores, -torch.inf)
        return SemiCRF(scores, self.transitions, self._inputs.lengths, backend=self._backend_name)

    @property
    def _sums(self) -> TensorChart:
        if self._chart is None:
            with torch.inference_mode(False):  # a later gradient may need this chart
                self._chart = self._backend.forward(self._inputs)
        return self._chart

    def _log_partition(self, less: Segments | None) -> Tensor:
        return LogPartition.apply(*self._inputs, self._sums, self._backend, less)

    def _output(self, result: Tensor) -> Tensor:
        return result.to(self._dtype).to(self.scores.device)

    def _once(self, name: str, compute: Callable[[], Tensor]) -> Tensor:
        """Cache by grad mode, so that a look under `no_grad` does not cut a later gradient."""
        key = (name, torch.is_grad_enabled(), torch.is_inference_mode_enabled())
        if key not in self._results:
            self._results[key] = self._output(compute())
        return self._results[key]


def _backend(name: str, scores: Tensor) -> Backend:
    if name == "numba":
        return NumbaBackend()
    if name != "triton":
        raise ValueError(f"backend must be 'numba' or 'triton', but is {name!r}")
    if importlib.util.find_spec("triton") is None:
        raise MissingExtraError("backend='triton' needs Triton: pip install triton")
    from spanwise.crf.triton_backend import TritonBackend

    return TritonBackend(scores.device)


def _require_paths(totals: Reals) -> None:
    for item in np.flatnonzero(~np.isfinite(totals)):
        if np.isnan(totals[item]):
            raise ValueError(f"item {item} has NaN or +inf among its scores or the transitions")
        raise ValueError(
            f"item {item} has no legal segmentation: each one has a segment or a transition "
            "that scores -inf or is not allowed"
        )

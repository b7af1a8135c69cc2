"""`SemiCRF`: the distribution over labelled segmentations that segment scores define."""

import importlib.util
import math
from collections.abc import Callable
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from spanwise.crf.arguments import Lengths, cast, check_floats, check_mask
from spanwise.crf.backend import Backend, KernelTensors, NumbaBackend, TensorChart
from spanwise.crf.functions import Entropy, Expectations, LogPartition, MaxMarginals
from spanwise.crf.hinge import hinge
from spanwise.crf.positions import Positions
from spanwise.crf.segmentations import Gold, Segmentation, Segments
from spanwise.crf.tag_scheme import TagScheme, usual_scheme
from spanwise.crf.torch_compile import eager
from spanwise.dp.semimarkov.arguments import Paths, check_shapes
from spanwise.dp.semimarkov.inference import read_paths
from spanwise.dp.semimarkov.kbest import ranked_paths
from spanwise.errors import MissingExtraError
from spanwise.jit.arrays import Reals

BackendName = Literal["numba", "triton"]
_CPU = torch.device("cpu")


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
        mask: [B, N], in place of `lengths`. A position where it is 0 is left out, wherever it
            lies, and a width counts only the others. Gold and results are in your own positions.
        backend: "numba" works on the CPU, and copies tensors there from any other device.
            "triton" keeps the forward, backward and Viterbi passes on the GPU.
    """

    @eager
    def __init__(
        self,
        scores: Tensor,
        transitions: Tensor | None = None,
        lengths: Lengths | None = None,
        *,
        mask: Tensor | None = None,
        backend: BackendName = "numba",
    ) -> None:
        check_floats("scores", scores)
        if transitions is not None:
            check_floats("transitions", transitions)
        self._scores, self._transitions = scores, transitions
        self._positions = positions = Positions.read(lengths, mask, scores)
        self._scheme: TagScheme | None = None
        pairs = None if transitions is None else transitions.shape
        check_shapes(scores.shape, pairs, positions.lengths)
        self._set_up(scores, scores.shape, backend)
        self._tensors: KernelTensors | None = self._kernel_tensors()

    def _set_up(self, like: Tensor, shape: torch.Size, backend: BackendName) -> None:
        """All that needs only the shape of the scores, and a tensor of their type and device."""
        self._shape, self._device = shape, like.device
        self._dtype = torch.float64 if like.dtype == torch.float64 else torch.float32
        self._backend_name, self._backend = backend, _backend(backend, like)
        self._kernel_device = like.device if backend == "triton" else _CPU
        self._kernel_transitions = self._transitions
        if self._transitions is not None:
            self._kernel_transitions = cast(
                self._transitions, self._kernel_device, torch.float64
            ).contiguous()
        # Not `functools.cached_property`: in Python 3.11 all threads and instances share its lock.
        self._results: dict[tuple[str, bool, bool], Tensor] = {}
        self._tensors = None
        self._chart: TensorChart | None = None
        self._paths: Paths | None = None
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
        """[B] The length of each item, which is the number of its positions that count."""
        return torch.tensor(self._positions.lengths, device=self._device)

    @property
    @eager
    def log_partition(self) -> Tensor:
        """[B] The log of the summed weight of all segmentations; `-inf` where there is none."""
        return self._output(self._log_partition(None))

    @property
    @eager
    def marginals(self) -> Tensor:
        """[B, N, W, C] The probability of each segment; 0 if forbidden or in the padding."""
        given = *self._inputs, self._sums(keep=True), self._backend
        return self._once("marginals", lambda: Expectations.apply(*given, False)[0])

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
            self._mode = self._placed(self._best())
        return self._mode

    @property
    @eager
    def mode_tags(self) -> Tensor:
        """[B, N] The best segmentation as the tags that `log_prob` takes; -100 where masked."""
        tags = (self._scheme or usual_scheme(self._shape[3])).tags(self._best().segments)
        return torch.as_tensor(self._positions.placed_tags(tags), device=self._device)

    @eager
    def log_prob(self, gold: Gold) -> Tensor:
        """[B] The log-probability of one segmentation an item; `-inf` if it is forbidden.

        `gold` holds whole segmentations, or only the entities if label 0 is the outside, or BIO
        tags [B, N]: 0 for the outside, `2c - 1` to begin label `c`, and `2c` to continue it.
        """
        return self._output(-self._log_partition(self._segments(gold)))

    @eager
    def margin_loss(self, gold: Gold) -> Tensor:
        """[B] The structured hinge loss, at a cost of 1 for each segment that is not gold."""
        segments = self._segments(gold)
        loss = hinge(self._inputs, self._backend, segments, costed=True)
        return self._output(loss.relu())

    @eager
    def entropy(self) -> Tensor:
        """[B] The entropy in nats; 0 where there is no segmentation."""
        return self._output(Entropy.apply(*self._inputs))

    @eager
    def topk(self, k: int) -> list[list[tuple[float, Segmentation]]]:
        """Each item's k best `(score, segmentation)`, best first; fewer if it has fewer."""
        ranked = ranked_paths(self._inputs.arrays(), k)
        require_paths(np.array([paths[0][0] if paths else 0.0 for paths in ranked]))
        placed = self._positions.placed_rows
        return [
            [(score, list(map(tuple, placed(item, rows).tolist()))) for score, rows in paths]
            for item, paths in enumerate(ranked)
        ]

    @eager
    def sample(self, *, generator: torch.Generator | None = None) -> list[Segmentation]:
        """Draw one segmentation an item. Raises `ValueError` if an item has none."""
        chart, shape = self._sums(keep=False).chart(), (*self.scores.shape[:2], 2)
        require_paths(chart.totals)
        device = "cpu" if generator is None else generator.device
        uniforms = torch.rand(shape, dtype=torch.float64, generator=generator, device=device)
        return self._placed(read_paths(self._inputs.arrays(), chart, uniforms.numpy(force=True)))

    @eager
    def constrain(self, allowed: Tensor) -> "SemiCRF":
        """The distribution over the segmentations that use only allowed segments.

        `allowed` is boolean, with the shape of `scores`; an axis of size 1 is broadcast.
        """
        check_mask("allowed", allowed, self.scores)
        scores = torch.where(allowed.to(self.scores.device), self.scores, -torch.inf)
        mask = torch.from_numpy(self._positions.kept)
        result = SemiCRF(scores, self.transitions, mask=mask, backend=self._backend_name)
        result._scheme = self._scheme
        return result

    @property
    def _inputs(self) -> KernelTensors:
        if self._tensors is None:
            with torch.inference_mode(False), torch.enable_grad():  # for a later gradient
                self._tensors = self._kernel_tensors()
        return self._tensors

    def _kernel_tensors(self) -> KernelTensors:
        scores = self._positions.pack(cast(self.scores, self._kernel_device, self._dtype))
        return KernelTensors(scores.contiguous(), self._kernel_transitions, self._positions.lengths)

    def _sums(self, *, keep: bool) -> TensorChart:
        if self._chart is None:
            with torch.inference_mode(False):  # a later gradient may need this chart
                self._chart = self._backend.forward(self._inputs, keep=keep)
        return self._chart

    def _segments(self, gold: Gold) -> Segments:
        return Segments.of_gold(gold, self._shape, self._positions, self._scheme)

    def _best(self) -> Paths:
        if self._paths is None:
            self._paths = self._best_paths()
        require_paths(self._paths.scores)
        return self._paths

    def _placed(self, paths: Paths) -> list[Segmentation]:
        if self._positions.order is not None:
            paths = paths._replace(segments=self._positions.placed_rows(*Segments.of_paths(paths)))
        return paths.tolist()

    def _best_paths(self) -> Paths:
        return self._backend.viterbi(self._inputs)

    def _log_partition(self, less: Segments | None) -> Tensor:
        sums = self._sums(keep=self._inputs.differentiable)
        return LogPartition.apply(*self._inputs, sums, self._backend, less)

    def _output(self, result: Tensor) -> Tensor:
        return cast(result, self._dtype, self._device)

    def _once(self, name: str, compute: Callable[[], Tensor]) -> Tensor:
        """Cache by grad mode, so that a look under `no_grad` does not cut a later gradient."""
        key = (name, torch.is_grad_enabled(), torch.is_inference_mode_enabled())
        if key not in self._results:
            self._results[key] = self._positions.unpack(self._output(compute()))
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


def require_paths(totals: Reals) -> None:
    """Raise `ValueError` for the first item whose best or summed score is not finite."""
    for item, total in enumerate(totals.tolist()):
        if math.isfinite(total):
            continue
        if math.isnan(total):
            raise ValueError(f"item {item} has NaN or +inf among its scores or the transitions")
        raise ValueError(
            f"item {item} has no legal segmentation: each one has a segment or a transition "
            "that scores -inf or is not allowed"
        )

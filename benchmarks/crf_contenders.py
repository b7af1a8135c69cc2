"""Each library's way to do the same jobs, on random float32 input in its own layout.

Making the input is not timed. Each library is imported only in the process that runs it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor

GRADIENT, LOSS, BEST = "partition and gradient", "loss and gradient", "best path"
Jobs = dict[str, Callable[[], Any]]


class Shape(NamedTuple):
    batch: int
    length: int
    width: int
    labels: int

    def __str__(self) -> str:
        return ", ".join(f"{name} {size:,}" for name, size in self._asdict().items())


def _leaf(*shape: int) -> Tensor:
    return torch.randn(shape, requires_grad=True)


def _gradient(value: Tensor, *leaves: Tensor) -> tuple[Tensor, ...]:
    return torch.autograd.grad(value.sum(), leaves)


def _gold(shape: Shape) -> list[list[tuple[int, int, int]]]:
    """The most segments that there can be, which is the most work for a loss."""
    return [[(i, i + 1, i % shape.labels) for i in range(shape.length)]] * shape.batch


def spanwise(shape: Shape, backend: str = "numba") -> Jobs:
    from spanwise.crf import SemiCRF

    leaves = _leaf(*shape), _leaf(shape.labels, shape.labels)
    gold = _gold(shape)
    return {
        GRADIENT: lambda: _gradient(SemiCRF(*leaves, backend=backend).log_partition, *leaves),
        BEST: lambda: SemiCRF(*leaves, backend=backend).mode,
        LOSS: lambda: _gradient(SemiCRF(*leaves, backend=backend).log_prob(gold), *leaves),
        "entropy": lambda: SemiCRF(*leaves, backend=backend).entropy(),
        "marginals": lambda: SemiCRF(*leaves, backend=backend).marginals,
    }


def spanwise_layer(shape: Shape, backend: str = "numba") -> Jobs:
    """From one vector a position, as pytorch-crf and flash-semicrf start, but projected."""
    from spanwise.crf import SemiCRFLayer

    layer = SemiCRFLayer(shape.labels, shape.labels, shape.width, backend=backend)
    torch.nn.init.normal_(layer.transitions)
    gold = cache(lambda: _gold(shape))  # it would count towards the other jobs' memory
    states = _leaf(shape.batch, shape.length, shape.labels)
    return {
        GRADIENT: lambda: _gradient(layer(states).log_partition, states, *layer.parameters()),
        LOSS: lambda: _gradient(layer(states).log_prob(gold()), states, *layer.parameters()),
        BEST: torch.no_grad()(lambda: layer(states).mode),
    }


def plain_pass(shape: Shape) -> Jobs:
    """The least that any method must do: read each score, and for a gradient write one."""
    scores = torch.randn(shape)
    return {GRADIENT: lambda: scores + 1.0, BEST: scores.sum}


def pytorch_crf(shape: Shape) -> Jobs:
    """A linear chain over BIO tags: one of the labels is O, and each other has two tags."""
    from torchcrf import CRF

    crf = CRF(2 * shape.labels - 1)
    emissions = _leaf(shape.length, shape.batch, crf.num_tags)
    mask = torch.ones(shape.length, shape.batch, dtype=torch.bool)
    tags = torch.randint(crf.num_tags, mask.shape)
    leaves = emissions, *crf.parameters()
    return {
        GRADIENT: lambda: _gradient(crf._compute_normalizer(emissions, mask), *leaves),
        LOSS: lambda: _gradient(crf(emissions, tags, mask), *leaves),
        BEST: torch.no_grad()(lambda: crf.decode(emissions, mask)),
    }


def flash_semicrf(shape: Shape) -> Jobs:
    """The streaming back end, which never builds the segment scores."""
    from flash_semicrf import SemiMarkovCRFHead
    from flash_semicrf.streaming import semi_crf_streaming_forward as partition

    batch, length, width, labels = shape
    emissions, lengths = torch.randn(batch, length + 1, labels), torch.full((batch,), length)
    leaves = emissions.cumsum(1).requires_grad_(), _leaf(labels, labels), _leaf(width, labels)
    head = SemiMarkovCRFHead(labels, width)
    return {
        GRADIENT: lambda: _gradient(partition(*leaves, lengths, width), *leaves),
        BEST: torch.no_grad()(lambda: head.decode_with_traceback(emissions[:, 1:], lengths)),
    }


def torch_struct(shape: Shape) -> Jobs:
    from torch_struct import SemiMarkovCRF

    edges = _leaf(shape.batch, shape.length, shape.width + 1, shape.labels, shape.labels)
    return {
        GRADIENT: lambda: _gradient(SemiMarkovCRF(edges).partition, edges),
        BEST: lambda: SemiMarkovCRF(edges).argmax,
    }


CONTENDERS: dict[str, Callable[[Shape], Jobs]] = {
    "one plain pass": plain_pass,
    "Spanwise": spanwise,
    "Spanwise layer": spanwise_layer,
    "pytorch-crf": pytorch_crf,
    "flash-semicrf": flash_semicrf,
    "torch-struct": torch_struct,
}

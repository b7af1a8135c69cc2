"""Checks of the arguments that the distributions have in common."""

import struct
from collections.abc import Sequence
from itertools import chain, starmap

import numpy as np
import torch
from torch import Tensor

from spanwise.jit.arrays import Array, Indices

Lengths = Tensor | Sequence[int] | Indices


def _describe(value: object) -> str:
    return f"a tensor of {value.dtype}" if isinstance(value, Tensor) else type(value).__name__


def check_floats(name: str, value: Tensor) -> None:
    if not isinstance(value, Tensor) or not value.is_floating_point():
        raise TypeError(f"{name} must be a floating-point tensor, but is {_describe(value)}")


def cast(tensor: Tensor, *targets: torch.device | torch.dtype) -> Tensor:
    """`tensor.to` each target in turn, but with no call, which takes microseconds, if it is so."""
    for target in targets:
        if target not in (tensor.dtype, tensor.device):
            tensor = tensor.to(target)
    return tensor


def as_array(value: object) -> Array:
    """A tensor from any device, an array or nested lists, as an array."""
    if not isinstance(value, Tensor):
        return np.asarray(value)
    return (value.float() if value.dtype == torch.bfloat16 else value).numpy(force=True)


def read_lengths(lengths: Lengths | None, scores: Tensor) -> Indices:
    """A copy of the lengths as an array; for None, the full length of each item of `scores`."""
    if lengths is None:
        return np.full(scores.shape[:1], scores.shape[1] if scores.ndim > 1 else 0, np.int64)
    sizes = as_array(lengths)
    if sizes.ndim == 2:
        raise TypeError(
            "lengths must have one number an item. SemiCRF and SemiCRFLayer take a mask as mask=."
        )
    if sizes.size and sizes.dtype.kind not in "iu":
        raise TypeError(f"lengths must be integers, not {sizes.dtype}")
    return sizes.astype(np.int64)


def read_rows(gold: Sequence[Sequence[tuple[int, int, int]]]) -> Indices:
    """[M, 3] The `(start, end, label)` of all items, one item after another."""
    try:
        packed = b"".join(starmap(struct.Struct("3q").pack, chain.from_iterable(gold)))
    except (TypeError, struct.error) as error:
        message = "gold must hold, for each item, a list of (start, end, label) integers"
        raise ValueError(message) from error
    return np.frombuffer(bytearray(packed), np.int64).reshape(-1, 3)


def check_mask(name: str, mask: Tensor, scores: Tensor) -> None:
    """It must be boolean, with the shape of `scores` but for axes of size 1."""
    if not isinstance(mask, Tensor) or mask.dtype != torch.bool:
        raise TypeError(f"{name} must be a boolean tensor, but is {_describe(mask)}")
    sizes = zip(mask.shape, scores.shape, strict=False)
    if mask.ndim != 4 or any(size not in (1, wanted) for size, wanted in sizes):
        raise ValueError(
            f"{name} must have the shape of scores, {list(scores.shape)}, "
            f"but has {list(mask.shape)}"
        )

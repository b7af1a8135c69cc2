"""Inference for segment scores that are sums over positions, with no [B, N, W, C] array.

    parts       [B, N, 3, C]  a position's score as a segment's FIRST, as its LAST, and INSIDE it
    width_bias  [W, C]

    scores[b, i, w, c] = parts[b, i, FIRST, c] + parts[b, i + w, LAST, c]
                         + sum(parts[b, i : i + w + 1, INSIDE, c]) + width_bias[w, c]

The kernels keep a [W, C] table of the segments that are open at the current position, by their
width so far, and update it with one vector a position. Beside the dense kernels, that saves 35% of
`SemiCRFLayer`'s loss and gradient and 41% of its `mode`, at [32, 128, 8, 10] on one core.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from spanwise.dp.semimarkov.arguments import run_over_batch
from spanwise.jit.arrays import Indices, Mask, Reals

FIRST, LAST, INSIDE = range(3)


class FactorisedArguments(NamedTuple):
    """A stretch of N positions of a batch, checked and C-ordered."""

    parts: Reals  # [B, N, 3, C] float32 or float64
    width_bias: Reals  # [W, C] float64
    transitions: Reals  # [C, C] float64, or [0, 0] for none
    lengths: Indices  # [B] counted from the stretch's start, so possibly negative or above N
    threads: int

    def run(self, kernel: Callable[..., None], *arguments: Any, cheap: bool = False) -> None:
        """Call a kernel over all items, as `KernelArguments.run` does."""
        widths, labels = self.width_bias.shape
        cells = (widths + len(self.transitions)) * max(labels, 16) // (16 if cheap else 4)
        run_over_batch(kernel, self, arguments, self.parts.shape[1], cells)


class Prefixes(NamedTuple):
    """What the forward pass carries from one stretch to the next. Labels are padded to L."""

    open: Reals  # [B, W, L] prefixes that stop inside a segment, by its width so far less 1
    entering: Reals  # [B, L] prefixes of whole segments, with the transition into each label
    scales: Reals  # [B, 3] see `factorised_scaled`


class Suffixes(NamedTuple):
    """What the backward pass carries from one stretch to the one before."""

    open: Reals  # [B, W + 1, L] suffixes that begin inside a segment, by its positions to come
    starting: Reals  # [B, 1, L] suffixes that begin with a segment of each label
    continuing: Reals  # [B, L] the probability that a segment of each label crosses the boundary


class Sums(NamedTuple):
    """The log partition and its gradients for each item, filled as the passes go."""

    totals: Reals  # [B]
    widths: Reals  # [B, W, C] the expected number of segments of each width and label
    transitions: Reals  # [B, C, C] the expected uses of each transition, or [B, 0, 0]
    unsafe: Mask  # [B] the items that scaled probabilities cannot vouch for

"""The log partition of factorised scores and its gradient, a stretch of positions at a time.

The forward pass keeps only a checkpoint at the start of each stretch, and is repeated within a
stretch for its backward pass. So a long input's scores need not all exist at once.
"""

from collections.abc import Callable

import numpy as np

from spanwise.dp.semimarkov import factorised_logs, factorised_scaled
from spanwise.dp.semimarkov.factorised import FactorisedArguments, Prefixes, Suffixes, Sums
from spanwise.dp.semimarkov.gold import subtract_parts, subtract_rest
from spanwise.jit.arrays import Indices, Mask, Reals
from spanwise.jit.lanes import LANES

STRETCH = 2048


Read = Callable[[int], FactorisedArguments]
Write = Callable[[int, Reals], None]
Gold = tuple[Indices, Indices]  # see `gold`


def differentiate(read: Read, write: Write, positions: int, gold: Gold | None) -> Sums:
    """The log partition of each item, less the score of any `gold`, and its gradients.

    `read(start)` gives the `STRETCH` positions from `start` on, or as many as there are.
    `write(start, gradient)` is called for each stretch, from the last to the first. If some item
    has to be redone in log space, all stretches are read and written once more.
    """
    sums = _attempt(read, write, positions, gold, None)
    return _attempt(read, write, positions, gold, sums.unsafe) if sums.unsafe.any() else sums


def _attempt(
    read: Read, write: Write, positions: int, gold: Gold | None, in_logs: Mask | None
) -> Sums:
    given = read(0)
    items, gold_scores = len(given.parts), np.zeros(len(given.parts))
    passes = [_Passes(factorised_scaled.sweep, given, np.zeros(items, np.bool_), 0.0, 1.0)]
    if in_logs is not None:
        passes.append(_Passes(factorised_logs.sweep, given, in_logs, -np.inf, 0.0))
    starts = range(0, max(positions, 1), STRETCH)
    for start in starts[1:]:
        for each in passes:
            each.advance(given)
        given = read(start)
    for start in reversed(starts):
        given = given if start == starts[-1] else read(start)
        marginals = np.empty_like(given.parts)
        for each in passes:
            each.retreat(given, marginals)
        if gold is not None:
            subtract_parts(*gold, start, given.parts, marginals, gold_scores)
        write(start, marginals)
    if in_logs is not None:
        for scaled, logs in zip(passes[0].sums, passes[1].sums, strict=True):
            scaled[in_logs] = logs[in_logs]
    if gold is not None:
        subtract_rest(*gold, given, gold_scores, passes[0].sums)
    return passes[0].sums


class _Passes:
    """The state of one kernel's two passes. `zero` and `one` are those weights in its terms."""

    def __init__(
        self,
        sweep: Callable[..., None],
        given: FactorisedArguments,
        unsafe: Mask,
        zero: float,
        one: float,
    ) -> None:
        items, (widths, labels) = len(given.parts), given.width_bias.shape
        size = labels + -labels % LANES
        counts = np.zeros((items, widths, labels)), np.zeros((items, *given.transitions.shape))
        self.sums, self._sweep = Sums(np.zeros(items), *counts, unsafe), sweep
        opened, entering = np.full((items, widths, size), zero), np.full((items, size), one)
        self._checkpoints = [Prefixes(opened, entering, np.zeros((items, 3)))]
        ahead, starting = np.full((items, widths + 1, size), zero), np.full((items, 1, size), zero)
        self._suffixes = Suffixes(ahead, starting, np.zeros((items, size)))

    def advance(self, given: FactorisedArguments) -> None:
        self._checkpoints.append(Prefixes(*map(np.copy, self._checkpoints[-1])))
        given.run(self._sweep, self._checkpoints[-1], self._suffixes, self.sums, given.parts[:0])

    def retreat(self, given: FactorisedArguments, marginals: Reals) -> None:
        given.run(self._sweep, self._checkpoints.pop(), self._suffixes, self.sums, marginals)

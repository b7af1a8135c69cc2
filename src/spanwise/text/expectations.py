"""A distribution over a sentence's segmentations, as far as a first-order model can learn it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Expectations(NamedTuple):
    """How often each segment, and each pair of adjacent labels, is expected. Rows may repeat."""

    segments: NDArray[np.float32]  # [M, 4]: start, end, label, probability
    steps: NDArray[np.float32]  # [K, 3]: previous label, label, count

    @classmethod
    def certain(cls, path: Sequence[tuple[int, int, int]]) -> Self:
        """Those of a single segmentation, or of several layers that stand end to end."""
        steps = [(left[2], right[2], 1) for left, right in pairwise(path) if right[0]]
        return cls(
            np.array([(*segment, 1) for segment in path], np.float32),
            np.array(steps, np.float32).reshape(-1, 3),
        )

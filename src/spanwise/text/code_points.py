"""A text as an array of code points, and properties of characters looked up a text at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spanwise.jit.arrays import Array

Points = NDArray[np.uint32]

_CODE_POINTS = 0x110000


def code_points(text: str) -> Points:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


class PointTable:
    """A function of a character, remembered as characters are met. Threads may share it."""

    def __init__(self, function: Callable[[str], Any], dtype: type, *shape: int) -> None:
        self._function = function
        self.values: Array = np.zeros((_CODE_POINTS, *shape), dtype)
        self.known = np.zeros(_CODE_POINTS, np.bool_)

    def __getitem__(self, points: Points) -> Array:
        self.learn(points)
        return self.values.take(points, axis=0)

    def learn(self, points: Points) -> None:
        """Make sure that ``values`` has these points."""
        known = self.known.take(points)
        if not known.all():
            new = list(set(points[~known].tolist()))
            self.values[new] = [self._function(chr(point)) for point in new]
            self.known[new] = True

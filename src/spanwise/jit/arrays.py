"""The names of NumPy array types, for annotations."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
"""Arrays by name, as a graph takes and gives them and as a file stores them."""

Mask = NDArray[np.bool_]
Indices = NDArray[np.int64]
Ids = NDArray[np.int32]
"""Numbers of things, or other integers, in half the room of ``Indices``."""

Singles = NDArray[np.float32]
Doubles = NDArray[np.float64]
Reals = NDArray[np.floating[Any]]
"""Either ``Singles`` or ``Doubles``."""

"""The names of the shapes that numbers come in."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Span = tuple[int, int]  # of characters: the first, and the one after the last

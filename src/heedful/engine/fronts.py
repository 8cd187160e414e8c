"""heedful/nn/fronts.py on the kernels, for one source at a time."""

import numpy as np

from heedful.core.arrays import Floats
from heedful.engine.linear import Linear, Parts


class Patches:
    def __init__(self, parts: Parts) -> None:
        self.projection, self.class_token = Linear(parts, "front.projection"), parts.packed["front.class_token"]

    def __call__(self, patches: Floats) -> Floats:
        return np.vstack([self.class_token, self.projection(patches)])


class Frames:
    def __init__(self, parts: Parts) -> None:
        self.first, self.second = Linear(parts, "front.first", "gelu"), Linear(parts, "front.second", "gelu")

    def __call__(self, x: Floats) -> Floats:
        for convolution, stride in (self.first, 1), (self.second, 2):
            padded = np.pad(x, [(1, 1), (0, 0)])
            x = convolution(np.hstack([padded[n : n + len(x) : stride] for n in range(3)]))
        return x


FRONTS: dict[str, type[Patches | Frames]] = {"patches": Patches, "frames": Frames}

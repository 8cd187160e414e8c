"""What the engine's blocks are built from."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from heedful.core.arrays import Floats
from heedful.core.spec import Spec
from heedful.engine._kernels import Activation, Cpu, Write
from heedful.engine.packing import Packed, as_matrix

_NONE, _SET, _ADD, _MULTIPLY = Activation.none, Write.set, Write.add, Write.multiply


def new_rows(count: int, width: int) -> Floats:
    return np.empty((count, width), np.float32)


class Parts(NamedTuple):
    spec: Spec
    packed: Packed
    cpu: Cpu
    linears: list["Linear"]  # all that were built from these
    new_rows: Callable[[int, int], Floats] = new_rows


class Linear:
    def __init__(self, parts: Parts, name: str, activation: str = "none") -> None:
        parts.linears.append(self)
        self.name, self.new_rows = name, parts.new_rows
        self.kernel: Callable[..., None] = parts.cpu.linear
        self.matrix = as_matrix(parts.packed, f"{name}.")
        self.outputs = int(parts.packed[f"{name}.shape"][0])
        self.activation = Activation[activation]

    def __call__(self, x: Floats) -> Floats:
        out = self.new_rows(len(x), self.outputs)
        self.kernel(x, self.matrix, out, self.activation, _SET)
        return out

    def add(self, x: Floats, to: Floats) -> None:
        self.kernel(x, self.matrix, to, _NONE, _ADD)

    def multiply(self, x: Floats, into: Floats) -> None:
        self.kernel(x, self.matrix, into, _NONE, _MULTIPLY)

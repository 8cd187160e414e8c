"""heedful/nn/recurrence.py on the kernels."""

from heedful.core.arrays import Floats
from heedful.engine.cells import Sight
from heedful.engine.linear import Linear, Parts


class SSRU:
    def __init__(self, parts: Parts, name: str) -> None:
        self.cpu, self.candidate_forget = parts.cpu, Linear(parts, f"{name}.candidate_forget")

    def __call__(self, x: Floats, state: Floats, sight: Sight, add_to: Floats) -> None:
        """`state` is the cell of each sequence among the rows, [sequences, d_model], and is moved on in place."""
        self.cpu.recur(self.candidate_forget(x), state, sight.sequences, add_to)

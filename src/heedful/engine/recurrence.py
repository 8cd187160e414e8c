"""heedful/nn/recurrence.py on the kernels."""

from itertools import pairwise

import numpy as np

from heedful.core.arrays import Floats
from heedful.engine.cells import Sight
from heedful.engine.linear import Linear, Parts


class SSRU:
    def __init__(self, parts: Parts, name: str) -> None:
        self.width = parts.spec.d_model
        self.candidate_forget = Linear(parts, f"{name}.candidate_forget")

    def __call__(self, x: Floats, state: Floats, sight: Sight, add_to: Floats) -> None:
        """`state` is the cell of each sequence among the rows, [sequences, d_model], and is moved on in place."""
        projected = self.candidate_forget(x)
        candidates, gates = projected[:, : self.width], _sigmoid(projected[:, self.width :])
        if len(state) == len(x):  # a step: all sequences at once
            add_to += _advance(state, candidates, gates)
            return
        for cell, (first, last) in zip(state, pairwise([*sight.starts(), len(x)]), strict=True):
            for row in range(first, last):
                add_to[row] += _advance(cell, candidates[row], gates[row])


def _advance(cell: Floats, candidate: Floats, gate: Floats) -> Floats:
    cell -= candidate
    cell *= gate
    cell += candidate
    return np.maximum(cell, 0)


def _sigmoid(x: Floats) -> Floats:
    """By way of float64, since the last bit of NumPy's float32 exp depends on the CPU."""
    return np.divide(1, 1 + np.exp(np.minimum(-x, 80), dtype=np.float64).astype(np.float32), dtype=np.float32)

"""The Simpler Simple Recurrent Unit (Kim et al. 2019), which fast decoders have in place of self-attention."""

from typing import Protocol

import torch
from torch import Tensor, nn


class State(Protocol):
    """Outlives one call. The caller owns it."""

    past: Tensor  # the last cell: [batch, 1, d_model]


class SSRU(nn.Module):
    """f = sigmoid(x W_f + b_f), and c = f c + (1 - f) x W from c = 0. Gives max(0, c) at each position."""

    def __init__(self, d_model: int) -> None:
        super().__init__()
        self.candidate = nn.Linear(d_model, d_model, bias=False)
        self.forget = nn.Linear(d_model, d_model)

    def forward(self, x: Tensor, state: State | None = None) -> Tensor:  # [batch, length, d_model]
        # Neither product needs the cell, so only one elementwise step is left to take position by position.
        candidates, gates = self.candidate(x).to(x.dtype), self.forget(x).to(x.dtype).sigmoid()
        cells = [state.past if state else torch.zeros_like(x[:, :1])]
        for candidate, gate in zip(candidates.split(1, 1), gates.split(1, 1), strict=True):
            cells.append(candidate.lerp(cells[-1], gate))
        if state:
            state.past = cells[-1]
        return torch.cat(cells[1:], 1).relu()

"""Dropout whose masks follow from a seed, and that costs a CPU almost nothing."""

import random

import torch
from torch import Tensor, nn
from torch.nn import functional

POOL = 1 << 21


class SharedDropout(nn.Module):
    """Takes the place of every nn.Dropout in a model.

    Drawing a mask takes a CPU longer than the layer that it follows, so there a mask is a random slice of one pool.
    """

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.share = 0.0
        self._pools: dict[tuple[int, torch.dtype], Tensor] = {}
        self._random = random.Random()
        for module in list(model.modules()):
            for name, child in module.named_children():
                if isinstance(child, nn.Dropout):
                    setattr(module, name, self)

    def prepare(self, share: float, seed: int, device: torch.device) -> None:
        if share != self.share:
            self.share, self._pools = share, {}
        self._random.seed(seed)
        if device.type != "cpu":
            torch.manual_seed(seed)

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.share:
            return x
        if not x.is_cpu:
            return functional.dropout(x, self.share)
        size = max(POOL, 2 << x.numel().bit_length())
        if (size, x.dtype) not in self._pools:
            kept = torch.rand(size, generator=torch.Generator().manual_seed(size)) >= self.share
            self._pools[size, x.dtype] = (kept / (1 - self.share)).to(x.dtype)
        start = self._random.randrange(size - x.numel())
        return x * self._pools[size, x.dtype][start : start + x.numel()].view(x.shape)

"""Section 3.5: positional encoding, and what later models use in its place."""

import torch
from torch import Tensor, nn

from heedful.core.spec import Spec, bucket_of_each_distance


def sinusoids(positions: Tensor, d_model: int, base: float = 10000) -> Tensor:
    """PE(pos, 2i) = sin(pos / 10000^(2i / d_model)), and PE(pos, 2i + 1) is the cosine. Gives [..., d_model]."""
    two_i = torch.arange(0, d_model, 2, dtype=torch.float64)
    angles = positions.cpu()[..., None] / base ** (two_i / d_model)  # on the CPU, which always has float64
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)[..., :d_model].float().to(positions.device)


def rotated(query: Tensor, key: Tensor, base: float) -> tuple[Tensor, Tensor]:
    """Turns each pair of dimensions by its sinusoid's angle. The queries stand where the last keys do."""
    table = sinusoids(torch.arange(key.size(-2), device=key.device), key.size(-1), base)

    def turned(x: Tensor) -> Tensor:
        (sin, cos), (a, b) = (each.unflatten(-1, (-1, 2)).unbind(-1) for each in (table[-x.size(-2) :], x))
        return torch.stack([a * cos - b * sin, a * sin + b * cos], -1).flatten(-2).to(x.dtype)

    return turned(query), turned(key)


class RelativeBias(nn.Module):
    """A learnt number for each head and bucket of distances, added to the attention scores."""

    buckets: Tensor

    def __init__(self, spec: Spec, causal: bool) -> None:
        super().__init__()
        self.reach = spec.relative_reach
        self.weight = nn.Parameter(torch.zeros(spec.relative_buckets, spec.heads))
        self.register_buffer("buckets", torch.tensor(bucket_of_each_distance(spec, causal)), persistent=False)

    def forward(self, distances: Tensor) -> Tensor:  # [...] to [heads, ...]
        return self.weight[self.buckets[distances.clamp(-self.reach, self.reach) + self.reach]].movedim(-1, 0)

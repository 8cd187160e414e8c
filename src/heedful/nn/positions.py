"""Section 3.5: positional encoding, and the relative bias that T5 uses in its place."""

import torch
from torch import Tensor, nn

from heedful.spec import Spec, bucket_of_each_distance


def sinusoids(positions: Tensor, d_model: int) -> Tensor:
    """PE(pos, 2i) = sin(pos / 10000^(2i / d_model)), and PE(pos, 2i + 1) is the cosine. Gives [..., d_model]."""
    two_i = torch.arange(0, d_model, 2, dtype=torch.float64)
    angles = positions.cpu()[..., None] / 10000 ** (two_i / d_model)  # on the CPU, which always has float64
    return torch.stack([angles.sin(), angles.cos()], -1).flatten(-2)[..., :d_model].float().to(positions.device)


class RelativeBias(nn.Module):
    """A learnt number for each head and bucket of distances, added to the attention scores."""

    buckets: Tensor

    def __init__(self, spec: Spec, causal: bool) -> None:
        super().__init__()
        self.reach = spec.relative_reach
        self.weight = nn.Parameter(torch.zeros(spec.relative_buckets, spec.heads))
        self.register_buffer("buckets", torch.tensor(bucket_of_each_distance(spec, causal)), persistent=False)

    def forward(self, distances: Tensor) -> Tensor:  # [batch, queries, keys] to [batch, heads, queries, keys]
        return self.weight[self.buckets[distances.clamp(-self.reach, self.reach) + self.reach]].permute(0, 3, 1, 2)

"""Self-attention after the paper: rotary positions, a sliding window, and linear attention.

The queries are the last of the keys: all of them in a full pass, the newest in a decoder's step.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from heedful.core.spec import LINEAR_CHUNK, Spec
from heedful.nn.attention import MultiHeadAttention, scaled_dot_product_attention
from heedful.nn.positions import rotated


class RotaryAttention(MultiHeadAttention):
    """Queries and keys are turned by their positions, so their product knows their distance (Su et al. 2021)."""

    def __init__(self, *sizes: Any, rotary_base: float, **options: Any) -> None:
        super().__init__(*sizes, **options)
        self.rotary_base = rotary_base

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None) -> Tensor:
        return super().attend(*rotated(query, key, self.rotary_base), value, mask, bias)


class WindowAttention(MultiHeadAttention):
    """Section 4's restricted self-attention: a query sees the keys that are nearer than `window`.

    `mask` is [batch, 1, 1, keys], and `bias` is [heads, 2 * window - 1], by the key's position minus the query's.
    """

    def __init__(
        self, *sizes: Any, window: int, causal: bool = False, rotary_base: float | None = None, **options: Any
    ) -> None:
        super().__init__(*sizes, **options)
        self.window, self.causal, self.rotary_base = window, causal, rotary_base

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None) -> Tensor:
        if self.rotary_base:
            query, key = rotated(query, key, self.rotary_base)
        queries, keys = query.size(-2), key.size(-2)
        behind = min(self.window, keys) - 1
        ahead, block = 0 if self.causal else behind, min(behind + 1, queries)
        spare, span = -queries % block, behind + block + ahead

        def spans(x: Tensor) -> Tensor:  # the keys around each block of queries: [..., blocks, span, width]
            return functional.pad(x, (0, 0, behind - (keys - queries), ahead + spare)).unfold(-2, span, block).mT

        places = torch.arange(span, device=query.device)
        distances = places - behind - places[:block, None]  # [block, span]
        real = key.new_ones(keys, 1, dtype=torch.bool) if mask is None else mask.mT
        near = spans(real).mT & (distances >= -behind) & (distances <= ahead)
        if bias is not None:
            bias = bias[:, None, distances.clamp(-behind, behind) + self.window - 1]
        blocks = functional.pad(query, (0, 0, 0, spare)).unflatten(-2, (-1, block))
        heads, _ = scaled_dot_product_attention(blocks, spans(key), spans(value), near, bias=bias, scale=self.scale)
        return heads.flatten(-3, -2)[..., :queries, :]


class LinearAttention(MultiHeadAttention):
    """φ(Q) (φ(K)ᵀ V) / φ(Q) Σφ(K), with φ = elu + 1 in place of the softmax (Katharopoulos et al. 2020).

    `mask` is [batch, 1, 1, keys].
    """

    def __init__(self, *sizes: Any, causal: bool = False, **options: Any) -> None:
        super().__init__(*sizes, **options)
        self.causal = causal

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None) -> Tensor:
        return self.carry_on(query, key, value, mask)[0]

    def carry_on(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None, sums: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Also gives Σφ(k)ᵀ[v, 1], which is all that a later token needs of these: [batch, heads, d_k, d_v + 1]."""
        query, key = functional.elu(query) + 1, functional.elu(key) + 1
        key, value = key if mask is None else key * mask.mT, functional.pad(value, (0, 1), value=1.0)
        if sums is None:
            sums = key.new_zeros(*key.shape[:-2], key.size(-1), value.size(-1))
        if self.causal:
            chunks = []
            for q, k, v in zip(*(x.split(LINEAR_CHUNK, -2) for x in (query, key, value)), strict=True):
                chunks.append(q @ sums + (q @ k.mT).tril() @ v)  # earlier chunks, and this one
                sums = sums + k.mT @ v
            mixed = torch.cat(chunks, -2)
        else:
            sums = sums + key.mT @ value
            mixed = query @ sums
        return mixed[..., :-1] / mixed[..., -1:].clamp(min=1e-6), sums


def self_attention(spec: Spec, causal: bool) -> MultiHeadAttention:
    """Full attention is made causal by its mask. The others never build one of queries by keys."""
    rotary_base = spec.rotary_base if spec.positions == "rotary" else None
    if spec.attention == "window":
        return WindowAttention.of(spec, window=spec.window, causal=causal, rotary_base=rotary_base)
    if spec.attention == "linear":
        return LinearAttention.of(spec, causal=causal)
    return RotaryAttention.of(spec, rotary_base=rotary_base) if rotary_base else MultiHeadAttention.of(spec)

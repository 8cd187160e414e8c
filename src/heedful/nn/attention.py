"""Section 3.2: attention."""

import math
from typing import Any, Protocol, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.core.spec import Spec


def scaled_dot_product_attention(
    query: Tensor,  # [..., queries, d_k]
    key: Tensor,  # [..., keys, d_k]
    value: Tensor,  # [..., keys, d_v]
    mask: Tensor | None = None,  # [..., queries, keys], True where a query may look
    *,
    bias: Tensor | None = None,
    scale: float | None = None,
) -> tuple[Tensor, Tensor]:
    """Equation 1: softmax(QKᵀ / √d_k) V, and the softmax itself. A query that may look nowhere gets zeros."""
    scores = query @ key.mT * (1 / math.sqrt(query.size(-1)) if scale is None else scale)
    if bias is not None:
        scores = scores + bias
    if mask is None:
        weights = scores.softmax(-1)
    else:
        # With -inf, a fully masked row would be 0/0, forward and backward.
        weights = scores.masked_fill(~mask, torch.finfo(scores.dtype).min).softmax(-1) * mask
    return weights @ value, weights


class Cache(Protocol):
    """Attends in a module's place, to use keys and values that outlive one call. The caller owns it."""

    def attend(
        self, attention: "MultiHeadAttention", query: Tensor, memory: Tensor, mask: Tensor | None, bias: Tensor | None
    ) -> Tensor: ...


class MultiHeadAttention(nn.Module):
    """Section 3.2.2: Concat(head_1 ... head_h) W^O, where head_i = Attention(Q W_i^Q, K W_i^K, V W_i^V)."""

    def __init__(
        self,
        d_model: int,
        heads: int,
        d_k: int | None = None,
        d_v: int | None = None,
        *,
        bias: bool = False,
        scaled: bool = True,
        kv_heads: int | None = None,  # if set, groups of heads share their keys and values
    ) -> None:
        super().__init__()
        if (d_k is None or d_v is None) and d_model % heads:
            raise ValueError(f"{heads} heads do not divide d_model {d_model}, so give d_k and d_v")
        d_k, d_v = d_k or d_model // heads, d_v or d_model // heads
        self.heads, self.kv_heads = heads, kv_heads or heads
        self.scale = 1 / math.sqrt(d_k) if scaled else 1.0
        self.query = nn.Linear(d_model, heads * d_k, bias)
        self.key = nn.Linear(d_model, self.kv_heads * d_k, bias)
        self.value = nn.Linear(d_model, self.kv_heads * d_v, bias)
        self.output = nn.Linear(heads * d_v, d_model, bias)

    @classmethod
    def of(cls, spec: Spec, **options: Any) -> Self:
        options |= {"bias": spec.attention_bias, "scaled": spec.scale_attention, "kv_heads": spec.kv_heads}
        return cls(spec.d_model, spec.heads, spec.d_k, spec.d_v, **options)

    def forward(
        self,
        x: Tensor,  # [batch, queries, d_model]
        memory: Tensor | None = None,  # [batch, keys, d_model]. If left out, x attends to itself
        mask: Tensor | None = None,  # broadcasts to [batch, heads, queries, keys]
        *,
        bias: Tensor | None = None,
        cache: Cache | None = None,
    ) -> Tensor:
        memory = x if memory is None else memory
        query = self._split(self.query(x))
        if cache:
            heads = cache.attend(self, query, memory, mask, bias)
        else:
            heads = self.attend(query, *self.keys_and_values(memory), mask, bias)
        return self.output(heads.transpose(-3, -2).flatten(-2))

    def keys_and_values(self, memory: Tensor) -> tuple[Tensor, Tensor]:
        return self._split(self.key(memory), self.kv_heads), self._split(self.value(memory), self.kv_heads)

    def attend(self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None) -> Tensor:
        if query.is_cuda:
            return _fused_attention(query, key, value, mask, bias, self.scale)
        return scaled_dot_product_attention(query, key, value, mask, bias=bias, scale=self.scale)[0]

    def _split(self, x: Tensor, heads: int | None = None) -> Tensor:
        x = x.unflatten(-1, (heads or self.heads, -1)).transpose(-3, -2)  # [batch, heads, length, d_k or d_v]
        return x if x.size(-3) == self.heads else x.repeat_interleave(self.heads // x.size(-3), -3)


def _fused_attention(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, bias: Tensor | None, scale: float
) -> Tensor:
    """Equation 1 by PyTorch's fused kernels, which never store the weights."""
    if mask is None:
        return functional.scaled_dot_product_attention(query, key, value, bias, scale=scale)
    blind = ~mask.any(-1, keepdim=True)  # kernels differ in what they give a fully masked row
    allowed = mask | blind if bias is None else bias.to(query.dtype).where(mask | blind, -math.inf)
    return functional.scaled_dot_product_attention(query, key, value, allowed, scale=scale).masked_fill(blind, 0)

"""Section 3: the model of Figure 1. With the spec's defaults, every option here takes the paper's side."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.nn.attention import Cache, MultiHeadAttention
from heedful.nn.positions import RelativeBias, sinusoids
from heedful.spec import PRESETS, Spec

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
    "gelu_tanh": partial(functional.gelu, approximate="tanh"),
    "swish": functional.silu,
}


class Norm(nn.Module):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.epsilon = spec.norm_epsilon
        self.weight = nn.Parameter(torch.ones(spec.d_model))
        self.bias = nn.Parameter(torch.zeros(spec.d_model)) if spec.norm == "layer" else None

    def forward(self, x: Tensor) -> Tensor:
        if self.bias is None:
            return functional.rms_norm(x, self.weight.shape, self.weight, self.epsilon)
        return functional.layer_norm(x, self.weight.shape, self.weight, self.bias, self.epsilon)


class AddAndNorm(Norm):
    """Sections 3.1 and 5.4: LayerNorm(x + Dropout(Sublayer(x)))."""

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        self.norm_first = spec.norm_first
        self.dropout = nn.Dropout(spec.dropout)

    def around(self, sublayer: nn.Module, x: Tensor, **arguments: Any) -> Tensor:
        if self.norm_first:
            return x + self.dropout(sublayer(self(x), **arguments))
        return self(x + self.dropout(sublayer(x, **arguments)))


class FeedForward(nn.Module):
    """Equation 2: max(0, x W_1 + b_1) W_2 + b_2."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.activation = ACTIVATIONS[spec.activation]
        self.inner = nn.Linear(spec.d_model, spec.d_ff, spec.feed_forward_bias)
        self.gated = nn.Linear(spec.d_model, spec.d_ff, spec.feed_forward_bias) if spec.gated else None
        self.outer = nn.Linear(spec.d_ff, spec.d_model, spec.feed_forward_bias)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.activation(self.inner(x))
        return self.outer(hidden * self.gated(x) if self.gated else hidden)


def _attention(spec: Spec) -> MultiHeadAttention:
    return MultiHeadAttention(
        spec.d_model, spec.heads, spec.d_k, spec.d_v, bias=spec.attention_bias, scaled=spec.scale_attention
    )


class EncoderLayer(nn.Module):
    """Section 3.1: self-attention, then a feed-forward network."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.self_attention, self.self_attention_norm = _attention(spec), AddAndNorm(spec)
        self.feed_forward, self.feed_forward_norm = FeedForward(spec), AddAndNorm(spec)

    def forward(
        self, x: Tensor, mask: Tensor | None = None, *, bias: Tensor | None = None, cache: Cache | None = None
    ) -> Tensor:
        x = self.self_attention_norm.around(self.self_attention, x, mask=mask, bias=bias, cache=cache)
        return self.feed_forward_norm.around(self.feed_forward, x)


class DecoderLayer(nn.Module):
    """Section 3.1: masked self-attention, attention over the encoder's output, then a feed-forward network."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.self_attention, self.self_attention_norm = _attention(spec), AddAndNorm(spec)
        self.cross_attention, self.cross_attention_norm = _attention(spec), AddAndNorm(spec)
        self.feed_forward, self.feed_forward_norm = FeedForward(spec), AddAndNorm(spec)

    def forward(
        self,
        x: Tensor,
        memory: Tensor | None,
        mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        *,
        bias: Tensor | None = None,
        caches: tuple[Cache, Cache] | None = None,
    ) -> Tensor:
        own, cross = caches or (None, None)
        x = self.self_attention_norm.around(self.self_attention, x, mask=mask, bias=bias, cache=own)
        x = self.cross_attention_norm.around(self.cross_attention, x, memory=memory, mask=memory_mask, cache=cross)
        return self.feed_forward_norm.around(self.feed_forward, x)


class Encoder(nn.Module):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.relative_bias = RelativeBias(spec, causal=False) if spec.positions == "relative" else None
        self.layers = nn.ModuleList(EncoderLayer(spec) for _ in range(spec.encoder_layers))
        self.norm = Norm(spec) if spec.norm_first else nn.Identity()

    def forward(self, x: Tensor, positions: Tensor, mask: Tensor | None, caches: Sequence[Cache] = ()) -> Tensor:
        bias = self.relative_bias(positions[:, None, :] - positions[:, :, None]) if self.relative_bias else None
        for n, layer in enumerate(self.layers):
            x = layer(x, mask, bias=bias, cache=caches[n] if caches else None)
        return self.norm(x)


class Decoder(nn.Module):
    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.relative_bias = RelativeBias(spec, causal=True) if spec.positions == "relative" else None
        self.layers = nn.ModuleList(DecoderLayer(spec) for _ in range(spec.decoder_layers))
        self.norm = Norm(spec) if spec.norm_first else nn.Identity()

    def forward(
        self,
        x: Tensor,  # [batch, queries, d_model]
        positions: Tensor,  # [batch or 1, queries]
        memory: Tensor | None,  # None if the caches hold its keys and values
        memory_mask: Tensor | None,
        caches: Sequence[tuple[Cache, Cache]] = (),
    ) -> Tensor:
        keys = int(positions.max()) + 1 if caches else x.size(1)
        distances = torch.arange(keys, device=x.device) - positions[:, :, None]  # [batch, queries, keys]
        mask = distances[:, None] <= 0  # section 3.2.3: no position sees a later one
        bias = self.relative_bias(distances) if self.relative_bias else None
        for n, layer in enumerate(self.layers):
            x = layer(x, memory, mask, memory_mask, bias=bias, caches=caches[n] if caches else None)
        return self.norm(x)


class Transformer(nn.Module):
    """Sentences are padded on the right. `target` is the decoder's input: the start token, then the translation."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        self.embedding = nn.Embedding(spec.vocab_size, spec.d_model)
        self.target_embedding = nn.Embedding(spec.output_size, spec.d_model) if spec.target_vocab_size else None
        self.dropout = nn.Dropout(spec.dropout)
        self.encoder = Encoder(spec)
        self.decoder = Decoder(spec)
        self.output = None if spec.tie_output else nn.Linear(spec.d_model, spec.output_size, bias=False)
        self.output_bias = nn.Parameter(torch.zeros(spec.output_size)) if spec.output_bias else None
        for module in self.modules():  # the paper does not say; this is what its authors' code did
            if isinstance(module, nn.Embedding):
                nn.init.normal_(module.weight, std=spec.d_model**-0.5)
            elif isinstance(module, nn.Linear):
                nn.init.xavier_uniform_(module.weight)
                if module.bias is not None:
                    nn.init.zeros_(module.bias)

    @classmethod
    def preset(cls, name: str, **changes: Any) -> Self:
        """`base` or `big` of Table 3, with any of the spec's fields changed."""
        if name not in PRESETS:
            raise ValueError(f"there is no preset {name!r}. There are {' and '.join(PRESETS)}")
        return cls(replace(PRESETS[name], **changes))

    def forward(self, source: Tensor, target: Tensor, source_lengths: Tensor | None = None) -> Tensor:
        """Logits for the token after each of `target`'s: [batch, target length, vocabulary]."""
        return self.logits(self.decode(target, self.encode(source, source_lengths), source_lengths))

    def encode(self, source: Tensor, source_lengths: Tensor | None = None) -> Tensor:
        positions = _positions(source)
        return self.encoder(self.embed(source, positions), positions, padding_mask(source_lengths, source.size(1)))

    def decode(self, target: Tensor, memory: Tensor, source_lengths: Tensor | None = None) -> Tensor:
        positions = _positions(target)
        x = self.embed(target, positions, target=True)
        return self.decoder(x, positions, memory, padding_mask(source_lengths, memory.size(1)))

    def embed(self, tokens: Tensor, positions: Tensor, *, target: bool = False) -> Tensor:
        """Sections 3.4, 3.5 and 5.4: Dropout(embedding · √d_model + positional encoding)."""
        x = (self.target_embedding if target and self.target_embedding else self.embedding)(tokens)
        if self.spec.scale_embeddings:
            x = x * math.sqrt(self.spec.d_model)
        if self.spec.positions == "sinusoidal":
            x = x + sinusoids(positions, self.spec.d_model).to(x.dtype)
        return self.dropout(x)

    @property
    def output_weight(self) -> Tensor:
        """Section 3.4: one matrix is both embeddings and the projection before the softmax."""
        return (self.output or self.target_embedding or self.embedding).weight

    def logits(self, x: Tensor) -> Tensor:
        if self.spec.scale_output:
            x = x / math.sqrt(self.spec.d_model)
        return functional.linear(x, self.output_weight, self.output_bias)


def _positions(tokens: Tensor) -> Tensor:
    return torch.arange(tokens.size(1), device=tokens.device)[None]


def padding_mask(lengths: Tensor | None, width: int) -> Tensor | None:
    if lengths is None:
        return None
    return (torch.arange(width, device=lengths.device) < lengths[:, None])[:, None, None]  # [batch, 1, 1, keys]

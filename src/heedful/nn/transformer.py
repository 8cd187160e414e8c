"""Section 3: the model of Figure 1. With the spec's defaults, every option here takes the paper's side."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from heedful.core.spec import PRESETS, Spec
from heedful.nn.attention import Cache, MultiHeadAttention
from heedful.nn.fronts import FRONTS
from heedful.nn.later_attention import self_attention
from heedful.nn.positions import RelativeBias, sinusoids
from heedful.nn.recurrence import SSRU, State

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


class EncoderLayer(nn.Module):
    """Section 3.1: self-attention, then a feed-forward network."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.self_attention, self.self_attention_norm = self_attention(spec, causal=False), AddAndNorm(spec)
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
        self.is_recurrent = spec.recurrent_decoder
        if self.is_recurrent:
            self.recurrence, self.recurrence_norm = SSRU(spec.d_model), AddAndNorm(spec)
        else:
            self.self_attention, self.self_attention_norm = self_attention(spec, causal=True), AddAndNorm(spec)
        self.has_source = spec.encoder_layers > 0
        if self.has_source:
            self.cross_attention, self.cross_attention_norm = MultiHeadAttention.of(spec), AddAndNorm(spec)
        self.feed_forward, self.feed_forward_norm = FeedForward(spec), AddAndNorm(spec)

    def forward(
        self,
        x: Tensor,
        memory: Tensor | None,
        mask: Tensor | None = None,
        memory_mask: Tensor | None = None,
        *,
        bias: Tensor | None = None,
        caches: tuple[Cache | State | None, Cache] | None = None,
    ) -> Tensor:
        own, cross = caches or (None, None)
        if self.is_recurrent:
            x = self.recurrence_norm.around(self.recurrence, x, state=own)
        else:
            x = self.self_attention_norm.around(self.self_attention, x, mask=mask, bias=bias, cache=own)
        if self.has_source:
            x = self.cross_attention_norm.around(self.cross_attention, x, memory=memory, mask=memory_mask, cache=cross)
        return self.feed_forward_norm.around(self.feed_forward, x)


class Stack(nn.Module):
    """N identical layers."""

    def __init__(self, spec: Spec, layers: Iterable[nn.Module], longest: int, causal: bool) -> None:
        super().__init__()
        self.spec, self.causal = spec, causal
        self.positions = nn.Embedding(longest, spec.d_model) if spec.positions == "learned" else None
        self.embedding_norm = Norm(spec) if spec.embedding_norm else nn.Identity()
        self.relative_bias = RelativeBias(spec, causal) if spec.positions == "relative" else None
        self.layers = nn.ModuleList(layers)
        self.norm = Norm(spec) if spec.norm_first else nn.Identity()

    def mask_and_bias(self, x: Tensor, mask: Tensor | None) -> tuple[Tensor | None, Tensor | None]:
        """`mask` hides padding among the keys, which end with x's own: [batch, 1, 1, keys]."""
        if self.spec.attention == "full":
            keys = torch.arange(x.size(1) if mask is None else mask.size(-1), device=x.device)
            distances = keys - keys[-x.size(1) :, None]  # [queries, keys]
            if self.causal:  # section 3.2.3: no position sees a later one
                mask = distances <= 0 if mask is None else mask & (distances <= 0)
        else:
            distances = torch.arange(1 - self.spec.window, self.spec.window, device=x.device)
        return mask, self.relative_bias(distances) if self.relative_bias else None


class Encoder(Stack):
    def __init__(self, spec: Spec) -> None:
        layers = (EncoderLayer(spec) for _ in range(spec.encoder_layers))
        super().__init__(spec, layers, spec.source_limit, causal=False)

    def forward(self, x: Tensor, mask: Tensor | None, caches: Sequence[Cache] = ()) -> Tensor:
        mask, bias = self.mask_and_bias(x, mask)
        for n, layer in enumerate(self.layers):
            x = layer(x, mask, bias=bias, cache=caches[n] if caches else None)
        return self.norm(x)


class Decoder(Stack):
    def __init__(self, spec: Spec) -> None:
        layers = (DecoderLayer(spec) for _ in range(spec.decoder_layers))
        super().__init__(spec, layers, spec.max_length, causal=True)

    def forward(
        self,
        x: Tensor,  # [batch, queries, d_model]
        memory: Tensor | None,  # None if the caches hold its keys and values
        memory_mask: Tensor | None,
        caches: Sequence[tuple[Cache | State | None, Cache]] = (),
        mask: Tensor | None = None,
    ) -> Tensor:
        mask, bias = self.mask_and_bias(x, mask)
        for n, layer in enumerate(self.layers):
            x = layer(x, memory, mask, memory_mask, bias=bias, caches=caches[n] if caches else None)
        return self.norm(x)


class OutputTransform(nn.Module):
    """BERT's last step before the output."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.dense, self.norm = nn.Linear(spec.d_model, spec.d_model), Norm(spec)
        self.activation = ACTIVATIONS[spec.activation]

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.activation(self.dense(x)))


class Transformer(nn.Module):
    """Sentences are padded on the right. `target` is the decoder's input: the start token, then the translation."""

    def __init__(self, spec: Spec) -> None:
        super().__init__()
        self.spec = spec
        if spec.has_embedding:
            self.embedding = nn.Embedding(spec.vocab_size, spec.d_model)
        self.front = FRONTS[spec.front](spec.features, spec.d_model) if spec.features else None
        self.target_embedding = nn.Embedding(spec.output_size, spec.d_model) if spec.target_vocab_size else None
        self.dropout = nn.Dropout(spec.dropout)
        if spec.encoder_layers:
            self.encoder = Encoder(spec)
        if spec.decoder_layers:
            self.decoder = Decoder(spec)
        self.transform = OutputTransform(spec) if spec.output_transform else nn.Identity()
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

    def forward(self, source: Tensor, target: Tensor | None = None, source_lengths: Tensor | None = None) -> Tensor:
        """Logits for the token after each of `target`'s: [batch, target length, vocabulary].

        A model with one stack takes one input, and gives logits for each of its positions.
        """
        if (target is None) == (self.spec.encoder_layers > 0 and self.spec.decoder_layers > 0):
            raise ValueError("a model takes one input for each of its stacks")
        if target is None:
            return self.logits(self.decode(source) if self.spec.decoder_layers else self.encode(source, source_lengths))
        return self.logits(self.decode(target, self.encode(source, source_lengths), source_lengths))

    def encode(self, source: Tensor, source_lengths: Tensor | None = None, caches: Sequence[Cache] = ()) -> Tensor:
        x = self._placed(self.front(source, source_lengths), None, self.encoder) if self.front else self.embed(source)
        return self.encoder(x, self._source_mask(source_lengths, x), caches)

    def decode(self, target: Tensor, memory: Tensor | None = None, source_lengths: Tensor | None = None) -> Tensor:
        return self.decoder(self.embed(target, target=True), memory, self._source_mask(source_lengths, memory))

    def embed(self, tokens: Tensor, positions: Tensor | None = None, *, target: bool = False) -> Tensor:
        """Sections 3.4, 3.5 and 5.4: Dropout(embedding · √d_model + positional encoding)."""
        x = (self.target_embedding if target and self.target_embedding else self.embedding)(tokens)
        if self.spec.scale_embeddings:
            x = x * math.sqrt(self.spec.d_model)
        return self._placed(x, positions, self.decoder if target else self.encoder)

    def _placed(self, x: Tensor, positions: Tensor | None, stack: Stack) -> Tensor:
        positions = torch.arange(x.size(1), device=x.device) if positions is None else positions
        if self.spec.blank_start and stack.causal:
            x = x.masked_fill(positions[..., None] == 0, 0)
        if self.spec.positions == "sinusoidal":
            x = x + sinusoids(positions, self.spec.d_model).to(x.dtype)
        elif stack.positions:
            x = x + stack.positions(positions)
        return self.dropout(stack.embedding_norm(x))

    def _source_mask(self, lengths: Tensor | None, x: Tensor | None) -> Tensor | None:
        return None if lengths is None or x is None else padding_mask(self.spec.encoded_length(lengths), x.size(1))

    @property
    def output_weight(self) -> Tensor:
        """Section 3.4: one matrix is both embeddings and the projection before the softmax."""
        return (self.output or self.target_embedding or self.embedding).weight

    def before_output(self, x: Tensor) -> Tensor:
        return self.transform(x / math.sqrt(self.spec.d_model) if self.spec.scale_output else x)

    def logits(self, x: Tensor) -> Tensor:
        return functional.linear(self.before_output(x), self.output_weight, self.output_bias)


def padding_mask(lengths: Tensor, width: int) -> Tensor:
    return (torch.arange(width, device=lengths.device) < lengths[:, None])[:, None, None]  # [batch, 1, 1, keys]

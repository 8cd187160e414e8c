"""The blocks of heedful/nn/transformer.py, in the same order and under the same names.

Activations are [rows, d_model]: the tokens of all sentences one after another, with no padding.
A sub-layer adds its result to the residual stream in place.
"""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np

from heedful.core.arrays import Floats, Ints
from heedful.core.spec import bucket_of_each_distance
from heedful.decoding.protocol import Source
from heedful.engine._kernels import View
from heedful.engine.attention import CrossAttention, LinearAttention, Seen, SelfAttention
from heedful.engine.cells import Cache, Sight
from heedful.engine.fronts import FRONTS
from heedful.engine.linear import Linear, Parts
from heedful.engine.packing import as_matrix, output_name
from heedful.engine.recurrence import SSRU


class Norm:
    def __init__(self, parts: Parts, name: str) -> None:
        self.kernel, self.new_rows = parts.cpu.norm, parts.new_rows
        self.weight, self.bias = parts.packed[f"{name}.weight"], parts.packed.get(f"{name}.bias")
        self.centre, self.epsilon = parts.spec.norm == "layer", parts.spec.norm_epsilon

    def __call__(self, x: Floats) -> Floats:
        out = self.new_rows(len(x), len(self.weight))
        self.kernel(x, self.weight, self.bias, self.centre, self.epsilon, out)
        return out


class AddAndNorm(Norm):
    def __init__(self, parts: Parts, name: str) -> None:
        super().__init__(parts, name)
        self.norm_first = parts.spec.norm_first

    def around(self, sublayer: Any, x: Floats, *arguments: Any) -> Floats:
        sublayer(self(x) if self.norm_first else x, *arguments, x)
        return x if self.norm_first else self(x)


class FeedForward:
    def __init__(self, parts: Parts, name: str) -> None:
        self.inner = Linear(parts, f"{name}.inner", parts.spec.activation)
        self.gated = Linear(parts, f"{name}.gated") if parts.spec.gated else None
        self.outer = Linear(parts, f"{name}.outer")

    def __call__(self, x: Floats, add_to: Floats) -> None:
        hidden = self.inner(x)
        if self.gated:
            self.gated.multiply(x, hidden)
        self.outer.add(hidden, add_to)


def self_attention(parts: Parts, name: str) -> SelfAttention:
    return (LinearAttention if parts.spec.attention == "linear" else SelfAttention)(parts, f"{name}.self_attention")


class EncoderLayer:
    def __init__(self, parts: Parts, name: str) -> None:
        self.self_attention = self_attention(parts, name)
        self.self_attention_norm = AddAndNorm(parts, f"{name}.self_attention_norm")
        self.feed_forward = FeedForward(parts, f"{name}.feed_forward")
        self.feed_forward_norm = AddAndNorm(parts, f"{name}.feed_forward_norm")

    def __call__(self, x: Floats, cache: Cache, sight: Sight, by_position: Floats | None, seen: Seen) -> Floats:
        own = self.self_attention
        x = self.self_attention_norm.around(own, x, cache, sight, by_position, seen.get(own))
        return self.feed_forward_norm.around(self.feed_forward, x)


class DecoderLayer:
    def __init__(self, parts: Parts, name: str) -> None:
        self.is_recurrent = parts.spec.recurrent_decoder
        if self.is_recurrent:
            self.recurrence = SSRU(parts, f"{name}.recurrence")
            self.recurrence_norm = AddAndNorm(parts, f"{name}.recurrence_norm")
        else:
            self.self_attention = self_attention(parts, name)
            self.self_attention_norm = AddAndNorm(parts, f"{name}.self_attention_norm")
        if parts.spec.encoder_layers:
            self.cross_attention = CrossAttention(parts, f"{name}.cross_attention")
            self.cross_attention_norm = AddAndNorm(parts, f"{name}.cross_attention_norm")
        self.feed_forward = FeedForward(parts, f"{name}.feed_forward")
        self.feed_forward_norm = AddAndNorm(parts, f"{name}.feed_forward_norm")

    def __call__(
        self,
        x: Floats,
        caches: tuple[Cache, Cache],
        sight: Sight,
        source: View | None,
        by_position: Floats | None,
        seen: Seen,
    ) -> Floats:
        if self.is_recurrent:
            x = self.recurrence_norm.around(self.recurrence, x, caches[0], sight)
        else:
            own = self.self_attention
            x = self.self_attention_norm.around(own, x, caches[0], sight, by_position, seen.get(own))
        if source:
            cross = self.cross_attention
            x = self.cross_attention_norm.around(cross, x, caches[1], source, seen.get(cross))
        return self.feed_forward_norm.around(self.feed_forward, x)


def _angles(positions: Ints, width: int, base: float = 10000) -> Any:
    return positions[:, None] / base ** (np.arange(0, width, 2) / width)


@lru_cache(maxsize=2)
def sinusoids(length: int, d_model: int) -> Floats:
    angles = _angles(np.arange(length, dtype=np.int32), d_model)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(length, -1)[:, :d_model].astype(np.float32)


class Stack:
    def __init__(self, parts: Parts, name: str, longest: int) -> None:
        spec, self.spec, self.cpu = parts.spec, parts.spec, parts.cpu
        self.blank_start = spec.blank_start and name == "decoder"
        self.positions = parts.packed.get(f"{name}.positions.weight")
        if spec.positions == "sinusoidal":
            self.positions = sinusoids(longest, spec.d_model)
        self.embedding_norm = Norm(parts, f"{name}.embedding_norm") if spec.embedding_norm else None
        self.relative_bias = None
        if spec.positions == "relative":
            buckets = bucket_of_each_distance(spec, causal=name == "decoder")
            self.relative_bias = parts.packed[f"{name}.relative_bias.weight"][buckets].T.copy()  # [heads, distances]
        self.norm = Norm(parts, f"{name}.norm") if spec.norm_first else None

    def placed(self, x: Floats, positions: Ints) -> tuple[Floats, Floats | None]:
        """The first layer's input, and what self-attention is told of positions."""
        self.cpu.place(x, positions, self.positions, self.blank_start)
        x = self.embedding_norm(x) if self.embedding_norm else x
        if self.spec.positions == "rotary":  # to turn a pair of dimensions is to multiply a complex number
            turns = np.exp(1j * _angles(positions, self.spec.d_k, self.spec.rotary_base))
            return x, turns.astype(np.complex64)[:, None]
        return x, self.relative_bias


class Encoder(Stack):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts, "encoder", parts.spec.source_limit)
        self.layers = [EncoderLayer(parts, f"encoder.layers.{n}") for n in range(parts.spec.encoder_layers)]

    def __call__(self, x: Floats, cache: Cache, sight: Sight, seen: Seen) -> Floats:
        x, by_position = self.placed(x, sight.positions)
        for layer in self.layers:  # each is done with the cache before the next needs it
            x = layer(x, cache, sight, by_position, seen)
        return self.norm(x) if self.norm else x


class Decoder(Stack):
    def __init__(self, parts: Parts) -> None:
        super().__init__(parts, "decoder", parts.spec.max_length)
        self.layers = [DecoderLayer(parts, f"decoder.layers.{n}") for n in range(parts.spec.decoder_layers)]

    def remember(self, memory: Floats, caches: Iterable[Cache], cells: Ints) -> None:
        for layer, cache in zip(self.layers, caches, strict=True):
            layer.cross_attention.remember(memory, cache, cells)

    def __call__(
        self, x: Floats, caches: Iterable[tuple[Cache, Cache]], sight: Sight, source: View | None, seen: Seen
    ) -> Floats:
        x, by_position = self.placed(x, sight.positions)
        for layer, own_and_cross in zip(self.layers, caches, strict=True):
            x = layer(x, own_and_cross, sight, source, by_position, seen)
        return self.norm(x) if self.norm else x


class OutputTransform:
    def __init__(self, parts: Parts) -> None:
        self.dense, self.norm = Linear(parts, "transform.dense", parts.spec.activation), Norm(parts, "transform.norm")

    def __call__(self, x: Floats) -> Floats:
        return self.norm(self.dense(x))


class Embedding:
    def __init__(self, parts: Parts, name: str) -> None:
        self.spec, self.cpu, self.new_rows = parts.spec, parts.cpu, parts.new_rows
        self.plain = parts.packed.get(f"{name}.weight")  # a tamed model's
        self.matrix = as_matrix(parts.packed, f"{name}.") if self.plain is None else None

    def __call__(self, tokens: Ints) -> Floats:
        x = self.new_rows(len(tokens), self.spec.d_model)
        if self.matrix:
            self.cpu.embed(tokens, self.matrix, x)
        elif self.plain is not None:
            x[:] = self.plain[tokens]
        if self.spec.scale_embeddings:
            self.cpu.scale(x, math.sqrt(self.spec.d_model), x)
        return x


class Transformer:
    def __init__(self, parts: Parts) -> None:
        spec, self.spec, self.cpu, self.new_rows = parts.spec, parts.spec, parts.cpu, parts.new_rows
        if spec.has_embedding:
            self.embedding = Embedding(parts, "embedding")
            self.target_embedding = Embedding(parts, "target_embedding") if spec.target_vocab_size else self.embedding
        self.front = FRONTS[spec.front](parts) if spec.features else None
        if spec.encoder_layers:
            self.encoder = Encoder(parts)
        if spec.decoder_layers:
            self.decoder = Decoder(parts)
        self.transform = OutputTransform(parts) if spec.output_transform else None
        self.output = Linear(parts, output_name(parts.packed))

    def embed(self, tokens: Ints, *, target: bool = False) -> Floats:
        return (self.target_embedding if target else self.embedding)(tokens)

    def embed_sources(self, sources: Sequence[Source]) -> Floats:
        if self.front:
            return np.concatenate([self.front(np.ascontiguousarray(source, np.float32)) for source in sources])
        return self.embed(np.fromiter(chain.from_iterable(sources), np.int32))

    def before_output(self, x: Floats) -> Floats:
        if self.spec.scale_output:
            unscaled, x = x, self.new_rows(len(x), self.spec.d_model)
            self.cpu.scale(unscaled, self.spec.d_model**-0.5, x)
        return self.transform(x) if self.transform else x

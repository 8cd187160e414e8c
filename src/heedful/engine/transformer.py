"""The blocks of heedful/nn/transformer.py, in the same order and under the same names.

Activations are [rows, d_model]: the tokens of all sentences one after another, with no padding.
A sub-layer adds its result to the residual stream in place.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from heedful.decoding import Floats, Ints
from heedful.engine._kernels import Activation, Cpu, View, Write
from heedful.engine.packing import Packed, as_matrix, rows_of
from heedful.spec import Spec, bucket_of_each_distance

Cache = NDArray[Any]  # [cells, heads * (d_k + d_v)]: a cell is one position's keys and values

_NONE, _SET, _ADD, _MULTIPLY = Activation.none, Write.set, Write.add, Write.multiply


@dataclass(frozen=True)
class Parts:
    """What the blocks are built from."""

    spec: Spec
    packed: Packed
    cpu: Cpu


class Sight(NamedTuple):
    """Which cells each row attends to, and the cells that the rows' own keys and values go to."""

    view: View
    new_cells: Ints


class Linear:
    def __init__(self, parts: Parts, name: str, activation: str = "none") -> None:
        self.kernel = parts.cpu.linear
        self.matrix = as_matrix(parts.packed, f"{name}.")
        self.outputs = int(parts.packed[f"{name}.shape"][0])
        self.activation = Activation[activation]

    def __call__(self, x: Floats) -> Floats:
        out = np.empty((len(x), self.outputs), np.float32)
        self.kernel(x, self.matrix, out, self.activation, _SET)
        return out

    def add(self, x: Floats, to: Floats) -> None:
        self.kernel(x, self.matrix, to, _NONE, _ADD)

    def multiply(self, x: Floats, into: Floats) -> None:
        self.kernel(x, self.matrix, into, _NONE, _MULTIPLY)


class MultiHeadAttention:
    def __init__(self, parts: Parts, name: str) -> None:
        spec, self.cpu = parts.spec, parts.cpu
        self.heads, self.keys_width, self.values_width = spec.heads, spec.heads * spec.d_k, spec.heads * spec.d_v
        self.scale = 1 / math.sqrt(spec.d_k) if spec.scale_attention else 1.0
        self.output = Linear(parts, f"{name}.output")

    def attend(
        self, query: Floats, cache: Cache, view: View, bias: Floats | None, weights: Floats | None, add_to: Floats
    ) -> None:
        heads = np.empty((len(query), self.values_width), np.float32)
        self.cpu.attention(query, cache, view, self.heads, self.scale, bias, heads, weights)
        self.output.add(heads, add_to)


Seen = Mapping[MultiHeadAttention, Floats]  # where to write the weights of those that are watched: [rows, heads, keys]


class SelfAttention(MultiHeadAttention):
    def __init__(self, parts: Parts, name: str) -> None:
        super().__init__(parts, name)
        self.query_key_value = Linear(parts, f"{name}.query_key_value")

    def __call__(
        self, x: Floats, cache: Cache, sight: Sight, bias: Floats | None, weights: Floats | None, add_to: Floats
    ) -> None:
        projected = self.query_key_value(x)
        self.cpu.store(projected[:, self.keys_width :], cache, sight.new_cells)
        self.attend(projected[:, : self.keys_width], cache, sight.view, bias, weights, add_to)


class CrossAttention(MultiHeadAttention):
    def __init__(self, parts: Parts, name: str) -> None:
        super().__init__(parts, name)
        self.query = Linear(parts, f"{name}.query")
        self.key_value = Linear(parts, f"{name}.key_value")

    def remember(self, memory: Floats, cache: Cache, cells: Ints) -> None:
        self.cpu.store(self.key_value(memory), cache, cells)

    def __call__(self, x: Floats, cache: Cache, view: View, weights: Floats | None, add_to: Floats) -> None:
        self.attend(self.query(x), cache, view, None, weights, add_to)


class Norm:
    def __init__(self, parts: Parts, name: str) -> None:
        self.kernel = parts.cpu.norm
        self.weight, self.bias = parts.packed[f"{name}.weight"], parts.packed.get(f"{name}.bias")
        self.centre, self.epsilon = parts.spec.norm == "layer", parts.spec.norm_epsilon

    def __call__(self, x: Floats) -> Floats:
        out = np.empty_like(x)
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


class EncoderLayer:
    def __init__(self, parts: Parts, name: str) -> None:
        self.self_attention = SelfAttention(parts, f"{name}.self_attention")
        self.self_attention_norm = AddAndNorm(parts, f"{name}.self_attention_norm")
        self.feed_forward = FeedForward(parts, f"{name}.feed_forward")
        self.feed_forward_norm = AddAndNorm(parts, f"{name}.feed_forward_norm")

    def __call__(self, x: Floats, cache: Cache, sight: Sight, bias: Floats | None, seen: Seen) -> Floats:
        x = self.self_attention_norm.around(self.self_attention, x, cache, sight, bias, seen.get(self.self_attention))
        return self.feed_forward_norm.around(self.feed_forward, x)


class DecoderLayer:
    def __init__(self, parts: Parts, name: str) -> None:
        self.self_attention = SelfAttention(parts, f"{name}.self_attention")
        self.self_attention_norm = AddAndNorm(parts, f"{name}.self_attention_norm")
        self.cross_attention = CrossAttention(parts, f"{name}.cross_attention")
        self.cross_attention_norm = AddAndNorm(parts, f"{name}.cross_attention_norm")
        self.feed_forward = FeedForward(parts, f"{name}.feed_forward")
        self.feed_forward_norm = AddAndNorm(parts, f"{name}.feed_forward_norm")

    def __call__(self, x: Floats, cache: Cache, sight: Sight, source: View, bias: Floats | None, seen: Seen) -> Floats:
        x = self.self_attention_norm.around(self.self_attention, x, cache, sight, bias, seen.get(self.self_attention))
        x = self.cross_attention_norm.around(self.cross_attention, x, cache, source, seen.get(self.cross_attention))
        return self.feed_forward_norm.around(self.feed_forward, x)


def _relative_bias(parts: Parts, stack: str, causal: bool) -> Floats | None:
    if parts.spec.positions != "relative":
        return None
    table = parts.packed[f"{stack}.relative_bias.weight"]
    return table[bucket_of_each_distance(parts.spec, causal)].T.copy()  # [heads, distances]


class Encoder:
    def __init__(self, parts: Parts) -> None:
        self.relative_bias = _relative_bias(parts, "encoder", causal=False)
        self.layers = [EncoderLayer(parts, f"encoder.layers.{n}") for n in range(parts.spec.encoder_layers)]
        self.norm = Norm(parts, "encoder.norm") if parts.spec.norm_first else None

    def __call__(self, x: Floats, cache: Cache, sight: Sight, seen: Seen) -> Floats:
        for layer in self.layers:  # each is done with the cache before the next needs it
            x = layer(x, cache, sight, self.relative_bias, seen)
        return self.norm(x) if self.norm else x


class Decoder:
    def __init__(self, parts: Parts) -> None:
        self.relative_bias = _relative_bias(parts, "decoder", causal=True)
        self.layers = [DecoderLayer(parts, f"decoder.layers.{n}") for n in range(parts.spec.decoder_layers)]
        self.norm = Norm(parts, "decoder.norm") if parts.spec.norm_first else None

    def __call__(self, x: Floats, caches: Sequence[Cache], sight: Sight, source: View, seen: Seen) -> Floats:
        for n, layer in enumerate(self.layers):
            x = layer(x, caches[n], sight, source, self.relative_bias, seen)
        return self.norm(x) if self.norm else x


def sinusoids(length: int, d_model: int) -> Floats:
    angles = np.arange(length)[:, None] / 10000 ** (np.arange(0, d_model, 2) / d_model)
    return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(length, -1)[:, :d_model].astype(np.float32)


class Transformer:
    def __init__(self, parts: Parts) -> None:
        spec, packed = self.spec, self.packed = parts.spec, parts.packed
        self.target_embedding = "target_embedding" if spec.target_vocab_size else "embedding"
        self.sinusoids = sinusoids(spec.max_length, spec.d_model) if spec.positions == "sinusoidal" else None
        self.encoder = Encoder(parts)
        self.decoder = Decoder(parts)
        output = self.target_embedding if spec.tie_output else "output"
        bias = {f"{output}.bias": packed["output_bias"]} if spec.output_bias else {}
        self.output = Linear(replace(parts, packed=packed | bias), output)

    def embed(self, tokens: Ints, positions: Ints, *, target: bool = False) -> Floats:
        x = rows_of(self.packed, f"{self.target_embedding if target else 'embedding'}.", tokens)
        if self.spec.scale_embeddings:
            x *= math.sqrt(self.spec.d_model)
        if self.sinusoids is not None:
            x += self.sinusoids.take(positions, axis=0)
        return x

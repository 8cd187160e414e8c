"""The architecture as frozen data. The defaults are the paper's base model."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from heedful.core.errors import UsageError
from heedful.core.records import check_at_least, check_types

Shape = tuple[int, ...]
Length = TypeVar("Length", bound=Any)  # a number, or an array of them

LINEAR_CHUNK = 64  # causal linear attention is dense within so many tokens, and carries its sums between them


@dataclass(frozen=True, kw_only=True)
class Spec:
    vocab_size: int = 37_000
    encoder_layers: int = 6  # 0 for a decoder alone, such as GPT
    decoder_layers: int = 6  # 0 for an encoder alone, such as BERT
    d_model: int = 512
    d_ff: int = 2048
    heads: int = 8
    d_k: int = 64
    d_v: int = 64
    dropout: float = 0.1
    max_length: int = 512  # tokens on either side

    # What later models changed.
    norm: Literal["layer", "rms"] = "layer"
    norm_first: bool = False  # x + Sublayer(Norm(x)), with one more norm on each stack
    norm_epsilon: float = 1e-5
    activation: Literal["relu", "gelu", "gelu_tanh", "swish"] = "relu"
    gated: bool = False
    positions: Literal["sinusoidal", "learned", "relative", "rotary", "none"] = "sinusoidal"
    relative_buckets: int = 32
    relative_reach: int = 128  # longer distances share the last bucket
    rotary_base: float = 10_000.0
    attention: Literal["full", "window", "linear"] = "full"  # self-attention. Cross-attention is always full
    window: int = 128  # a query sees the keys that are nearer than this
    kv_heads: int | None = None  # if set, groups of heads share their keys and values
    attention_bias: bool = False
    feed_forward_bias: bool = True
    output_bias: bool = False
    scale_attention: bool = True  # by 1/√d_k
    scale_embeddings: bool = True  # by √d_model
    scale_output: bool = False  # by 1/√d_model
    target_vocab_size: int | None = None  # if set, the target has an embedding of its own
    tie_output: bool = True
    embedding_norm: bool = False
    output_transform: bool = False  # a dense layer and a norm before the output
    front: Literal["tokens", "patches", "frames"] = "tokens"  # what the encoder reads: text, a picture or sound
    features: int | None = None  # the numbers in a patch or a frame
    max_source_length: int | None = None  # if it is not max_length
    recurrent_decoder: bool = False  # an SSRU takes the place of the decoder's self-attention
    blank_start: bool = False  # the decoder's first input is its position alone, with no token's embedding

    def __post_init__(self) -> None:
        check_types(self)
        check_at_least(self, 1, "d_model", "d_ff", "heads", "d_k", "d_v", "window", "kv_heads", "features")
        check_at_least(self, 2, "vocab_size", "target_vocab_size", "max_length", "max_source_length", "rotary_base")
        check_at_least(self, 4, "relative_buckets")
        check_at_least(self, self.relative_buckets // 2 + 1, "relative_reach")
        check_at_least(self, 0, "norm_epsilon", "encoder_layers", "decoder_layers")
        if not 0 <= self.dropout < 1:
            raise UsageError(f"dropout must be at least 0 and below 1, not {self.dropout}")
        if max(self.encoder_layers, self.decoder_layers) > 1000 or max(self.d_model, self.d_ff) > 65_536:
            raise UsageError("a model has at most 1,000 layers a stack, and a layer is at most 65,536 wide")
        if not self.encoder_layers and (not self.decoder_layers or self.front != "tokens"):
            raise UsageError("encoder_layers must be at least 1, unless a decoder alone reads the tokens")
        if self.heads % self.key_heads:
            raise UsageError(f"kv_heads must divide the {self.heads} heads, and {self.kv_heads} does not")
        if self.positions == "rotary" and self.d_k % 2:
            raise UsageError(f"rotary positions turn pairs of dimensions, so d_k must be even, not {self.d_k}")
        if self.attention == "linear" and self.positions in ("relative", "rotary"):
            raise UsageError(f"linear attention has no scores for {self.positions} positions. Use others")
        if self.recurrent_decoder and self.positions in ("relative", "rotary"):
            raise UsageError(f"a recurrent decoder has no scores for {self.positions} positions. Use others")
        if (self.front == "tokens") != (self.features is None):
            raise UsageError("features must be set for a front of patches or frames, and for no other")
        if not self.has_embedding and self.tie_output:
            raise UsageError("a model that reads no tokens has no embedding to share. Set tie_output to false")

    @property
    def output_size(self) -> int:
        return self.target_vocab_size or self.vocab_size

    @property
    def key_heads(self) -> int:
        return self.kv_heads or self.heads

    @property
    def translates(self) -> bool:
        return self.encoder_layers > 0 and self.decoder_layers > 0 and self.front == "tokens"

    @property
    def has_embedding(self) -> bool:
        return self.front == "tokens" or self.decoder_layers > 0

    @property
    def source_limit(self) -> int:
        return self.max_source_length or self.max_length

    @property
    def decoder_state(self) -> Shape | None:
        """What a decoder layer keeps of a sequence, unless that grows with its length."""
        if self.recurrent_decoder:
            return (self.d_model,)
        return (self.heads, self.d_k, self.d_v + 1) if self.attention == "linear" else None

    def encoded_length(self, length: Length) -> Length:
        """The positions that so many tokens, patches or frames take. Patches gain a class token, and frames halve."""
        if self.front == "frames":
            return (length + 1) // 2
        return length + (self.front == "patches")


PRESETS = {
    "base": Spec(),
    "big": Spec(d_model=1024, d_ff=4096, heads=16, dropout=0.3),
}


def bucket_of_each_distance(spec: Spec, causal: bool) -> list[int]:
    """For key position minus query position, from -reach to reach: exact when near, logarithmic when far."""
    count = spec.relative_buckets if causal else spec.relative_buckets // 2
    exact = count // 2

    def bucket(distance: int) -> int:
        if distance < exact:
            return distance
        fraction = math.log(distance / exact) / math.log(spec.relative_reach / exact)
        return min(count - 1, exact + int(fraction * (count - exact) + 1e-9))

    behind = [bucket(distance) for distance in range(spec.relative_reach, -1, -1)]
    ahead = [0 if causal else count + bucket(distance) for distance in range(1, spec.relative_reach + 1)]
    return behind + ahead


def weight_shapes(spec: Spec) -> dict[str, Shape]:
    """Every weight by its name in `heedful.nn`. Matrices are [outputs, inputs]."""
    d_model = spec.d_model
    shapes: dict[str, Shape] = {}

    def add(name: str, shape: Shape, bias: bool) -> None:
        shapes[f"{name}.weight"] = shape
        if bias:
            shapes[f"{name}.bias"] = shape[:1]

    def add_norm(name: str) -> None:
        add(name, (d_model,), spec.norm == "layer")

    if spec.has_embedding:
        add("embedding", (spec.vocab_size, d_model), bias=False)
    if spec.features and spec.front == "patches":
        add("front.projection", (d_model, spec.features), bias=True)
        shapes["front.class_token"] = (d_model,)
    if spec.features and spec.front == "frames":
        add("front.first", (d_model, 3 * spec.features), bias=True)
        add("front.second", (d_model, 3 * d_model), bias=True)
    if spec.output_transform:
        add("transform.dense", (d_model, d_model), bias=True)
        add_norm("transform.norm")
    if spec.target_vocab_size:
        add("target_embedding", (spec.output_size, d_model), bias=False)
    if not spec.tie_output:
        add("output", (spec.output_size, d_model), bias=False)
    if spec.output_bias:
        shapes["output_bias"] = (spec.output_size,)

    for stack, layers, longest in [
        ("encoder", spec.encoder_layers, spec.source_limit),
        ("decoder", spec.decoder_layers, spec.max_length),
    ]:
        if not layers:
            continue
        own = "recurrence" if stack == "decoder" and spec.recurrent_decoder else "self_attention"
        mixers = [own, *(["cross_attention"] if stack == "decoder" and spec.encoder_layers else [])]
        if spec.positions == "learned":
            add(f"{stack}.positions", (longest, d_model), bias=False)
        if spec.embedding_norm:
            add_norm(f"{stack}.embedding_norm")
        if spec.positions == "relative":
            add(f"{stack}.relative_bias", (spec.relative_buckets, spec.heads), bias=False)
        for layer in (f"{stack}.layers.{n}" for n in range(layers)):
            for name in mixers:
                if name == "recurrence":
                    add(f"{layer}.{name}.candidate", (d_model, d_model), bias=False)
                    add(f"{layer}.{name}.forget", (d_model, d_model), bias=True)
                    continue
                add(f"{layer}.{name}.query", (spec.heads * spec.d_k, d_model), spec.attention_bias)
                add(f"{layer}.{name}.key", (spec.key_heads * spec.d_k, d_model), spec.attention_bias)
                add(f"{layer}.{name}.value", (spec.key_heads * spec.d_v, d_model), spec.attention_bias)
                add(f"{layer}.{name}.output", (d_model, spec.heads * spec.d_v), spec.attention_bias)
            add(f"{layer}.feed_forward.inner", (spec.d_ff, d_model), spec.feed_forward_bias)
            if spec.gated:
                add(f"{layer}.feed_forward.gated", (spec.d_ff, d_model), spec.feed_forward_bias)
            add(f"{layer}.feed_forward.outer", (d_model, spec.d_ff), spec.feed_forward_bias)
            for name in [*mixers, "feed_forward"]:
                add_norm(f"{layer}.{name}_norm")
        if spec.norm_first:
            add_norm(f"{stack}.norm")
    return shapes

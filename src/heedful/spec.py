"""The architecture as frozen data. The defaults are the paper's base model."""

import math
from dataclasses import dataclass
from typing import Literal

from heedful.errors import UsageError
from heedful.records import check_at_least, check_types

Shape = tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class Spec:
    vocab_size: int = 37_000
    encoder_layers: int = 6
    decoder_layers: int = 6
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
    positions: Literal["sinusoidal", "relative"] = "sinusoidal"
    relative_buckets: int = 32
    relative_reach: int = 128  # longer distances share the last bucket
    attention_bias: bool = False
    feed_forward_bias: bool = True
    output_bias: bool = False
    scale_attention: bool = True  # by 1/√d_k
    scale_embeddings: bool = True  # by √d_model
    scale_output: bool = False  # by 1/√d_model
    target_vocab_size: int | None = None  # if set, the target has an embedding of its own
    tie_output: bool = True

    def __post_init__(self) -> None:
        check_types(self)
        check_at_least(self, 1, "encoder_layers", "decoder_layers", "d_model", "d_ff", "heads", "d_k", "d_v")
        check_at_least(self, 2, "vocab_size", "target_vocab_size", "max_length")
        check_at_least(self, 4, "relative_buckets")
        check_at_least(self, self.relative_buckets // 2 + 1, "relative_reach")
        check_at_least(self, 0, "norm_epsilon")
        if not 0 <= self.dropout < 1:
            raise UsageError(f"dropout must be at least 0 and below 1, not {self.dropout}")
        if max(self.encoder_layers, self.decoder_layers) > 1000 or max(self.d_model, self.d_ff) > 65_536:
            raise UsageError("a model has at most 1,000 layers a stack, and a layer is at most 65,536 wide")

    @property
    def output_size(self) -> int:
        return self.target_vocab_size or self.vocab_size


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
    shapes: dict[str, Shape] = {"embedding.weight": (spec.vocab_size, d_model)}

    def add(name: str, shape: Shape, bias: bool) -> None:
        shapes[f"{name}.weight"] = shape
        if bias:
            shapes[f"{name}.bias"] = shape[:1]

    if spec.target_vocab_size:
        add("target_embedding", (spec.output_size, d_model), bias=False)
    if not spec.tie_output:
        add("output", (spec.output_size, d_model), bias=False)
    if spec.output_bias:
        shapes["output_bias"] = (spec.output_size,)

    for stack, layers, attentions in [
        ("encoder", spec.encoder_layers, ["self_attention"]),
        ("decoder", spec.decoder_layers, ["self_attention", "cross_attention"]),
    ]:
        if spec.positions == "relative":
            add(f"{stack}.relative_bias", (spec.relative_buckets, spec.heads), bias=False)
        for layer in (f"{stack}.layers.{n}" for n in range(layers)):
            for name in attentions:
                add(f"{layer}.{name}.query", (spec.heads * spec.d_k, d_model), spec.attention_bias)
                add(f"{layer}.{name}.key", (spec.heads * spec.d_k, d_model), spec.attention_bias)
                add(f"{layer}.{name}.value", (spec.heads * spec.d_v, d_model), spec.attention_bias)
                add(f"{layer}.{name}.output", (d_model, spec.heads * spec.d_v), spec.attention_bias)
            add(f"{layer}.feed_forward.inner", (spec.d_ff, d_model), spec.feed_forward_bias)
            if spec.gated:
                add(f"{layer}.feed_forward.gated", (spec.d_ff, d_model), spec.feed_forward_bias)
            add(f"{layer}.feed_forward.outer", (d_model, spec.d_ff), spec.feed_forward_bias)
            for name in [*attentions, "feed_forward"]:
                add(f"{layer}.{name}_norm", (d_model,), spec.norm == "layer")
        if spec.norm_first:
            add(f"{stack}.norm", (d_model,), spec.norm == "layer")
    return shapes

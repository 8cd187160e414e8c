"""T5 and flan-T5."""

import re
from collections.abc import Sequence
from typing import Any

from heedful.checkpoints.checkpoint import Checkpoint, Tokens, Weights
from heedful.checkpoints.config import Config
from heedful.checkpoints.tables import Table, match_weights, settle_sharing, under_their_names
from heedful.checkpoints.tensors import read_tensors
from heedful.checkpoints.tokenizers import JsonTokenizer, SentencePieceTokenizer, Tokenizer
from heedful.core.languages import Pair
from heedful.core.spec import Spec

PROJECTIONS = {"query": "q", "key": "k", "value": "v", "output": "o"}
FEED_FORWARDS: dict[str, dict[str, Any]] = {
    "relu": {"activation": "relu"},
    "gelu": {"activation": "gelu"},
    "gelu_new": {"activation": "gelu_tanh"},
    "silu": {"activation": "swish"},
    "gated-relu": {"activation": "relu", "gated": True},
    "gated-gelu": {"activation": "gelu_tanh", "gated": True},
    "gated-gelu_new": {"activation": "gelu_tanh", "gated": True},
    "gated-silu": {"activation": "swish", "gated": True},
}
TRAINED_PAIRS = [
    Pair(source="en", target=code, prefix=f"translate English to {name}: ")
    for code, name in [("de", "German"), ("fr", "French"), ("ro", "Romanian")]
]
# The original checkpoints store this table, and no implementation reads it.
UNUSED = ["decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"]


def table(spec: Spec) -> Table:
    names = {
        "embedding": "encoder.embed_tokens",
        "target_embedding": "decoder.embed_tokens",
        "output": "lm_head",
        "{stack}.relative_bias": "{stack}.block.0.layer.0.SelfAttention.relative_attention_bias",
        "{stack}.norm": "{stack}.final_layer_norm",
        "{stack}.layers.{n}.self_attention_norm": "{stack}.block.{n}.layer.0.layer_norm",
        "decoder.layers.{n}.cross_attention_norm": "decoder.block.{n}.layer.1.layer_norm",
    }
    for ours, theirs in PROJECTIONS.items():
        names["{stack}.layers.{n}.self_attention." + ours] = "{stack}.block.{n}.layer.0.SelfAttention." + theirs
        names["decoder.layers.{n}.cross_attention." + ours] = "decoder.block.{n}.layer.1.EncDecAttention." + theirs
    for layer, block in [
        ("encoder.layers.{n}", "encoder.block.{n}.layer.1"),
        ("decoder.layers.{n}", "decoder.block.{n}.layer.2"),
    ]:
        names[f"{layer}.feed_forward.inner"] = f"{block}.DenseReluDense.{'wi_0' if spec.gated else 'wi'}"
        names[f"{layer}.feed_forward.gated"] = f"{block}.DenseReluDense.wi_1"
        names[f"{layer}.feed_forward.outer"] = f"{block}.DenseReluDense.wo"
        names[f"{layer}.feed_forward_norm"] = f"{block}.layer_norm"
    return Table(names)


def read_spec(config: Config) -> Spec:
    config.require(is_encoder_decoder=True)
    feed_forward = {"gated": False, **config.choice("feed_forward_proj", "relu", FEED_FORWARDS)}
    if config.get("dense_act_fn", ""):
        plain = {name: options for name, options in FEED_FORWARDS.items() if "gated" not in options}
        feed_forward |= config.choice("dense_act_fn", "", plain)
    layers, d_kv = config.get("num_layers", 6), config.get("d_kv", 64)
    return Spec(
        vocab_size=config.get("vocab_size", 32128),
        encoder_layers=layers,
        decoder_layers=config.get("num_decoder_layers", layers),
        d_model=config.get("d_model", 512),
        d_ff=config.get("d_ff", 2048),
        heads=config.get("num_heads", 8),
        d_k=d_kv,
        d_v=d_kv,
        dropout=config.get("dropout_rate", 0.1),
        max_length=config.get("n_positions", 512),
        norm="rms",
        norm_first=True,
        norm_epsilon=config.get("layer_norm_epsilon", 1e-6),
        positions="relative",
        relative_buckets=config.get("relative_attention_num_buckets", 32),
        relative_reach=config.get("relative_attention_max_distance", 128),
        feed_forward_bias=False,
        scale_attention=False,
        scale_embeddings=False,
        # transformers 5 says that every T5 is tied, and keeps the truth under this other name.
        scale_output=config.get("scale_decoder_outputs", config.get("tie_word_embeddings", True)),
        **feed_forward,
    )


def read_pairs(config: Config) -> list[Pair]:
    tasks: dict[str, Any] = config.get("task_specific_params", {})
    pairs = [
        Pair(source=match[1], target=match[2], prefix=str(settings.get("prefix") or ""))
        for task, settings in tasks.items()
        if (match := re.fullmatch(r"translation_([\w-]+?)_to_([\w-]+)", task)) and isinstance(settings, dict)
    ]
    return pairs or TRAINED_PAIRS


def read_tokenizer(config: Config) -> Tokenizer:
    # SentencePiece's own file loads several times faster, but knows nothing of tokens that were added later.
    added = Config(config.folder, "added_tokens.json", optional=True).values
    extended = any(not token.startswith("<extra_id_") for token in added)
    if extended or not (config.folder / SentencePieceTokenizer.FILES[0]).exists():
        return JsonTokenizer.read(config.folder)
    return SentencePieceTokenizer.read(config.folder)


def open_folder(name: str, config: Config) -> Checkpoint:
    claimed, pairs, pad = read_spec(config), read_pairs(config), config.get("pad_token_id", 0)
    tokens = Tokens(start=config.get("decoder_start_token_id", pad), end=config.get("eos_token_id", 1), pad=pad)

    def read_weights() -> tuple[Spec, Weights]:
        names, tied = table(claimed), config.get("tie_word_embeddings", True)
        spec, tensors = settle_sharing(claimed, read_tensors(config.folder), names, "shared.weight", tied)
        return spec, match_weights(config.folder, spec, tensors, names.theirs, UNUSED)

    return Checkpoint(
        name=name,
        folder=config.folder,
        jobs=["generate", "translate"],
        tokenizer=read_tokenizer(config),
        tokens=tokens,
        pairs=pairs,
        read_weights=read_weights,
    )


def config_of(spec: Spec, pairs: Sequence[Pair]) -> dict[str, Any]:
    own = {"activation": spec.activation, **({"gated": True} if spec.gated else {})}
    return {
        "model_type": "t5",
        "architectures": ["T5ForConditionalGeneration"],
        "vocab_size": spec.vocab_size,
        "num_layers": spec.encoder_layers,
        "num_decoder_layers": spec.decoder_layers,
        "d_model": spec.d_model,
        "d_ff": spec.d_ff,
        "num_heads": spec.heads,
        "d_kv": spec.d_k,
        "dropout_rate": spec.dropout,
        "n_positions": spec.max_length,
        "layer_norm_epsilon": spec.norm_epsilon,
        "relative_attention_num_buckets": spec.relative_buckets,
        "relative_attention_max_distance": spec.relative_reach,
        "feed_forward_proj": next((name for name, options in FEED_FORWARDS.items() if options == own), "relu"),
        "tie_word_embeddings": spec.scale_output,  # which is all that transformers takes it to mean
        "task_specific_params": {f"translation_{p.source}_to_{p.target}": {"prefix": p.prefix} for p in pairs},
    }


def tensors_of(spec: Spec, weights: Weights) -> Weights:
    tensors = under_their_names(spec, weights, table(spec), "shared.weight")
    return tensors if spec.scale_output else {"lm_head.weight": tensors["shared.weight"]} | tensors


def tokenizer_files(checkpoint: Checkpoint, spec: Spec) -> dict[str, Any]:
    # No sentinels: added letters have taken their ids.
    settings = {"tokenizer_class": "T5Tokenizer", "extra_ids": 0, "clean_up_tokenization_spaces": False}
    return {**checkpoint.tokenizer.files, "tokenizer_config.json": settings | {"model_max_length": spec.max_length}}

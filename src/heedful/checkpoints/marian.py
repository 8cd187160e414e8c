"""Marian, the layout of the OPUS-MT models: the paper's architecture with more biases."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from heedful.checkpoints.checkpoint import Checkpoint, Tokens, Weights
from heedful.checkpoints.config import Config
from heedful.checkpoints.tables import Table, match_weights, settle_sharing
from heedful.checkpoints.tensors import read_tensors
from heedful.checkpoints.tokenizer import MarianTokenizer
from heedful.errors import HeedfulError
from heedful.languages import Pair, base_language
from heedful.spec import Spec

ACTIVATIONS: dict[str, Any] = {
    "relu": "relu",
    "swish": "swish",
    "silu": "swish",
    "gelu": "gelu",
    "gelu_new": "gelu_tanh",
    "gelu_pytorch_tanh": "gelu_tanh",
}
TABLE = Table(
    {
        "embedding": "model.encoder.embed_tokens",
        "target_embedding": "model.decoder.embed_tokens",
        "output": "lm_head",
        "output_bias": "final_logits_bias",
        **{
            f"{{stack}}.layers.{{n}}.{ours}": f"model.{{stack}}.layers.{{n}}.{theirs}"
            for ours, theirs in {
                "self_attention.query": "self_attn.q_proj",
                "self_attention.key": "self_attn.k_proj",
                "self_attention.value": "self_attn.v_proj",
                "self_attention.output": "self_attn.out_proj",
                "self_attention_norm": "self_attn_layer_norm",
                "cross_attention.query": "encoder_attn.q_proj",
                "cross_attention.key": "encoder_attn.k_proj",
                "cross_attention.value": "encoder_attn.v_proj",
                "cross_attention.output": "encoder_attn.out_proj",
                "cross_attention_norm": "encoder_attn_layer_norm",
                "feed_forward.inner": "fc1",
                "feed_forward.outer": "fc2",
                "feed_forward_norm": "final_layer_norm",
            }.items()
        },
    }
)
POSITION_TABLES = ["model.encoder.embed_positions.weight", "model.decoder.embed_positions.weight"]


def sines_first(d_model: int) -> NDArray[np.intp]:
    """Marian's dimension i is the paper's dimension sines_first(d_model)[i]."""
    return np.concatenate([np.arange(0, d_model, 2), np.arange(1, d_model, 2)])


def reorder_dimensions(weights: Weights, order: NDArray[np.intp]) -> Weights:
    """The same model with the dimensions of d_model in another order, which only the sinusoids can tell."""

    def reordered(name: str, weight: NDArray[Any]) -> NDArray[Any]:
        writes_to_the_sum = name.endswith(("attention.output.weight", "attention.output.bias")) or ".outer." in name
        if writes_to_the_sum or "norm." in name:
            return weight[order]
        return weight.take(order, axis=1) if weight.ndim == 2 else weight

    return {name: reordered(name, weight) for name, weight in weights.items()}


def read_spec(config: Config) -> Spec:
    d_model, d_ff = config.get("d_model", 1024), config.get("encoder_ffn_dim", 4096)
    heads, vocab_size = config.get("encoder_attention_heads", 16), config.get("vocab_size", 58101)
    config.require(
        normalize_before=False,
        normalize_embedding=False,
        add_final_layer_norm=False,
        static_position_embeddings=True,
        do_blenderbot_90_layernorm=False,
        decoder_ffn_dim=d_ff,
        decoder_attention_heads=heads,
        quantization_config=None,
        auto_map=None,
        pruned_heads={},
    )
    shared = config.get("share_encoder_decoder_embeddings", True)
    return Spec(
        vocab_size=vocab_size,
        target_vocab_size=None if shared else config.get("decoder_vocab_size", vocab_size),
        encoder_layers=config.get("encoder_layers", 12),
        decoder_layers=config.get("decoder_layers", 12),
        d_model=d_model,
        d_ff=d_ff,
        heads=heads,
        d_k=d_model // max(heads, 1),
        d_v=d_model // max(heads, 1),
        dropout=config.get("dropout", 0.1),
        max_length=config.get("max_position_embeddings", 1024),
        activation=config.choice("activation_function", "gelu", ACTIVATIONS),
        attention_bias=True,
        output_bias=True,
        scale_embeddings=config.get("scale_embedding", False),
    )


def read_pairs(settings: Config, tokenizer: MarianTokenizer) -> list[Pair]:
    def one_language(key: str) -> str | None:  # not a group, such as ROMANCE, gem or de+nl
        code = settings.get(key, "")
        return code if "+" not in code and len(base_language(code)) == 2 else None

    source, target = one_language("source_lang"), one_language("target_lang")
    pairs = [Pair(source=source, target=tag[2:-2], prefix=f"{tag} ") for tag in tokenizer.language_tags()]
    if target and all(base_language(pair.target or "") != base_language(target) for pair in pairs):
        pairs.append(Pair(source=source, target=target))
    return pairs or [Pair(source=source)]


def check_position_tables(config: Config, spec: Spec, tensors: Weights) -> None:
    """Some files store the sinusoids. Any other table would be a different model."""
    half = np.arange(0, spec.d_model, 2) / spec.d_model
    for name in POSITION_TABLES:
        if name in tensors:
            angles = np.arange(len(tensors[name]))[:, None] / 10000**half
            expected = np.hstack([np.sin(angles), np.cos(angles)])[:, : spec.d_model]
            if tensors[name].shape != expected.shape or abs(tensors[name].astype(float) - expected).max() > 0.07:
                raise HeedfulError(f"{config.folder}: {name} does not hold Marian's sinusoids. Use another model")


def open_folder(name: str, config: Config) -> Checkpoint:
    with config.blamed():
        claimed = read_spec(config)
        pad = config.get("pad_token_id", claimed.output_size - 1)
        tokens = Tokens(start=config.get("decoder_start_token_id", pad), end=config.get("eos_token_id", 0), pad=pad)

    def read_weights() -> tuple[Spec, Weights]:
        tied = config.get("tie_word_embeddings", True)
        spec, tensors = settle_sharing(claimed, read_tensors(config.folder), TABLE, "model.shared.weight", tied)
        bias = tensors.get("final_logits_bias", np.zeros(spec.output_size, np.float32))
        tensors["final_logits_bias"] = bias.reshape(-1)
        weights = match_weights(config.folder, spec, tensors, TABLE.theirs, POSITION_TABLES)
        check_position_tables(config, spec, tensors)
        return spec, reorder_dimensions(weights, np.argsort(sines_first(spec.d_model)))

    settings = Config(config.folder, "tokenizer_config.json", optional=True)
    separate = settings.get("separate_vocabs", (config.folder / MarianTokenizer.TARGET_VOCABULARY).exists())
    tokenizer = MarianTokenizer.read(config.folder, [MarianTokenizer.TARGET_VOCABULARY] if separate else [])
    pairs = read_pairs(settings, tokenizer)
    return Checkpoint(
        name=name, folder=config.folder, tokenizer=tokenizer, tokens=tokens, pairs=pairs, read_weights=read_weights
    )

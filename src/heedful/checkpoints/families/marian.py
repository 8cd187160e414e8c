"""Marian, the layout of the OPUS-MT models: the paper's architecture with more biases.

transformers' Pegasus is the same with the norms first, so pre-norm models are exported under that name.
"""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heedful.checkpoints.checkpoint import Checkpoint, Tokens, Weights
from heedful.checkpoints.config import ACTIVATIONS, Config
from heedful.checkpoints.families import fairseq
from heedful.checkpoints.families.fairseq import POSITION_TABLES, TABLE
from heedful.checkpoints.tables import match_weights, settle_sharing, under_their_names
from heedful.checkpoints.tensors import read_tensors
from heedful.checkpoints.tokenizers import MarianTokenizer, SentencePieceTokenizer
from heedful.core.errors import HeedfulError
from heedful.core.languages import Pair, base_language
from heedful.core.spec import Spec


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
    vocab_size, norm_first = config.get("vocab_size", 58101), config.get("model_type", "") == "pegasus"
    config.require(
        normalize_before=norm_first,
        normalize_embedding=False,
        add_final_layer_norm=norm_first,
        static_position_embeddings=True,
        do_blenderbot_90_layernorm=False,
    )
    shared = config.get("share_encoder_decoder_embeddings", True)
    target_size = None if shared else config.get("decoder_vocab_size", vocab_size)
    return fairseq.read_spec(
        config, vocab_size=vocab_size, target_vocab_size=target_size, norm_first=norm_first, output_bias=True
    )


def read_pairs(settings: Config, tokenizer: MarianTokenizer) -> list[Pair]:
    source, target = settings.get("source_lang", ""), settings.get("target_lang", "")
    tags = tokenizer.language_tags()
    # Either may be a group, such as ROMANCE, gem or de+nl. A group of targets comes with tags.
    source = source if "+" not in source and len(base_language(source)) == 2 else ""
    target = target if "+" not in target and len(base_language(target)) <= (2 if tags else 3) else ""
    pairs = [Pair(source=source or None, target=tag[2:-2], prefix=f"{tag} ") for tag in tags]
    if {">>por<<", ">>pob<<"} <= set(tags):  # beside the Brazilian tag, the other means Portugal's
        pairs.append(Pair(source=source or None, target="pt-PT", prefix=">>por<< "))
    if target and all(base_language(pair.target or "") != base_language(target) for pair in pairs):
        pairs.append(Pair(source=source or None, target=target))
    return pairs or [Pair(source=source or None)]


def position_table(length: int, d_model: int) -> NDArray[np.float64]:
    angles = np.arange(length)[:, None] / 10000 ** (np.arange(0, d_model, 2) / d_model)
    return np.hstack([np.sin(angles), np.cos(angles)])[:, :d_model]


def check_position_tables(config: Config, spec: Spec, tensors: Weights) -> None:
    """Some files store the sinusoids. Any other table would be a different model."""
    for name in POSITION_TABLES:
        if name in tensors:
            expected = position_table(len(tensors[name]), spec.d_model)
            if tensors[name].shape != expected.shape or abs(tensors[name].astype(float) - expected).max() > 0.07:
                raise HeedfulError(f"{config.folder}: {name} does not hold Marian's sinusoids. Use another model")


def without_leftover_output(tensors: Weights, init_std: float) -> Weights:
    """Some tied OPUS-MT uploads store the random output matrix that their converter never filled in."""

    def is_untrained(matrix: NDArray[Any]) -> bool:
        rows = np.sqrt(np.square(matrix[:4096], dtype=np.float32).mean(-1)) / init_std
        return bool(abs(np.median(rows) - 1) < 0.05 and rows.std() < 1.5 * matrix.shape[-1] ** -0.5)

    embedding = tensors.get("model.decoder.embed_tokens.weight", tensors.get("model.shared.weight"))
    output = tensors.get("lm_head.weight")
    if embedding is None or output is None or output.ndim != 2 or output.shape != embedding.shape:
        return tensors
    leftover = is_untrained(output) and not is_untrained(embedding)
    return {name: tensor for name, tensor in tensors.items() if not (leftover and tensor is output)}


def open_folder(name: str, config: Config) -> Checkpoint:
    claimed = read_spec(config)
    pad = config.get("pad_token_id", claimed.output_size - 1)
    tokens = Tokens(start=config.get("decoder_start_token_id", pad), end=config.get("eos_token_id", 0), pad=pad)

    def read_weights() -> tuple[Spec, Weights]:
        tied, tensors = config.get("tie_word_embeddings", True), read_tensors(config.folder)
        tensors = without_leftover_output(tensors, config.get("init_std", 0.02)) if tied else tensors
        spec, tensors = settle_sharing(claimed, tensors, TABLE, "model.shared.weight", tied)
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


def config_of(spec: Spec, pairs: Sequence[Pair]) -> dict[str, Any]:
    sizes = {"ffn_dim": spec.d_ff, "attention_heads": spec.heads}
    return {
        "model_type": "pegasus" if spec.norm_first else "marian",
        "architectures": ["PegasusForConditionalGeneration" if spec.norm_first else "MarianMTModel"],
        "tokenizer_class": "MarianTokenizer",
        "vocab_size": spec.vocab_size,
        "decoder_vocab_size": spec.output_size,
        "share_encoder_decoder_embeddings": not spec.target_vocab_size,
        "tie_word_embeddings": spec.tie_output,
        "d_model": spec.d_model,
        "encoder_layers": spec.encoder_layers,
        "decoder_layers": spec.decoder_layers,
        **{f"{stack}_{name}": size for stack in ("encoder", "decoder") for name, size in sizes.items()},
        "dropout": spec.dropout,
        "max_position_embeddings": spec.max_length,
        "activation_function": next(name for name, ours in ACTIVATIONS.items() if ours == spec.activation),
        "scale_embedding": spec.scale_embeddings,
    }


def tensors_of(spec: Spec, weights: Weights) -> Weights:
    weights = reorder_dimensions(weights, sines_first(spec.d_model))
    tensors = under_their_names(spec, weights, TABLE, "model.shared.weight")
    if spec.norm_first:  # transformers computes this table for Marian, but expects Pegasus to store it
        tensors |= {name: position_table(spec.max_length, spec.d_model) for name in POSITION_TABLES}
    return tensors | {"final_logits_bias": tensors["final_logits_bias"][None]}


def tokenizer_files(checkpoint: Checkpoint, spec: Spec) -> dict[str, Any]:
    files, pair = dict(checkpoint.tokenizer.files), checkpoint.pairs[0]
    if isinstance(checkpoint.tokenizer, SentencePieceTokenizer):
        model, ids = files["spiece.model"], {piece: n for n, piece in enumerate(checkpoint.tokenizer.pieces())}
        files = {"source.spm": model, "target.spm": model, "vocab.json": json.dumps(ids).encode()}
    settings = {
        "tokenizer_class": "MarianTokenizer",
        "source_lang": pair.source,
        "target_lang": None if pair.prefix else pair.target,
        "separate_vocabs": MarianTokenizer.TARGET_VOCABULARY in files,
        "model_max_length": spec.max_length,
        "clean_up_tokenization_spaces": False,
    }
    return {**files, "tokenizer_config.json": settings}

"""BERT: the encoder alone, with learned positions."""

import re
from typing import Any

from heedful.checkpoints.checkpoint import ModelFolder, Weights
from heedful.checkpoints.config import ACTIVATIONS, Config, even_heads
from heedful.checkpoints.tables import Table, change, each_layer, match_weights, settle_output
from heedful.checkpoints.tensors import read_tensors
from heedful.checkpoints.tokenizers.vocabulary import probes_of
from heedful.core.spec import Spec

FILES = [
    "tokenizer.json",
    "tokenizer_config.json",
    "modules.json",
    "1_Pooling/config.json",
    "sentence_bert_config.json",
]
MASK_FILLERS = ("BertForMaskedLM", "BertForPreTraining")
LAYER = {
    "self_attention.query": "attention.self.query",
    "self_attention.key": "attention.self.key",
    "self_attention.value": "attention.self.value",
    "self_attention.output": "attention.output.dense",
    "self_attention_norm": "attention.output.LayerNorm",
    "feed_forward.inner": "intermediate.dense",
    "feed_forward.outer": "output.dense",
    "feed_forward_norm": "output.LayerNorm",
}
TOP = {
    "embedding": "embeddings.word_embeddings",
    "encoder.positions": "embeddings.position_embeddings",
    "encoder.embedding_norm": "embeddings.LayerNorm",
    "transform.dense": "cls.predictions.transform.dense",
    "transform.norm": "cls.predictions.transform.LayerNorm",
    "output": "cls.predictions.decoder",
    "output_bias": "cls.predictions.bias",
}
TABLE = Table(TOP | each_layer("encoder", "encoder.layer", LAYER))
SEGMENTS = "embeddings.token_type_embeddings.weight"
OTHER_JOBS = ("pooler.", "cls.seq_relationship.", "embeddings.position_ids")


def encoder_of(config: Config) -> dict[str, Any]:
    """The settings that ViT took over."""
    return {
        "encoder_layers": config.get("num_hidden_layers", 12),
        "decoder_layers": 0,
        **even_heads(config.get("hidden_size", 768), config.get("num_attention_heads", 12)),
        "d_ff": config.get("intermediate_size", 3072),
        "norm_epsilon": config.get("layer_norm_eps", 1e-12),
        "activation": config.choice("hidden_act", "gelu", ACTIVATIONS),
        "positions": "learned",
        "attention_bias": True,
        "scale_embeddings": False,
    }


def read_spec(config: Config) -> Spec:
    fills_masks = config.require_architecture(*MASK_FILLERS, "BertModel") in MASK_FILLERS
    config.require(position_embedding_type="absolute", is_decoder=False, add_cross_attention=False)
    return Spec(
        **encoder_of(config),
        vocab_size=config.get("vocab_size", 30522),
        max_length=config.get("max_position_embeddings", 512),
        embedding_norm=True,
        output_transform=fills_masks,
        output_bias=fills_masks,
    )


def todays_name(name: str) -> str:
    return re.sub(r"\.beta$", ".bias", re.sub(r"\.gamma$", ".weight", name.removeprefix("bert.")))


def open_folder(name: str, config: Config) -> ModelFolder:
    claimed = read_spec(config)

    def read_weights() -> tuple[Spec, Weights]:
        unused = OTHER_JOBS if claimed.output_transform else (*OTHER_JOBS, "cls.")
        tensors = {todays_name(name): tensor for name, tensor in read_tensors(config.folder).items()}
        tensors = {name: tensor for name, tensor in tensors.items() if not name.startswith(unused)}
        if "cls.predictions.decoder.bias" in tensors:
            tensors["cls.predictions.bias"] = tensors.pop("cls.predictions.decoder.bias")
        tied = config.get("tie_word_embeddings", True) or not claimed.output_transform
        spec = settle_output(claimed, tensors, TABLE, tied)
        # A single text is all segment 0, so that segment's embedding joins every position's.
        change(tensors, TABLE.theirs("encoder.positions.weight"), lambda w: w.astype("f4") + tensors.pop(SEGMENTS)[0])
        return spec, match_weights(config.folder, spec, tensors, TABLE.theirs)

    jobs = ["fill_mask", "embed"] if claimed.output_transform else ["embed"]
    probes = probes_of(config.folder, in_phrases=True)
    return ModelFolder(name=name, folder=config.folder, jobs=jobs, read_weights=read_weights, probes=probes)

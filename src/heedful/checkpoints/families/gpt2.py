"""GPT-2: the decoder alone, pre-norm, with learned positions."""

import re

import numpy as np

from heedful.checkpoints.checkpoint import ModelFolder, Weights
from heedful.checkpoints.config import ACTIVATIONS, Config, even_heads
from heedful.checkpoints.tables import Table, each_layer, match_weights, settle_output
from heedful.checkpoints.tensors import read_tensors
from heedful.checkpoints.tokenizers.vocabulary import CHAT_FILES, probes_of
from heedful.core.spec import Spec

FILES = CHAT_FILES
LAYER = {
    "self_attention.query": "attn.c_attn.0",  # the three parts of one stored matrix
    "self_attention.key": "attn.c_attn.1",
    "self_attention.value": "attn.c_attn.2",
    "self_attention.output": "attn.c_proj",
    "self_attention_norm": "ln_1",
    "feed_forward.inner": "mlp.c_fc",
    "feed_forward.outer": "mlp.c_proj",
    "feed_forward_norm": "ln_2",
}
TOP = {"embedding": "wte", "output": "lm_head", "decoder.positions": "wpe", "decoder.norm": "ln_f"}
TABLE = Table(TOP | each_layer("decoder", "h", LAYER))


def read_spec(config: Config) -> Spec:
    config.require_architecture("GPT2LMHeadModel", "GPT2Model")
    config.require(add_cross_attention=False, scale_attn_by_inverse_layer_idx=False)
    d_model = config.get("n_embd", 768)
    return Spec(
        vocab_size=config.get("vocab_size", 50257),
        encoder_layers=0,
        decoder_layers=config.get("n_layer", 12),
        **even_heads(d_model, config.get("n_head", 12)),
        d_ff=config.get("n_inner", 4 * d_model),
        max_length=config.get("n_positions", 1024),
        norm_first=True,
        norm_epsilon=config.get("layer_norm_epsilon", 1e-5),
        activation=config.choice("activation_function", "gelu_new", ACTIVATIONS),
        positions="learned",
        attention_bias=True,
        scale_attention=config.get("scale_attn_weights", True),
        scale_embeddings=False,
    )


def in_our_layout(stored: Weights) -> Weights:
    tensors = {}
    for name, tensor in stored.items():
        name = name.removeprefix("transformer.")
        tensor = tensor.T if re.search(r"\.c_\w+\.weight$", name) else tensor  # stored as [inputs, outputs]
        if ".c_attn." in name and tensor.ndim:
            for n, part in enumerate(np.array_split(tensor, 3)):
                tensors[name.replace(".c_attn.", f".c_attn.{n}.")] = part
        elif not name.endswith((".attn.bias", ".attn.masked_bias")):  # older files store the causal mask
            tensors[name] = tensor
    return tensors


def open_folder(name: str, config: Config) -> ModelFolder:
    claimed = read_spec(config)

    def read_weights() -> tuple[Spec, Weights]:
        tensors = in_our_layout(read_tensors(config.folder))
        spec = settle_output(claimed, tensors, TABLE, config.get("tie_word_embeddings", True))
        return spec, match_weights(config.folder, spec, tensors, TABLE.theirs)

    jobs, probes = ["chat", "generate"], probes_of(config.folder)
    return ModelFolder(name=name, folder=config.folder, jobs=jobs, read_weights=read_weights, probes=probes)

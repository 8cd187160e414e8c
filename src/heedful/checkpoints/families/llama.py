"""LLaMA: the decoder alone, with rotary positions, RMS norms, a gated feed-forward and grouped keys and values."""

from typing import Any

from numpy.typing import NDArray

from heedful.checkpoints.checkpoint import ModelFolder, Weights
from heedful.checkpoints.config import ACTIVATIONS, Config
from heedful.checkpoints.tables import Table, each_layer, match_weights, settle_output, with_prefix
from heedful.checkpoints.tensors import read_tensors
from heedful.checkpoints.tokenizers.vocabulary import CHAT_FILES, probes_of
from heedful.core.spec import Spec

FILES = CHAT_FILES
LAYER = {
    "self_attention.query": "self_attn.q_proj",
    "self_attention.key": "self_attn.k_proj",
    "self_attention.value": "self_attn.v_proj",
    "self_attention.output": "self_attn.o_proj",
    "self_attention_norm": "input_layernorm",
    "feed_forward.inner": "mlp.gate_proj",
    "feed_forward.gated": "mlp.up_proj",
    "feed_forward.outer": "mlp.down_proj",
    "feed_forward_norm": "post_attention_layernorm",
}
TOP = {"embedding": "model.embed_tokens", "output": "lm_head", "decoder.norm": "model.norm"}
TABLE = Table(TOP | each_layer("decoder", "model.layers", LAYER))


def read_rotary_base(config: Config) -> float:
    base = config.get("rope_theta", 10_000.0)
    for key in ("rope_scaling", "rope_parameters"):  # the older name, and the newer
        rope: dict[str, Any] = config.get(key, {})
        kind = rope.get("rope_type", rope.get("type"))
        if kind not in (None, "default") or rope.get("partial_rotary_factor", 1) != 1:
            raise config.unsupported(key, "Use a model with plain rotary positions")
        base = rope.get("rope_theta", base)
    return base


def read_spec(config: Config) -> Spec:
    config.require_architecture("LlamaForCausalLM", "LlamaModel")
    config.require(partial_rotary_factor=1, rope_interleaved=False)
    d_model, heads = config.get("hidden_size", 4096), config.get("num_attention_heads", 32)
    d_k = config.get("head_dim", d_model // max(heads, 1))
    return Spec(
        vocab_size=config.get("vocab_size", 32000),
        encoder_layers=0,
        decoder_layers=config.get("num_hidden_layers", 32),
        d_model=d_model,
        d_ff=config.get("intermediate_size", 11008),
        heads=heads,
        kv_heads=config.get("num_key_value_heads", heads),
        d_k=d_k,
        d_v=d_k,
        max_length=config.get("max_position_embeddings", 2048),
        norm="rms",
        norm_first=True,
        norm_epsilon=config.get("rms_norm_eps", 1e-6),
        activation=config.choice("hidden_act", "silu", ACTIVATIONS),
        gated=True,
        positions="rotary",
        rotary_base=read_rotary_base(config),
        attention_bias=config.get("attention_bias", False),
        feed_forward_bias=config.get("mlp_bias", False),
        scale_embeddings=False,
    )


def paired(weight: NDArray[Any], d_k: int) -> NDArray[Any]:
    """They turn a head's dimension i with i + d_k / 2, and we turn neighbours."""
    return weight.reshape(-1, 2, d_k // 2, *weight.shape[1:]).swapaxes(1, 2).reshape(weight.shape)


def open_folder(name: str, config: Config) -> ModelFolder:
    claimed = read_spec(config)

    def read_weights() -> tuple[Spec, Weights]:
        tensors = with_prefix(read_tensors(config.folder), "model.", but=("lm_head.",))
        spec = settle_output(claimed, tensors, TABLE, config.get("tie_word_embeddings", False))
        unused = [name for name in tensors if name.endswith("rotary_emb.inv_freq")]
        weights = match_weights(config.folder, spec, tensors, TABLE.theirs, unused)
        return spec, weights | {n: paired(w, spec.d_k) for n, w in weights.items() if ".query." in n or ".key." in n}

    jobs, probes = ["chat", "generate"], probes_of(config.folder)
    return ModelFolder(name=name, folder=config.folder, jobs=jobs, read_weights=read_weights, probes=probes)

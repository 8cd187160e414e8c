"""The names and settings that BART, Marian, M2M100 and Whisper share, from their common ancestor in transformers."""

from typing import Any

from heedful.checkpoints.config import ACTIVATIONS, Config, even_heads
from heedful.checkpoints.tables import Table, each_layer
from heedful.core.spec import Spec

LAYER = {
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
}
TABLE = Table(
    {
        "embedding": "model.encoder.embed_tokens",
        "target_embedding": "model.decoder.embed_tokens",
        "output": "lm_head",
        "output_bias": "final_logits_bias",
        "{stack}.positions": "model.{stack}.embed_positions",
        "{stack}.embedding_norm": "model.{stack}.layernorm_embedding",
        "{stack}.norm": "model.{stack}.layer_norm",
        **each_layer("{stack}", "model.{stack}.layers", LAYER),
    }
)
POSITION_TABLES = ["model.encoder.embed_positions.weight", "model.decoder.embed_positions.weight"]


def read_spec(config: Config, **own: Any) -> Spec:
    """`own` is what the family adds or changes."""
    d_ff, heads = config.get("encoder_ffn_dim", 4096), config.get("encoder_attention_heads", 16)
    config.require(decoder_ffn_dim=d_ff, decoder_attention_heads=heads)
    shared: dict[str, Any] = {
        "encoder_layers": config.get("encoder_layers", 12),
        "decoder_layers": config.get("decoder_layers", 12),
        "d_ff": d_ff,
        **even_heads(config.get("d_model", 1024), heads),
        "dropout": config.get("dropout", 0.1),
        "max_length": config.get("max_position_embeddings", 1024),
        "activation": config.choice("activation_function", "gelu", ACTIVATIONS),
        "attention_bias": True,
        "scale_embeddings": config.get("scale_embedding", False),
    }
    return Spec(**shared | own)

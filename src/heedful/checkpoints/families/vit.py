"""ViT: BERT's encoder, pre-norm, with a picture's patches in place of tokens."""

from heedful.checkpoints.checkpoint import ModelFolder, Weights
from heedful.checkpoints.config import PREPARATION_FILES, Config
from heedful.checkpoints.families.bert import encoder_of
from heedful.checkpoints.tables import Table, change, each_layer, match_weights
from heedful.checkpoints.tensors import read_tensors
from heedful.core.spec import Spec

FILES = PREPARATION_FILES
TOP = {
    "front.projection": "vit.embeddings.patch_embeddings.projection",
    "front.class_token": "vit.embeddings.cls_token",
    "encoder.positions.weight": "vit.embeddings.position_embeddings",
    "encoder.norm": "vit.layernorm",
    "output": "classifier",
    "output_bias": "classifier.bias",
}
LAYER = {  # as published, and as transformers 5 names them in memory
    "self_attention.query": ("attention.attention.query", "attention.q_proj"),
    "self_attention.key": ("attention.attention.key", "attention.k_proj"),
    "self_attention.value": ("attention.attention.value", "attention.v_proj"),
    "self_attention.output": ("attention.output.dense", "attention.o_proj"),
    "self_attention_norm": ("layernorm_before", "layernorm_before"),
    "feed_forward.inner": ("intermediate.dense", "mlp.fc1"),
    "feed_forward.outer": ("output.dense", "mlp.fc2"),
    "feed_forward_norm": ("layernorm_after", "layernorm_after"),
}
PUBLISHED, IN_MEMORY = [
    Table(TOP | each_layer("encoder", layers, {ours: theirs[n] for ours, theirs in LAYER.items()}))
    for n, layers in enumerate(["vit.encoder.layer", "vit.layers"])
]


def read_spec(config: Config) -> Spec:
    config.require_architecture("ViTForImageClassification")
    config.require(num_channels=3, qkv_bias=True)
    patch = max(config.get("patch_size", 16), 1)
    return Spec(
        **encoder_of(config),
        vocab_size=len(config.get("id2label", {})) or 2,
        max_length=1 + (config.get("image_size", 224) // patch) ** 2,
        front="patches",
        features=3 * patch**2,
        norm_first=True,
        tie_output=False,
        output_bias=True,
    )


def open_folder(name: str, config: Config) -> ModelFolder:
    spec = read_spec(config)

    def read_weights() -> tuple[Spec, Weights]:
        tensors = read_tensors(config.folder)
        table = IN_MEMORY if any(name.startswith("vit.layers.") for name in tensors) else PUBLISHED
        change(tensors, table.theirs("front.projection.weight"), lambda weight: weight.reshape(len(weight), -1))
        change(tensors, table.theirs("front.class_token"), lambda token: token.reshape(-1))
        change(tensors, table.theirs("encoder.positions.weight"), lambda positions: positions[0])
        return spec, match_weights(config.folder, spec, tensors, table.theirs)

    return ModelFolder(name=name, folder=config.folder, jobs=["classify"], read_weights=read_weights)

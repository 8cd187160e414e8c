"""Writes a model in the layout of whichever transformers family has its maths. The import tables run backwards."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from safetensors.numpy import save

from heedful.checkpoints.checkpoint import Checkpoint, Weights
from heedful.checkpoints.config import Config
from heedful.checkpoints.families import marian, t5
from heedful.core.errors import HeedfulError
from heedful.core.files import atomic_folder
from heedful.core.spec import Spec, weight_shapes

# A missing bias is written as zeros, and sharing shows in the tensors.
NO_OBSTACLE = {"attention_bias", "feed_forward_bias", "output_bias", "tie_output", "target_vocab_size"}


def export_checkpoint(checkpoint: Checkpoint, folder: Path) -> str:
    """Gives the name of the architecture."""
    if checkpoint.has_language_tags:
        raise HeedfulError(f"{checkpoint.name} is an M2M100 or NLLB model, which transformers loads as it is. Use that")
    spec, weights = checkpoint.read_weights()
    if spec.recurrent_decoder:
        raise HeedfulError(
            f"{checkpoint.name} cannot be exported: transformers has no model with a recurrent decoder. "
            "Use the folder as it is with Heedful, or export another model"
        )
    family: ModuleType = t5 if spec.positions == "relative" else marian
    tokens = {
        "decoder_start_token_id": checkpoint.tokens.start,
        "eos_token_id": checkpoint.tokens.end,
        "pad_token_id": checkpoint.tokens.pad,
        "forced_eos_token_id": None,
    }
    config = {**family.config_of(spec, checkpoint.pairs), **tokens, "is_encoder_decoder": True}
    generation = {
        **tokens,
        "num_beams": checkpoint.search.beam,
        "max_length": spec.max_length,
        "suppress_tokens": checkpoint.banned_tokens(spec),
    }
    with atomic_folder(folder) as partial:
        files = {
            "config.json": config,
            "generation_config.json": generation,
            **family.tokenizer_files(checkpoint, spec),
        }
        for name, content in files.items():
            (partial / name).write_bytes(content if isinstance(content, bytes) else _json(content))
        theirs = _check_same_maths(checkpoint.name, spec, family.read_spec(Config(partial)), config["model_type"])
        filled: Weights = {name: weights.get(name, np.zeros(shape)) for name, shape in weight_shapes(theirs).items()}
        tensors = {name: np.ascontiguousarray(w, np.float32) for name, w in family.tensors_of(theirs, filled).items()}
        (partial / "model.safetensors").write_bytes(save(tensors, {"format": "pt"}))
    return config["architectures"][0]


def _json(content: Any) -> bytes:
    return json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n"


def _check_same_maths(name: str, ours: Spec, read_back: Spec, family: str) -> Spec:
    theirs = replace(read_back, tie_output=ours.tie_output, target_vocab_size=ours.target_vocab_size)
    lost = weight_shapes(ours).keys() - weight_shapes(theirs).keys()
    own, their = asdict(ours), asdict(theirs)
    differing = [key for key in own if own[key] != their[key] and (key not in NO_OBSTACLE or (lost and own[key]))]
    if differing:
        settings = ", ".join(f"{key} = {own[key]}" for key in differing)
        raise HeedfulError(f"{name} cannot be exported: transformers' {family} has no {settings}. Train without that")
    return theirs

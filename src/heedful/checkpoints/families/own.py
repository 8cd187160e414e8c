"""Heedful's own model folder: config.json, model.safetensors and the tokenizer's files."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from heedful.checkpoints.checkpoint import Checkpoint, Tokens, Weights
from heedful.checkpoints.config import Config
from heedful.checkpoints.tables import match_weights
from heedful.checkpoints.tensors import read_tensors
from heedful.checkpoints.tokenizers import TOKENIZERS, Tokenizer
from heedful.core.errors import HeedfulError
from heedful.core.files import atomic_write
from heedful.core.languages import Pair
from heedful.core.records import from_mapping
from heedful.core.spec import Spec
from heedful.decoding.protocol import SearchSettings

FORMAT_VERSION = 1
SECTIONS = {"model_type", "format_version", "spec", "tokenizer", "tokens", "pairs", "search"}
# Newer than the format. They are written only when they are on, so that earlier releases open every other model.
LATER_SWITCHES = ("recurrent_decoder", "blank_start")


def open_folder(name: str, config: Config) -> Checkpoint:
    if config.get("format_version", 0) != FORMAT_VERSION:
        raise HeedfulError(
            f"{config.path}: format_version is {config.values.get('format_version')}, and this Heedful reads "
            f"version {FORMAT_VERSION}. Upgrade Heedful"
        )
    config.require(**dict.fromkeys(config.values.keys() - SECTIONS))
    spec = from_mapping(Spec, config.values.get("spec"), "spec")
    kind = config.choice("tokenizer", "sentencepiece", TOKENIZERS)
    pairs: list[Any] = config.get("pairs", [])
    return Checkpoint(
        name=name,
        folder=config.folder,
        tokenizer=kind.read(config.folder, [name for name in kind.OPTIONAL if (config.folder / name).exists()]),
        tokens=from_mapping(Tokens, config.values.get("tokens"), "tokens"),
        pairs=[from_mapping(Pair, pair, "pairs") for pair in pairs] or [Pair()],
        search=from_mapping(SearchSettings, config.get("search", {}), "search"),
        read_weights=lambda: (spec, match_weights(config.folder, spec, read_tensors(config.folder))),
    )


def save_checkpoint(
    folder: Path,
    spec: Spec,
    weights: Weights,
    tokenizer: Tokenizer,
    tokens: Tokens,
    pairs: Sequence[Pair],
    search: SearchSettings | None = None,
) -> None:
    """Each file is replaced whole, and config.json comes last, so a new folder is no model until it is complete."""
    from safetensors.numpy import save

    weights = match_weights(folder, spec, weights)
    config = {
        "model_type": "heedful",
        "format_version": FORMAT_VERSION,
        "spec": {key: value for key, value in asdict(spec).items() if value or key not in LATER_SWITCHES},
        "tokenizer": tokenizer.KIND,
        "tokens": asdict(tokens),
        "pairs": [asdict(pair) for pair in pairs],
        "search": asdict(search or SearchSettings()),
    }
    files = {
        **tokenizer.files,
        "model.safetensors": save({name: np.ascontiguousarray(w, np.float32) for name, w in weights.items()}),
        "config.json": json.dumps(config, indent=2, ensure_ascii=False).encode() + b"\n",
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with atomic_write(folder / name) as file:
            file.write(content)

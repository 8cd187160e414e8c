"""A model folder, ours or a foreign one, as a spec, weights and a tokenizer."""

import os

from heedful.checkpoints import marian, own, t5
from heedful.checkpoints.checkpoint import Checkpoint, Tokens, Weights
from heedful.checkpoints.config import Config
from heedful.checkpoints.hub import locate
from heedful.checkpoints.own import save_checkpoint
from heedful.errors import HeedfulError

__all__ = ["Checkpoint", "Tokens", "Weights", "open_checkpoint", "save_checkpoint"]

FAMILIES = {"t5": t5, "marian": marian, "pegasus": marian, "heedful": own}


def open_checkpoint(model: str | os.PathLike[str]) -> Checkpoint:
    """Reads the settings and the tokenizer. The weights are read only when asked for."""
    folder = locate(model, accept=_family)
    config = Config(folder)
    return FAMILIES[_family(config)].open_folder(os.fspath(model), config)


def _family(config: Config) -> str:
    family = config.get("model_type", "")
    if "MarianMTModel" in config.get("architectures", []):  # an early OPUS-MT upload calls itself bart
        return "marian"
    if family not in FAMILIES:
        raise HeedfulError(f"{config.path}: model_type {family!r} is not supported. Use a T5, Marian or Heedful model")
    return family

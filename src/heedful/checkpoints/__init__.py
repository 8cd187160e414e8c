"""A model folder, ours or a foreign one, as a spec, weights and a tokenizer."""

import os
from importlib import import_module
from pathlib import Path
from types import ModuleType

from heedful.checkpoints.checkpoint import Checkpoint, ModelFolder, Tokens, Weights
from heedful.checkpoints.config import Config
from heedful.checkpoints.families import firefox
from heedful.checkpoints.families.own import save_checkpoint
from heedful.checkpoints.sources.directions import PREFIX
from heedful.checkpoints.sources.hub import locate
from heedful.checkpoints.sources.installed import locate_firefox
from heedful.core.errors import HeedfulError

__all__ = ["Checkpoint", "ModelFolder", "Tokens", "Weights", "open_checkpoint", "open_model", "save_checkpoint"]

# The module for each model_type. It has `open_folder`, and may list the `FILES` that it reads beside the weights.
TRANSLATORS = {"t5": "t5", "marian": "marian", "pegasus": "marian", "m2m_100": "m2m100", "heedful": "own"}
FAMILIES = TRANSLATORS | {name: name for name in ("gpt2", "llama", "bert", "bart", "vit", "whisper")}


def open_model(model: str | os.PathLike[str], *, to_translate: bool = False) -> ModelFolder:
    """Reads the settings. The weights are read only when asked for."""

    def family(config: Config) -> ModuleType:
        kind = config.get("model_type", "")
        if "MarianMTModel" in config.get("architectures", []):  # an early OPUS-MT upload calls itself bart
            kind = "marian"
        if kind not in FAMILIES:
            raise HeedfulError(f"{config.path}: model_type {kind!r} is not supported. Use {', '.join(FAMILIES)}")
        if to_translate and kind not in TRANSLATORS:
            raise HeedfulError(
                f"{os.fspath(model)} is a {kind} model, which does not translate. Use heedful run (in Python: "
                f"heedful.load), or a model of type {', '.join(TRANSLATORS)}"
            )
        config.require(quantization_config=None, auto_map=None, pruned_heads={})
        return import_module(f"{__name__}.families.{FAMILIES[kind]}")

    if isinstance(model, str) and model.startswith(PREFIX):
        folder = locate_firefox(model)
        return firefox.open_files(PREFIX + folder.name, folder)
    folder = Path(model).expanduser()
    if os.fspath(model) and os.path.isdir(folder) and firefox.holds_model(folder):  # noqa: PTH112 (as in locate)
        return firefox.open_files(os.fspath(model), folder)
    config = Config(locate(model, wanted=lambda config: getattr(family(config), "FILES", [])))
    with config.blamed():
        return family(config).open_folder(os.fspath(model), config)


def open_checkpoint(model: str | os.PathLike[str]) -> Checkpoint:
    checkpoint = open_model(model, to_translate=True)
    assert isinstance(checkpoint, Checkpoint)
    return checkpoint

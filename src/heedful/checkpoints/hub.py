"""Finds a model's folder: on disk, in the Hugging Face cache, or by downloading it."""

import logging
import os
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from heedful.checkpoints.config import Config
from heedful.checkpoints.tensors import WEIGHT_FILES, weight_files
from heedful.checkpoints.tokenizer import TOKENIZER_FILES, has_tokenizer
from heedful.errors import HeedfulError, first_line
from heedful.files import read_json, user_cache

log = logging.getLogger(__name__)


def locate(model: str | os.PathLike[str], accept: Callable[[Config], object]) -> Path:
    """`accept` may refuse a model by its settings, before its weights are downloaded."""
    path = Path(model).expanduser()
    if os.fspath(model) and os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        if not (path / "config.json").exists():
            raise HeedfulError(f"{path} is not a model folder: it has no config.json. Name the folder that holds one")
        return path
    if os.path.isfile(path):  # noqa: PTH113
        raise HeedfulError(f"{path} is a file. Name the model's folder")
    if not isinstance(model, str) or not re.fullmatch(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", model, re.ASCII):
        raise HeedfulError(f"there is no folder {os.fspath(model)!r}. Check the path, or name a Hugging Face id")
    return _cached(model) or _download(model, accept)


def _cached(model: str) -> Path | None:
    """Reads the cache's documented layout, since importing huggingface_hub takes longer than loading a model."""
    home = os.environ.get("HF_HOME") or user_cache() / "huggingface"
    cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or Path(home) / "hub"
    repository = Path(os.path.expandvars(cache)).expanduser() / f"models--{model.replace('/', '--')}"
    with suppress(OSError, HeedfulError):
        folder = repository / "snapshots" / (repository / "refs/main").read_text().strip()
        if (folder / "config.json").exists() and has_tokenizer(folder) and weight_files(folder):
            return folder
    return None


def _download(model: str, accept: Callable[[Config], object]) -> Path:
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url, list_repo_files

    try:
        get_hf_file_metadata(hf_hub_url(model, "config.json"))  # fails at once, where the calls below would retry
        offered = list_repo_files(model)
        weights = next((name for name in WEIGHT_FILES if name in offered), None)
        if weights is None or "config.json" not in offered:
            raise HeedfulError(f"{model} has no config.json with safetensors or PyTorch weights. Choose another model")
        log.info("Downloading %s. This happens once.", model)
        folder = Path(hf_hub_download(model, "config.json")).parent
        accept(Config(folder))
        for name in [*(name for name in TOKENIZER_FILES if name in offered), weights]:  # weights last: see _cached
            hf_hub_download(model, name)
        if weights.endswith(".json"):
            for shard in sorted(set(read_json(folder / weights).get("weight_map", {}).values())):
                hf_hub_download(model, shard)
        return folder
    except HeedfulError:
        raise
    except Exception as error:  # the library passes on the errors of whichever HTTP client it uses
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404) or isinstance(error, errors.HFValidationError):
            raise HeedfulError(
                f"{model} is neither a folder nor a model that Hugging Face offers you. Check the name and the "
                "languages, or choose a model with --model (a private one needs HF_TOKEN)"
            ) from None
        raise HeedfulError(
            f"{model} is not on this machine and could not be downloaded ({first_line(error)}). "
            "Check the network and the disk, or name a local folder"
        ) from None

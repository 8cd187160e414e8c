"""Finds a model's folder: on disk, in the Hugging Face cache, or by downloading it."""

import logging
import os
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from heedful.checkpoints.config import Config
from heedful.checkpoints.sources.network import REST, DownloadError, Outage, is_offline, within
from heedful.checkpoints.tensors import WEIGHT_FILES, weight_files
from heedful.checkpoints.tokenizers import TOKENIZER_FILES, has_tokenizer
from heedful.core.errors import HeedfulError, first_line
from heedful.core.files import read_json, user_cache

log = logging.getLogger(__name__)

# The files that a model reads if they exist, or none for just a translator's tokenizer.
# It may refuse a model by its settings, before the weights are downloaded.
Wanted = Callable[[Config], Sequence[str]]

REFUSALS = (401, 403, 404)  # a name that does not exist gets 401 too

_offered: dict[tuple[str, str], tuple[float, bool]] = {}  # for a hub and a name: until when, and the answer


def locate(model: str | os.PathLike[str], wanted: Wanted) -> Path:
    path = Path(model).expanduser()
    if os.fspath(model) and os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        if not (path / "config.json").exists():
            raise HeedfulError(f"{path} is not a model folder: it has no config.json or model.*.bin. Name one that has")
        return path
    if os.path.isfile(path):  # noqa: PTH113
        raise HeedfulError(f"{path} is a file. Name the model's folder")
    if not isinstance(model, str) or not re.fullmatch(r"\w[\w.-]{0,95}(/\w[\w.-]{0,95})?", model, re.ASCII):
        raise HeedfulError(f"there is no folder {os.fspath(model)!r}. Check the path, or name a Hugging Face id")
    cached = _cached(model)
    if cached and _is_complete(cached, wanted(Config(cached))):
        return cached
    try:
        return _download(model, wanted)
    except _UnreachableError:
        if not cached:
            raise
        log.info("Could not check that all files of %s are on this machine. Using those that are.", model)
        return cached


class _UnreachableError(HeedfulError):
    pass


def _is_complete(folder: Path, files: Sequence[str]) -> bool:
    """Another library may have downloaded only what it needs."""
    if not files:
        return has_tokenizer(folder)
    # huggingface_hub notes that a model has no such file, or lists the files that it has.
    repository, revision = folder.parent.parent, folder.name
    absent = repository / ".no_exist" / revision
    missing = {name for name in files if not (folder / name).exists() and not (absent / name).exists()}
    with suppress(HeedfulError, KeyError):
        missing.intersection_update(read_json(repository / "trees" / f"{revision}.json")["files"])
    return not missing


def is_cached(model: str) -> bool:
    return _cached(model) is not None


def cached_names(prefix: str) -> list[str]:
    folders = _cache().glob(f"models--{prefix.replace('/', '--')}*")
    return list(filter(is_cached, (folder.name.removeprefix("models--").replace("--", "/") for folder in folders)))


def offers(model: str, seconds: float, *, insist: bool) -> bool:
    """Raises DownloadError if the hub does not say in time. Unless we insist, one that just failed is not asked."""
    endpoint = os.environ.get("HF_ENDPOINT", "")
    until, answer = _offered.get((endpoint, model), (0, False))
    if time.monotonic() < until:
        return answer
    outage = Outage(f"hub {endpoint}")
    if not insist and (reason := outage.recent_reason()):
        raise DownloadError(reason)
    try:
        answer = within(seconds, lambda: _exists(model, endpoint))
    except DownloadError as error:
        outage.record(str(error))
        raise
    outage.clear()
    _offered[endpoint, model] = time.monotonic() + REST, answer
    return answer


def _exists(model: str, endpoint: str) -> bool:
    import huggingface_hub as hub

    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(model, "config.json", endpoint=endpoint.rstrip("/") or None))
    except Exception as error:  # the library passes on the errors of whichever HTTP client it uses
        if _status(error) in REFUSALS:
            return False
        raise DownloadError(first_line(error)) from None
    return True


def _status(error: Exception) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _cache() -> Path:
    home = os.environ.get("HF_HOME") or user_cache() / "huggingface"
    cache = os.environ.get("HF_HUB_CACHE") or os.environ.get("HUGGINGFACE_HUB_CACHE") or Path(home) / "hub"
    return Path(os.path.expandvars(cache)).expanduser()


def _cached(model: str) -> Path | None:
    """Reads the cache's documented layout, since importing huggingface_hub takes longer than loading a model."""
    repository = _cache() / f"models--{model.replace('/', '--')}"
    with suppress(OSError, HeedfulError):
        folder = repository / "snapshots" / (repository / "refs/main").read_text().strip()
        if (folder / "config.json").exists() and weight_files(folder):
            return folder
    return None


def _download(model: str, wanted: Wanted) -> Path:
    if is_offline():
        raise _UnreachableError(
            f"{model} is not on this machine, and HEEDFUL_OFFLINE is set. Unset it, or name a local folder"
        )
    import huggingface_hub as hub
    from huggingface_hub.errors import GatedRepoError, HFValidationError

    try:
        hub.get_hf_file_metadata(
            hub.hf_hub_url(model, "config.json")
        )  # fails at once, where the calls below would retry
        offered = hub.list_repo_files(model)
        weights = next((name for name in WEIGHT_FILES if name in offered), None)
        if weights is None or "config.json" not in offered:
            raise HeedfulError(f"{model} has no config.json with safetensors or PyTorch weights. Choose another model")
        folder = Path(hub.hf_hub_download(model, "config.json")).parent
        files = wanted(Config(folder)) or TOKENIZER_FILES
        if not (folder / weights).exists():
            log.info("Downloading %s. This happens once.", model)
        hub.snapshot_download(model, allow_patterns=["config.json", *files])
        hub.hf_hub_download(model, weights)  # last, since _cached takes them for the end of a download
        if weights.endswith(".json"):
            for shard in sorted(set(read_json(folder / weights).get("weight_map", {}).values())):
                hub.hf_hub_download(model, shard)
        return folder
    except HeedfulError:
        raise
    except GatedRepoError:
        raise HeedfulError(
            f"{model} is gated. Accept its terms on its page at Hugging Face, then set HF_TOKEN to your token"
        ) from None
    except Exception as error:  # the library passes on the errors of whichever HTTP client it uses
        if _status(error) in REFUSALS or isinstance(error, HFValidationError):
            raise HeedfulError(
                f"{model} is neither a folder nor a model that Hugging Face offers you. Check the name and the "
                "languages, or choose a model with --model (a private one needs HF_TOKEN)"
            ) from None
        raise _UnreachableError(
            f"{model} is not on this machine and could not be downloaded ({first_line(error)}). "
            "Check the network and the disk, or name a local folder"
        ) from None

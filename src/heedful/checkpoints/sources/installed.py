"""The folder of installed Firefox models: for each direction a folder of Mozilla's files, and heedful.json."""

import json
import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from heedful.checkpoints.families import firefox
from heedful.checkpoints.shortlist import read_shortlist
from heedful.checkpoints.sources import registry
from heedful.checkpoints.sources.directions import Direction, nearest, read_direction, summary, typed_directions
from heedful.checkpoints.sources.download import download_files
from heedful.core.errors import HeedfulError, UsageError
from heedful.core.files import atomic_folder, data_folder, read_json

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
MANIFEST = "heedful.json"


def models_folder() -> Path:
    if chosen := os.environ.get("HEEDFUL_MODELS"):
        return Path(chosen).expanduser()
    return data_folder() / "models"


def installed_models() -> dict[Direction, Path]:
    """By the folders' names alone, so that a damaged model troubles only those who use it."""
    found = {}
    with suppress(FileNotFoundError, NotADirectoryError):
        for folder in sorted(models_folder().iterdir()):
            with suppress(OSError):  # a file, or a folder that is being removed
                if (direction := read_direction(folder.name)) and any(folder.iterdir()):
                    found[direction] = folder
    return found


def expect(asked: Direction) -> None:
    """Begins to open the installed model that is likely to be asked for. Any fault shows when it really is."""
    with suppress(HeedfulError, OSError):
        if folder := installed_models().get(asked):
            firefox.begin_opening(folder)


def read_manifest(folder: Path) -> dict[str, Any]:
    """Mozilla's files may also have been put there by hand, with none."""
    if not (path := folder / MANIFEST).exists():
        return {}
    manifest = read_json(path)
    if (version := manifest.get("format_version")) != FORMAT_VERSION:
        raise HeedfulError(
            f"{path} has format_version {version!r}, and this Heedful reads {FORMAT_VERSION}. "
            "Upgrade Heedful, or remove the model and get it again"
        )
    return manifest


def locate_firefox(name: str) -> Path:
    """The folder of a model such as firefox:de-en, which is downloaded if it is not installed."""
    asked, *others = typed_directions(name)
    if others:
        raise UsageError(f"{name} names one language. Name a pair, such as {asked.model}")
    installed = installed_models()
    if direction := nearest(asked, installed):
        read_manifest(installed[direction])
        if not firefox.holds_model(installed[direction]):
            raise HeedfulError(f"{installed[direction]} lacks the model's file. Run: heedful models remove {direction}")
        return installed[direction]
    try:
        entries = registry.entries()
    except registry.RegistryError as error:
        raise HeedfulError(f"{name} is not installed, and {error}") from None
    if not (direction := nearest(asked, entries)):
        raise HeedfulError(f"the registry has no released model for {asked}. Choose among these: {summary(entries)}")
    return install(entries[direction])


def install(entry: registry.Entry) -> Path:
    """Leaves a model that is already there as it is."""
    folder = models_folder() / str(entry.direction)
    with _sole_use(folder):
        if entry.direction in installed_models():
            return folder
        log.info(
            "Downloading %s (%.0f MB) from Mozilla's Firefox Translations, under the licence %s. This happens once.",
            entry.direction.model,
            entry.size / 1e6,
            registry.LICENCE,
        )
        with atomic_folder(folder) as partial:
            manifest = {
                "format_version": FORMAT_VERSION,
                "source": entry.direction.source,
                "target": entry.direction.target,
                "architecture": entry.architecture,
                "licence": registry.LICENCE,
                "sha256": entry.sha256,
            }
            (partial / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")
            download_files(entry, partial)
            _check_usable(entry.direction.model, partial)
    return folder


def _check_usable(name: str, folder: Path) -> None:
    """Only the weights have a hash, and what is installed stays."""
    try:
        checkpoint = firefox.open_files(name, folder)
        checkpoint.check_fit(spec := checkpoint.read_weights()[0])
        if checkpoint.shortlist_file:
            read_shortlist(checkpoint.shortlist_file, spec.vocab_size, spec.output_size)
    except HeedfulError as error:
        reason = str(error).replace(str(folder), name)
        raise HeedfulError(f"{name} was not installed, because the registry's files do not open: {reason}") from None


def uninstall(folder: Path) -> None:
    with _sole_use(folder):
        if folder.is_symlink():
            folder.unlink()
        elif folder.exists():  # renamed first, so that nobody finds half a model
            shutil.rmtree(folder.rename(folder.with_name(f".{folder.name}.removed.partial")))


@contextmanager
def _sole_use(folder: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(folder.with_name(f".{folder.name}.lock"))
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=1)
        except Timeout:
            log.info("Waiting for another download of %s.", folder.name)
            lock.acquire()
    except OSError as error:
        raise HeedfulError(
            f"{folder.parent}: {error.strerror}. Set HEEDFUL_MODELS to a folder that you may write to"
        ) from None
    try:
        for leftover in folder.parent.glob(f".{folder.name}.*.partial"):  # of a process that was killed
            shutil.rmtree(leftover, ignore_errors=True)
        yield
    finally:
        lock.release()

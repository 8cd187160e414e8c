"""Fetches the files of one entry in the registry, and checks them."""

import logging
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from heedful.checkpoints.sources.directions import Direction
from heedful.checkpoints.sources.network import DownloadError, NotFoundError, TransientError, fetch
from heedful.checkpoints.sources.registry import Entry
from heedful.core.errors import HeedfulError

log = logging.getLogger(__name__)

# Named as Mozilla names them, but never by what the registry says.
FILE_NAMES = {
    "model": "model.{}.intgemm.alphas.bin",
    "vocab": "vocab.{}.spm",
    "srcVocab": "srcvocab.{}.spm",
    "trgVocab": "trgvocab.{}.spm",
    "lexicalShortlist": "lex.50.50.{}.s2t.bin",
}
LARGEST_UNSIZED = 128 << 20  # bytes. The registry gives a size only for the model
LONGEST_SILENCE = 30  # seconds
PAUSES = (0.5, 2)  # seconds before each further try

UNDER_WAY: dict[Direction, tuple[int, int]] = {}  # the bytes of a model's weights: those that have come, and all


def download_files(entry: Entry, folder: Path) -> None:
    UNDER_WAY[entry.direction] = 0, entry.size
    try:
        _download_each(entry, folder)
    finally:
        UNDER_WAY.pop(entry.direction, None)


def _download_each(entry: Entry, folder: Path) -> None:
    languages = "".join(entry.direction).replace("-", "")
    for role, url in entry.urls.items():
        path = folder / FILE_NAMES[role].format(languages)
        try:
            _download_with_retries(entry, role, path)
        except DownloadError as error:
            if role != "lexicalShortlist" or not isinstance(error, NotFoundError):
                raise HeedfulError(
                    f"{entry.direction.model} was not installed: {url} could not be downloaded ({error}). "
                    "Try again later, or name another model with --model"
                ) from None
            path.unlink()
            log.info("The registry lacks the shortlist of %s. It works without, more slowly.", entry.direction.model)


def _download_with_retries(entry: Entry, role: str, path: Path) -> None:
    for pause in PAUSES:
        try:
            return _download(entry, role, path)
        except TransientError as error:
            log.info("Trying %s again (%s).", path.name, error)
            time.sleep(pause)
    return _download(entry, role, path)


def _download(entry: Entry, role: str, path: Path) -> None:
    import hashlib  # it loads OpenSSL, which no other command needs

    size, digest = entry.size if role == "model" else None, hashlib.sha256()
    chunks = fetch(entry.urls[role], limit=size or LARGEST_UNSIZED, silence=LONGEST_SILENCE)
    with path.open("wb") as file:
        for chunk in _with_progress(chunks, path.name, size):
            file.write(chunk)
            digest.update(chunk)
            if size:
                UNDER_WAY[entry.direction] = file.tell(), size
        file.flush()
        os.fsync(file.fileno())
        if size and file.tell() < size:
            raise TransientError(f"it has {file.tell():,} of {size:,} bytes")
    if role == "model" and digest.hexdigest() != entry.sha256:
        raise DownloadError("its SHA-256 is not the one in the registry")


def _with_progress(chunks: Iterator[bytes], label: str, size: int | None) -> Iterator[bytes]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield from chunks
        return
    from rich import progress
    from rich.console import Console

    columns = label, progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn()
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=size)
        for chunk in chunks:
            bar.advance(task, len(chunk))
            yield chunk

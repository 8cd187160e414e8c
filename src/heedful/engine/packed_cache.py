"""Keeps packed weights on disk, so that a model loads at once and processes share its memory.

A file is a checksum of the rest, the header's length, a JSON header, and the arrays on cache-line boundaries.
It is only ever a copy: whatever is wrong with it, it is built again.
"""

import json
import logging
import math
import mmap
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest, xxh3_64_hexdigest

from heedful.checkpoints import Checkpoint, ModelFolder
from heedful.checkpoints.shortlist import read_shortlist
from heedful.core.files import atomic_write, cache_folder
from heedful.core.spec import Spec
from heedful.engine.packing import Packed, pack_model
from heedful.engine.screen import with_screen
from heedful.engine.shortlist import with_shortlist
from heedful.engine.taming import measure_channels

log = logging.getLogger(__name__)

LAYOUT_VERSION = 5  # raise it with any change to what packing or a family's import gives
LINE = 64
Bytes = NDArray[np.uint8]


def load_packed(checkpoint: ModelFolder, precision: str, threads: int) -> tuple[Spec, Packed]:
    folder = checkpoint.folder.resolve()
    path = cache_folder() / "packed" / f"{xxh3_64_hexdigest(bytes(folder))}.{precision}"
    shortlist = checkpoint.shortlist_file if isinstance(checkpoint, Checkpoint) else None
    origin = {
        "layout": LAYOUT_VERSION,
        "folder": str(folder),
        "precision": precision,
        "files": checkpoint.fingerprint(),
        "shortlist": _stamp(shortlist) if shortlist else None,
    }
    with suppress(OSError, ValueError, KeyError, TypeError):
        if _header(path)["origin"] == origin:
            return _parse(_read(path))

    spec, weights = checkpoint.read_weights()
    probes = checkpoint.probes() if precision == "int8" else []
    channels = measure_channels(spec, weights, probes, threads) if probes else None
    packed = pack_model(spec, weights, precision, channels)
    if shortlist:  # it serves every row that a screen would
        packed = with_shortlist(packed, read_shortlist(shortlist, spec.vocab_size, spec.output_size))
    else:
        packed = with_screen(spec, packed)
    content = _serialise(origin, spec, packed)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_orphans(path.parent)
        with atomic_write(path) as file:
            file.write(content.data)
    except OSError as error:
        log.info("Cannot cache packed weights in %s (%s). Set HEEDFUL_CACHE.", path.parent, error.strerror)
    return _parse(content)


def _stamp(path: Path) -> list[Any]:
    stat = path.stat()
    return [path.name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns]


def _aligned(size: int) -> Bytes:
    memory = np.zeros(size + LINE, np.uint8)
    return memory[-memory.ctypes.data % LINE :][:size]


def _read(path: Path) -> Bytes:
    with path.open("rb") as file:
        content = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8)
    if xxh3_64_digest(content[8:].data) != content[:8].tobytes():
        raise ValueError("damaged")
    return content


def _header(path: Path) -> Any:
    with path.open("rb") as file:
        return json.loads(file.read(min(int.from_bytes(file.read(16)[8:], "little"), 2**24)))


def _serialise(origin: dict[str, Any], spec: Spec, packed: Packed) -> Bytes:
    entries, size = {}, 0
    for name, array in packed.items():
        entries[name] = size, array.dtype.name, array.shape
        size += array.nbytes + -array.nbytes % LINE
    header = json.dumps({"origin": origin, "spec": asdict(spec), "arrays": entries}).encode()
    header += b" " * (-(16 + len(header)) % LINE)
    start = 16 + len(header)
    content = _aligned(start + size)
    content[8:start] = np.frombuffer(len(header).to_bytes(8, "little") + header, np.uint8)
    for name, (offset, _, _) in entries.items():
        raw = packed.pop(name).reshape(-1).view(np.uint8)  # popped, so that the model is never in memory twice
        content[start + offset :][: len(raw)] = raw
    content[:8] = np.frombuffer(xxh3_64_digest(content[8:].data), np.uint8)
    return content


def _parse(content: Bytes) -> tuple[Spec, Packed]:
    start = 16 + int.from_bytes(content[8:16].tobytes(), "little")
    header = json.loads(content[16:start].tobytes())
    return Spec(**header["spec"]), {
        name: np.frombuffer(content, kind, math.prod(shape), start + offset).reshape(shape)
        for name, (offset, kind, shape) in header["arrays"].items()
    }


def _remove_orphans(cache: Path) -> None:
    """Copies of models that are gone, and what a killed process left half written."""
    for path in cache.iterdir():
        with suppress(OSError, ValueError, KeyError, TypeError):
            if path.suffix == ".partial":
                gone = time.time() - path.stat().st_mtime > 3600
            else:
                gone = not Path(_header(path)["origin"]["folder"]).exists()
            if gone:
                path.unlink()

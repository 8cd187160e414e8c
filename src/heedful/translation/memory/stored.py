"""Named arrays in one file of the cache, which is mapped and not read, so that processes share its memory.

A file is a checksum of the rest, a line of JSON, and the arrays. It is only ever a copy: whatever is wrong with it,
it is built again.
"""

import json
import logging
import math
import mmap
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64

from heedful.core.files import atomic_write

log = logging.getLogger(__name__)

Arrays = Mapping[str, NDArray[Any]]

FORMAT_VERSION = 2  # raise it with any change to what the arrays hold, or to what the readers of corpora give
LINE = 64  # bytes. Each array begins at a multiple
CHECKSUM = 8  # bytes


def cached(path: Path, origin: Any, build: Callable[[], Arrays]) -> Arrays:
    """`origin` says, in JSON's terms, what the arrays are built from. Of two processes, one builds and one waits."""
    header = {"format_version": FORMAT_VERSION, "origin": json.loads(json.dumps(origin))}
    if arrays := _read(path, header):
        return arrays
    from filelock import FileLock

    with ExitStack() as held:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(FileLock(path.parent / f"{path.suffix[1:]}.lock"))
        if arrays := _read(path, header):
            return arrays
        arrays = build()
        try:
            _write(path, header, arrays)
        except OSError as error:
            log.info("Cannot cache the memory's index in %s (%s). Set HEEDFUL_CACHE.", path.parent, error.strerror)
        return _read(path, header) or arrays


def _write(path: Path, header: dict[str, Any], arrays: Arrays) -> None:
    def chunks() -> Iterator[bytes | memoryview]:
        shapes = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
        line = json.dumps(header | {"arrays": shapes}).encode()
        yield line + b" " * (-(CHECKSUM + len(line) + 1) % LINE) + b"\n"
        for array in arrays.values():
            yield np.ascontiguousarray(array).reshape(-1).view(np.uint8).data
            yield bytes(-array.nbytes % LINE)

    checksum = xxh3_64()
    for chunk in chunks():
        checksum.update(chunk)
    with atomic_write(path) as file:
        file.writelines([checksum.digest(), *chunks()])


def _read(path: Path, header: dict[str, Any]) -> Arrays | None:
    with suppress(OSError, ValueError, KeyError, TypeError), path.open("rb") as file:
        expected, checksum = file.read(CHECKSUM), xxh3_64(line := file.readline())
        found = json.loads(line)
        if {name: found[name] for name in header} != header:
            return None
        while chunk := file.read(2**20):
            checksum.update(chunk)
        if checksum.digest() != expected:
            return None
        content, start, arrays = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), CHECKSUM + len(line), {}
        for name, (kind, shape) in found["arrays"].items():
            arrays[name] = array = np.frombuffer(content, kind, math.prod(shape), start).reshape(shape)
            start += array.nbytes + -array.nbytes % LINE
        return arrays
    return None

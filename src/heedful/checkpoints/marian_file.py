"""Reads the binary file in which Marian stores a model: a table of named items, and then their bytes."""

import gzip
import math
import struct
import zlib
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heedful.core.errors import HeedfulError, first_line

VERSION = 1
FLOAT32, INT8 = 0x404, 0x4101
SETTINGS = "special:model.yml"
MOST_BYTES, MOST_ITEMS, MOST_AXES, MOST_SETTINGS_BYTES = 2**29, 10_000, 4, 2**16


def damaged(path: Path, reason: str) -> HeedfulError:
    return HeedfulError(f"{path} is truncated or damaged ({reason}). Delete it, and download or copy it again")


def read_unzipped(path: Path) -> bytes:
    """Of a file that may be gzipped."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise damaged(path, first_line(error)) from None
    if len(content) > MOST_BYTES:
        raise HeedfulError(f"{path} holds more than {MOST_BYTES >> 20} MB, the limit for such a file. Use another")
    return content


def read_marian_file(path: Path) -> tuple[dict[str, Any], dict[str, NDArray[np.float32]]]:
    """The settings, and the weights in the shapes that the file states. Scales of activations are left out."""
    import yaml

    try:
        items = _items(read_unzipped(path))
        if SETTINGS not in items:
            raise ValueError("it has no settings")
        settings = yaml.safe_load(items.pop(SETTINGS)[2][:MOST_SETTINGS_BYTES].partition(b"\0")[0])
        if not isinstance(settings, dict):
            raise ValueError("its settings are not a table")
        names = [name for name in items if not name.endswith("QuantMultA")]
        return settings, {name: _weight(path, name, *items[name]) for name in names}
    except (ValueError, struct.error, yaml.YAMLError, RecursionError) as error:
        raise damaged(path, first_line(error)) from None


def _items(content: bytes) -> dict[str, tuple[int, tuple[int, ...], bytes]]:
    """The type, shape and bytes of each."""
    stream = BytesIO(content)

    def take(size: int) -> bytes:
        if size > len(content) - stream.tell():
            raise ValueError("it ends too soon")
        return stream.read(size)

    def numbers(layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, take(struct.calcsize(layout)))

    version, count = numbers("<2Q")
    if version != VERSION:
        raise ValueError("it does not begin as a Marian model does")
    if count > MOST_ITEMS:
        raise ValueError(f"it claims more than {MOST_ITEMS:,} weights")
    headers = [numbers("<4Q") for _ in range(count)]
    names = [take(length).rstrip(b"\0").decode() for length, _, _, _ in headers]
    if any(axes > MOST_AXES for _, _, axes, _ in headers):
        raise ValueError("a weight has too many axes")
    shapes = [numbers(f"<{axes}I") for _, _, axes, _ in headers]
    take(*numbers("<Q"))  # padding
    described = zip(names, shapes, headers, strict=True)
    return {name: (kind, shape, take(size)) for name, shape, (_, kind, _, size) in described}


def _weight(path: Path, name: str, kind: int, shape: tuple[int, ...], content: bytes) -> NDArray[np.float32]:
    if kind not in (FLOAT32, INT8):
        raise HeedfulError(f"{path}: {name!r} has Marian's type {kind:#x}. Use a model in intgemm8 or float32")
    count = math.prod(shape)
    if len(content) < (4 * count if kind == FLOAT32 else count + 4):
        raise ValueError(f"{name!r} is shorter than its shape")
    if kind == FLOAT32:
        return np.frombuffer(content, "<f4", count).reshape(shape)
    (multiplier,) = struct.unpack_from("<f", content, count)
    if not 1e-30 < multiplier < math.inf:
        raise ValueError(f"{name!r} has the multiplier {multiplier}")
    weight = np.divide(np.frombuffer(content, np.int8, count), multiplier, dtype=np.float32)
    # Whatever the shape says, a matrix that is multiplied by lies transposed.
    return weight.reshape(shape) if name.endswith("Wemb") else weight.reshape(shape[::-1]).T

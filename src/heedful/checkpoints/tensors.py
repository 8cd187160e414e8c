"""Reads a folder's weight files: safetensors or PyTorch's, whole or in shards."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heedful.core.errors import HeedfulError, first_line
from heedful.core.files import read_json

WEIGHT_FILES = [  # in order of preference
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
]


def weight_files(folder: Path) -> list[Path]:
    path = next((folder / name for name in WEIGHT_FILES if (folder / name).exists()), None)
    if path is None:
        raise HeedfulError(f"{folder} has no model.safetensors or pytorch_model.bin. Copy the whole model folder")
    if path.suffix != ".json":
        return [path]
    shards = read_json(path).get("weight_map")
    if not isinstance(shards, dict) or not all(isinstance(n, str) and Path(n).name == n for n in shards.values()):
        raise HeedfulError(f"{path}: weight_map must name files in the same folder. Restore the file")
    paths = [folder / name for name in sorted(set(shards.values()))]
    if missing := [shard.name for shard in paths if not shard.exists()]:
        raise HeedfulError(f"{folder} lacks {', '.join(missing)}. Copy the whole model folder")
    return paths


def read_tensors(folder: Path) -> dict[str, NDArray[Any]]:
    from heedful.checkpoints.torch_file import read_torch_file

    tensors = {}
    for path in weight_files(folder):
        try:
            tensors.update(read_safetensors(path) if path.suffix == ".safetensors" else read_torch_file(path))
        except HeedfulError:
            raise
        except Exception as error:  # a damaged file can fail in any way that its parser can
            raise HeedfulError(
                f"{path} is truncated or damaged ({first_line(error)}). Delete it, and download or copy it again"
            ) from None
    return tensors


def read_safetensors(path: Path) -> dict[str, NDArray[Any]]:
    """The library checks the file. Its NumPy reader copies, and lacks some float types, so we map the bytes."""
    import ml_dtypes
    from safetensors import safe_open

    types = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": ml_dtypes.bfloat16}
    types |= {"F8_E4M3": ml_dtypes.float8_e4m3fn, "F8_E5M2": ml_dtypes.float8_e5m2}
    types |= {"I64": "<i8", "I32": "<i4", "I16": "<i2", "I8": "i1", "U8": "u1", "BOOL": "?"}
    with safe_open(path, framework="numpy") as file:
        names = file.keys()
    content = np.asarray(np.memmap(path, np.uint8, mode="r"))
    start = 8 + int.from_bytes(content[:8].tobytes(), "little")
    header = json.loads(content[8:start].tobytes())
    tensors = {}
    for name in names:
        kind, (first, last) = header[name]["dtype"], header[name]["data_offsets"]
        if kind not in types:
            raise HeedfulError(f"{path}: {name} is stored as {kind}, which is not supported. Save it in float32")
        tensors[name] = content[start + first : start + last].view(types[kind]).reshape(header[name]["shape"])
    return tensors

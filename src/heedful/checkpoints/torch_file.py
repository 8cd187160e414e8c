"""Reads the tensors of a file that torch.save wrote, without PyTorch and without running what the file says.

Such a file is a pickle. The only names that it may use here build a dictionary or describe a tensor.
"""

import pickle
import zipfile
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from heedful.core.errors import HeedfulError

STORAGE_TYPES: dict[str, Any] = {
    "DoubleStorage": "<f8",
    "FloatStorage": "<f4",
    "HalfStorage": "<f2",
    "BFloat16Storage": ml_dtypes.bfloat16,
    "LongStorage": "<i8",
    "IntStorage": "<i4",
    "CharStorage": "i1",
    "ByteStorage": "u1",
    "BoolStorage": "?",
}
PLAIN_FORMAT_MAGIC = 0x1950A86A20F9469CFC6C


class _Tensor(NamedTuple):
    storage: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]


class _WeightsOnly(pickle.Unpickler):
    def __init__(self, file: IO[bytes], path: Path) -> None:
        super().__init__(file, encoding="utf-8")
        self.path = path
        self.types: dict[str, np.dtype[Any]] = {}  # of each storage

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if module == "torch" and name in STORAGE_TYPES:
            return name
        if module == "torch._utils" and name in ("_rebuild_tensor", "_rebuild_tensor_v2"):
            return lambda storage, offset, shape, strides, *_: _Tensor(storage, offset, shape, strides)
        if (module, name) == ("torch._utils", "_rebuild_parameter"):
            return lambda tensor, *_: tensor
        raise HeedfulError(
            f"{self.path} holds more than weights ({module}.{name}), and Heedful runs no code from a model. "
            "Use a copy in safetensors"
        )

    def persistent_load(self, description: Any) -> str:
        _, kind, key, _device, _size, *view = description
        if any(view):
            raise ValueError("it holds a view of a storage")
        self.types[key] = np.dtype(STORAGE_TYPES[kind])
        return key


def read_torch_file(path: Path) -> dict[str, NDArray[Any]]:
    with path.open("rb") as file:
        zipped = file.read(2) == b"PK"
        file.seek(0)
        state, storages = _read_zip(file, path) if zipped else _read_plain(file, path)
    return {name: _view(storages[entry.storage], entry) for name, entry in state.items() if isinstance(entry, _Tensor)}


def _read_zip(file: IO[bytes], path: Path) -> tuple[Any, dict[str, NDArray[Any]]]:
    with zipfile.ZipFile(file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > 10 * path.stat().st_size + 2**20:
            raise ValueError("it unpacks to far more than weights could")
        root = archive.namelist()[0].partition("/")[0]
        if f"{root}/byteorder" in archive.namelist() and archive.read(f"{root}/byteorder") != b"little":
            raise ValueError("it is big-endian")
        reader = _WeightsOnly(archive.open(f"{root}/data.pkl"), path)
        state = reader.load()
        return state, {key: np.frombuffer(archive.read(f"{root}/data/{key}"), t) for key, t in reader.types.items()}


def _read_plain(file: IO[bytes], path: Path) -> tuple[Any, dict[str, NDArray[Any]]]:
    """Before PyTorch 1.6: five pickles in a row, then each storage behind its length."""
    magic, _protocol, system = (_WeightsOnly(file, path).load() for _ in range(3))
    if magic != PLAIN_FORMAT_MAGIC or not system["little_endian"]:
        raise ValueError("it is not a little-endian PyTorch file")
    reader = _WeightsOnly(file, path)
    state = reader.load()
    storages = {}
    for key in _WeightsOnly(file, path).load():
        size = int.from_bytes(file.read(8), "little") * reader.types[key].itemsize
        if file.tell() + size > path.stat().st_size:
            raise ValueError("it ends in the middle of a tensor")
        storages[key] = np.frombuffer(file.read(size), reader.types[key])
    return state, storages


def _view(storage: NDArray[Any], tensor: _Tensor) -> NDArray[Any]:
    size = storage.itemsize
    strides = [stride * size for stride in tensor.strides]
    # This constructor, unlike as_strided, checks that the view stays inside the storage.
    return np.ndarray(tensor.shape, storage.dtype, storage.view(np.uint8), tensor.offset * size, strides)

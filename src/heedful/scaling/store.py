"""Finished shards on disk, so that a run that was killed can go on. Each is only a copy: if in doubt, it is redone."""

import json
import os
import shutil
import time
from base64 import b64decode, b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from xxhash import xxh3_128_hexdigest

from heedful.core import results
from heedful.core.files import atomic_write, cache_folder
from heedful.scaling import shards
from heedful.text import parts

FORMAT_VERSION = 1
KEPT_SECONDS = 30 * 86_400  # for a run that was never finished

# All that a reply may be built from.
RECORDS: dict[str, Any] = {
    name: kind for module in (results, parts, shards) for name, kind in vars(module).items() if is_dataclass(kind)
}


class Store:
    """One run's shards. A file is the checksum of its key and its reply, and then the reply."""

    def __init__(self, run: Sequence[Sequence[Path | str | None]]) -> None:
        root = cache_folder() / "shards"
        self._folder = root / key_of(run)
        root.mkdir(mode=0o700, parents=True, exist_ok=True)  # translations may be confidential
        for other in root.iterdir():
            with suppress(OSError):
                if time.time() - other.stat().st_mtime > KEPT_SECONDS:
                    shutil.rmtree(other)

    def read(self, key: str) -> bytes | None:
        with suppress(OSError):
            checksum, _, reply = (self._folder / key).read_bytes().partition(b"\n")
            if checksum == _checksum(key, reply):
                return reply
        return None

    def write(self, key: str, reply: bytes) -> None:
        self._folder.mkdir(exist_ok=True)
        with atomic_write(self._folder / key) as file:
            file.write(_checksum(key, reply) + b"\n" + reply)

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _checksum(key: str, reply: bytes) -> bytes:
    return xxh3_128_hexdigest(key.encode() + reply).encode()


def key_of(value: Any) -> str:
    return xxh3_128_hexdigest(as_json([FORMAT_VERSION, value]))


def as_json(value: Any) -> bytes:
    return json.dumps(_plain(value)).encode()


def from_json(content: bytes) -> Any:
    return json.loads(content, object_hook=_rebuilt)


def _plain(value: Any) -> Any:
    """What JSON lacks becomes an object with one key, which names its type."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if isinstance(value, tuple):
        return {"tuple": _plain(list(value))}
    if isinstance(value, dict):
        return {"dict": _plain([list(item) for item in value.items()])}
    if isinstance(value, bytes):
        return {"bytes": b64encode(value).decode()}
    if isinstance(value, os.PathLike):
        return str(Path(value).absolute())
    return {type(value).__name__: [[field.name, _plain(getattr(value, field.name))] for field in fields(value)]}


def _rebuilt(plain: dict[str, Any]) -> Any:
    ((name, content),) = plain.items()
    builders: dict[str, Any] = {"tuple": tuple, "dict": dict, "bytes": b64decode}
    return builders[name](content) if name in builders else RECORDS[name](**dict(content))

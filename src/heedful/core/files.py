"""Files that are written whole or not at all, and where caches live."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from heedful.core.errors import HeedfulError, UsageError, first_line


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()


def cache_folder() -> Path:
    return Path(os.environ.get("HEEDFUL_CACHE") or user_cache() / "heedful").expanduser()


def _partial(path: Path) -> Path:
    return path.with_name(f".{path.name[:100]}.{os.urandom(4).hex()}.partial")


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """`path` keeps its old content unless the block ends without an error."""
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        with path.open("wb") as file:
            yield file
        return
    target = path.resolve()  # write through a link, not over it
    partial = _partial(target)
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A new folder that appears at `path` only when it is complete."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise HeedfulError(f"{path} already exists. Choose a new or empty folder")
    partial = _partial(path.resolve())
    partial.mkdir(parents=True)
    try:
        yield partial
        if path.exists():  # Windows does not replace a folder, even an empty one
            path.resolve().rmdir()
        partial.replace(path.resolve())
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def extension_of(path: Path) -> str:
    """In lower case, and of the file inside if it is gzipped."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_pipe(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


def check_distinct(input_file: Path | None, output_file: Path | None) -> None:
    if (
        input_file
        and output_file
        and input_file.is_file()
        and output_file.is_file()
        and output_file.samefile(input_file)
    ):
        raise UsageError(f"{output_file} is both the input and the output. Write to another file")


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise HeedfulError(f"{path}: {error.strerror}. Restore the file") from None
    except json.JSONDecodeError as error:
        raise HeedfulError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Repair it") from None
    except (ValueError, RecursionError) as error:
        raise HeedfulError(f"{path}: not valid JSON ({first_line(error)}). Restore the file") from None
    if not isinstance(content, dict):
        raise HeedfulError(f"{path}: expected a JSON object. Restore the file")
    return content

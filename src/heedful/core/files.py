"""Files that are written whole or not at all, and where caches and data live."""

import io
import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from heedful.core.errors import HeedfulError, ReadOnlyError, UsageError, first_line
from heedful.core.partials import is_partial_of, partial_beside


def user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()


def cache_folder() -> Path:
    return Path(os.environ.get("HEEDFUL_CACHE") or user_cache() / "heedful").expanduser()


def data_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("heedful", appauthor=False)


def _status(file: Path | int) -> os.stat_result | None:
    """Unlike `exists`, it fails on a loop of links."""
    try:
        return os.stat(file)  # noqa: PTH116 (it may be a descriptor)
    except FileNotFoundError:
        return None


def _descriptor_named(path: Path) -> int | None:
    """/dev/stdout is a stream that is open already. To open its file again would empty a log that it appends to."""
    folders = {os.path.realpath(each) for each in ("/dev/fd", "/proc/self/fd", "/proc/thread-self/fd")}
    while not (path.name.isdecimal() and os.path.realpath(path.parent) in folders):
        if not path.is_symlink():
            return None
        path = path.parent / path.readlink()
    return int(path.name)


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """`path` keeps its old content unless the block ends without an error."""
    status = _status(path)
    descriptor = _descriptor_named(path) if status else None
    if descriptor is not None or (status and not stat.S_ISREG(status.st_mode)):  # these cannot be replaced
        with path.open("wb") if descriptor is None else open(descriptor, "wb", closefd=False) as file:
            yield file
        return
    if status and not (status.st_mode & 0o222 and os.access(path, os.W_OK)):  # renaming over it would succeed
        raise ReadOnlyError(f"{path} is read-only. Write to another file, or make it writable")
    target = path.resolve()  # write through a link, not over it
    try:
        with partial_beside(target, partial(Path.touch, exist_ok=False)) as unfinished:
            with unfinished.open("wb") as file:
                if status:
                    unfinished.chmod(stat.S_IMODE(status.st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
            unfinished.replace(target)
    except OSError as error:
        if error.filename is None or is_partial_of(target, Path(str(error.filename)).name):
            error.filename = str(path)
        raise


@contextmanager
def write_output(path: Path) -> Iterator[BinaryIO]:
    """A result's file, which is gzipped if its name says so."""
    with atomic_write(path) as file:
        if path.suffix.lower() != ".gz":
            yield file
            return
        import gzip

        # The buffer keeps a flush after each line from reaching the compressor.
        with io.BufferedWriter(gzip.GzipFile("", "wb", fileobj=file, mtime=0)) as packed:
            yield packed


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """A new folder that appears at `path` only when it is complete."""
    if _status(path) and (not path.is_dir() or any(path.iterdir())):
        raise HeedfulError(f"{path} already exists. Choose a new or empty folder")
    target = path.resolve()
    with partial_beside(target, partial(Path.mkdir, parents=True)) as unfinished:
        yield unfinished
        if target.exists():  # Windows does not replace a folder, even an empty one
            target.rmdir()
        unfinished.replace(target)


def extension_of(path: Path) -> str:
    """In lower case, and of the file inside if it is gzipped."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_pipe(path: Path) -> bool:
    return path.is_fifo() or path.is_char_device()


def check_distinct(read: Path | int | None, output: Path | int | None, role: str = "input") -> None:
    """The output may not be a file that is read, under any name. A number is an open stream's descriptor."""
    if read is None or output is None:
        return
    first, second = _status(read), _status(output)
    if first and second and stat.S_ISREG(first.st_mode) and os.path.samestat(first, second):
        name = next((each for each in (output, read) if isinstance(each, Path)), "one file")
        raise UsageError(f"{name} is both the {role} and the output. Write to another file")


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

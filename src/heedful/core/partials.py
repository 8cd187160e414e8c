"""Where a file or a folder lies while it is written. Its writer holds a lock, so what a killed one left is known."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


def _prefix(target: Path) -> str:
    return f".{target.name[:50]}."  # 50 characters of any script leave room in a name of 255 bytes


def is_partial_of(target: Path, name: str) -> bool:
    return name.endswith(".partial") and bool(re.fullmatch(re.escape(_prefix(target)) + r"[\da-f]{8}\.partial", name))


@contextmanager
def partial_beside(target: Path, make: Callable[[Path], None]) -> Iterator[Path]:
    """Whatever the block has not renamed is removed."""
    _remove_stale(target)
    with ExitStack() as stack:
        while True:
            path = target.with_name(f"{_prefix(target)}{os.urandom(4).hex()}.partial")
            stack.callback(_remove, path)
            make(path)
            with suppress(OSError):  # where the file system has no locks, nothing counts as stale
                stack.enter_context(_locked(path, is_writer=True))
            if path.exists():  # or another writer took it for stale, in the moment before it was locked
                break
        yield path


def _remove_stale(target: Path) -> None:
    with suppress(OSError):
        for name in os.listdir(target.parent):  # noqa: PTH208 (a Path for each name is slow in a large folder)
            if is_partial_of(target, name):
                with suppress(OSError), _locked(target.with_name(name), is_writer=False):
                    _remove(target.with_name(name))


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()


@contextmanager
def _locked(path: Path, *, is_writer: bool) -> Iterator[None]:
    if sys.platform == "win32":  # there a file that is open cannot be removed, but a folder has no such guard
        if path.is_dir():
            raise IsADirectoryError
        yield
        return
    import fcntl

    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_SH if is_writer else fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)

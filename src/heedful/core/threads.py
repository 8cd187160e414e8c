"""How many threads this process can really run at once, and the only place where Python starts any."""

import os
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_THREADS = 256
READ_AHEAD = 256  # inputs read before there is room for them


def start_thread(name: str, work: Callable[[], None]) -> threading.Thread:
    """It never keeps the process alive, so Ctrl-C needs no help from it."""
    thread = threading.Thread(target=work, name=name, daemon=True)
    thread.start()
    return thread


def thread_pool(name: str, threads: int) -> Executor:
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(threads, name)


def give_torch(threads: int) -> None:
    """PyTorch has one pool for the whole process."""
    import_module("torch").set_num_threads(threads)


class ReadAhead(Generic[T]):
    """An iterator that can tell whether its next item would keep us waiting."""

    def __init__(self, items: Iterable[T], *, on_a_thread: bool) -> None:
        self._items, self._is_closed = iter(items), False
        self._queue = queue.Queue[tuple[T] | BaseException](READ_AHEAD)
        self._thread = start_thread("reading", self._read) if on_a_thread else None

    def _read(self) -> None:
        try:
            while not self._is_closed:
                self._queue.put((next(self._items),))
        except BaseException as error:  # StopIteration too: each reaches the taker in its turn
            self._queue.put(error)

    @property
    def is_ready(self) -> bool:
        return self._thread is None or not self._queue.empty()

    def __next__(self) -> T:
        if self._thread is None:
            return next(self._items)
        if isinstance(entry := self._queue.get(), BaseException):
            raise entry
        return entry[0]

    def close(self) -> None:
        self._is_closed = True
        while not self._queue.empty():  # the reader may be waiting for room
            self._queue.get()


def available_threads(root: Path = Path("/")) -> int:
    """The cores that we may use, or the container's CPU quota if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    # Rounded down: threads that overrun a quota are all paused until its period ends.
    return max(1, int(min(cores, MOST_THREADS, *_quotas(root))))


def _quotas(root: Path) -> Iterator[float]:
    """In cores, from our control groups and all groups above them."""
    groups = {PurePosixPath()}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            own = PurePosixPath(line.split(":", 2)[-1].lstrip("/"))
            groups.update([own, *own.parents])
    mount = root / "sys/fs/cgroup"
    for group in groups:
        with suppress(OSError, ValueError):  # "max" is no number, and means no quota
            quota, period = (mount / group / "cpu.max").read_text().split()
            yield int(quota) / int(period)
        with suppress(OSError, ValueError):
            old_quota = int((mount / "cpu" / group / "cpu.cfs_quota_us").read_text())
            if old_quota > 0:
                yield old_quota / int((mount / "cpu" / group / "cpu.cfs_period_us").read_text())

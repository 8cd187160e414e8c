"""The only place where Python starts a thread."""

import queue
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from contextlib import suppress
from importlib import import_module
from typing import Generic, TypeVar

T = TypeVar("T")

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

    def __init__(self, items: Iterable[T], *, on_a_thread: bool, most: int = READ_AHEAD) -> None:
        self._items, self._is_closed = iter(items), False
        self._queue = queue.Queue[tuple[T] | BaseException](most)
        self._next: tuple[T] | BaseException | None = None
        self._thread = start_thread("reading", self._read) if on_a_thread else None

    def _read(self) -> None:
        try:
            while not self._is_closed:
                self._queue.put((next(self._items),))
        except BaseException as error:  # StopIteration too: each reaches the taker in its turn
            self._queue.put(error)

    @property
    def is_ready(self) -> bool:
        return self._thread is None or self._next is not None or not self._queue.empty()

    def __next__(self) -> T:
        if self._thread is None:
            return next(self._items)
        entry, self._next = self._next or self._queue.get(), None
        if isinstance(entry, BaseException):
            raise entry
        return entry[0]

    def burst(self, characters: int, patience: float) -> list[T]:
        """The next text, and those that follow it within `patience` seconds until there are so many characters."""
        texts, size = list[T](), 0
        while not texts or (size < characters and self._is_item_near(patience)):
            try:
                texts.append(next(self))
            except StopIteration:
                break
            size += len(str(texts[-1])) + 1
        return texts

    def _is_item_near(self, patience: float) -> bool:
        """The end, or an error, is no item: it comes in its own turn."""
        with suppress(queue.Empty):
            self._next = self._next or self._queue.get(timeout=patience)
        return isinstance(self._next, tuple)

    def close(self) -> None:
        self._is_closed = True
        while not self._queue.empty():  # the reader may be waiting for room
            self._queue.get()

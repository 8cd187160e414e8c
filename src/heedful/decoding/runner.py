"""Takes many jobs through one running batch, and gives their results in order."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Generic, TypeVar

from heedful.decoding.batch import RunningBatch
from heedful.decoding.search import Search

T = TypeVar("T")

# A job yields searches, is resumed when all of them are over, and at last returns its result.
Job = Generator[Sequence[Search], None, T]

READ_AHEAD = 256  # inputs read before there is room for them
MOST_UNFINISHED = 2048  # results held back while an earlier one is still running
MOST_TOGETHER = 256  # so that a paragraph of a thousand sentences is not prepared, and held, all at once


@dataclass(frozen=True)
class Plan(Generic[T]):
    """Jobs that may run in any order, and how their results become one."""

    count: int
    job: Callable[[int], Job[Any]]
    finish: Callable[[Sequence[Any]], T]


def together(jobs: Sequence[Job[T]]) -> Job[list[T]]:
    """Several jobs as one, with their searches in the batch at the same time."""
    results: dict[int, T] = {}
    waiting, running = enumerate(jobs), dict[int, Job[T]]()
    while len(results) < len(jobs):
        running.update(islice(waiting, MOST_TOGETHER - len(running)))
        searches: list[Search] = []
        for index, job in list(running.items()):
            try:
                searches += next(job)
            except StopIteration as end:
                results[index] = end.value
                del running[index]
        if searches:
            yield searches
    return [results[index] for index in range(len(jobs))]


class Feed(Generic[T]):
    """Inputs that are all at hand."""

    def __init__(self, items: Iterable[T]) -> None:
        self._items = iter(items)

    def ready(self) -> bool:
        return True

    def take(self) -> T:
        """The next input. Raises StopIteration after the last."""
        return next(self._items)

    def close(self) -> None:
        pass


class SlowFeed(Feed[T]):
    """Inputs that may keep us waiting (a pipe, a person). A thread waits for them while the batch runs."""

    def __init__(self, items: Iterable[T]) -> None:
        super().__init__(items)
        self._queue: queue.Queue[tuple[T] | BaseException] = queue.Queue(READ_AHEAD)
        self._closed = False
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        try:
            while not self._closed:
                self._queue.put((next(self._items),))
        except BaseException as error:  # StopIteration too: each reaches the taker in its turn
            self._queue.put(error)

    def ready(self) -> bool:
        return not self._queue.empty()

    def take(self) -> T:
        entry = self._queue.get()
        if isinstance(entry, BaseException):
            raise entry
        return entry[0]

    def close(self) -> None:
        self._closed = True
        while self.ready():  # the reader may be waiting for room
            self._queue.get()


@dataclass
class _Running:
    job: Job[Any]
    searches_left: int = 0
    result: Any = None


def run_in_order(batch: RunningBatch, jobs: Feed[Job[T]]) -> Iterator[T]:
    """A job that cannot start raises in its turn, after the results of all jobs before it."""
    unfinished: deque[_Running] = deque()
    owners: dict[Search, _Running] = {}
    stop: Exception | None = None

    def resume(running: _Running) -> None:
        try:
            while not (searches := next(running.job)):
                pass
        except StopIteration as end:
            running.result = end.value
            return
        running.searches_left = len(searches)
        for search in searches:
            owners[search] = running
            batch.add(search)

    try:
        while unfinished or stop is None:
            while stop is None and batch.has_room and len(unfinished) < MOST_UNFINISHED:
                if unfinished and not jobs.ready():
                    break
                try:
                    running = _Running(jobs.take())
                    resume(running)
                    unfinished.append(running)
                except Exception as error:
                    stop = error
            for search in batch.step() if batch else ():
                running = owners.pop(search)
                running.searches_left -= 1
                if not running.searches_left:
                    resume(running)
            while unfinished and not unfinished[0].searches_left:
                yield unfinished.popleft().result
        if not isinstance(stop, StopIteration):
            raise stop
    finally:
        stop = None  # its traceback names this frame, and that cycle would keep the batch in memory
        jobs.close()

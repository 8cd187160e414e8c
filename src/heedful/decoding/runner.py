"""The one loop: add a job, and advance one step. Texts, files, streams and the server are short callers of it.

A job is a generator. It yields work, which is searches and other jobs, and is sent their results when all are over.
"""

import math
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

from heedful.core.threads import ReadAhead
from heedful.decoding.batch import Batch, Lane
from heedful.decoding.search import Search

T = TypeVar("T")

Work: TypeAlias = "tuple[Lane, Search] | Job[Any]"
Job = Generator[Iterable[Work], list[Any], T]

TOKENS_PER_ROW = 48  # long sources take more than their rows' share of a batch, which bounds its memory
REFILL_BELOW = 0.85  # admitting several sentences at once keeps the encoder's matrices tall
MOST_UNFINISHED = 2048  # results held back while an earlier one is still running


@dataclass(eq=False, slots=True)
class _Caller:
    """A job that was added from outside, with all the work under it."""

    future: Future[Any]
    wanting: list["_Task"] = field(default_factory=list)  # the last goes first, so what was begun gets finished
    load: int = 0
    moves: int = 0


@dataclass(eq=False, slots=True)
class _Task:
    job: Job[Any]
    caller: _Caller
    parent: "_Task | None" = None
    place: int = 0  # among the parent's results
    upcoming: "Work | None" = None
    later: Iterator[Work] = field(default_factory=lambda: iter(()))
    results: list[Any] = field(default_factory=list)
    running: int = 0

    def receive(self, place: int, result: Any) -> bool:
        """Gives whether that was the last one that it waited for."""
        self.results[place] = result
        self.running -= 1
        return not self.running and self.upcoming is None


class Runner:
    """It belongs to one thread, though any thread may cancel a future."""

    def __init__(self) -> None:
        self._batches = WeakKeyDictionary[Lane, Batch]()  # a batch goes when its model does
        self._seated: dict[Search, tuple[Lane, _Task, int]] = {}
        self._wanting: dict[_Caller, None] = {}
        self._callers: dict[Future[Any], _Caller] = {}
        self._ended: deque[Future[Any]] = deque()
        self._load, self._capacity = 0, math.inf
        self.has_room = True
        self.source_tokens = 0

    @property
    def callers(self) -> int:
        return len(self._callers)

    @property
    def seated(self) -> int:
        return len(self._seated)

    def add(self, job: Job[T], future: Future[T] | None = None) -> Future[T]:
        """Cancelling the future frees the job's rows."""
        caller = _Caller(future or Future())
        self._callers[caller.future] = caller
        caller.future.add_done_callback(self._ended.append)
        self._resume(_Task(job, caller), None)
        return caller.future

    def fill(self, share: float = 1.0, most_moves: float = math.inf) -> None:
        """Begins work while there is room. Whoever has the fewest rows goes next, up to that share of them."""
        while self.has_room and self._wanting and most_moves > 0:
            caller = min(self._wanting, key=lambda each: (each.load, each.moves))
            if caller.load >= share * self._capacity:
                return
            self._begin(caller)
            most_moves -= 1

    def step(self, *, patient: bool = False) -> None:
        """A caller who has nothing to add for now is `patient`: the step may then take longer, and do more."""
        for lane, batch in list(self._batches.items()):
            try:
                over = batch.step(patient=patient) if batch else []
            except Exception as error:
                over = self._find_the_culprit(lane, error)
            for search in over:
                task, place = self._unseat(search)
                if task.receive(place, search) and not task.caller.future.done():
                    self._resume(task, task.results)
        while self._ended:
            self._dismiss(self._callers.pop(self._ended.popleft()))
        self.has_room = self.has_room or self._load <= REFILL_BELOW * self._capacity

    def _begin(self, caller: _Caller) -> None:
        task = caller.wanting[-1]
        try:
            work, task.upcoming = task.upcoming, next(task.later, None)
        except Exception as error:
            return self._fail(task, error)
        if task.upcoming is None:
            caller.wanting.pop()
            if not caller.wanting:
                del self._wanting[caller]
        caller.moves, task.running, place = caller.moves + 1, task.running + 1, len(task.results)
        task.results.append(None)
        if isinstance(work, tuple):
            self._seat(*work, task, place)
        elif work:
            self._resume(_Task(work, caller, task, place), None)

    def _seat(self, lane: Lane, search: Search, task: _Task, place: int) -> None:
        if lane not in self._batches:
            self._batches[lane], self._capacity = Batch(lane), lane.backend.batch_rows * TOKENS_PER_ROW
        self._batches[lane].add(search)
        self._seated[search] = lane, task, place
        self._load += _load_of(search)
        task.caller.load += _load_of(search)
        self.source_tokens += len(search.source)
        self.has_room = self._load < self._capacity

    def _unseat(self, search: Search) -> tuple[_Task, int]:
        _, task, place = self._seated.pop(search)
        self._load -= _load_of(search)
        task.caller.load -= _load_of(search)
        return task, place

    def _resume(self, task: _Task, results: Any) -> None:
        """Until it, or a job above it that was waiting for it, has new work."""
        while True:
            try:
                task.later = iter(task.job.send(results))
                task.upcoming = next(task.later, None)
                task.results = results = []
            except StopIteration as end:
                if task.parent is None:
                    with suppress(InvalidStateError):  # the caller may leave at any moment
                        task.caller.future.set_result(end.value)
                    return
                if not task.parent.receive(task.place, end.value):
                    return
                results, task = task.parent.results, task.parent
            except Exception as error:
                return self._fail(task, error)
            else:
                if task.upcoming is not None:
                    task.caller.wanting.append(task)
                    self._wanting[task.caller] = None
                    return

    def _fail(self, failed: _Task, error: Exception) -> None:
        """The jobs above may reword the error, but none goes on."""
        task: _Task | None = failed
        while task:
            try:
                task.job.throw(error)
            except Exception as reworded:
                error = reworded
            task = task.parent
        self._wanting.pop(failed.caller, None)
        with suppress(InvalidStateError):
            failed.caller.future.set_exception(error)

    def _dismiss(self, caller: _Caller) -> None:
        """One that is answered, failed or abandoned."""
        self._wanting.pop(caller, None)
        caller.wanting.clear()
        if caller.load:
            left = {search for search, (_, task, _) in self._seated.items() if task.caller is caller}
            for batch in self._batches.values():
                batch.remove(left)
            for search in left:
                self._unseat(search)

    def _find_the_culprit(self, lane: Lane, error: Exception) -> list[Search]:
        """Nobody knows whose row broke a step, so each search goes again, alone. Gives those that get through."""
        suspects, over = [search for search, (own, _, _) in self._seated.items() if own is lane], list[Search]()
        del self._batches[lane]
        for search in suspects:
            if (task := self._seated[search][1]).caller.future.done():
                continue
            try:
                if len(suspects) == 1:
                    raise error
                search.begin()
                (alone := Batch(lane)).add(search)
                while alone:
                    over += alone.step()
            except Exception as own_error:
                self._fail(task, own_error)
        return over


def _load_of(search: Search) -> int:
    return max(search.width * TOKENS_PER_ROW, len(search.source))


def together(work: Iterable[Work]) -> Job[list[Any]]:
    return (yield work)


def run(job: Job[T]) -> T:
    return next(in_order([job]))


def in_order(jobs: Iterable[Job[T]], *, may_wait: bool = False) -> Generator[T, None, None]:
    """Each result, or error, in its turn. If the jobs `may_wait` (for a pipe, a person), a thread waits for them."""
    runner, futures, is_open = Runner(), deque[Future[T]](), True
    with closing(ReadAhead(jobs, on_a_thread=may_wait)) as upcoming:
        while futures or is_open:
            runner.fill()
            while is_open and runner.has_room and len(futures) < MOST_UNFINISHED and (upcoming.is_ready or not futures):
                try:
                    futures.append(runner.add(next(upcoming)))
                    runner.fill()
                except Exception as error:
                    is_open = False
                    if not isinstance(error, StopIteration):
                        futures.append(Future())
                        futures[-1].set_exception(error)
            runner.step(patient=not (is_open and runner.has_room))
            while futures and futures[0].done():
                yield futures.popleft().result()

"""One model's running batch, on a thread of its own, shared fairly among requests."""

import math
import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from typing import Any

from heedful.decoding.batch import RunningBatch, load_of
from heedful.decoding.runner import Job, Plan
from heedful.decoding.search import Search

# The most of the batch that one request may fill. Every row makes a step slower for all, so a long document
# leaves room even when it is alone, and steps back while others keep coming.
SHARE_ALONE, SHARE_IN_COMPANY = 0.75, 0.25
COMPANY_SECONDS = 2.0
MOST_MOVES = 64  # jobs begun and searches seated between two steps


class _Request:
    def __init__(self, plan: Plan[Any]) -> None:
        self.plan = plan
        self.future: Future[list[Any]] = Future()
        self.unbegun = deque(range(plan.count))
        self.jobs: dict[int, Job[Any]] = {}
        self.results: dict[int, Any] = {}
        self.searches_left: Counter[int] = Counter()
        self.waiting: deque[tuple[Search, int]] = deque()  # each with its job's index
        self.seated: dict[Search, int] = {}
        self.load = 0
        self.suspects: set[int] = set()  # jobs that were in a step that failed

    def resume(self, index: int) -> None:
        try:
            if index not in self.jobs:
                self.jobs[index] = self.plan.job(index)
            while not (searches := next(self.jobs[index])):
                pass
        except StopIteration as end:
            self.results[index] = end.value
            del self.jobs[index], self.searches_left[index]
            self.suspects.discard(index)
            self.answer_if_done()
        except Exception as error:
            self.fail(error)
        else:
            self.searches_left[index] = len(searches)
            self.waiting += [(search, index) for search in searches]

    def answer_if_done(self) -> None:
        if len(self.results) == self.plan.count:
            with suppress(InvalidStateError):  # the caller may leave at any moment
                self.future.set_result([self.results[index] for index in range(self.plan.count)])

    def fail(self, error: Exception) -> None:
        with suppress(InvalidStateError):
            self.future.set_exception(error)

    def begin_again(self) -> None:
        self.suspects = set(self.jobs)
        self.unbegun.extendleft(self.jobs)
        self.jobs, self.waiting, self.seated, self.load = {}, deque(), {}, 0


class Scheduler:
    def __init__(self, new_batch: Callable[[], RunningBatch], on_seat: Callable[[Search], None]) -> None:
        self._new_batch, self._on_seat = new_batch, on_seat
        self._batch = new_batch()
        self._arriving: queue.SimpleQueue[_Request | None] = queue.SimpleQueue()
        self._requests: list[_Request] = []
        self._owners: dict[Search, _Request] = {}
        self._last_company = -math.inf
        self._thread = threading.Thread(target=self._run, name="batch", daemon=True)
        self._thread.start()

    @property
    def seated(self) -> int:
        return len(self._owners)

    def submit(self, plan: Plan[Any]) -> Future[list[Any]]:
        """The results of the plan's jobs. Cancelling the future frees their rows."""
        request = _Request(plan)
        request.answer_if_done()
        self._arriving.put(request)
        return request.future

    def close(self) -> None:
        self._arriving.put(None)
        self._thread.join()

    def _run(self) -> None:
        while self._receive():
            try:
                self._seat()
                self._step()
                self._dismiss()
            except Exception as error:
                self._recover(error)

    def _receive(self) -> bool:
        while not self._requests or not self._arriving.empty():
            if (request := self._arriving.get()) is None:
                return False
            self._requests.append(request)
        if len(self._requests) > 1:
            self._last_company = time.monotonic()
        return True

    def _seat(self) -> None:
        """Whoever has the fewest rows goes next."""
        is_alone = time.monotonic() - self._last_company > COMPANY_SECONDS
        most = self._batch.capacity * (SHARE_ALONE if is_alone else SHARE_IN_COMPANY)
        wanting = [request for request in self._requests if request.suspects][:1] or self._requests
        for _ in range(MOST_MOVES):
            wanting = [r for r in wanting if (r.waiting or r.unbegun) and r.load < most and not r.future.done()]
            if not wanting or not self._batch.has_room:
                return
            request = min(wanting, key=lambda request: (request.load, len(request.results)))
            if not request.waiting:
                request.resume(request.unbegun.popleft())
            if request.waiting:
                search, index = request.waiting.popleft()
                request.seated[search], self._owners[search] = index, request
                request.load += load_of(search)
                self._batch.add(search)
                self._on_seat(search)

    def _step(self) -> None:
        for search in self._batch.step() if self._batch else ():
            request = self._owners.pop(search)
            index = request.seated.pop(search)
            request.load -= load_of(search)
            request.searches_left[index] -= 1
            if not request.searches_left[index] and not request.future.done():
                request.resume(index)

    def _dismiss(self) -> None:
        """Those that are answered, failed or abandoned."""
        for request in [request for request in self._requests if request.future.done()]:
            self._requests.remove(request)
            if request.seated:
                self._batch.remove(request.seated)
                for search in request.seated:
                    del self._owners[search]

    def _recover(self, error: Exception) -> None:
        """Nobody knows whose row broke a step, so those who were in it go again, one at a time."""
        involved = [request for request in self._requests if request.seated] or self._requests
        self._batch, self._owners = self._new_batch(), {}
        for request in involved:
            request.begin_again()
            if len(involved) == 1:
                request.fail(error)
        self._dismiss()

"""The runners on a thread of their own. Short requests have one, and long ones another, which gives way."""

import queue
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from heedful.core.threads import start_thread
from heedful.decoding.runner import Job, Runner

T = TypeVar("T")

LONG_ONES_SHARE = 0.2  # of the time, while there are short requests
MOST_OWED = 0.5  # seconds, so that one slow step does not shut the long ones out
SHARE_OF_ROWS = 0.75  # the most that one request may fill, so that the next finds room
MOST_MOVES = 32  # jobs and searches begun between two steps, for which whoever arrives has to wait


class Scheduler:
    """Every row of a batch makes each of its steps slower, so a sentence must not share one with a document."""

    def __init__(self, count_source_tokens: Callable[[int], None]) -> None:
        self._short, self._long, self._count = Runner(), Runner(), count_source_tokens
        self._arriving = queue.SimpleQueue[tuple[Runner, Job[Any], Future[Any]] | None]()
        self._thread = start_thread("batch", self._run)

    @property
    def seated(self) -> int:
        return self._short.seated + self._long.seated

    def submit(self, job: Job[T], *, is_short: bool) -> Future[T]:
        """Cancelling the future frees the job's rows."""
        self._arriving.put((self._short if is_short else self._long, job, future := Future[T]()))
        return future

    def close(self) -> None:
        self._arriving.put(None)
        self._thread.join()

    def _run(self) -> None:
        short, long = self._short, self._long
        owed = 0.0  # seconds that the short ones may take before the long ones have a turn
        while True:
            while not (short.callers or long.callers) or not self._arriving.empty():
                if (arrival := self._arriving.get()) is None:
                    return
                runner, job, future = arrival
                runner.add(job, future)
            if short.callers and (owed > 0 or not long.callers):
                owed = max(owed - self._advance(short), -MOST_OWED)
            else:
                earned = self._advance(long) * (1 - LONG_ONES_SHARE) / LONG_ONES_SHARE
                owed = min(owed + earned, MOST_OWED) if short.callers else earned

    def _advance(self, runner: Runner) -> float:
        """Gives the seconds that it took."""
        start, before = time.perf_counter(), runner.source_tokens
        runner.fill(SHARE_OF_ROWS, MOST_MOVES)
        if runner.source_tokens > before:
            self._count(runner.source_tokens - before)
        runner.step()
        return time.perf_counter() - start

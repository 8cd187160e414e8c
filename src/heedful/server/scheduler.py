"""The runner on a thread of its own, shared fairly among requests."""

import math
import queue
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from heedful.core.threads import start_thread
from heedful.decoding.runner import Job, Runner

T = TypeVar("T")

# The most of the rows that one request may fill. Every row makes a step slower for all, so a long document
# leaves room even when it is alone, and steps back while others keep coming.
SHARE_ALONE, SHARE_IN_COMPANY = 0.75, 0.25
COMPANY_SECONDS = 2.0
MOST_MOVES = 128  # jobs and searches begun between two steps


class Scheduler:
    def __init__(self, count_source_tokens: Callable[[int], None]) -> None:
        self.runner, self._count = Runner(), count_source_tokens
        self._arriving = queue.SimpleQueue[tuple[Job[Any], Future[Any]] | None]()
        self._thread = start_thread("batch", self._run)

    def submit(self, job: Job[T]) -> Future[T]:
        """Cancelling the future frees the job's rows."""
        self._arriving.put((job, future := Future[T]()))
        return future

    def close(self) -> None:
        self._arriving.put(None)
        self._thread.join()

    def _run(self) -> None:
        runner, last_company = self.runner, -math.inf
        while True:
            while not runner.callers or not self._arriving.empty():
                if (arrival := self._arriving.get()) is None:
                    return
                runner.add(*arrival)
            if runner.callers > 1:
                last_company = time.monotonic()
            before = runner.source_tokens
            runner.fill(
                SHARE_ALONE if time.monotonic() - last_company > COMPANY_SECONDS else SHARE_IN_COMPANY, MOST_MOVES
            )
            self._count(runner.source_tokens - before)
            runner.step()

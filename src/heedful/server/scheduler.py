"""The runners on a thread of their own. Short requests have one, and long ones another, which gives way."""

import asyncio
import queue
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

from heedful.core.threads import start_thread
from heedful.decoding.runner import Job, Runner

T = TypeVar("T")

LONG_ONES_SHARE = 0.2  # of the time, while there are short requests
MOST_OWED = 0.5  # seconds, so that one slow step does not shut the long ones out
SHARE_OF_ROWS = 0.75  # the most that one request may fill, so that the next finds room
MOST_MOVES = 32  # jobs and searches begun between two steps, for which whoever arrives has to wait
HELD_SHARE, LONGEST_HOLD = 1 / 8, 0.02  # of the short requests, and seconds


class Scheduler:
    """Every row of a batch makes each of its steps slower, so a sentence must not share one with a document."""

    def __init__(self, count_source_tokens: Callable[[int], None]) -> None:
        self._short, self._long, self._count = Runner(), Runner(), count_source_tokens
        self._arriving = queue.SimpleQueue[tuple[Runner, Job[Any], Future[Any]] | None]()
        self._over, self._held_since = deque[asyncio.Future[None]](), 0.0
        self._thread = start_thread("batch", self._run)

    @property
    def seated(self) -> int:
        return self._short.seated + self._long.seated

    async def run(self, job: Job[T], *, is_short: bool) -> T:
        """To cancel this frees the job's rows."""
        future, over = Future[T](), asyncio.get_running_loop().create_future()
        future.add_done_callback(lambda _: self._over.append(over))
        self._arriving.put((self._short if is_short else self._long, job, future))
        try:
            await over
        except asyncio.CancelledError:
            future.cancel()
            raise
        return future.result()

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
            self._hand_back()

    def _advance(self, runner: Runner) -> float:
        """Gives the seconds that it took."""
        start, before = time.perf_counter(), runner.source_tokens
        runner.fill(SHARE_OF_ROWS, MOST_MOVES)
        if runner.source_tokens > before:
            self._count(runner.source_tokens - before)
        runner.step()
        return time.perf_counter() - start

    def _hand_back(self) -> None:
        """In a crowd, a few at a time: the event loop then wakes less often, and finds its code in the cache."""
        now = time.perf_counter()
        if not self._over:
            self._held_since = now
        elif len(self._over) >= HELD_SHARE * self._short.callers or now - self._held_since > LONGEST_HOLD:
            over, self._held_since = [self._over.popleft() for _ in range(len(self._over))], now
            with suppress(RuntimeError):  # the loop has been closed
                over[0].get_loop().call_soon_threadsafe(_wake, over)


def _wake(waiting: Sequence[asyncio.Future[None]]) -> None:
    for each in waiting:
        if not each.done():
            each.set_result(None)

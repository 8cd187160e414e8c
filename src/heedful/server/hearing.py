"""Recordings are heard one at a time, on a thread of their own, since one may take minutes."""

import asyncio
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from heedful.checkpoints.sources.hub import is_cached
from heedful.core.threads import thread_pool
from heedful.server.progress import Progress
from heedful.server.settings import Refusal
from heedful.translation.backends import Runtime


class Hearing:
    def __init__(self, runtime: Runtime, *, download: bool) -> None:
        self._runtime, self._download, self._thread = runtime, download, thread_pool("hearing", 1)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def heard(self, recording: bytes, name: str, language: str | None, progress: Progress) -> bytes:
        """To cancel this stops it at the next words."""
        is_over = threading.Event()

        def watch(seconds: Iterable[Any], total: int) -> Iterator[Any]:
            for second in progress.follow_hearing(seconds, total):
                if is_over.is_set():
                    raise CancelledError
                yield second

        def work() -> bytes:
            from heedful.translation.recordings import WHISPER, hear  # it needs an extra

            if not (self._download or is_cached(WHISPER)):
                raise Refusal(400, f"Recordings need {WHISPER}, which this server lacks. Start it with --download")
            return hear(recording, name, language, self._runtime, watch)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work)
        finally:
            is_over.set()

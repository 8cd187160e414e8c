"""Worker processes on this machine. They map the same packed weights, so those are in memory once.

Each is a new interpreter, since a fork is unsafe once threads run. It ends with its input, and so with its parent.
multiprocessing's pools hang or fail whole when one process dies, and outlive a parent that is killed.
"""

import logging
import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from concurrent.futures import Future
from contextlib import suppress
from functools import lru_cache, partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from heedful.core.errors import HeedfulError
from heedful.core.threads import start_thread

if TYPE_CHECKING:  # the workers start first, and import all this while their parent does
    from heedful.scaling.shards import Receipt, Shard
    from heedful.translation.translator import Translator

log = logging.getLogger(__name__)

TRIES = 3  # of a shard whose worker dies

Process = subprocess.Popen[bytes]


class Workers:
    def __init__(self, count: int) -> None:
        self.size, self.ahead = count, 4 * count
        self._waiting = queue.SimpleQueue[tuple[Future[list[Any]], bytes] | None]()
        self._processes: list[Process] = []
        self._starting, self._is_closed = threading.Lock(), False
        for _ in range(count):
            start_thread("worker", partial(self._feed, self._start()))

    def submit(self, translator: "Translator", shard: "Shard") -> "Receipt":
        future = Future[list[Any]]()
        self._waiting.put((future, pickle.dumps((pickle.dumps(translator), shard))))
        return future.result

    def close(self) -> None:
        with self._starting:
            self._is_closed = True
        for process in self._processes:
            self._waiting.put(None)
            process.kill()
        for process in self._processes:
            process.wait()

    def _start(self) -> Process:
        """In a session of its own, so that Ctrl-C reaches only the parent."""
        with self._starting:
            if self._is_closed:
                raise HeedfulError("the workers were stopped")
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            self._processes.append(process)
            return process

    def _feed(self, process: Process) -> None:
        while task := self._waiting.get():
            future, message = task
            try:
                for tries_left in reversed(range(TRIES)):
                    if (reply := _ask(process, message)) is not None:
                        break
                    status, process = _end(process), self._start()
                    if not tries_left:
                        raise HeedfulError(
                            f"{TRIES} workers died on the same text (the last with status {status}). "
                            "If memory ran out, use fewer --workers"
                        )
                    log.info("A worker died (status %d). A new one takes over its work.", status)
                if isinstance(reply, Exception):
                    raise reply
                future.set_result(reply)
            except Exception as error:
                future.set_exception(error)
        _end(process)


def _ask(process: Process, message: bytes) -> Any:
    """None if it dies before it answers."""
    assert process.stdin and process.stdout
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        process.stdin.write(message)
        process.stdin.flush()
        return pickle.load(process.stdout)
    return None


def _end(process: Process) -> int:
    assert process.stdin and process.stdout
    process.stdout.close()
    with suppress(OSError):
        process.stdin.close()
    return process.wait()


def _work() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a library that prints must not garble a reply
    import_module("heedful.scaling.shards")
    translator_in = lru_cache(maxsize=2)(pickle.loads)
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):  # the parent has gone
        while True:
            translator, shard = pickle.load(sys.stdin.buffer)
            try:
                reply = shard.translate(translator_in(translator))
            except Exception as error:
                error.add_note(traceback.format_exc())
                reply = error
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    _work()
    os._exit(0)  # without flushing to a pipe that nobody reads

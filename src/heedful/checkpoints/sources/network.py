"""Requests that end in time, and a short memory of the hosts that did not answer."""

import os
import queue
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from typing import TypeVar

from heedful.core.errors import HeedfulError, first_line
from heedful.core.files import cache_folder
from heedful.core.threads import start_thread

T = TypeVar("T")

REST = 300  # seconds for which a host that failed is left alone
GZIP_MAGIC = b"\x1f\x8b"
CHUNK = 1 << 16


class DownloadError(HeedfulError):
    """Holds only the reason. Whoever asked adds the file and the cure."""


class TransientError(DownloadError):
    """Another try may succeed."""


class NotFoundError(DownloadError):
    pass


def is_offline() -> bool:
    return os.environ.get("HEEDFUL_OFFLINE", "").strip().lower() not in ("", "0", "false", "no", "off")


def within(seconds: float, work: Callable[[], T]) -> T:
    """A socket's timeout covers neither looking up a name nor a server that trickles, so the work has a thread."""
    outcomes = queue.SimpleQueue[tuple[T] | Exception]()

    def report() -> None:
        try:
            outcomes.put((work(),))
        except Exception as error:
            outcomes.put(error)

    start_thread("asking", report)
    try:
        outcome = outcomes.get(timeout=max(seconds, 0))
    except queue.Empty:
        raise TransientError("it did not answer in time") from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome[0]


class Outage:
    """A host's last failure. It is kept on disk, so that the next command need not wait for that host too."""

    def __init__(self, url: str) -> None:
        self._note = cache_folder() / "outages" / f"{zlib.crc32(os.fsencode(url)):08x}"

    def recent_reason(self) -> str:
        with suppress(OSError):
            if abs(time.time() - self._note.stat().st_mtime) < REST:
                return self._note.read_text("utf-8", "replace")
        return ""

    def record(self, reason: str) -> None:
        with suppress(OSError):
            self._note.parent.mkdir(parents=True, exist_ok=True)
            self._note.write_text(reason, "utf-8", "replace")

    def clear(self) -> None:
        with suppress(OSError):
            self._note.unlink()


def fetch(url: str, *, limit: int, silence: float) -> Iterator[bytes]:
    """The content, with gzip undone unless the server has done that. It may not exceed `limit` bytes."""
    size = 0
    for chunk in _unzipped(_received(url, silence)):
        size += len(chunk)
        if size > limit:
            raise DownloadError(f"it holds more than {limit:,} bytes")
        yield chunk


def _received(url: str, silence: float) -> Iterator[bytes]:
    import httpx

    try:
        # Raw, because httpx would expand gzip with no limit. And no second gzip is wanted around a .gz file.
        headers = {"Accept-Encoding": "identity" if url.endswith(".gz") else "gzip"}
        with httpx.stream("GET", url, headers=headers, timeout=silence, follow_redirects=True) as response:
            status = f"HTTP {response.status_code}"
            if response.status_code in (404, 410):
                raise NotFoundError(status)
            if response.status_code in (408, 429) or response.is_server_error:
                raise TransientError(status)
            if not response.is_success:
                raise DownloadError(status)
            yield from response.iter_raw(CHUNK)
    except httpx.TransportError as error:
        raise TransientError(first_line(error)) from None
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, ImportError, OSError) as error:  # or a proxy's settings
        raise DownloadError(first_line(error)) from None


def _unzipped(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    if not first.startswith(GZIP_MAGIC):
        yield from chain([first], chunks)
        return
    unzipper = zlib.decompressobj(wbits=31)
    try:
        for chunk in chain([first], chunks):
            while piece := unzipper.decompress(chunk, CHUNK):
                yield piece
                chunk = unzipper.unconsumed_tail
            if unzipper.eof:
                return
    except zlib.error:
        raise TransientError("its gzip is damaged") from None
    raise TransientError("it was cut off")

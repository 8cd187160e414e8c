"""Translated files, which stay in memory until they expire."""

import secrets
import time
from dataclasses import dataclass

from heedful.server.settings import Refusal

OVERHEAD = 1000  # bytes that a file takes beyond its content


@dataclass
class Download:
    name: str
    content: bytes
    made: float
    is_fetched: bool = False


class Downloads:
    def __init__(self, seconds: float, room: int) -> None:
        self._seconds, self._room = seconds, room
        self._files: dict[str, Download] = {}  # oldest first

    def check_room(self) -> None:
        """Asked before a translation begins, so that none is thrown away. Fetched files give way to new ones."""
        for token in [token for token, file in self._files.items() if file.is_fetched] if self._room <= 0 else ():
            if self._room <= 0:
                self._drop(token)
        if self._room <= 0:
            raise Refusal(429, "Too many translated files are waiting to be fetched. Try again later")

    def add(self, name: str, content: bytes) -> str:
        token = secrets.token_urlsafe(24)
        self._files[token] = Download(name, content, time.monotonic())
        self._room -= len(content) + OVERHEAD
        return token

    def fetch(self, token: str) -> Download:
        self.sweep()
        if token not in self._files:
            raise Refusal(404, "There is no such file, or it has expired. Translate it again")
        self._files[token].is_fetched = True
        return self._files[token]

    def sweep(self) -> None:
        while self._files and self._files[oldest := next(iter(self._files))].made < time.monotonic() - self._seconds:
            self._drop(oldest)

    def awaited(self, seconds: float) -> bool:
        """Whether a file that was made this recently has yet to be fetched."""
        return any(not file.is_fetched and file.made > time.monotonic() - seconds for file in self._files.values())

    def _drop(self, token: str) -> None:
        self._room += len(self._files.pop(token).content) + OVERHEAD

"""Files on their way through the server. They stay in memory, within a fixed room, until they expire."""

import asyncio
import hmac
import math
import secrets
import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from heedful.core.results import TranslationWarning
from heedful.server.progress import Progress
from heedful.server.settings import Refusal

OVERHEAD = 2000  # bytes that a file takes beyond its content
WARNING_SIZE = 400


@dataclass(eq=False)
class Parcel:
    name: str  # of the translation
    owner: str
    content: bytes = b""  # the upload, and once it has ended the translation
    key: str = ""  # DeepL's second secret
    id: str = field(default_factory=lambda: secrets.token_hex(16).upper())
    task: asyncio.Task[None] | None = None
    progress: Progress = field(default_factory=Progress)
    source: str = ""
    warnings: Sequence[TranslationWarning] = ()
    error: str = ""
    ended: float = math.inf
    is_asked_about: bool = False
    is_fetched: bool = False

    @property
    def has_ended(self) -> bool:
        return self.ended < math.inf

    @property
    def size(self) -> int:
        return OVERHEAD + len(self.content) + WARNING_SIZE * len(self.warnings)


class Parcels:
    def __init__(self, seconds: float, room: int) -> None:
        self._seconds, self._room = seconds, room
        self._under_way: dict[str, Parcel] = {}
        self._ended: dict[str, Parcel] = {}  # oldest first
        self._sizes: dict[str, int] = {}

    @property
    def under_way(self) -> int:
        return len(self._under_way)

    def check_room(self) -> None:
        """Asked before a translation begins, so that none is thrown away. Files that were fetched give way."""
        if self._room <= 0:
            for parcel in [each for each in self._ended.values() if each.is_fetched or each.error]:
                if self._room <= 0:
                    self.drop(parcel)
        if self._room <= 0:
            raise Refusal(429, "Too many files are waiting to be translated or fetched. Try again later")

    def begin(self, parcel: Parcel) -> None:
        self._under_way[parcel.id] = parcel
        self._measure(parcel)

    def end(self, parcel: Parcel) -> None:
        parcel.ended, parcel.task = time.monotonic(), None
        self._under_way.pop(parcel.id, None)
        self._ended[parcel.id] = parcel
        self._measure(parcel)

    def find(self, id: str, key: str, owner: str | None) -> Parcel:
        """With no `owner`, the secrets alone decide. Another's file is as unknown as one that never was."""
        self.sweep()
        parcel = self._under_way.get(id) or self._ended.get(id)
        if parcel and hmac.compare_digest(key.encode(), parcel.key.encode()) and owner in (None, parcel.owner):
            return parcel
        raise Refusal(404, "There is no such file, or it has expired. Translate it again")

    def drop(self, parcel: Parcel) -> None:
        if parcel.task:
            parcel.task.cancel()
        self._under_way.pop(parcel.id, None)
        self._ended.pop(parcel.id, None)
        self._room += self._sizes.pop(parcel.id, 0)

    def sweep(self) -> None:
        while self._ended and (oldest := next(iter(self._ended.values()))).ended < time.monotonic() - self._seconds:
            self.drop(oldest)

    def are_awaited(self, seconds: float) -> bool:
        """Whether one is under way, or ended this recently and has yet to be fetched."""
        since = time.monotonic() - seconds
        return bool(self._under_way) or any(not x.is_fetched and x.ended > since for x in self._ended.values())

    def _measure(self, parcel: Parcel) -> None:
        self._room += self._sizes.get(parcel.id, 0) - parcel.size
        self._sizes[parcel.id] = parcel.size

"""What the operator decides, and how a request is turned away."""

import hmac
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from heedful.core.errors import HeedfulError, UsageError
from heedful.formats.lines import read_lines


class Refusal(Exception):
    """Each protocol gives it its own shape."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True, kw_only=True)
class Settings:
    max_body: int
    max_file: int  # bytes of a request that uploads one
    max_characters: int
    max_texts: int
    max_queue: int
    keep_files: float  # seconds
    keys: Sequence[str] = ()
    origins: Sequence[str] = ()
    is_loopback: bool = True

    @property
    def largest(self) -> int:
        return max(self.max_body, self.max_file)

    def accepted_key(self, offered: Iterable[object]) -> str:
        """A server with no keys of its own takes any, or none, and still tells callers apart by it."""
        given = [each for each in offered if isinstance(each, str) and each]
        if not self.keys:
            return given[0] if given else ""
        for each in given:
            if any(hmac.compare_digest(each.encode(), key.encode()) for key in self.keys):
                return each
        raise Refusal(403, "Invalid API key" if given else "This server needs an API key")


def read_keys(path: Path | None) -> list[str]:
    """A source of keys that holds none is a slip, which must not leave the server open."""
    keys = []
    if (listed := os.environ.get("HEEDFUL_API_KEYS")) is not None:
        keys += listed.replace(",", " ").split()
        if not keys:
            raise HeedfulError("HEEDFUL_API_KEYS is set but empty. Put keys in it, with commas between, or unset it")
    if path:
        lines = [(number, line.strip()) for number, line in enumerate(read_lines(path), 1)]
        lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
        if not lines:
            raise HeedfulError(f"{path} holds no key. Write one on each line")
        for number, line in lines:
            if not re.fullmatch(r"[!-+\--~]+", line):
                raise HeedfulError(f"{path}, line {number}: a key is ASCII with no space or comma. Write one a line")
            keys.append(line)
    return keys


def checked_origin(origin: str) -> str:
    if not re.fullmatch(r"\*|[A-Za-z][\w+.-]*://[^/\s*]+/?", origin):
        raise UsageError(f"{origin!r} is not an origin. Give one like https://example.org, or * for all")
    return origin.lower().rstrip("/")

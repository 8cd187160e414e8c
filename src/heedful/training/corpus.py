"""The encoded corpus on disk, mapped into memory."""

import mmap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heedful.core.errors import HeedfulError
from heedful.core.files import atomic_write

Encoded = tuple[list[int], list[int]]  # source and target, each with its end

STAYS_IN_MEMORY = 1 << 24  # bytes


def write_corpus(stem: Path, pairs: Iterable[Encoded]) -> None:
    """`.tokens` holds each source and then its target. `.offsets` holds where each begins, and the last one's end."""
    with atomic_write(stem.with_suffix(".tokens")) as tokens, atomic_write(stem.with_suffix(".offsets")) as offsets:
        written = 0
        offsets.write(bytes(8))
        for source, target in pairs:
            tokens.write(np.array(source + target, "<i4").data)
            for side in (source, target):
                written += len(side)
                offsets.write(written.to_bytes(8, "little"))


class Corpus:
    def __init__(self, stem: Path) -> None:
        self._maps: list[mmap.mmap] = []
        try:
            self._tokens = self._map(stem.with_suffix(".tokens"), "<i4")
            self._offsets = self._map(stem.with_suffix(".offsets"), "<i8")
            if self._offsets[-1] != len(self._tokens):
                raise ValueError
        except (ValueError, FileNotFoundError):
            raise HeedfulError(
                f"{stem}.tokens or .offsets is missing or damaged. Restore it, or use a new --out"
            ) from None

    def _map(self, path: Path, dtype: str) -> NDArray[Any]:
        with path.open("rb") as file:
            self._maps.append(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        return np.frombuffer(self._maps[-1], dtype)

    def _let_go(self) -> None:
        """Pages stay in the system's cache, but stop counting as this process's memory."""
        for each in self._maps:
            if len(each) > STAYS_IN_MEMORY and hasattr(mmap, "MADV_DONTNEED"):
                each.madvise(mmap.MADV_DONTNEED)

    def __len__(self) -> int:
        return len(self._offsets) // 2

    def lengths(self, pairs: NDArray[np.int64]) -> NDArray[np.int64]:
        """[pairs, 2]"""
        lengths = np.diff(self._offsets[2 * pairs[:, None] + np.arange(3)])
        self._let_go()
        return lengths

    def padded(self, pairs: NDArray[np.int64], side: int, pad: int) -> NDArray[np.int64]:
        """[pairs, longest]"""
        starts, ends = (self._offsets[2 * pairs + side + n][:, None] for n in (0, 1))
        places = starts + np.arange((ends - starts).max())
        tokens = np.where(places < ends, self._tokens[np.minimum(places, ends - 1)], pad).astype(np.int64)
        self._let_go()
        return tokens

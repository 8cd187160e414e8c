"""Marian's lexical shortlist: for each source token, the target tokens that it is usually translated by.

A file is six little-endian u64 (a mark, a checksum of what follows it, `first`, the longest list's length, and the
numbers of offsets and of ids), then the offsets as u64, then the ids as u32.
"""

import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np

from heedful.checkpoints.marian_file import read_unzipped
from heedful.core.arrays import Ints
from heedful.core.errors import HeedfulError

MARK, HEADER = 0xF11A48D5013417F5, struct.Struct("<6Q")


class Lexicon(NamedTuple):
    first: int  # the target ids below this are allowed in every sentence
    offsets: Ints  # source token t allows ids[offsets[t] : offsets[t + 1]]
    ids: Ints


def read_shortlist(path: Path, source_size: int, target_size: int) -> Lexicon:
    """The sizes are those of the model's vocabularies."""
    try:
        return _parse(read_unzipped(path), source_size, target_size)
    except ValueError as error:
        raise HeedfulError(
            f"{path}: the shortlist cannot be used ({error}). "
            "Download or copy it again, or delete it to translate without one"
        ) from None


def checksum(content: bytes) -> int:
    total = 0
    for (word,) in struct.iter_unpack("<Q", content[: len(content) // 8 * 8]):
        total ^= (word + 0x9E3779B9 + (total << 6) + (total >> 2)) & 0xFFFFFFFFFFFFFFFF
    return total


def _parse(content: bytes, source_size: int, target_size: int) -> Lexicon:
    mark, stated, first, _, offset_count, id_count = HEADER.unpack(content[: HEADER.size].ljust(HEADER.size))
    if mark != MARK:
        raise ValueError("it is not in Marian's binary format")
    if len(content) != (size := HEADER.size + 8 * offset_count + 4 * id_count):
        raise ValueError(f"it has {len(content):,} bytes, and should have {size:,}")
    offsets = np.frombuffer(content, "<u8", offset_count, HEADER.size)
    ids = np.frombuffer(content, "<u4", id_count, HEADER.size + 8 * offset_count)
    in_order = offset_count and offsets[-1] == id_count and np.all(offsets[:-1] <= offsets[1:])
    if not in_order or checksum(content[16:]) != stated:
        raise ValueError("it is damaged")
    if offset_count > source_size + 1 or ids.max(initial=0) >= target_size:
        raise ValueError("it belongs to a larger vocabulary than this model's")
    every_offset = np.pad(offsets, (0, source_size + 1 - offset_count), "edge")
    return Lexicon(min(first, target_size), every_offset.astype(np.int32), ids.astype(np.int32))

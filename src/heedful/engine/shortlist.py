"""Narrows the output layer to the tokens that a sentence's own words call for. The batch has no part in it."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from heedful.checkpoints import Checkpoint
from heedful.checkpoints.shortlist import Lexicon
from heedful.checkpoints.tokenizers import Tokenizer
from heedful.core.spec import Spec
from heedful.engine._kernels import Shortlist
from heedful.engine.packing import Packed, as_matrix, output_name

LINE = 64  # bytes. An output's weights are whole cache lines


def pack_shortlist(packed: Packed, prefix: str, lexicon: Lexicon) -> Packed:
    """For a matrix that is already packed. In a panel, one output's weights would be spread over 16 times the lines."""
    panels, outputs = packed[f"{prefix}panels"], packed[f"{prefix}shape"][0]
    steps = panels.view(np.int32).transpose(0, 2, 1).reshape(-1, panels.shape[1])[:outputs]
    weights: NDArray[Any] = np.ascontiguousarray(np.pad(steps, ((0, 0), (0, -steps.shape[1] % (LINE // 4)))))
    return {
        "shortlist.weights": weights.view(panels.dtype),
        "shortlist.offsets": lexicon.offsets,
        "shortlist.ids": lexicon.ids,
        "shortlist.first": np.array([max(lexicon.first, 1)], np.int32),
    }


def with_shortlist(packed: Packed, lexicon: Lexicon) -> Packed:
    return packed | pack_shortlist(packed, f"{output_name(packed)}.", lexicon)


def as_shortlist(packed: Packed, prefix: str) -> Shortlist:
    weights, offsets, ids, first = (packed[f"shortlist.{part}"] for part in ("weights", "offsets", "ids", "first"))
    return Shortlist(as_matrix(packed, prefix), weights, offsets, ids, first.item())


def copying_tokens(checkpoint: Checkpoint, spec: Spec, source: Sequence[int]) -> list[int]:
    """What it takes to write the source as it stands, with its names, terms and stand-ins, and then to end."""
    if not spec.target_vocab_size:
        return [*source, checkpoint.tokens.end]
    return [*respelt(checkpoint.tokenizer, source[:-1]), checkpoint.tokens.end]


def respelt(tokenizer: Tokenizer, source: Sequence[int]) -> list[int]:
    """The target tokens of the source's text, and of each word alone, since what stood next to it may change."""
    pieces = [tokenizer.piece(token, target=False) for token in source]
    spelt = (
        bytes.fromhex(piece[3:5]) if re.fullmatch("<0x[0-9A-F]{2}>", piece) else piece.encode() for piece in pieces
    )
    text = b"".join(spelt).decode(errors="ignore").replace("▁", " ")
    return tokenizer.encode(" ".join([text, *re.findall(r"\w+", text)]), target=True)

"""Sentences that the model read one at a time, as one text's attention."""

from collections.abc import Sequence

import numpy as np

from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError
from heedful.core.results import Token
from heedful.viewer.attention import Attention

MOST_WEIGHTS = 250_000_000


def joined(source: str, target: str | None, sentences: Sequence[Attention]) -> Attention:
    """The tokens follow each other, and no weight crosses from one sentence to another.

    Each sentence's text stands in `source`, and in `target` if that is given.
    """
    if target is None:
        target = " ".join(each.target for each in sentences)
    kinds = [[getattr(each, kind) for each in sentences] for kind in ("encoder", "decoder", "cross")]
    if (count := sum(np.prod(_shape(blocks)) for blocks in kinds if blocks[0] is not None)) > MOST_WEIGHTS:
        raise HeedfulError(f"this text has {count:,} weights, and the limit is {MOST_WEIGHTS:,}. Inspect a part of it")
    read = _placed(source, [(each.source, each.source_tokens) for each in sentences])
    written = _placed(target, [(each.target, each.target_tokens) for each in sentences])
    encoder, decoder, cross = (None if blocks[0] is None else _along_the_diagonal(blocks) for blocks in kinds)
    return Attention(source, target, read, written, encoder, decoder, cross, None, sentences[0]._model, sentences)


def _placed(whole: str, sentences: Sequence[tuple[str, Sequence[Token]]]) -> list[Token]:
    placed, done = [], 0
    for text, tokens in sentences:
        start = whole.index(text, done)
        placed += [Token(token.piece, start + token.start, start + token.end) for token in tokens]
        done = start + len(text)
    return placed


def _shape(blocks: Sequence[Floats]) -> tuple[int, ...]:
    return *blocks[0].shape[:2], sum(each.shape[2] for each in blocks), sum(each.shape[3] for each in blocks)


def _along_the_diagonal(blocks: Sequence[Floats]) -> Floats:
    whole, row, column = np.zeros(_shape(blocks), np.float32), 0, 0
    for block in blocks:
        rows, columns = block.shape[2:]
        whole[:, :, row : row + rows, column : column + columns] = block
        row, column = row + rows, column + columns
    return whole

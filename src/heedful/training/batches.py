"""Batches of similar lengths, in an order that follows from the seed and a position alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from heedful.checkpoints import Tokens
from heedful.training.corpus import Corpus

WINDOW = 1 << 16  # about this many pairs are sorted together, so memory does not grow with the corpus

Pairs = NDArray[np.int64]


class Position(NamedTuple):
    epoch: int = 0
    window: int = 0
    batch: int = 0


class Batch(NamedTuple):
    source: Tensor  # [pairs, longest source]
    source_lengths: Tensor
    target: Tensor  # [pairs, longest target]: the decoder's input
    real: Tensor  # the places in the flattened target that are not padding
    labels: Tensor  # the next token at each of those


def by_tokens(corpus: Corpus, pairs: Pairs, tokens: int) -> list[Pairs]:
    """Sorts by length, and cuts into batches of about `tokens` on a side."""
    lengths = corpus.lengths(pairs)
    order = np.lexsort((lengths[:, 1], lengths.max(1)))
    totals = lengths.max(1)[order].cumsum()
    count = max(1, round(totals[-1] / tokens))
    cuts = np.searchsorted(totals, totals[-1] * np.arange(1, count) / count)
    return [batch for batch in np.split(pairs[order], cuts) if len(batch)]


def batches_from(corpus: Corpus, tokens: int, seed: int, position: Position) -> Iterator[tuple[Pairs, Position]]:
    """Without end. Each batch comes with the position after it."""
    epoch, window, done = position
    windows = -(-len(corpus) // WINDOW)
    while True:
        # The corpus is cut into runs of `windows` pairs, and each run deals one pair to each window.
        shifts = np.random.default_rng([seed, epoch]).integers(windows, size=-(-len(corpus) // windows))
        pairs = np.arange(len(shifts)) * windows + (shifts + window) % windows
        random = np.random.default_rng([seed, epoch, window, 1])
        batches = by_tokens(corpus, random.permutation(pairs[pairs < len(corpus)]), tokens)
        for index, chosen in enumerate(random.permutation(len(batches))[done:], done + 1):
            yield batches[chosen], Position(epoch, window, index)
        epoch, window, done = epoch + (window + 1) // windows, (window + 1) % windows, 0


def passes(corpus: Corpus, pairs: Pairs, tokens: int, ranks: int) -> list[Pairs]:
    """Parts of a batch that each fit in memory, as many for each rank. Some may be empty."""
    padded = len(pairs) * int(corpus.lengths(pairs).max())
    return np.array_split(pairs, ranks * -(-padded // (tokens * ranks)))


def collate(corpus: Corpus, pairs: Pairs, special: Tokens, device: torch.device) -> Batch:
    lengths = corpus.lengths(pairs)
    source, labels = (corpus.padded(pairs, side, special.pad) for side in (0, 1))
    target = np.concatenate([np.full((len(pairs), 1), special.start), labels[:, :-1]], 1)
    real = np.flatnonzero(np.arange(labels.shape[1]) < lengths[:, 1:])
    arrays = source, lengths[:, 0], target, real, labels.ravel()[real]
    is_cuda = device.type == "cuda"  # elsewhere such a copy may read an array that has been freed
    return Batch(*(torch.from_numpy(array).to(device, non_blocking=is_cuda) for array in arrays))

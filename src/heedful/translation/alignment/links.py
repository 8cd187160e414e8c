"""From some heads' attention over a sentence pair to links between its words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from heedful.core.arrays import Floats, Span
from heedful.text import scripts

Link = tuple[int, int]  # a source word and a target word, counted from 0

AGREEMENT = 0.2  # set on the first 100 pairs of the Hansards


class Reading(NamedTuple):
    """A head, and when to read it. Some heads find a word's source as they write it, and others one step later."""

    layer: int
    head: int
    delay: int


def word_membership(text: str, spans: Sequence[Span]) -> Floats:
    """[words, tokens], where the words are those of `link_words`. A token with an empty span is in none."""
    starts = [start for start, _ in scripts.link_spans(text)]
    firsts, ends = np.array(spans).reshape(-1, 2).T
    words = np.where(ends > firsts, np.searchsorted(starts, ends - 1, "right") - 1, -1)
    return (np.arange(len(starts))[:, None] == words).astype(np.float32)


def span_membership(words: Sequence[Span], tokens: Sequence[Span]) -> Floats:
    """[words, tokens], where a token such as `").` may belong to several."""
    word, token = np.array(words).reshape(-1, 1, 2), np.array(tokens).reshape(1, -1, 2)
    return ((token[..., 0] < word[..., 1]) & (token[..., 1] > word[..., 0]) & (token[..., 1] > token[..., 0])).astype(
        np.float32
    )


def between_words(
    attention: Floats, readings: Sequence[Reading], source: Floats, target: Floats, *, each: bool = False
) -> Floats:
    """[steps, readings, source tokens] to [1, target words, source words], or one such for `each` reading.

    The sides are memberships.
    """
    by_token = np.stack([attention[r.delay :][: target.shape[1], n, : source.shape[1]] for n, r in enumerate(readings)])
    by_token = by_token if each else by_token.mean(0, keepdims=True)
    # Not a matrix product: a BLAS may sum in another order with other threads, and its threads would crowd ours.
    by_source = np.einsum("rts,ws->rtw", by_token, source)
    return np.einsum("vt,rtw->rvw", target / np.maximum(target.sum(1, keepdims=True), 1), by_source)


def agreement(weights: Floats) -> Floats:
    """[target words, source words]: high where each of two words has much of the other's weight."""
    weights = weights + 1e-9
    return weights / weights.sum(1, keepdims=True) * weights / weights.sum(0, keepdims=True)


def links_of(weights: Floats, source: str, target: str) -> list[Link]:
    """The pieces of a word in an unspaced script share its weight, so less is asked of each."""
    least = AGREEMENT * _word_shares(source)[:, None] * _word_shares(target)
    return [(first, second) for first, second in np.argwhere(least < agreement(weights).T).tolist()]


def _word_shares(text: str) -> Floats:
    return np.array([scripts.word_share(word) for word in scripts.link_words(text)], np.float32)

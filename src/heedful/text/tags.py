"""Puts each pair of tags around the target words that came from its source words."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from heedful.text.masking import TagPair

LEAST_EVIDENCE = 0.03


def best_run(gains: Sequence[float]) -> tuple[float, int, int]:
    """The run with the greatest sum, which is never empty."""
    best, total, first = (-np.inf, 0, 0), 0.0, 0
    for index, gain in enumerate(gains):
        if total <= 0:
            total, first = 0.0, index
        total += gain
        if total > best[0]:
            best = total, first, index + 1
    return best


class Placement:
    """`gains(pair)` gives a first word, and for it and those after how much each belongs inside the pair."""

    def __init__(
        self, pairs: Sequence[TagPair], words: int, gains: Callable[[TagPair], tuple[int, NDArray[np.float64]]]
    ) -> None:
        self.before: dict[int, list[TagPair]] = {}  # the pairs that open before a word, outermost first
        self.after: dict[int, list[TagPair]] = {}  # and those that close after it
        self.empty: dict[int, list[TagPair]] = {}  # those that found no word, and stand empty after this one
        self.guessed: list[TagPair] = []
        self._gains = gains
        self._place(pairs, 0, words)

    def _place(self, pairs: Sequence[TagPair], low: int, high: int) -> None:
        free = np.ones(high - low, bool)
        wishes = [(pair, *self._gains(pair)) for pair in pairs]
        for pair, first, gains in sorted(wishes, key=lambda wish: -wish[2].max(initial=0)):
            start = min(max(first, low), high)
            end = max(start, min(first + len(gains), high))
            offered = np.where(free[start - low : end - low], gains[start - first : end - first], -np.inf)
            evidence, opens, closes = best_run(offered.tolist())
            if evidence < LEAST_EVIDENCE:
                self.guessed.append(pair)
            if evidence == -np.inf:
                self.empty.setdefault(max(low, min(end, high) - 1), []).append(pair)
                continue
            opens, closes = start + opens, start + closes
            free[opens - low : closes - low] = False
            self.before.setdefault(opens, []).append(pair)
            self.after.setdefault(closes - 1, []).append(pair)
            self._place(pair.inner, opens, closes)

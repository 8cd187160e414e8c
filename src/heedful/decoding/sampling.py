"""Writing one token at a time: the likeliest, or one drawn by chance."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError, UsageError
from heedful.core.records import check_at_least, check_types
from heedful.decoding.protocol import Source
from heedful.decoding.search import Search

# Changes the next token's log-probabilities in place, knowing the tokens that were written so far.
Steer = Callable[[Sequence[int], Floats], None]


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """With nothing set, or a temperature of 0, the likeliest token is taken."""

    temperature: float | None = None
    top_k: int | None = None
    top_p: float | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        check_types(self)
        check_at_least(self, 0, "temperature", "seed")
        check_at_least(self, 1, "top_k")
        if self.top_p is not None and not 0 < self.top_p <= 1:
            raise UsageError(f"top_p must be above 0 and at most 1, not {self.top_p}")

    @property
    def is_greedy(self) -> bool:
        return self.temperature == 0 or self == Sampling()

    def chances(self, log_probabilities: Floats) -> Any:
        """Sharpened by the temperature, cut to the best k, and then to the fewest that hold a share p of the rest."""
        with np.errstate(over="ignore"):
            chances = np.exp((log_probabilities - log_probabilities.max()).astype(float) / (self.temperature or 1))
        if self.top_k and self.top_k < len(chances):
            chances[chances < np.partition(chances, -self.top_k)[-self.top_k]] = 0
        if self.top_p:
            falling = np.sort(chances)[::-1]
            running = falling.cumsum()
            chances[chances < falling[np.searchsorted(running, self.top_p * running[-1])]] = 0
        return chances / chances.sum()


class Generation(Search):
    """A search of one row. Each has its own random numbers, so its batch does not matter."""

    def __init__(
        self, source: Source, start: int, ends: Collection[int], limit: int, sampling: Sampling, steer: Steer | None
    ) -> None:
        self.source, self.start, self.ends, self.limit = source, start, ends, limit
        self.sampling, self.steer = sampling, steer
        self.wants_distribution = steer is not None or not sampling.is_greedy
        self.best = 0 if self.wants_distribution else 1
        self.begin()

    def begin(self) -> None:
        self.random = None if self.sampling.is_greedy else np.random.default_rng(self.sampling.seed)
        self.written: list[int] = []  # without the end
        self.log_probability, self.cut = 0.0, False
        self.parents, self.tokens, self.trail = [0], [self.start], []

    def advance(self, ids: list[list[int]], log_probabilities: Any, named: list[float]) -> None:
        token, log_probability = (ids[0][0], log_probabilities[0][0]) if self.best else self._choose(*log_probabilities)
        if not math.isfinite(log_probability):
            raise HeedfulError("the model gave no usable scores. Its weights or settings are damaged: replace it")
        self.log_probability += log_probability
        if token not in self.ends:
            self.written.append(token)
            self.cut = len(self.written) >= self.limit
        self.tokens = [] if token in self.ends or self.cut else [token]

    def _choose(self, log_probabilities: Floats) -> tuple[int, float]:
        if self.steer:
            self.steer(self.written, log_probabilities)
        token = int(log_probabilities.argmax())
        if self.random and math.isfinite(log_probabilities[token]):
            running = self.sampling.chances(log_probabilities).cumsum()
            token = int(np.searchsorted(running, self.random.random() * running[-1], "right"))
        return token, float(log_probabilities[token])


def allow_only(tokens: Sequence[int], log_probabilities: Floats) -> None:
    kept = log_probabilities[tokens]
    log_probabilities[:] = -np.inf
    log_probabilities[tokens] = kept - np.logaddexp.reduce(kept)

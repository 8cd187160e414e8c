"""Beam search and scoring, and the running batch that takes any mix of them through a back end."""

import math
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any, Protocol

import numpy as np

from heedful.decoding import NO_PARENT, Backend, Floats, Head, SearchSettings, Source, Want

TOKENS_PER_ROW = 48  # long sources take more than their rows' share of a batch, which bounds its memory
REFILL_BELOW = 0.85  # admitting several sentences at once keeps the encoder's matrices tall
MOST_BLANKS = 16  # more than a vocabulary has tokens that write nothing but white space


@dataclass(frozen=True)
class Rules:
    """What a search must know about a model's tokens."""

    start: int
    end: int
    longest: int  # target tokens that the model has positions for, before the end
    lead: Sequence[int] = ()  # tokens that the decoder reads before the start
    banned: Sequence[int] = ()
    is_blank: Callable[[int], bool] = lambda token: False


@dataclass(frozen=True)
class Hypothesis:
    tokens: tuple[int, ...]  # without the end
    log_probability: float  # with the end
    score: float
    cut: bool = False  # ended by the length limit, not by the model
    row: int = 0  # its place in the beam when it ended


def length_penalty(length: int, alpha: float) -> float:
    return ((5 + length) / 6) ** alpha


def ended(tokens: tuple[int, ...], log_probability: float, alpha: float, cut: bool = False, row: int = 0) -> Hypothesis:
    return Hypothesis(tokens, log_probability, log_probability / length_penalty(len(tokens) + 1, alpha), cut, row)


Trail = list[tuple[Floats, list[int]]]  # for each step, the rows' attention and their parents


def attention_along(trail: Trail, steps: int, row: int) -> Floats:
    """[steps, heads, source tokens]: that of one row of the last of these steps, and of its ancestors."""
    rows = []
    for attention, parents in reversed(trail[:steps]):
        rows.append(attention[row])
        row = parents[row]
    return np.array(rows[::-1])


class Search(Protocol):
    """One sentence's way through the decoder. It is over when `tokens` is empty."""

    source: Source
    lead: Sequence[int]  # tokens to read first, whose results it does not see
    width: int  # the most rows that it will ever have
    parents: list[int]  # for each row of the next step, which of its own last rows that continues. At first, 0
    tokens: list[int]
    best: int  # how many best tokens it wants for each row. It may be given more, and must not look at them
    named: int | None  # a token that it wants scored
    trail: Trail  # kept only if the batch watches some heads

    def advance(self, ids: list[list[int]], log_probabilities: Any, named: list[float]) -> None:
        """`log_probabilities` are those of `ids`, or of every token if the batch gives distributions."""


class BeamSearch:
    """Each step keeps the `beam` likeliest continuations, and sets aside those that end. A beam of 1 is greedy."""

    def __init__(self, source: Sequence[int], rules: Rules, settings: SearchSettings) -> None:
        self.source: Source = source
        self.rules, self.settings, self.lead = rules, settings, rules.lead
        self.width = settings.beam
        self.limit = min(settings.max_length or len(source) + settings.extra_length, rules.longest)
        self.finished: list[Hypothesis] = []  # the n best, best first
        self.hopeless = -math.inf  # the log-probability at which a beam can no longer join them
        self.beams: list[tuple[float, tuple[int, ...], bool]] = [(0.0, (), True)]  # log P, tokens, still blank
        self.parents, self.tokens = [0], [rules.start]
        self.trail: Trail = []
        self._ask(length=0)

    def _ask(self, length: int) -> None:
        self.length = length
        self.best = self.width + (1 if length + 1 < self.limit else 1 + MOST_BLANKS)
        self.named = self.rules.end if length == self.limit else None

    def advance(self, ids: list[list[int]], log_probabilities: list[list[float]], named: list[float]) -> None:
        beams, end, width = self.beams, self.rules.end, self.width
        self.beams, self.parents, self.tokens = [], [], []
        if self.length == self.limit:
            for row, (total, tokens, _) in enumerate(beams):
                self._finish(row, tokens, total + named[row], cut=ids[row][0] != end)
            return

        candidates = []
        for row, (total, _, blank) in enumerate(beams):
            offers = self._with_text(ids[row], log_probabilities[row]) if blank else None
            for token, log_probability in offers or zip(ids[row][:width], log_probabilities[row], strict=False):
                if total + log_probability > self.hopeless:
                    candidates.append((total + log_probability, row, token))
        candidates.sort(key=itemgetter(0), reverse=True)
        del candidates[width:]

        for total, row, token in candidates:
            if token == end:
                self._finish(row, beams[row][1], total)
        for total, row, token in candidates:
            if token != end and total > self.hopeless:
                _, tokens, blank = beams[row]
                self.beams.append((total, (*tokens, token), blank and self.rules.is_blank(token)))
                self.parents.append(row)
                self.tokens.append(token)
        self._ask(self.length + 1)

    def _with_text(self, ids: list[int], log_probabilities: list[float]) -> list[tuple[int, float]]:
        """A beam that has written nothing may not end, and at its last chance it must write something."""
        last_chance = self.length + 1 == self.limit
        return [
            (token, log_probability)
            for token, log_probability in zip(ids[: self.best], log_probabilities, strict=False)
            if log_probability > -math.inf
            and token != self.rules.end
            and not (last_chance and self.rules.is_blank(token))
        ][: self.width] or [(self.rules.end, -math.inf)]

    def _finish(self, row: int, tokens: tuple[int, ...], log_probability: float, cut: bool = False) -> None:
        alpha, n_best = self.settings.length_penalty, self.settings.n_best
        if not math.isfinite(log_probability):
            return
        self.finished.append(ended(tokens, log_probability, alpha, cut, row))
        self.finished.sort(key=lambda hypothesis: -hypothesis.score)
        del self.finished[n_best:]
        if len(self.finished) == n_best:
            # Log-probability only falls, so a beam does best if it reaches the limit at no further cost.
            self.hopeless = self.finished[-1].score * length_penalty(self.limit + 1, alpha)


class Scoring:
    """Reads a given target, and notes the log-probability of each token and of the end."""

    width, best = 1, 0

    def __init__(self, source: Sequence[int], target: Sequence[int], rules: Rules, *, scored: bool = True) -> None:
        """Read for its attention alone, it need not be scored, which saves the output layer."""
        self.source: Source = source
        self.scored, self.lead = scored, rules.lead
        self.expected, self.read = (*target, rules.end), 0
        self.log_probabilities: list[float] = []
        self.parents, self.tokens = [0], [rules.start]
        self.named = self.expected[0] if scored else None
        self.trail: Trail = []

    def advance(self, ids: list[list[int]], log_probabilities: list[list[float]], named: list[float]) -> None:
        self.log_probabilities += named if self.scored else []
        self.read += 1
        if self.read == len(self.expected):
            self.parents, self.tokens = [], []
        else:
            self.parents, self.tokens = [0], [self.expected[self.read - 1]]
            self.named = self.expected[self.read] if self.scored else None

    def hypothesis(self, alpha: float) -> Hypothesis:
        return ended(self.expected[:-1], sum(self.log_probabilities), alpha)


@dataclass
class _Seat:
    search: Search
    handle: int
    lead: Sequence[int]  # what is left of it
    first_row: int = NO_PARENT  # in the last step


class RunningBatch:
    """Searches join between two steps and leave when they are over, so no row waits for a longer sentence."""

    def __init__(
        self, backend: Backend, banned: Sequence[int], heads: Sequence[Head] = (), *, distributions: bool = False
    ) -> None:
        self._heads, self._distributions = heads, distributions
        self._decoder = backend.decoder()
        self.capacity = backend.batch_rows * TOKENS_PER_ROW
        self._banned = np.array(sorted(banned), np.int32)
        self._waiting: deque[Search] = deque()
        self._seats: list[_Seat] = []
        self._waiting_load = self._seated_load = 0

    def __len__(self) -> int:
        return len(self._waiting) + len(self._seats)

    @property
    def has_room(self) -> bool:
        return self._seated_load + self._waiting_load < self.capacity

    def add(self, search: Search) -> None:
        self._waiting.append(search)
        self._waiting_load += load_of(search)

    def remove(self, searches: Collection[Search]) -> None:
        """Before their end. The others go on as if these had never been there."""
        self._waiting = deque(search for search in self._waiting if search not in searches)
        self._waiting_load = sum(map(load_of, self._waiting))
        for seat in self._seats:
            if seat.search in searches:
                self._decoder.release(seat.handle)
                self._seated_load -= load_of(seat.search)
        self._seats = [seat for seat in self._seats if seat.search not in searches]

    def step(self) -> list[Search]:
        """Advances every seated search by one token, and gives back those that are over."""
        self._admit()
        handles: list[int] = []
        parents: list[int] = []
        tokens: list[int] = []
        for seat in self._seats:
            search, before = seat.search, seat.first_row
            seat.first_row = len(tokens)
            handles += [seat.handle] * len(search.tokens)
            parents += [before + parent for parent in search.parents]
            tokens += seat.lead[:1] or search.tokens
        rows = np.array([handles, parents, tokens], np.int32)
        step = self._decoder.step(rows[0], rows[1], rows[2], self._want())

        ids, named = step.best_ids.tolist(), step.named.ravel().tolist()
        best, over = step.best.tolist() if step.distribution is None else step.distribution, []
        for seat in self._seats:
            if seat.lead:
                seat.lead = seat.lead[1:]
                continue
            own = slice(seat.first_row, seat.first_row + len(seat.search.tokens))
            if step.attention is not None:
                seat.search.trail.append((step.attention[own, :, : len(seat.search.source)], seat.search.parents))
            seat.search.advance(ids[own], best[own], named[own])
            if not seat.search.tokens:
                over.append(seat.search)
                self._decoder.release(seat.handle)
                self._seated_load -= load_of(seat.search)
        if over:
            self._seats = [seat for seat in self._seats if seat.search.tokens]
        return over

    def _admit(self) -> None:
        if not self._waiting or self._seated_load > REFILL_BELOW * self.capacity:
            return
        joining = []
        while self._waiting and self._seated_load < self.capacity:
            joining.append(self._waiting.popleft())
            self._waiting_load -= load_of(joining[-1])
            self._seated_load += load_of(joining[-1])
        handles = self._decoder.admit([search.source for search in joining])
        self._seats += map(_Seat, joining, handles, (search.lead for search in joining))

    def _want(self) -> Want:
        searches = [seat.search for seat in self._seats]
        named = None
        if any(search.named is not None for search in searches):
            named = np.array([[search.named or 0] for search in searches for _ in search.tokens], np.int32)
        best = max(search.best for search in searches)
        return Want(best=best, banned=self._banned, named=named, heads=self._heads, distribution=self._distributions)


def load_of(search: Search) -> int:
    return max(search.width * TOKENS_PER_ROW, len(search.source))

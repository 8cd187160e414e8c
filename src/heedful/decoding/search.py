"""Section 6.1: beam search with a length penalty. And scoring, which reads a translation in the same way."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from heedful.core.arrays import Floats
from heedful.decoding.protocol import MARGIN, SearchSettings, Source, Steering

WIDEST_QUICK_BEAM = 4  # whoever widens the paper's beam wants a more thorough search
MOST_BLANKS = 16  # more than a vocabulary has tokens that write nothing but white space


@dataclass(frozen=True)
class Rules:
    """What a search must know about a model's tokens."""

    start: int
    end: int
    longest: int  # target tokens that the model has positions for, before the end
    lead: Sequence[int] = ()  # tokens that the decoder reads before the start
    is_blank: Callable[[int], bool] = lambda token: False
    known_blanks: set[int] = field(default_factory=set, compare=False)  # those that greedy searches have begun with


class Hypothesis(NamedTuple):
    tokens: tuple[int, ...]  # without the end
    log_probability: float  # with the end
    score: float
    cut: bool = False  # ended by the length limit, not by the model
    row: int = 0  # its place in the beam when it ended


def length_penalty(length: int, alpha: float) -> float:
    return ((5 + length) / 6) ** alpha


def ended(tokens: tuple[int, ...], log_probability: float, alpha: float, cut: bool = False, row: int = 0) -> Hypothesis:
    return Hypothesis(tokens, log_probability, log_probability / length_penalty(len(tokens) + 1, alpha), cut, row)


Beam = tuple[float, tuple[int, ...], bool]  # log P, the tokens, and whether they are all blank
Candidate = tuple[float, int, int]  # log P, a beam, and its next token
# For each step, the rows' attention and their parents. Or, if a back end ran it alone, its one row's attention.
Trail = list[tuple[Floats, list[int]]] | Floats


def attention_along(trail: Trail, steps: int, row: int) -> Floats:
    """[steps, heads, source tokens]: that of one row of the last of these steps, and of its ancestors."""
    if not isinstance(trail, list):
        return trail[:steps]
    rows = []
    for attention, parents in reversed(trail[:steps]):
        rows.append(attention[row])
        row = parents[row]
    return np.array(rows[::-1])


class Search(ABC):
    """One sentence's way through the decoder. It is over when `tokens` is empty."""

    source: Source
    lead: Sequence[int] = ()  # tokens to read first, whose results it does not see
    width = 1  # the rows that it usually has
    parents: list[int]  # for each row of the next step, which of its own last rows that continues. At first, 0
    tokens: list[int]
    best = 0  # how many best tokens it wants for each row. It may be given more, and must not look at them
    named: Sequence[int] = ()  # for each row, a token that it wants scored; or nothing
    rough = False  # whether it can do without the tokens that are far behind the best
    shortlisted = False  # whether it can do with the tokens that the model's shortlist allows its source
    wants_distribution = False
    steering: Steering | None = None
    trail: Trail  # kept only if the batch watches some heads

    @abstractmethod
    def begin(self) -> None:
        """Puts it before its first step."""

    @abstractmethod
    def advance(self, ids: list[list[int]], log_probabilities: Any, named: list[float]) -> None:
        """`log_probabilities` are those of `ids`, or of every token if it wants the distribution."""


class BeamSearch(Search):
    """Each step keeps the `beam` likeliest continuations, and sets aside those that end. A beam of 1 is greedy.

    Unless it is `exact`, it also drops those with little promise, so the beam is narrow where the model is sure.
    """

    def __init__(self, source: Sequence[int], rules: Rules, settings: SearchSettings, *, exact: bool = True) -> None:
        self.source = source
        self.rules, self.settings, self.lead = rules, settings, rules.lead
        self.exact = exact or settings.n_best > 1 or settings.beam > WIDEST_QUICK_BEAM
        self.shortlisted = not exact  # a wide search too, where it saves the most
        self.width = settings.beam if self.exact else (settings.beam + 1) // 2
        self.limit = min(settings.max_length or len(source) + settings.extra_length, rules.longest)
        self.begin()

    def begin(self) -> None:
        self.finished: list[Hypothesis] = []  # the n best, best first
        self.hopeless = -math.inf  # the log-probability at which a beam can no longer join them
        self.beams: list[Beam] = [(0.0, (), True)]
        self.parents, self.tokens = [0], [self.rules.start]
        self.trail = []
        self._ask(length=0)

    def _ask(self, length: int) -> None:
        self.length = length
        self.best = self.settings.beam + (1 if length + 1 < self.limit else 1 + MOST_BLANKS)
        self.named = [self.rules.end] * len(self.beams) if length == self.limit else ()
        # A beam that is still blank may have to pass over its best tokens.
        self.rough = not (self.exact or length == self.limit or any(blank for _, _, blank in self.beams))

    def advance(self, ids: list[list[int]], log_probabilities: list[list[float]], named: list[float]) -> None:
        beams, end, width = self.beams, self.rules.end, self.settings.beam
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
        if candidates and width > 1 and not self.exact:
            candidates = self._promising(candidates, beams)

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

    def conclude(self, tokens: tuple[int, ...], log_probability: float, cut: bool, attention: Floats | None) -> None:
        """With what a back end found for its one beam."""
        self.finished = [ended(tokens, log_probability, self.settings.length_penalty, cut)]
        self.beams, self.parents, self.tokens = [], [], []
        self.trail = [] if attention is None else attention

    def _promising(self, candidates: list[Candidate], beams: list[Beam]) -> list[Candidate]:
        """Those near the lead. Of several that end in the same two tokens, the likeliest would stay ahead."""
        lead = candidates[0][0]
        if self.finished:
            lead = max(lead, self.finished[0].score * length_penalty(self.length + 1, self.settings.length_penalty))
        kept: dict[tuple[int, ...], Candidate] = {}
        for total, row, token in candidates:
            if total >= lead - MARGIN:
                kept.setdefault((*beams[row][1][-1:], token), (total, row, token))
        return list(kept.values())

    def _with_text(self, ids: list[int], log_probabilities: list[float]) -> list[tuple[int, float]]:
        """A beam that has written nothing may not end, and at its last chance it must write something."""
        last_chance = self.length + 1 == self.limit
        return [
            (token, log_probability)
            for token, log_probability in zip(ids[: self.best], log_probabilities, strict=False)
            if log_probability > -math.inf
            and token != self.rules.end
            and not (last_chance and self.rules.is_blank(token))
        ][: self.settings.beam] or [(self.rules.end, -math.inf)]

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


class Scoring(Search):
    """Reads given targets, and sums the log-probabilities of each one's tokens and end. They share what they can."""

    def __init__(
        self, source: Sequence[int], targets: Sequence[Sequence[int]], rules: Rules, *, scored: bool = True
    ) -> None:
        """Read for its attention alone, a target need not be scored, which saves the output layer."""
        self.source = source
        self.scored, self.lead, self.width = scored, rules.lead, len(targets)
        self.paths = [(rules.start, *target, rules.end) for target in targets]
        self.begin()

    def begin(self) -> None:
        self.totals, self.read = [0.0] * self.width, 0
        self.trail = []
        self._branch([list(range(self.width))])

    def _branch(self, rows: list[list[int]]) -> None:
        """A row stands for the targets that agree up to the token that it scores."""
        branches: dict[tuple[int, int, int], list[int]] = {}
        for row, targets in enumerate(rows):
            for target in targets:
                if self.read + 1 < len(path := self.paths[target]):
                    branches.setdefault((row, path[self.read], path[self.read + 1]), []).append(target)
        self.rows = list(branches.values())
        self.parents, self.tokens = [row for row, _, _ in branches], [token for _, token, _ in branches]
        self.named = [following for _, _, following in branches] if self.scored else ()

    def advance(self, ids: list[list[int]], log_probabilities: list[list[float]], named: list[float]) -> None:
        for targets, log_probability in zip(self.rows, named if self.scored else (), strict=False):
            for target in targets:
                self.totals[target] += log_probability
        self.read += 1
        self._branch(self.rows)

    def hypotheses(self, alpha: float) -> list[Hypothesis]:
        return [ended(path[1:-1], total, alpha) for path, total in zip(self.paths, self.totals, strict=True)]

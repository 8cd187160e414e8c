"""How far a translation can be trusted: a whole sentence at almost no cost, and each word on request."""

from collections.abc import Collection, Sequence
from math import exp, log, sqrt
from operator import mul

import numpy as np

from heedful.decoding.runner import Job
from heedful.decoding.search import Rules, Scoring, length_penalty
from heedful.translation.alignment.links import word_membership
from heedful.translation.leg import Leg

# A logistic regression for a chrF of 40 or more against a person's translation (benchmarks/confidence.py --fit).
WEIGHTS = (-5.22, 0.86, -1.37, 1.02)  # of the signs
BIAS, IF_STEERED = 0.73, 1.27
WARNED = 0.5  # a warning leaves this share of the confidence
STEM = 4  # letters


def signs_of(source: str, text: str, score: float, tokens: int, leg: Leg) -> tuple[float, ...]:
    """The model's surprise, the length, whether it is a copy, and the share of words that begin as the source's do.

    A short label has no context to choose its sense by. Names, numbers and cognates leave little room for error.
    """
    surprise = abs(score) * length_penalty(tokens + 1, leg.settings.length_penalty) / (tokens + 1)
    stems = {word[:STEM] for word in source.lower().split() if len(word) >= STEM}
    ordinary = set(filter(str.islower, source.split()))  # one of these that comes back as it is may be untranslated
    related = sum([len(word) for word in text.lower().split() if word[:STEM] in stems and word not in ordinary])
    return sqrt(surprise), log(len(text) + 1), text == source, related / (len(text) + 1)


def confidence_in(source: str, text: str, score: float, tokens: int, leg: Leg) -> float:
    odds = BIAS + sum(map(mul, WEIGHTS, signs_of(source, text, score, tokens, leg)))
    if leg.steering is not None:
        odds += IF_STEERED
    return 1 / (1 + exp(-odds)) if odds > -50 else 0.0


class _EachToken(Scoring):
    """Only the wanted tokens' scores are exact, since the whole vocabulary is most of a step's cost."""

    def __init__(self, source: Sequence[int], target: Sequence[int], rules: Rules, wanted: Collection[int]) -> None:
        self._wanted = wanted
        super().__init__(source, [target], rules)

    def begin(self) -> None:
        super().begin()
        self.log_probabilities: list[float] = []
        self.shortlisted = 0 not in self._wanted

    def advance(self, ids: list[list[int]], log_probabilities: list[list[float]], named: list[float]) -> None:
        self.log_probabilities.append(named[0])
        super().advance(ids, log_probabilities, named)
        self.shortlisted = self.read not in self._wanted


def word_doubts(leg: Leg, text: str, translation: str, words: list[int] | None = None) -> Job[list[float]]:
    """For each word as links count them, or for those `words`: 1 less the probability of its least likely token.

    The search keeps only sums, so the model reads the sentence again, which costs as much as translating it.
    """
    source, target = leg.source_tokens(text), leg.encode(translation, target=True)
    membership = word_membership(translation, leg.target_spans(translation))[words or slice(None)] > 0
    wanted = set(membership.nonzero()[1].tolist())
    length = max(wanted, default=-1) + 1
    reading = _EachToken(source, target[:length], leg.rules, wanted)
    yield [(leg.lane, reading)]
    doubts = 1 - np.exp(reading.log_probabilities[:length])
    return np.where(membership[:, :length], doubts, 0).max(1, initial=0).tolist()

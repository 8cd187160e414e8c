"""What careful translation needs of a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from heedful.core.arrays import Floats, Span
from heedful.decoding.runner import Job
from heedful.text.glossary import Glossary


@dataclass(frozen=True)
class Attempt:
    text: str
    score: float
    tokens: int
    cut: bool
    weigh: Callable[[Sequence[Span], Sequence[Span]], Floats]  # source and target words, to [target, source] weights


class Model(Protocol):
    source: str  # the languages, or "" if nobody said
    target: str
    ratio: float  # of a translation's length to its source's, in characters
    glossary: Glossary
    links: bool
    n_best: int

    def knows(self, character: str) -> bool:
        """Whether it reaches the model unchanged."""

    def writes(self, character: str) -> bool: ...

    def is_common(self, word: str) -> bool: ...

    def load(self, text: str) -> float:
        """The text's length, where 1 is the most that the model translates well."""

    def attempts(self, text: str, at_least: int) -> Job[list[Attempt]]:
        """Best first."""

    def scores(self, text: str, translations: Sequence[str]) -> Job[list[float]]: ...

"""A sentence's translation on its way from the model to its segment."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, starmap
from typing import NamedTuple, Self

import numpy as np

from heedful.core.arrays import Floats, Span
from heedful.core.language_rules import LanguageRules
from heedful.core.results import TranslationWarning
from heedful.text.glossary import Term
from heedful.text.masking import MASK
from heedful.text.scripts import gaps_and_words, word_pattern
from heedful.translation.memory.match import Match


@dataclass(slots=True)
class Word:
    gap: str  # the white space before it
    text: str
    item: int | None = None  # the place of the masked item that it stands for
    term: Term | None = None  # if it was put in for a stand-in


def spelt(words: Sequence[Word]) -> str:
    return "".join([word.gap + word.text for word in words])


def cut_into_words(text: str, stand_in: str) -> list[Word]:
    return list(starmap(Word, gaps_and_words(text, stand_in)))


class Alignment(NamedTuple):
    origins: list[Span]  # the source's words
    weights: Floats  # [words, origins]


@dataclass
class Rendering:
    """Places count from the sentence's start."""

    words: list[Word]
    align: Callable[[], Alignment]  # only tags and links need it, and it costs as much as all the rest
    score: float = 0.0
    tokens: int = 0
    gravity: float = 0.0
    warnings: list[TranslationWarning] = field(default_factory=list)
    guessed: list[int] = field(default_factory=list)  # items that were placed by fallback
    wants_splitting: bool = False
    others: list["Rendering"] = field(default_factory=list)  # the rest of the n best
    origin: str = "model"
    matches: Sequence[Match] = ()  # the memory's entries that were used, best first
    confidence: float = 1.0  # before its warnings count

    @classmethod
    def copy_of(cls, text: str) -> Self:
        """An answer that needs no model."""
        spans = [match.span() for match in word_pattern(text).finditer(text)]
        words = [
            Word(text[done:start], text[start:end], start if text[start:end] == MASK else None)
            for (_, done), (start, end) in pairwise([(0, 0), *spans])
        ]
        return cls(words, lambda: Alignment(spans, np.eye(len(spans), dtype=np.float32)))


class Stretch(NamedTuple):
    """A sentence or a clause, with its place in the masked segment."""

    start: int
    end: int
    rendering: Rendering
    rules: LanguageRules | None = None  # of the language that a model put it into

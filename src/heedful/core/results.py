"""What a translation gives back."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class TranslationWarning:
    """Something that could not be guaranteed. `kind` is for programs and `message` for people."""

    kind: str
    message: str
    line: int = 1  # of the text or the document


@dataclass(frozen=True)
class Token:
    """`start` and `end` count characters. They are equal for a token that stands for none of the text."""

    piece: str
    start: int
    end: int


@dataclass(frozen=True)
class Alternative:
    text: str
    score: float


@dataclass(frozen=True)
class Sentence:
    source: str
    text: str
    score: float  # log-probability over the length penalty
    tokens: int  # that the model wrote, without the end
    n_best: list[Alternative]  # best first, so `text` is the first
    links: list[tuple[int, int]] | None = None  # if asked for: places in source.split() and text.split()
    origin: str = "model"  # or "memory" for an exact or carried-over match, or "steered" if near matches were used
    confidence: float = 1.0  # from 0 to 1. The lower it is, the more it needs a person's eye


@dataclass(frozen=True)
class Translation:
    text: str
    sentences: list[Sentence]
    warnings: list[TranslationWarning]
    source_language: str | None = None  # None if neither the caller, the text nor the model says
    models: list[str] = field(default_factory=list)  # those that it went through, in order


class TimedWord(NamedTuple):
    text: str  # with the space before it, if there is one
    start: float  # seconds
    end: float

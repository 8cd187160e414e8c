"""What the descendants' jobs give back."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from heedful.core.arrays import Floats
from heedful.core.errors import UsageError
from heedful.decoding.protocol import log_softmax


@dataclass(frozen=True)
class Generated:
    text: str  # without the prompt
    tokens: int
    cut: bool  # ended by a limit on its length, not by the model


@dataclass(frozen=True)
class Guess:
    label: str
    probability: float
    index: int  # of the class or the token


@dataclass(frozen=True)
class Segment:
    text: str
    start: float  # seconds
    end: float


@dataclass(frozen=True)
class Transcript:
    text: str
    language: str | None  # None if nothing was said
    segments: list[Segment]


def likeliest(logits: Floats, top: Any) -> list[tuple[float, int]]:
    if type(top) is not int or top < 1:
        raise UsageError(f"top must be a whole number, at least 1, not {top!r}")
    chances = np.exp(log_softmax(logits))
    return [(float(chances[index]), index) for index in np.argsort(-logits, kind="stable")[:top].tolist()]


def name_of(source: object, otherwise: str) -> str:
    return Path(source).name if isinstance(source, str | os.PathLike) else otherwise

"""How likely it is, with no model, that one paragraph translates another."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from rapidfuzz.fuzz import ratio

from heedful.project.reading import Reading
from heedful.text import scripts

SURE = 0.5  # a pair with less is a guess
_KEPT_AS_IT_IS = re.compile(r"`[^`]+`|\d+|\w+://[^\s)>]+|\]\([^\s)]+|\{\{[^{}]*\}\}|[*\[<]")
_SAMPLE = 300  # characters


class Look(NamedTuple):
    text: str
    length: float
    marks: frozenset[str]  # code, numbers and links
    shape: str | None = None  # what its line begins with, as a heading's or a list's does
    above: str = ""  # the frame that it follows


def look_of(text: str, shape: str | None = None, above: str = "") -> Look:
    return Look(text[:_SAMPLE], scripts.length(text), frozenset(_KEPT_AS_IT_IS.findall(text)), shape, above)


def looks_of(reading: Reading) -> list[Look]:
    places = dict(_places(reading)) if reading.page else {}
    return [look_of(text, *places.get(index, ())) for index, text in enumerate(reading.texts)]


def _places(reading: Reading) -> Iterator[tuple[int, tuple[str, str]]]:
    above = ""
    for block in reading.blocks:
        shape = re.sub(r"[\s\d]", "", block.before[-_SAMPLE:]).replace("*", "-")
        yield from ((index, (shape, above)) for index in block.entries)
        above = "" if block.entries else block.text.strip()


def are_shaped_alike(first: Look, second: Look) -> bool:
    return None in (first.shape, second.shape) or first.shape == second.shape


def likeness(source: Look, translation: Look) -> float:
    """Positive for any two of one shape."""
    misfit = abs(math.log((source.length + 20) / (translation.length + 20)))
    score = 1.5 - 2 * misfit + ratio(source.text, translation.text) / 100
    if marks := source.marks | translation.marks:
        score += 2 * len(source.marks & translation.marks) / len(marks) - 1
    if source.above and source.above == translation.above:
        score += 1
    return max(score, 0.01) if are_shaped_alike(source, translation) else score - 2.5

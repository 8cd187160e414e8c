"""What a memory's answers look like to the pipeline."""

from typing import NamedTuple

from heedful.core.results import TranslationWarning
from heedful.text.parts import Parts

CARRIED = 0.99


class Match(NamedTuple):
    source: str  # the entry's two sides, without inline codes
    target: str
    similarity: float  # of its source to the text: 1 if they are the same, CARRIED if it was carried over, or less
    place: str  # the file that it is from, or "" for an entry that was given in Python


class Recalled(NamedTuple):
    parts: Parts
    is_tagged: bool  # if not, the text's markup is still to be placed
    match: Match
    warnings: list[TranslationWarning]

"""The models on Hugging Face that serve a pair when no Firefox model does."""

import re

from heedful.checkpoints.sources import hub
from heedful.checkpoints.sources.directions import Direction
from heedful.core.languages import base_language

T5_SMALL = "google-t5/t5-small"
T5_DIRECTIONS = [Direction("en", "de"), Direction("en", "fr"), Direction("en", "ro")]
OPUS = "Helsinki-NLP/opus-mt-"
BROKEN = {f"{OPUS}tc-big-en-ko"}  # as its users report
OPUS_CODES = {"nb": "no"}


def default_names(direction: Direction) -> list[str]:
    """The better first. OPUS-MT has many pairs under only one of its names, and many under neither."""
    source, target = (OPUS_CODES.get(code, code) for code in map(base_language, direction))
    if (source, target) in T5_DIRECTIONS:
        return [T5_SMALL]
    names = [f"{OPUS}{source}-{target}", f"{OPUS}tc-big-{source}-{target}"]
    return [name for name in names if name not in BROKEN]


def defaults_on_disk() -> set[Direction]:
    found = set(T5_DIRECTIONS) if hub.is_cached(T5_SMALL) else set()
    for name in hub.cached_names(OPUS):
        match = re.fullmatch(r"(?:tc-big-)?([a-z]{2,3})-([a-z]{2,3})", name.removeprefix(OPUS))
        if match and name in default_names(direction := Direction(match[1], match[2])):
            found.add(direction)
    return found

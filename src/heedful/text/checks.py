"""Signs that a translation has gone wrong."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from heedful.core.arrays import Floats
from heedful.text.tags import best_run

# The highest threshold that finds 80% of the cuts in newstest2013 (benchmarks/omission.py).
SHORTNESS_WEIGHT, OMISSION_THRESHOLD = 0.3, 0.19
FEWEST_WORDS = 4  # in a shorter source, a missing word cannot be told from a compound

_NUMBER = re.compile(r"(?<![\w])\d+(?:[.,'’:]\d+|[ \xa0\u202f]\d{3}\b)*")
_REPEATED = re.compile(r"(?<!\w)(\w[^\n]{0,80}?)(?:\W{1,3}\1(?!\w)){2,}|(\D{1,20}?)\2{4,}", re.IGNORECASE)


def omission_signs(weights: Floats, source_words: Sequence[str], written: int, ratio: float) -> tuple[float, float]:
    """How much shorter than usual the translation is, and the size of the longest stretch that it neglects.

    `weights` is [target words, source words], and `ratio` the pair's usual one between lengths in characters.
    """
    neglected = np.clip(1 - weights.sum(0) / 0.4, 0, 1).tolist()
    gains = [share - 0.2 for share, word in zip(neglected, source_words, strict=True) if word[0].isalnum()]
    shortness = math.log((sum(map(len, source_words)) * ratio + 8) / (written + 8))
    return shortness, max(0, best_run(gains)[0]) / (len(gains) + 3)


def omission_score(shortness: float, neglect: float) -> float:
    return SHORTNESS_WEIGHT * shortness + neglect


def _numbers(text: str) -> Counter[str]:
    return Counter(
        "".join(str(int(d)) for d in number if d.isdecimal()).lstrip("0") for number in _NUMBER.findall(text)
    )


def changed_numbers(source: str, target: str) -> list[str]:
    """Either language's separators will do. A small number may be spelt out, and 5 p.m. may be 17."""
    if not any(map(str.isdecimal, source)):
        return []
    written, groups = _numbers(target), Counter(group.lstrip("0") for group in re.findall(r"\d+", target))
    has_new, changed = bool(written - _numbers(source)), []
    for match in _NUMBER.finditer(source):
        (digits,) = _numbers(match[0])
        own_groups = Counter(group.lstrip("0") for group in re.findall(r"\d+", match[0]) if group.strip("0"))
        is_time = re.match(r"\s?[ap]\.?m\b", source[match.end() :], re.IGNORECASE)
        is_small = len(digits) < 3 and int(digits or 0) <= 20 and not has_new
        if not (digits in written or (own_groups and not own_groups - groups) or is_time or is_small):
            changed.append(match[0])
    return changed


def _repeats(match: re.Match[str]) -> int:
    return match[0].casefold().count((match[1] or match[2]).casefold())


def loop_in(source: str, target: str) -> re.Match[str] | None:
    """A repetition that is longer than any in the source."""
    words = re.findall(r"\w+", target.casefold())
    pairs = Counter(pairwise(words))
    if all(count < 3 and a != b for (a, b), count in pairs.items()) and max(map(len, words), default=0) < 25:
        return None  # the common case, without the slow search
    loops = [match for match in _REPEATED.finditer(target) if any(map(str.isalpha, match[0]))]
    allowed = max(map(_repeats, _REPEATED.finditer(source)), default=1) + 1 if loops else 0
    return next((match for match in loops if _repeats(match) > allowed), None)


def is_untranslated(source: str, target: str) -> bool:
    """The same words in the same order. Names often are, so only words in lower case count, and the first."""
    read, written = (
        [word for n, word in enumerate(re.findall(r"[^\W\d_]{2,}", text)) if word.islower() or n == 0]
        for text in (source, target)
    )
    kept = set(pairwise(written))
    return sum(pair in kept for pair in pairwise(read)) > 0.7 * max(len(read) - 1, 1)

"""Signs that a translation has gone wrong."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from heedful.core.arrays import Floats, Span
from heedful.text import scripts
from heedful.text.tags import best_run

# The highest threshold that finds 80% of the cuts in newstest2013 (benchmarks/omission.py).
SHORTNESS_WEIGHT, OMISSION_THRESHOLD = 0.3, 0.19
CLEARLY_WHOLE = 0.08  # the same score by tokens. The benchmark counts the warnings that this costs
FEWEST_WORDS = 4  # in a shorter source, a missing word cannot be told from a compound

FEWEST_PIECES = 6  # of an unspaced script. Fewer may be a name, which Chinese and Japanese write alike


def omission_signs(weights: Floats, read: Sequence[str], written: Sequence[str], ratio: float) -> tuple[float, float]:
    """How much shorter than usual the translation is, and the size of the longest stretch that it neglects.

    `weights` is [words written, words read], and `ratio` the pair's usual one between lengths.
    """
    source, target = "".join(read), "".join(written)
    if scripts.has_unspaced(target):
        weights = weights * np.array([[scripts.word_share(word)] for word in written], np.float32)
    sizes, neglected = word_sizes(read), np.clip(1 - weights.sum(0) / 0.4, 0, 1).tolist()
    gains = [(share - 0.2) * size for share, size in zip(neglected, sizes, strict=True) if size]
    return _shortness(source, target, ratio), max(0, best_run(gains)[0]) / (sum(sizes) + 3)


def may_omit(source: str, target: str, received: Floats | None, ratio: float) -> bool:
    """The same signs by tokens, which takes no alignment. That settles it for most translations."""
    if received is None or scripts.has_unspaced(source + target):
        return True
    gains = [0.8 - total / 0.4 if total < 0.4 else -0.2 for total in received.tolist()]
    neglect = max(0, best_run(gains)[0]) / (len(gains) + 3)
    shortness = _shortness(source.replace(" ", ""), target.replace(" ", ""), ratio)
    return omission_score(shortness, neglect) > CLEARLY_WHOLE


def _shortness(source: str, target: str, ratio: float) -> float:
    return math.log((scripts.length(source) * ratio + 8) / (scripts.length(target) + 8))


def word_sizes(words: Sequence[str]) -> list[float]:
    """How much of a word each is: none for punctuation."""
    if not scripts.has_unspaced("".join(words)):
        return [1 if word[0].isalnum() else 0 for word in words]
    return [scripts.word_share(word) if word[0].isalnum() else 0 for word in words]


def omission_score(shortness: float, neglect: float) -> float:
    return SHORTNESS_WEIGHT * shortness + neglect


def is_untranslated(source: str, target: str) -> bool:
    """The same words in the same order. Names often are, so a word with a capital counts only if it is the first."""
    read = _common_words(source)
    enough = 0.7 * max(len(read) - 1, FEWEST_PIECES if scripts.has_unspaced(source) else 1)
    if sum(map(target.__contains__, read)) <= enough:
        return False
    kept = set(pairwise(_common_words(target)))
    return sum(pair in kept for pair in pairwise(read)) > enough


def is_padded(source: str, target: str, ratio: float) -> bool:
    """A short text can call up a sentence that the model learnt by heart: "Thank you for submitting an edit"."""
    if len(target) < 2.5 * max(ratio, 1) * len(source) or scripts.has_unspaced(source) or scripts.has_wide(source):
        return False
    return target.count(" ") >= source.count(" ") + 3


def added_gloss(source: str, target: str) -> Span | None:
    """A bracket after what is otherwise a copy. Models learn "Mary Johnson (em inglês)" from lists of links."""
    start = target.find("(")
    if start < 0 or "(" in source or _words(target[:start]) != _words(source):
        return None
    return start, len(target) if target[:start].strip() == source.strip() else target.rfind(")") + 1 or len(target)


def _common_words(text: str) -> list[str]:
    words = _lettered(text)
    return words[:1] + [word for word in words[1:] if word == word.lower()]


def _words(text: str) -> list[str]:
    return [word for word in scripts.words_of(text) if word[0].isalnum()]


def _lettered(text: str) -> list[str]:
    """Without numbers, stand-ins and lone letters."""
    if scripts.is_latin(text):
        return re.findall(r"[^\W\d_]{2,}", text)
    return [word for word in _words(re.sub(r"[\d_]", " ", text)) if len(word) > 1 or scripts.has_unspaced(word)]

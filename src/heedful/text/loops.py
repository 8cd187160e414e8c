"""A model that repeats itself more than its source does."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from operator import eq
from typing import NamedTuple

from heedful.text import scripts

# Also inside a word, as in hahaha, and with longer phrases than a model loops on.
_ANY_REPETITION = r"(\w[^\n]{0,200}?)(?:\W{0,6}\1){2,}"


class Loop(NamedTuple):
    phrase: str
    start: int  # of what is too much
    end: int
    is_echo: bool  # the source repeats itself too, only less often


def loop_in(source: str, target: str) -> Loop | None:
    if not _may_repeat(_words(target.casefold())):
        return None
    loops = [match for match in _repetitions(target) if any(map(str.isalpha, match[0]))]
    found = re.finditer(_ANY_REPETITION, source, re.IGNORECASE) if loops else ()
    own = [match for match in found if any(map(str.isalpha, match[0])) and len(match[0]) > 3]
    for loop in loops:
        phrase = loop[1] or loop[2]
        # "Tick tock" three times may be one word six times.
        due = max((_repeats(each) * max(1, _size(each[1]) // _size(phrase)) for each in own), default=1)
        if _repeats(loop) > due + 1:
            ends = [match.end() for match in re.finditer(re.escape(phrase), loop[0], re.IGNORECASE)]
            return Loop(phrase.strip(), loop.start() + ends[min(due, len(ends) - 1) - 1], loop.end(), bool(own))
    return None


def _words(text: str) -> list[str]:
    if scripts.is_latin(text):
        return re.findall(r"\w+", text)
    return [word for word in scripts.words_of(text) if word[0].isalnum()]


def _size(phrase: str) -> int:
    return max(1, len(phrase.split()))


def _repeats(match: re.Match[str]) -> int:
    return len(re.findall(re.escape(match[1] or match[2]), match[0], re.IGNORECASE))


@cache
def _repetition(marks: str, is_unspaced: bool) -> re.Pattern[str]:
    letter, between = rf"[\w{marks}]", rf"[^\w{marks}]"
    if is_unspaced:
        return re.compile(rf"([^\W\d][^\n]{{1,80}}?)(?:{between}{{0,3}}\1){{2,}}|(\D)\2{{4,}}", re.IGNORECASE)
    phrase = rf"(?<!{letter})(\w[^\n]{{0,80}}?)(?:{between}{{1,3}}\1(?!{letter})){{2,}}"
    return re.compile(rf"{phrase}|(\D{{1,20}}?)\2{{4,}}", re.IGNORECASE)


def _repetitions(text: str) -> list[re.Match[str]]:
    marks = "" if scripts.is_latin(text) else scripts.marks()
    return list(_repetition(marks, scripts.has_unspaced(text)).finditer(text))


def _may_repeat(words: Sequence[str]) -> bool:
    """It spares most texts the slow search."""
    if any(map(eq, words, words[1:])) or max(map(len, words), default=0) >= 25:
        return True
    return len(set(pairwise(words))) < len(words) - 2 and max(Counter(pairwise(words)).values()) >= 3

"""Whether a title's translation has capitals too is a house style, which the memory shows."""

import re
from collections.abc import Sequence

from heedful.translation.memory.match import Match

_LATER_WORD = re.compile(r"(?<= )[^\W\d_]{4,}\b")  # shorter ones are small in many titles


def _is_title(text: str) -> bool:
    return bool(words := _LATER_WORD.findall(text)) and all(word[0].isupper() for word in words)


def wanting_capitals(sentence: str, translation: str, matches: Sequence[Match]) -> set[str]:
    """Its words, if it is a title and all the titles among the matches were translated as titles."""
    if not _is_title(sentence):
        return set()
    titles = [each.target for each in matches if _is_title(each.source) and _LATER_WORD.search(each.target)]
    if not (titles and all(map(_is_title, titles))):
        return set()
    return {word for word in _LATER_WORD.findall(translation) if word.islower() and word not in sentence}

"""Letters that a model lacks. It writes its unknown token there, and we work out which letter it meant."""

import re
import unicodedata
from collections.abc import Callable, Iterable

UNKNOWN = "⁇"
SPELT_OUT = {"œ": "oe", "æ": "ae", "ß": "ss", "ø": "o", "ł": "l", "ı": "i", "ș": "ş", "ț": "ţ"}


def candidates(word: str, place: int, small: str, writes: Callable[[str], bool]) -> dict[str, tuple[str, ...]]:
    """Which of those letters the unknown token at `place` could be, each with spellings that the model can judge."""
    may_be_capital = place == 0 or word.replace(UNKNOWN, "").isupper()
    found: dict[tuple[str, ...], str] = {}
    for letter in [*(each.upper() for each in small if may_be_capital and len(each.upper()) == 1), *small]:
        plain = SPELT_OUT.get(letter.lower(), unicodedata.normalize("NFD", letter.lower())[0])
        near = [letter.lower(), plain.title() if letter.isupper() else plain]
        if not writes(letter) and (spellings := tuple(each for each in near if all(map(writes, each)))):
            found.setdefault(spellings, letter)
    return {letter: spellings for spellings, letter in found.items()}


def copied(word: str, source_words: Iterable[str]) -> str | None:
    """The source's own word, if it is this one with the gaps filled."""
    pattern = re.compile(re.escape(word).replace(UNKNOWN, r"[^\x00-\x7f]+"))
    return next(filter(pattern.fullmatch, source_words), None) if word.strip(UNKNOWN) else None

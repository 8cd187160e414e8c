"""A word's regular forms, and the way back from one of them."""

import re
from functools import cache, lru_cache

from heedful.core.endings import ADJECTIVE_ENDINGS, ENDINGS, LOOK_INFLECTED, SOURCE_VERB_ENDINGS, UMLAUTS, VERB_ENDINGS
from heedful.text import scripts

SHORTEST = 3  # letters, in a word that inflects


@cache
def _changes(language: str, is_lower: bool) -> list[tuple[str, str]]:
    """A dictionary form's ending, and one that may take its place."""
    table = (is_lower and ADJECTIVE_ENDINGS.get(language)) or ENDINGS.get(language, "")
    patterns = [[each.strip("-") for each in pattern.split()] for pattern in table.split(",")]
    return list(dict.fromkeys((pattern[0], ending) for pattern in patterns for ending in pattern[1:]))


def folded(word: str) -> str:
    return word.replace("’", "'").casefold()


def _inflects(word: str) -> bool:
    return scripts.length(word) >= SHORTEST and not word[-1].isdigit()


@lru_cache(20_000)
def dictionary_forms(word: str, language: str) -> tuple[str, ...]:
    """Of which this word could be a form, folded. The word itself is first, and most others are no words."""
    changes, word = _changes(language, word.islower()), folded(word)
    if word in LOOK_INFLECTED.get(language, ()):
        return (word,)
    stems = [
        folded(word.removesuffix(end) + usual) for usual, ending in changes if word.endswith(end := folded(ending))
    ]
    if umlauts := UMLAUTS.get(language):
        plain = {changed: vowel for vowel, changed in umlauts.items()}
        stems += [_with_last(stem, plain) for stem in [word, *stems]]
    return tuple(dict.fromkeys([word, *filter(_inflects, stems)]))


def forms(word: str, language: str) -> list[str]:
    """All that its ending allows, the word itself first. Only a model can tell which of them exist."""
    if not _inflects(word):
        return [word]
    changes = _changes(language, word.islower())
    found = [word, *(word.removesuffix(usual) + ending for usual, ending in changes if word.endswith(usual))]
    if (umlauts := UMLAUTS.get(language)) and not word.islower():
        changed = _with_last(word, umlauts)
        found += [changed + ending for ending in (["e", "er"] if word[-2] != "e" else [""])]
    return list(dict.fromkeys(found))


@lru_cache(20_000)
def infinitives(word: str, language: str) -> tuple[str, ...]:
    """Like `dictionary_forms`, for a word that may be a verb."""
    word, found = folded(word), []
    if word not in LOOK_INFLECTED.get(language, ()):
        for usual, *endings in map(str.split, SOURCE_VERB_ENDINGS.get(language, ())):
            found += [word.removesuffix(ending) + usual.strip("-") for ending in endings if word.endswith(ending)]
    return tuple(dict.fromkeys([word, *filter(_inflects, found)]))


def conjugated(word: str, language: str) -> list[str]:
    """The infinitive, the gerund and the other regular forms, or none if the word does not end like a verb."""
    patterns = [each for each in map(str.split, VERB_ENDINGS.get(language, ())) if word.endswith(each[0])]
    if not (patterns and word.isalpha() and len(word) > SHORTEST):
        return []
    endings = max(patterns, key=lambda each: len(each[0]))
    return [word.removesuffix(endings[0]) + ending for ending in endings]


def _with_last(word: str, vowels: dict[str, str]) -> str:
    found = list(re.finditer("|".join(sorted(vowels, key=len, reverse=True)), word))
    return word[: found[-1].start()] + vowels[found[-1][0]] + word[found[-1].end() :] if found else word

"""Finds a glossary's terms in a sentence: whole words, in any case, the longest first."""

from collections.abc import Mapping
from typing import NamedTuple

from heedful.core.errors import UsageError
from heedful.text.casing import like
from heedful.text.scripts import word_pattern, words_of


class Term(NamedTuple):
    start: int
    end: int
    target: str


def _key(text: str) -> tuple[str, ...]:
    return tuple(word.replace("’", "'").casefold() for word in words_of(text))


class Glossary:
    def __init__(self, entries: Mapping[str, str]) -> None:
        self._entries: dict[tuple[str, ...], dict[str, str]] = {}
        for source, target in entries.items():
            if not (isinstance(source, str) and isinstance(target, str) and source.strip() and target.strip()):
                raise UsageError(f"the glossary entry {source!r}: {target!r} needs text on both sides")
            self._entries.setdefault(_key(source), {})[source.strip()] = " ".join(target.split())
        self._lengths = sorted({len(key) for key in self._entries}, reverse=True)

    def find(self, text: str) -> list[Term]:
        if not self._entries:
            return []
        words = list(word_pattern(text).finditer(text))
        keys, taken, terms = [word[0].replace("’", "'").casefold() for word in words], set[int](), []
        for length in self._lengths:
            for first in range(len(words) - length + 1):
                spellings = self._entries.get(tuple(keys[first : first + length]))
                if not spellings or not taken.isdisjoint(range(first, first + length)):
                    continue
                start, end = words[first].start(), words[first + length - 1].end()
                found = text[start:end]
                # An entry in capitals is an acronym: IT is not "it".
                entry = found if found in spellings else next((each for each in spellings if not each.isupper()), None)
                if entry:
                    taken.update(range(first, first + length))
                    terms.append(Term(start, end, like(spellings[entry], found, entry)))
        return sorted(terms)

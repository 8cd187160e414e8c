"""Finds a glossary's terms in a sentence: whole words, in any case and any regular form, the longest first."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from heedful.core.errors import UsageError
from heedful.core.language_rules import rules_of
from heedful.text.casing import like
from heedful.text.inflection import conjugated, dictionary_forms, folded, infinitives
from heedful.text.scripts import word_pattern, words_of

Key = tuple[str, ...]


class Entry(NamedTuple):
    source: str
    target: str


class Term(NamedTuple):
    start: int
    end: int
    target: str
    inflects: Entry | None = None  # its entry, if the sentence has another form than that
    is_kept: bool = False  # it is not to be translated
    cue: str = ""  # what the model reads in place of the target, if that would not tell it that this is a plural


class Glossary:
    def __init__(self, entries: Mapping[str, str]) -> None:
        self._entries: dict[Key, dict[str, str]] = {}
        for source, target in entries.items():
            if not (isinstance(source, str) and isinstance(target, str) and source.strip() and target.strip()):
                raise UsageError(f"the glossary entry {source!r}: {target!r} needs text on both sides")
            key = tuple(map(folded, words_of(source)))
            self._entries.setdefault(key, {})[" ".join(source.split())] = " ".join(target.split())
        self._beginnings = {key[:length] for key in self._entries for length in range(1, len(key) + 1)}

    def find(self, text: str, language: str = "") -> list[Term]:
        if not self._entries:
            return []
        words = list(word_pattern(text).finditer(text))
        forms = [dictionary_forms(word[0], language) for word in words]
        found = [(first, key) for first in range(len(words)) for key in self._keys_at(forms, first)]
        taken, terms = set[int](), []
        for first, key in sorted(found, key=lambda each: -len(each[1])):
            places = range(first, first + len(key))
            if taken.isdisjoint(places) and (term := self._term(key, words[first : places.stop], language)):
                taken.update(places)
                terms.append(term)
        return sorted(terms, key=lambda term: term.start)

    def find_verbs(self, text: str, language: str, target: str) -> list[Term]:
        """The words that could be a form of an entry whose translation ends like a verb, in lower case."""
        terms = []
        for word in word_pattern(text).finditer(text) if self._entries else ():
            keys = ((form,) for form in infinitives(word[0], language))
            for source, translation in next(filter(None, map(self._entries.get, keys)), {}).items():
                if source != translation and not source.isupper() and conjugated(translation.lower(), target):
                    terms.append(Term(*word.span(), translation.lower(), Entry(source, translation)))
                    break
        return terms

    def _keys_at(self, forms: Sequence[Sequence[str]], first: int) -> Iterator[Key]:
        """Of one length, the one that is spelt like the text comes first."""
        keys: list[Key] = [()]
        for place in range(first, len(forms)):
            if not (
                keys := [(*key, form) for key in keys for form in forms[place] if (*key, form) in self._beginnings]
            ):
                return
            yield from filter(self._entries.__contains__, keys)

    def _term(self, key: Key, words: Sequence[re.Match[str]], language: str) -> Term | None:
        spellings, rules = self._entries[key], rules_of(language)
        start, end = words[0].start(), words[-1].end()
        is_inflected = key != tuple(folded(word[0]) for word in words)
        if is_inflected and rules.has_particles:
            end, is_inflected = words[-1].start() + len(key[-1]), False
        found = words[0].string[start:end]
        # An entry in capitals is an acronym: IT is not "it".
        fitting = (each for each in spellings if not each.isupper() or found.startswith(each))
        if not (source := found if found in spellings else next(fitting, None)):
            return None
        is_kept = spellings[source] == source
        if found.islower() and source.istitle() and (is_kept or (is_inflected and rules.has_capital_nouns)):
            return None  # Word is a name, and "word" is not. Regel is a noun, and "regeln" a verb
        if is_kept:
            return Term(start, end, found, is_kept=True)
        entry = Entry(source, spellings[source])
        return Term(start, end, like(entry.target, found, source), entry if is_inflected else None)

"""Turns entries into an index's arrays, in one pass and with no object kept for any of them."""

import re
from array import array
from collections.abc import Iterable, Sequence
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from heedful.core.languages import base_language
from heedful.formats.corpora.pairs import Languages
from heedful.text.bitext import CODE_START, Unit, decoded
from heedful.text.scripts import length
from heedful.text.sentences import sentence_spans
from heedful.translation.memory.forms import form_of, words_in
from heedful.translation.memory.stored import Arrays

LONGEST = 20_000  # characters on a side. Longer entries are left out
LONGEST_NAME = 3  # words. A longer text that is its own translation was left undone, and would teach copying
CHUNK = 2**20  # postings that are worked on at once

# The columns of `marks`, which decide between entries of one form.
SPELLING, KEY, BEFORE, AFTER, IS_WHOLE, PLACE = range(6)

_MAY_END_A_SENTENCE = re.compile(r"[.!?؟।۔][\"”’)]?\s+\S|[。！？].")


def small_hash(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def form_hash(form: str) -> int:
    return xxh3_64_intdigest(form.encode(errors="replace"))


def key_word(key: str) -> str:
    """An entry's key is looked up like one more of its words."""
    return f" {key}"


def rarity(entries: int, uses: Any) -> Any:
    """A word's weight. It is a whole number, so that sums of them are the same on any machine."""
    return np.ceil(8 * np.log2(1 + entries / uses))


class Builder:
    def __init__(self, languages: Languages) -> None:
        self._languages = [base_language(code) or "en" for code in languages]
        self._text, self._ends = bytearray(), array("Q", [0])
        self._forms, self._marks = array("Q"), array("I")
        self._words, self._counts = array("I"), array("I")
        self._key_words: set[int] = set()

    def __len__(self) -> int:
        return len(self._forms)

    def add(self, units: Iterable[Unit], place: int) -> None:
        """In their file's order, since an entry is also known by its neighbours."""
        last, before = None, 0
        for unit in units:
            if not (unit.source.strip() and unit.target.strip()) or max(map(len, unit)) > LONGEST:
                continue
            form, sentences = _form(unit.source), self._sentences(unit)
            if last is not None:
                self._marks[6 * last + AFTER] = small_hash(form)
            last = len(self)
            self._add(unit, form, (before, 0, True, place), is_example=not sentences)
            before = small_hash(form)
            for sentence in sentences:
                self._add(sentence, _form(sentence.source), (0, 0, False, place), is_example=True)

    def _sentences(self, unit: Unit) -> list[Unit]:
        """Those of an entry that has several, if its two sides clearly pair up."""
        if not _MAY_END_A_SENTENCE.search(unit.source):
            return []
        sources, targets = (
            [text[start:end].strip() for start, end in sentence_spans(text, language)]
            for text, language in zip(unit, self._languages, strict=False)
        )
        if len(sources) != len(targets) or len(sources) < 2:
            return []
        usual, pairs = length(unit.target) / length(unit.source), list(zip(sources, targets, strict=True))
        if not all(0.5 < (length(target) + 5) / (usual * length(source) + 5) < 2 for source, target in pairs):
            return []
        return [Unit(source, target, unit.key) for source, target in pairs]

    def _add(self, unit: Unit, form: str, marks: Sequence[int], *, is_example: bool) -> None:
        for field in unit:
            self._text += field.encode(errors="replace")
            self._ends.append(len(self._text))
        self._forms.append(form_hash(form))
        self._marks.extend((small_hash(unit.source), small_hash(unit.key), *marks))
        if unit.source == unit.target and len(unit.source.split()) > LONGEST_NAME:
            is_example = False
        words = set(map(crc32, map(str.encode, words_in(form)))) if is_example else set()
        if unit.key and words:
            self._key_words.add(word := small_hash(key_word(unit.key)))
            words.add(word)
        self._words.extend(words)
        self._counts.append(len(words))

    def finish(self) -> Arrays:
        forms = np.frombuffer(self._forms, np.uint64)
        by_form = np.argsort(forms, kind="stable").astype(np.uint32)
        return {
            "text": np.frombuffer(self._text, np.uint8),
            "ends": np.frombuffer(self._ends, np.uint64),
            "marks": np.frombuffer(self._marks, np.uint32).reshape(-1, 6),
            "forms": forms[by_form],
            "by_form": by_form,
            **self._postings(),
        }

    def _postings(self) -> dict[str, NDArray[Any]]:
        """For each word the entries that have it, in order, and for each entry the weight of its words."""
        both = np.frombuffer(self._words, np.uint32).astype(np.uint64)
        del self._words
        both <<= np.uint64(32)
        both |= np.arange(len(self), dtype=np.uint32).repeat(self._counts)
        both.sort()
        postings, owners = both.astype(np.uint32), np.right_shift(both, np.uint64(32), out=both)
        starts = np.flatnonzero(np.concatenate([[len(owners) > 0], owners[1:] != owners[:-1]]))
        words, starts = owners[starts].astype(np.uint32), np.append(starts, len(postings))
        rarities = rarity(len(self), np.diff(starts))
        of_words, weights = np.where(np.isin(words, list(self._key_words)), 0, rarities), np.zeros(len(self))
        for first in range(0, len(postings), CHUNK):
            chunk = slice(first, first + CHUNK)
            weights += np.bincount(postings[chunk], of_words[np.searchsorted(words, owners[chunk])], len(self))
        return {"stems": words, "starts": starts, "postings": postings, "weights": weights.astype(np.float32)}


def _form(text: str) -> str:
    return form_of(decoded(text) if CODE_START in text else (text,))

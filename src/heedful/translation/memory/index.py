"""Finds a memory's entries: those of a form, and those that share a text's rarer words."""

import json
import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from heedful.formats.corpora.pairs import Languages
from heedful.text.bitext import Unit
from heedful.translation.memory.building import AFTER, BEFORE, IS_WHOLE, KEY, PLACE, SPELLING, Builder, form_hash
from heedful.translation.memory.stored import Arrays

MOST_RIVALS = 32  # of one form, that are looked at more closely
FEWEST_POSTINGS = 1500  # that a search may read. A large index allows more
LEVELS = 2**16  # of an overlap

# What speaks for an entry among its rivals. Each outweighs all that follow it.
_MERITS = {SPELLING: 16, KEY: 8, BEFORE: 2, AFTER: 2, IS_WHOLE: 1}


# An entry's turn, its overlap and its number. The turn is 0 if no nearer entry has some word of the text, 1 if only one
# has, and so on. The overlap is the weight of the shared words, over that of all the words in either.
Near = tuple[int, float, int]


class Example(NamedTuple):
    shelf: "Index"
    entry: int
    overlap: float


def with_notes(arrays: Arrays, places: Sequence[str], complaint: str = "") -> Arrays:
    return {**arrays, "notes": np.frombuffer(json.dumps([places, complaint]).encode(), np.uint8)}


class Index:
    """It never changes, so threads may share it."""

    def __init__(self, arrays: Arrays, cache: Any = None) -> None:
        self._text, self._ends = arrays["text"].data, arrays["ends"].data
        self._marks, self._forms, self._by_form = arrays["marks"], arrays["forms"], arrays["by_form"]
        self._words, self._starts = arrays["stems"].data, arrays["starts"].data
        self._postings, self._weights = arrays["postings"], arrays["weights"]
        self._places, self.complaint = json.loads(arrays["notes"].tobytes())  # why it is empty, if it is
        self.cache = cache  # its file and that file's origin, if it has one
        self.states = WeakKeyDictionary[Any, Any]()  # by model: see states.py

    @classmethod
    def of(cls, units: Iterable[Unit], languages: Languages, place: str = "") -> Self:
        (builder := Builder(languages)).add(units, 0)
        return cls(with_notes(builder.finish(), [place]))

    def __len__(self) -> int:
        return len(self._forms)

    def unit(self, entry: int) -> Unit:
        return Unit(self.source(entry), self.target(entry), self._field(3 * entry + 2))

    def source(self, entry: int) -> str:
        return self._field(3 * entry)

    def target(self, entry: int) -> str:
        return self._field(3 * entry + 1)

    def _field(self, number: int) -> str:
        return str(self._text[self._ends[number] : self._ends[number + 1]], "utf-8")

    def place(self, entry: int) -> str:
        return self._places[self._marks[entry, PLACE]]

    def examples(self) -> list[int]:
        """The entries that `near` can give."""
        return np.flatnonzero(self._weights).tolist()

    def has_form(self, form: str) -> bool:
        return _place_in(self._forms.data, form_hash(form)) is not None

    def rivals(self, form: str, spelling: int, key: int, before: int, after: int) -> list[tuple[int, int]]:
        """Entries of that form, each after its merit. The arguments are hashes, and a missing neighbour's is 0."""
        wanted = np.uint64(form_hash(form))
        entries = self._by_form[self._forms.searchsorted(wanted) : self._forms.searchsorted(wanted, "right")]
        fits = self._marks[entries, :PLACE] == [spelling, key, before or -1, after or -1, True]
        merits = fits @ np.array(list(_MERITS.values()))
        best = np.argsort(merits, kind="stable")[-MOST_RIVALS:]
        return list(zip(merits[best].tolist(), entries[best].tolist(), strict=True))

    def near(self, words: Sequence[int], key: int | None, most: int) -> list[Near]:
        """For each word, the entries with it that overlap the text most. The words are sorted hashes."""
        lists, rarities, total = self._lists(words, key)
        if not lists:
            return []
        room, read = FEWEST_POSTINGS + len(self) // 40, 0
        for count, postings in enumerate(lists):  # the commonest words find nothing, but count for what is found
            if count and read + len(postings) > room:
                break
            read, searched = read + len(postings), count + 1
        sizes = [min(len(postings), room) for postings in lists[:searched]]
        entries = np.concatenate([postings[-room:] for postings in lists[:searched]], dtype=np.int64)
        shared = np.bincount(entries, np.array(rarities[:searched]).repeat(sizes))[entries]
        ranked = self._overlaps(shared, total, entries) << 32 | entries | (np.arange(searched) << 50).repeat(sizes)
        ranked.sort()
        turns, end, depth = dict[int, tuple[int, int]](), 0, most // searched + 2
        for size in sizes:
            end += size
            for turn, packed in enumerate(reversed(ranked.data[end - min(size, depth) : end])):
                entry = packed & 0xFFFFFFFF
                if turns.get(entry, (depth,))[0] > turn:
                    turns[entry] = turn, packed >> 32 & 0x3FFFF
        return [(turn, overlap / LEVELS, entry) for entry, (turn, overlap) in turns.items()]

    def _overlaps(self, shared: Any, total: float, entries: Any) -> Any:
        either = np.maximum(self._weights[entries] - shared, 0) + total
        return (shared * LEVELS / either).astype(np.int64)

    def _lists(self, words: Sequence[int], key: int | None) -> tuple[list[Any], list[int], int]:
        """The postings and the weight of each word that is known, rarest first, and the weight of all."""
        places, starts, size = [_place_in(self._words, word) for word in words], self._starts, len(self)
        unknown = places.count(None)
        places += [] if key is None else [_place_in(self._words, key)]
        lists = sorted([self._postings[starts[n] : starts[n + 1]] for n in places if n is not None], key=len)
        rarities = [math.ceil(8 * math.log2(1 + size / len(postings))) for postings in lists]
        return lists, rarities, sum(rarities) + unknown * math.ceil(8 * math.log2(1 + size))


def _place_in(ordered: Sequence[int], wanted: int) -> int | None:
    """For one number, NumPy's search is slower."""
    place = bisect_left(ordered, wanted)
    return place if place < len(ordered) and ordered[place] == wanted else None

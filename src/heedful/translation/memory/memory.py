"""All the entries that one call may use for one pair of languages, and the two questions that it asks of them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from rapidfuzz.distance import Indel

from heedful.core.languages import base_language
from heedful.core.results import TranslationWarning
from heedful.formats.corpora.pairs import Languages
from heedful.text import accelerators
from heedful.text.bitext import CODE_START, Unit, decoded, without_codes
from heedful.text.parts import Parts, Segment, as_string
from heedful.text.placeholders import same_placeholders
from heedful.translation.memory import shortcuts
from heedful.translation.memory.building import LONGEST, key_word, small_hash
from heedful.translation.memory.carrying import Carried, carry
from heedful.translation.memory.forms import form_of, outline, words_in
from heedful.translation.memory.index import Example, Index
from heedful.translation.memory.match import CARRIED, Match, Recalled
from heedful.translation.memory.plurals import has_many_forms, needs_another_form

MOST_EXAMPLES = 16  # entries that steer one sentence
MOST_WORDS = 256  # of a sentence
LEAST_OVERLAP = 0.18  # of the nearest entry. With less, the memory has nothing to say
MOST_SHOWN = 3  # near matches that a result names


@dataclass(frozen=True)
class Memory:
    indexes: Sequence[Index]  # of two equally good entries, that of the later index wins
    languages: Languages
    key: str = ""  # of the segment at hand

    @classmethod
    def empty(cls, source: str, target: str) -> Self:
        return cls([], Languages(source, target))

    def with_entries(self, units: Iterable[Unit], place: str) -> Self:
        return replace(self, indexes=[*self.indexes, Index.of(units, self.languages, place)])

    def recall(self, segment: Segment) -> Recalled | None:
        """The best entry that has the segment's form and can be carried over to it."""
        text = as_string(segment.parts)
        form = form_of(segment.parts) if len(text) <= 10 * LONGEST else ""
        if not (having := [index for index in self.indexes if index.has_form(form)]):
            return None
        neighbours = (form_of(parts) if parts else "" for parts in segment.neighbours or ((), ()))
        key = segment.key or self.key
        marks = [small_hash(each) for each in (segment.marked or text, key, *neighbours)]
        rivals = [
            (merit, rank, entry, index.unit(entry))
            for rank, index in enumerate(having)
            for merit, entry in index.rivals(form, *marks)
        ]
        votes = Counter((rank, unit.target) for _, rank, _, unit in rivals if having[rank].cache)
        rivals.sort(key=lambda rival: (*rival[:2], votes[rival[1], rival[3].target], rival[2]), reverse=True)
        for _, rank, entry, unit in rivals:
            is_same = unit.source == (segment.marked or text) or _is_same_but_for_codes(unit.source, segment.parts)
            if segment.count is not None and has_many_forms(self.languages.target) and not (key and unit.key == key):
                continue  # it may be for another of the plural forms
            if (is_same or any(map(str.isalpha, form))) and (carried := self._carried(segment, unit)):
                match = _match(unit, 1 if is_same else CARRIED, having[rank].place(entry))
                return Recalled(carried.parts, carried.is_tagged, match, self._doubts(match, carried))
        return None

    def _carried(self, segment: Segment, unit: Unit) -> Carried | None:
        """A translator's choice of shortcut letter stands, if the text has a shortcut at all."""
        text, source, target = segment.parts, decoded(unit.source), decoded(unit.target)
        is_plain = CODE_START not in unit.source + unit.target and unit.target.isprintable()
        if is_plain and text == source and not segment.marked:
            return Carried(target, is_tagged=True)
        in_text, (source, target, shortcut) = shortcuts.marker_in(text), shortcuts.bare_sides(source, target)
        carried = carry(shortcuts.unmarked(text, in_text), source, target, self._target_language)
        if carried and shortcut and (marker := in_text or shortcuts.marker_in((segment.marked,))):
            carried.parts = shortcuts.restored(carried.parts, shortcut, marker)
        elif carried and in_text and isinstance(first := carried.parts[0], str):
            letter = accelerators.without(as_string(text), in_text)[1]
            carried.parts = (accelerators.restored(first, in_text, letter), *carried.parts[1:])
        return carried

    @property
    def _target_language(self) -> str:
        return base_language(self.languages.target)

    def _doubts(self, match: Match, carried: Carried) -> list[TranslationWarning]:
        doubts = [
            f"the memory's entry is for {old}, and its words may need another form for {new}"
            for old, new in carried.numbers
            if needs_another_form(old, new, self.languages)
        ]
        if not same_placeholders(match.source, match.target):
            doubts.append("the memory's translation has other placeholders than its source")
        return [TranslationWarning("fallback", doubt) for doubt in doubts]

    def near(self, text: str) -> list[Example]:
        """The nearest entries, chosen so that each of the text's words has some. Nearest first."""
        words = sorted(map(small_hash, words_in(form_of((text,)))))[:MOST_WORDS]
        key = small_hash(key_word(self.key)) if self.key else None
        found = [
            (turn, -overlap, -rank, -entry)
            for rank, index in enumerate(self.indexes)
            for turn, overlap, entry in index.near(words, key, MOST_EXAMPLES)
        ]
        chosen = sorted(each[1:] for each in sorted(found)[:MOST_EXAMPLES])
        if not chosen or -chosen[0][0] < LEAST_OVERLAP:
            return []
        return [Example(self.indexes[-rank], -entry, -overlap) for overlap, rank, entry in chosen]


def _is_same_but_for_codes(source: str, parts: Parts) -> bool:
    """An entry has codes where a document has its own markup."""
    return CODE_START in source and outline(decoded(source)) == outline(parts)


def matches_of(text: str, examples: Sequence[Example]) -> list[Match]:
    """Best first."""
    matches = []
    for index, entry, _ in examples[:MOST_SHOWN]:
        source, target = without_codes(index.source(entry)), without_codes(index.target(entry))
        similarity = min(round(Indel.normalized_similarity(text, source), 2), CARRIED - 0.01)
        matches.append(Match(source, target, similarity, index.place(entry)))
    return sorted(matches, key=lambda match: -match.similarity)


def _match(unit: Unit, similarity: float, place: str) -> Match:
    return Match(without_codes(unit.source), without_codes(unit.target), similarity, place)

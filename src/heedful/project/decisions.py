"""What becomes of each entry: it stays, it comes from elsewhere, or it is translated."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from heedful.project.config import SAVED
from heedful.project.lock import COPIED, JOINED, MACHINE, PERSON, Row
from heedful.project.matching import Match, Matching
from heedful.project.reading import Reading
from heedful.project.saved import Wording
from heedful.text.bitext import Unit
from heedful.text.parts import Parts

BOTH_CHANGED = "the source and the translation have both changed. Check that they agree"
SETTING_CHANGED = "its source has changed. It is not for translating, so a person's value stays"
REPLACED = f"its source has changed, so it was translated anew. A person's wording is in {SAVED}"
SAME_AS_SOURCE = "it is the same as its source. To have it translated, delete it"
FEWEST_WORDS = 5  # a shorter text may well be the same in two languages


@dataclass(slots=True)
class Decision:
    state: str
    parts: Parts | None  # None until it is translated
    found: int | None = None  # its place in the translation as that stands
    is_kept: bool = False
    review: str = ""
    replaces: "Leaving | None" = None  # its translation of another source
    offers: "Leaving | None" = None  # one that it keeps only if its old source turns up nowhere else


@dataclass(eq=False)
class Leaving:
    """A translation that loses its place. An entry with the same source may take it."""

    source: str  # the hash
    state: str
    parts: Parts
    review: str
    wording: Wording
    file: str
    taken_by: str | None = None


def leaving(target: Reading, row: Row, index: int, texts: Mapping[str, str]) -> Leaving:
    is_edited, entry = row.target != target.hashes[index], target.entries[index]
    wording = Wording(target.texts[index], texts.get(row.source, ""), entry.key)
    state, review = (PERSON, "") if is_edited else (row.state, row.review)
    return Leaving(row.source, state, entry.parts, review, wording, target.name)


def is_skipped(key: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(key, pattern) for pattern in patterns)


def corrections_among(leavings: Sequence[Leaving]) -> Iterator[Unit]:
    """With their old sources, so that they steer the new."""
    own = (each.wording for each in leavings if each.state == PERSON)
    return (Unit(each.source, each.translation, each.key) for each in own if each.source)


class Decider:
    def __init__(
        self, source: Reading, target: Reading | None, matching: Matching, skip: Sequence[str], texts: Mapping[str, str]
    ) -> None:
        self.source, self.target, self.matches, self.skip, self.texts = source, target, matching.matches, skip, texts
        pairs = zip(source.hashes, self.matches, strict=True)
        self._arrivals = {text for text, match in pairs if not match.row or match.row.source != text}

    def decisions(self) -> list[Decision]:
        return [self._decide(index, match) for index, match in enumerate(self.matches)]

    def _decide(self, index: int, match: Match) -> Decision:
        source, target, row, found = self.source, self.target, match.row, match.found
        is_copied = source.is_copied(index) or (bool(self.skip) and is_skipped(source.entries[index].key, self.skip))
        if match.is_joined:
            return Decision(JOINED, source.entries[index].parts, review=match.doubt)
        if target is None or found is None or not (is_copied or target.texts[found]):
            return self._anew(index, is_copied, found)
        kept = Decision(PERSON, target.entries[found].parts, found, is_kept=True, review=match.doubt)
        is_copy = source.hashes[index] == target.hashes[found]
        if row is None:
            if is_copy and is_copied:
                kept.state = COPIED
            elif is_copy and len(source.texts[index].split()) >= FEWEST_WORDS:
                kept.review = SAME_AS_SOURCE
            return kept
        is_edited = row.target != target.hashes[found]
        if not is_edited:
            kept.state, kept.review = row.state, row.review
        if row.source == source.hashes[index]:
            if kept.state == PERSON or (kept.state == COPIED) == is_copied:
                return kept
        elif is_copied and is_copy:
            return Decision(COPIED, kept.parts, found, is_kept=True)
        elif kept.state == PERSON and (is_edited or is_copied) and row.source not in self._arrivals:
            kept.review = BOTH_CHANGED if is_edited else SETTING_CHANGED  # it may be written for the new source
            kept.offers = None if is_copied else leaving(target, row, found, self.texts)
            return kept
        decision = self._anew(index, is_copied, found)
        decision.replaces = leaving(target, row, found, self.texts)
        decision.review = REPLACED if kept.state == PERSON or kept.review == REPLACED else ""
        return decision

    def _anew(self, index: int, is_copied: bool, found: int | None) -> Decision:
        return (
            Decision(COPIED, self.source.entries[index].parts, found) if is_copied else Decision(MACHINE, None, found)
        )

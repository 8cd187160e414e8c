"""For each entry of a source: its row in the lock, and its place in the translation as that stands."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein
from rapidfuzz.fuzz import ratio

from heedful.core.plurals import CATEGORIES
from heedful.project.likeness import SURE, Look, are_shaped_alike, likeness, look_of, looks_of
from heedful.project.lock import ADDED, JOINED, NONE, Record, Row
from heedful.project.pairing import equal_pairs, similar_pairs
from heedful.project.reading import Reading
from heedful.text.parts import has_words

GUESSED = "this was taken for the translation of a new paragraph. If it is not, add that one's translation"
SEEMS_JOINED = "its translation seems to be part of its neighbour's. If it is not, add it"
OWN_FORMS = "its source has changed. The translation has its own plural forms, so it stays"
LEAST_TO_JOIN = 0.3  # of its neighbour's length, when the lock knows neither. A shorter one would not show


@dataclass(slots=True)
class Match:
    row: Row | None = None
    found: int | None = None
    doubt: str = ""
    is_joined: bool = False


class Matching(NamedTuple):
    matches: list[Match]
    gone: list[tuple[Row, int]]  # the translation's entries whose source is there no longer
    extras: list[int]  # and those that never had one


def matching_of(source: Reading | None, target: Reading, record: Record, texts: Mapping[str, str]) -> Matching:
    """`texts` are the old sources, by their hashes."""
    if target.format.is_catalogue:
        return _by_keys(source, target, record)
    return _PageMatcher(source, target, record, texts).matching()


def _by_keys(source: Reading | None, target: Reading, record: Record) -> Matching:
    keys = source.by_key if source else {}
    wanted = dict(zip(keys, source.hashes, strict=True)) if source else {}
    present = dict(zip(target.by_key, target.hashes, strict=True))

    def merit(row: Row) -> tuple[bool, bool]:
        return row.target == present.get(row.key), row.source == wanted.get(row.key)

    rows: dict[str, Row] = {}
    for number, version in enumerate(record.entries):
        for row in version:
            if (merit(row) > merit(rows[row.key])) if row.key in rows else (not number or merit(row)[0]):
                rows[row.key] = row
    pairs = {(row.source, row.target): row for row in rows.values()}
    matches = []
    for key, text in wanted.items():
        own, pair = rows.get(key), (text, present.get(key, NONE))
        # A person may have renamed it on both sides.
        matches.append(Match(own if own and own.source == text else pairs.get(pair, own), target.by_key.get(key)))
    own_keys = {key for key in target.by_key if key not in keys and key not in rows}
    for (key, text), match in zip(wanted.items(), matches, strict=True) if own_keys else ():
        # A translation may have plural forms where the source has one text, or the other way round.
        stem, _, category = key.rpartition(".")
        if match.found is None and (f"{key}.other" in own_keys or (category in CATEGORIES and stem in own_keys)):
            match.is_joined = True
            match.doubt = "" if not match.row else match.row.review if match.row.source == text else OWN_FORMS
    for index in range(len(source.document.segments), len(matches)) if source else ():
        # A setting that an adopted file lacks stays away. The file may have it in another form, as :day for day.
        match = matches[index]
        is_unwanted = match.row.state == JOINED if match.row else not record.exists
        if source and match.found is None and is_unwanted and has_words(source.entries[index].parts):
            match.is_joined = True
    others = [(rows.get(key), index) for key, index in target.by_key.items() if key not in keys]
    return Matching(matches, [(row, index) for row, index in others if row], [n for row, n in others if not row])


class _PageMatcher:
    """A page has no keys. Its source is paired with the lock's rows, and those with the translation."""

    def __init__(self, source: Reading | None, target: Reading, record: Record, texts: Mapping[str, str]) -> None:
        self.source, self.target, self.record, self.texts = source, target, record, texts
        self.hashes = source.hashes if source else []
        self.rows = _one_version(record.entries, set(self.hashes), set(target.hashes))

    @cached_property
    def ours(self) -> list[Look]:
        return looks_of(self.source) if self.source else []

    @cached_property
    def theirs(self) -> list[Look]:
        return looks_of(self.target)

    def matching(self) -> Matching:
        rows, everything = self.rows, range(len(self.target.hashes))
        row_of = equal_pairs(self.hashes, [row.source for row in rows])
        sourced = [index for index, row in enumerate(rows) if row.state != ADDED]
        row_of |= similar_pairs(row_of, range(len(self.hashes)), sourced, self._change, pairs_lone_items=True)
        self._entry_of = {row: index for index, row in row_of.items()}
        found = equal_pairs([row.target for row in rows], self.target.hashes)
        written = [index for index, row in enumerate(rows) if row.state != JOINED]
        found |= similar_pairs(found, written, everything, self._correction)

        matches = [Match() for _ in self.hashes]
        for index, row in row_of.items():
            matches[index] = Match(rows[row], found.get(row))
        unknown = set(everything) - set(found.values())
        extras = [index for row, index in found.items() if rows[row].state == ADDED]
        extras += unknown - self._adopt(matches, unknown)
        unwanted = (row for row in sorted(found) if row not in self._entry_of and rows[row].state != ADDED)
        gone = [(rows[row], found[row]) for row in unwanted]
        for step in (1, -1):
            self._join(matches, step)
        return Matching(matches, gone, sorted(extras))

    def _change(self, index: int, row: int) -> float:
        assert self.source
        return ratio(self.source.texts[index], self.texts.get(self.rows[row].source, "")) - 50

    def _correction(self, row: int, index: int) -> float:
        if self.rows[row].state == ADDED:
            return 0.02
        is_there = row in self._entry_of
        look = self.ours[self._entry_of[row]] if is_there else look_of(self.texts.get(self.rows[row].source, ""))
        score = likeness(look, self.theirs[index])
        return score if are_shaped_alike(look, self.theirs[index]) else score + 1  # a person may reshape it

    def _adopt(self, matches: list[Match], unknown: set[int]) -> set[int]:
        """Pairs what the lock knows nothing of."""

        def score(index: int, other: int) -> float:
            return likeness(self.ours[index], self.theirs[other])

        known = {index: match.found for index, match in enumerate(matches) if match.found is not None}
        new = [index for index, match in enumerate(matches) if not match.row or match.row.state == JOINED]
        pairs = similar_pairs(known, new, unknown, score)
        is_whole = len(pairs) == len(matches) == len(unknown)
        for index, other in pairs.items():
            is_guess = self.record.exists or (not is_whole and score(index, other) < SURE)
            matches[index] = Match(None, other, GUESSED if is_guess and not matches[index].row else "")
        return set(pairs.values())

    def _join(self, matches: Sequence[Match], step: int) -> None:
        """A paragraph that is missing may have become part of the one before it, or with a `step` of -1, after it."""
        host, length = None, 0.0
        for index in range(len(matches))[::step]:
            match = matches[index]
            if match.found is not None:
                host, length = index, 0.0
            elif host is not None and not match.is_joined and self._is_part_of(matches, index, host, length):
                match.is_joined, length = True, length + self.ours[index].length
                match.doubt = match.row.review if match.row and match.row.state == JOINED else SEEMS_JOINED
            else:
                host = None

    def _is_part_of(self, matches: Sequence[Match], index: int, host: int, more: float) -> bool:
        row, hosts_row, found = matches[index].row, matches[host].row, matches[host].found
        assert found is not None
        part, whole, translation = self.ours[index], self.ours[host], self.theirs[found]
        if self.record.exists:
            if not (row and hosts_row and (row.source, hosts_row.source) == (self.hashes[index], self.hashes[host])):
                return False
            if row.state != JOINED and hosts_row.target == self.target.hashes[found]:
                return False
        elif part.length < LEAST_TO_JOIN * whole.length:
            return False
        length, seen = whole.length + more, translation.length / self._growth
        is_longer = seen > length + part.length / 2
        return is_longer and are_shaped_alike(part, whole) and not (part.above if index > host else whole.above)

    @cached_property
    def _growth(self) -> float:
        """How much longer this language is. A page that lacks much would mislead, so it is never less than 1."""
        return max(1.0, sum(look.length for look in self.theirs) / sum(look.length for look in self.ours))


def _one_version(versions: Sequence[list[Row]], sources: set[str], targets: set[str]) -> list[Row]:
    """Where they differ, the rows that the files bear out."""

    def borne_out(rows: Sequence[Row]) -> list[Row]:
        return [row for row in rows if (row.source in sources if row.state == JOINED else row.target in targets)]

    def merged(first: list[Row], second: list[Row]) -> Iterator[Row]:
        settled = {row.target for row in borne_out(first) if row.source in sources or row.state == ADDED}
        for change in Levenshtein.opcodes(first, second):
            ours, theirs = first[change.src_start : change.src_end], second[change.dest_start : change.dest_end]
            news = [] if change.tag == "equal" else [row for row in borne_out(theirs) if row.target not in settled]
            taken = {row.target for row in news}
            yield from [*(row for row in borne_out(ours) if row.target not in taken), *news] if news else ours

    rows = versions[0] if versions else []
    for other in versions[1:]:
        rows = list(merged(rows, other))
    return rows

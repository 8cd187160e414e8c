"""One translation that is a file of its own, from the state that it is in to the one that it should have."""

import re
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from heedful.core.errors import HeedfulError
from heedful.core.languages import is_same
from heedful.project.checks import fault_of
from heedful.project.composing import Composed, Draft, compose, frames_of
from heedful.project.decisions import REPLACED, Decider, Decision, Leaving, corrections_among, is_skipped, leaving
from heedful.project.lock import ADDED, COPIED, JOINED, MACHINE, PERSON, Record, Row, section_of
from heedful.project.matching import Match, Matching, matching_of
from heedful.project.page_merge import stamps
from heedful.project.reading import Reading
from heedful.project.report import Finding, Kind, Outcome, Tally
from heedful.project.rows import recorded_frames, rows_of, stamp_of, without_markup
from heedful.project.saved import Wording
from heedful.project.targets import Target
from heedful.project.translating import Result, Wanted, unit_of
from heedful.text.bitext import Unit
from heedful.text.parts import as_string, has_words

LINES_CHANGED = "the source has changed code or markup after this, of which a person's version stays"
_CONFLICT = re.compile(rb"^<{7} ", re.MULTILINE)

Pool = Mapping[tuple[str, str], deque[Leaving]]  # by format and source


def read_target(target: Target, content: bytes) -> Reading:
    return Reading(content, target.format, target.name, target.language, target.language)


def _check_merged(source: Reading, name: str, content: bytes) -> None:
    """A page may well show a conflict, in a code sample."""
    shown = 0 if source.format.is_catalogue else len(_CONFLICT.findall(source.content))
    prose = (part for entry in source.entries for part in entry.parts if isinstance(part, str))
    if not shown or any("<<<<<<< " in part for part in prose):
        refuse_conflict(source.name, source.content)
    refuse_conflict(name, content, shown)


def refuse_conflict(name: str, content: bytes, allowed: int = 0) -> None:
    if b"<<<<<<<" in content and len(found := list(_CONFLICT.finditer(content))) > allowed:
        line = content.count(b"\n", 0, found[0].start()) + 1
        raise HeedfulError(f"{name}, line {line}: git has left a conflict here. Resolve it first")


class Update:
    def __init__(
        self, target: Target, source: Reading, content: bytes | None, record: Record, texts: Mapping[str, str]
    ) -> None:
        self.target, self.source, self.content, self.record = target, source, content, record
        if not target.format.is_zip:
            _check_merged(source, target.name, content or b"")
        # A new language is often begun by copying the source.
        is_copy = content == source.content and not record.exists and not is_same(source.language, target.language)
        self.old = old = read_target(target, content) if content and content.strip() and not is_copy else None
        if old:
            self.matching = matching_of(source, old, record, texts)
        else:
            self.matching = Matching([Match() for _ in source.entries], [], [])
        self.decisions = Decider(source, old, self.matching, target.skip, texts).decisions()
        self._gone = [leaving(old, *each, texts) for each in self.matching.gone] if old else []
        leavings = [*(each.replaces for each in self.decisions if each.replaces), *self._gone]
        self.leavings = [each for each in leavings if each.wording.translation]
        self.rows: list[Row] = []  # of the lock, once it is finished

    def offers(self) -> list[Leaving]:
        return [*self.leavings, *(each.offers for each in self.decisions if each.offers)]

    def take_from(self, pool: Pool) -> None:
        for index, decision in enumerate(self.decisions) if pool else ():
            if (offer := decision.offers) and offer.taken_by:
                self.decisions[index] = decision = Decision(MACHINE, None, decision.found, replaces=offer)
                self.leavings.append(offer)
            name = self.target.format.name, self.source.hashes[index]
            if decision.parts is None and pool.get(name):
                taken = pool[name].popleft()
                taken.taken_by = self.target.name
                decision.state, decision.parts, decision.review = taken.state, taken.parts, taken.review

    @cached_property
    def _wanted(self) -> list[int]:
        return [index for index, decision in enumerate(self.decisions) if decision.parts is None]

    def wanted(self) -> list[Wanted]:
        source = self.source
        return [Wanted(source.entries[index], source.place(index)) for index in self._wanted]

    def corrections(self) -> Iterator[Unit]:
        yield from corrections_among(self.leavings)
        for index, each in enumerate(self.decisions):
            if each.state == PERSON and each.parts and not (each.review or self.source.is_copied(index)):
                is_broken = self.old and each.is_kept and self._fault(index, self.old, each.found or 0)
                yield from [] if is_broken else [unit_of(self.source.entries[index], each.parts)]

    def check(self) -> Tally:
        """What a run would do."""
        name, old, findings = self.target.name, self.old, []
        if old is None and (self.content is None or self.source.entries):
            return Tally(len(self._wanted), findings=[Finding("missing", name, "it has not been translated")])
        if old is None:
            return Tally()
        for index, each in enumerate(self.decisions):
            if each.replaces:
                findings.append(self._finding("stale", index, old, each.found, "its source has changed"))
            elif not each.is_kept and each.state != JOINED:
                findings.append(self._finding("missing", index, old, each.found, "it has no translation"))
        for _, index in self.matching.gone:
            findings.append(Finding("stale", name, "its source has gone", old.line(index), old.entries[index].key))
        if findings:
            places = {n: each.found for n, each in enumerate(self.decisions) if each.is_kept and each.found is not None}
            return Tally(len(self._wanted), len(places), len(self._gone), [*findings, *self._standing(old, places)])
        outcome = self.finish([])
        if outcome.content != self.content:
            findings.append(Finding("stale", name, "the source's code, comments or layout have changed"))
        return Tally(0, outcome.tally.kept, 0, findings + outcome.standing)

    def finish(self, results: Sequence[Result]) -> Outcome:
        for index, translated in zip(self._wanted, results, strict=True):
            decision = self.decisions[index]
            decision.parts = translated.parts if has_words(translated.parts) else self.source.entries[index].parts
            decision.review = decision.review or " ".join("; ".join(translated.warnings).split())
        for decision in self.decisions:
            if decision.replaces and decision.replaces.taken_by and decision.review == REPLACED:
                decision.review, decision.replaces = "", None  # the person's wording has only moved
        composed = self._as_it_stands() or self._composed()
        for index in composed.merged.conflicts if self.decisions else ():
            self.decisions[index].review = LINES_CHANGED
        kept = sum(each.state != COPIED for each in self.decisions) - len(results)
        removed = sum(not each.taken_by for each in self._gone)
        self.rows = list(rows_of(self.source, self._keys, self.decisions, composed))
        outcome = Outcome(composed.result.content, section_of(self.rows), Tally(len(results), kept, removed))
        outcome.standing = list(self._standing(composed.result, composed.places))
        if composed.result is not self.old:
            outcome.wordings, outcome.saves_file = list(self._lost(composed)), composed.drops_own_lines
            for each in composed.warnings:
                line = None if self.target.format.is_zip else each.line
                outcome.tally.findings.append(Finding("warning", self.source.name, each.message, line))
        return outcome

    @cached_property
    def _keys(self) -> list[str]:
        return list(self.source.by_key) if self.target.format.is_catalogue else stamps(self.source)

    def _as_it_stands(self) -> Composed | None:
        """Most files need nothing, which shows without a merge."""
        old, decisions, record = self.old, self.decisions, self.record
        if not old or self.matching.gone or not all(each.is_kept or each.state == JOINED for each in decisions):
            return None
        places = {index: each.found for index, each in enumerate(decisions) if each.found is not None}
        if not record.exists or len(record.versions) > 1:
            return None
        frames, rows = recorded_frames(record), [row for row in record.entries[0] if row.state != ADDED]
        if not old.page:
            is_same = frames_of(self.source)[0] in frames
        elif old.format.is_catalogue:
            is_same = [row.key for row in rows] == self._keys
            is_same = is_same and self.source.write([each.parts or () for each in decisions]).content == old.content
        else:
            is_same = list(map(stamp_of, rows)) == self._keys
            is_same = is_same and without_markup(frames_of(self.source)) == without_markup(frames)
        return Composed(old, places, frames) if is_same else None

    def _composed(self) -> Composed:
        decisions, matches = self.decisions, self.matching.matches

        def has_same_lines(index: int) -> bool:
            row = matches[index].row
            return self.target.format.is_catalogue or not row or stamp_of(row) == self._keys[index]

        draft = Draft(
            [each.parts or () for each in decisions],
            {index: each.found for index, each in enumerate(decisions) if each.found is not None},
            {index for index, each in enumerate(decisions) if each.is_kept and has_same_lines(index)},
            {index for index, each in enumerate(decisions) if each.state == JOINED},
            set(self.matching.extras),
        )
        composed = compose(self.source, self.old, draft, self.record, partial(read_target, self.target))
        for index in composed.places.keys() & draft.joined:  # it shows in the source's words, until the next run
            decisions[index].state, decisions[index].review = COPIED, "it is not translated. Run sync again"
        return composed

    def _lost(self, composed: Composed) -> Iterator[Wording]:
        """Whatever a person wrote that the result does not hold."""
        old, result = self.old, composed.result
        yield from (each.wording for each in self.leavings if each.state == PERSON and not each.taken_by)
        yield from (Wording(text.strip()) for text in composed.merged.lost)
        present = set(result.texts)
        for index, each in enumerate(self.decisions):
            if each.state == PERSON and (text := as_string(each.parts or ())) not in present:
                yield Wording(text, self.source.texts[index], self.source.entries[index].key)
        for index in self.matching.extras if old else ():
            assert old
            key, text = old.entries[index].key, old.texts[index]
            if text and (key not in result.by_key if old.format.is_catalogue else text not in present):
                yield Wording(text, key=key)

    def _standing(self, result: Reading, places: Mapping[int, int]) -> Iterator[Finding]:
        for index, each in enumerate(self.decisions):
            if each.review and (index in places or each.state == JOINED):
                finding = self._finding("review", index, result, places.get(index), each.review)
                is_persons = each.replaces and each.replaces.state == PERSON
                yield finding._replace(
                    old_wording=each.replaces.wording.translation if each.replaces and is_persons else ""
                )
            if index in places and (fault := self._fault(index, result, places[index])):
                yield self._finding("placeholders", index, result, places[index], fault)
        for pattern in self.target.skip if self.target.is_alone else ():
            if not any(is_skipped(entry.key, [pattern]) for entry in self.source.entries):
                yield Finding(
                    "note", self.source.name, f"no key matches {pattern}, which is in skip. Check its spelling"
                )
        if result.format.is_catalogue and self.old:
            keys = [key for index in self.matching.extras if (key := self.old.entries[index].key) in result.by_key]
            listed = ", ".join(keys[:5]) + (", …" if len(keys) > 5 else "")
            yield from [Finding("extra", result.name, f"keys that the source lacks stay: {listed}")] if keys else []

    def _fault(self, index: int, result: Reading, place: int) -> str:
        fault = fault_of(self.source, index, result, place)
        return fault if fault and not is_skipped(self.source.entries[index].key, self.target.skip) else ""

    def _finding(self, kind: Kind, index: int, reading: Reading | None, place: int | None, message: str) -> Finding:
        key = self.source.entries[index].key
        if self.target.format.is_zip:  # which has no lines
            return Finding(kind, self.target.name, message, None, f"“{self.source.texts[index]:.40}”")
        if reading and place is not None:
            return Finding(kind, self.target.name, message, reading.line(place), key)
        return Finding(
            kind, self.target.name, message, None, key or f"for line {self.source.line(index)} of its source"
        )

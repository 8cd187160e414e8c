"""Translations whose source file has gone, or has another name now."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from heedful.project.composing import has_own_lines
from heedful.project.decisions import Leaving, corrections_among, leaving
from heedful.project.lock import PERSON, Record
from heedful.project.matching import matching_of
from heedful.project.reading import Reading
from heedful.project.report import Finding, Outcome, Tally
from heedful.project.targets import Target
from heedful.project.translating import Result, Wanted
from heedful.project.update import read_target
from heedful.text.bitext import Unit


class Orphan:
    def __init__(self, target: Target, content: bytes | None, record: Record, texts: Mapping[str, str]) -> None:
        self.target, self.content, self.record = target, content, record
        self.leavings: list[Leaving] = []
        self.has_own_text = self.is_renamed = False
        if content and record.drafted:  # the rows are not this file's
            self.has_own_text = True
        elif content and content.strip():
            old = read_target(target, content)
            matching = matching_of(None, old, record, texts)
            self.leavings = [leaving(old, row, index, texts) for row, index in matching.gone]
            self.has_own_text = bool(matching.extras) or has_own_lines(old, record.known_frames)

    def hand_over(self) -> bytes | None:
        """To the file that follows on from it."""
        self.leavings, self.has_own_text, self.is_renamed = [], False, True
        return self.content

    def wanted(self) -> list[Wanted]:
        return []

    def corrections(self) -> Iterator[Unit]:
        return corrections_among(self.leavings)

    def check(self) -> Tally:
        findings = [] if self.content is None else [Finding("stale", self.target.name, "its source file has gone")]
        return Tally(removed=len(self.leavings), findings=findings)

    def finish(self, results: Sequence[Result]) -> Outcome:
        left = [each for each in self.leavings if not each.taken_by]
        wordings = [each.wording for each in left if each.state == PERSON]
        return Outcome(None, None, Tally(removed=len(left)), wordings=wordings, saves_file=self.has_own_text)


class Orphanage:
    def __init__(self, orphans: Sequence[Orphan]) -> None:
        self._sources = {each: {row.source for rows in each.record.entries for row in rows} for each in orphans}
        self._holders = defaultdict[str, list[Orphan]](list)
        for orphan, sources in self._sources.items():
            for source in sources:
                self._holders[source].append(orphan)

    def predecessor_of(self, source: Reading) -> Orphan | None:
        """The one that had most of its entries, and little else. It is given only once."""
        texts = set(source.hashes) if self._sources else set()
        votes = Counter(each for text in sorted(texts) for each in self._holders.get(text, ()) if each in self._sources)
        for orphan, shared in votes.most_common():
            if orphan.target.format is source.format and 2 * shared >= max(len(texts), len(self._sources[orphan])):
                del self._sources[orphan]
                return orphan
        return None

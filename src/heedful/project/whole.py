"""A translation whose lines cannot be merged, such as a Word file. Once a person has changed it, it is never written.

When its source changes, a draft with their wording is put in heedful.saved, and the file is flagged.
"""

from collections.abc import Callable, Mapping, Sequence

from heedful.project.composing import Composed, frames_of, whole_digest
from heedful.project.lock import DRAFTED, Record, Row, section_of
from heedful.project.reading import Reading
from heedful.project.report import Finding, Outcome, Tally
from heedful.project.rows import rows_of
from heedful.project.saved import draft_name
from heedful.project.targets import Target
from heedful.project.translating import Result, Wanted
from heedful.project.update import Pool, Update

LEFT_ALONE = "its source has changed. A person has edited it, so it stays. Edit it, or replace it with {}"
HAS_GAPS = "{:,} of its source's {:,} pieces seem to have no translation. To have it translated anew, remove it"


class WholeUpdate(Update):
    def __init__(
        self,
        target: Target,
        source: Reading,
        content: bytes | None,
        record: Record,
        texts: Mapping[str, str],
        read: Callable[[str], bytes | None],
    ) -> None:
        own, wanted = whole_digest(content or b""), whole_digest(source.content)
        self._mark = next((row for row in record.drafted if row.target == own and row.review), None)
        self._is_persons = bool(content and content.strip()) and own != wanted and own not in record.known_frames
        # The lock's rows are those of the last draft, and it has none for a file whose pieces are not its source's.
        draft = self._mark and read(draft_name(target.name, self._mark.source))
        is_followed = any(record.entries) or not record.exists
        super().__init__(target, source, (draft or content) if is_followed else None, record, texts)
        self.content = content
        is_current = wanted in record.old_frames and (
            self._is_persons or (own in record.old_frames and not is_followed)
        )
        self._stays = is_current or (self._is_persons and not record.exists)

    def take_from(self, pool: Pool) -> None:
        if not self._stays:
            super().take_from(pool)

    def wanted(self) -> list[Wanted]:
        return [] if self._stays else super().wanted()

    def check(self) -> Tally:
        if self._stays:
            outcome = self.finish([])
            return Tally(kept=outcome.tally.kept, findings=outcome.standing)
        if self._is_persons or (self.old is None and self.content and self.record.exists):
            return Tally(len(self._wanted), findings=[Finding("stale", self.target.name, "its source has changed")])
        return super().check()

    def finish(self, results: Sequence[Result]) -> Outcome:
        if self._stays:
            found = self.record.versions[0] if self.record.exists else self._adopted()
            rows = [row for row in found if row.state != DRAFTED]
            return self._marked(Outcome(self.content, tally=Tally(kept=self._size)), rows, self._mark)
        self.record = Record([[row for row in rows if row.state != DRAFTED] for rows in self.record.versions])
        outcome = super().finish(results)
        if not self._is_persons or not outcome.content or not self.content:
            outcome.saves_file = False
            return outcome
        draft, outcome.draft = whole_digest(outcome.content), outcome.content
        outcome.content, outcome.saves_file = self.content, False
        message = LEFT_ALONE.format(draft_name(self.target.name, draft))
        mark = Row("~", DRAFTED, draft, whole_digest(self.content), message)
        return self._marked(outcome, self.rows, mark)

    @property
    def _size(self) -> int:
        return len(self.source.entries)

    def _adopted(self) -> list[Row]:
        assert self.old and self.content
        places = {index: each.found for index, each in enumerate(self.decisions) if each.found is not None}
        if gaps := len(self._wanted):
            self._mark = Row("~", DRAFTED, "-", whole_digest(self.content), HAS_GAPS.format(gaps, self._size))
        return list(
            rows_of(self.source, self._keys, self.decisions, Composed(self.old, places, frames_of(self.source)))
        )

    def _marked(self, outcome: Outcome, rows: Sequence[Row], mark: Row | None) -> Outcome:
        """The whole file has one flag, at most."""
        outcome.section = section_of([*filter(None, [mark]), *(row._replace(review="") for row in rows)])
        outcome.standing = [Finding("review", self.target.name, mark.review)] if mark else []
        return outcome

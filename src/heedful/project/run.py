"""A run, one language at a time: read, decide, translate, and write in an order that any kill can cut."""

import gc
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from heedful.core.errors import HeedfulError, system_failure
from heedful.formats.registry import read_file
from heedful.project import translating
from heedful.project.bilingual import BilingualUpdate
from heedful.project.composing import whole_digest
from heedful.project.config import Config
from heedful.project.decisions import Leaving
from heedful.project.lock import COPIED, PERSON, Lock
from heedful.project.orphans import Orphan, Orphanage
from heedful.project.reading import Reading
from heedful.project.report import Finding, Outcome, Tally
from heedful.project.saved import check_writable, draft_name, save_file, save_wordings, saved_units, write_file
from heedful.project.settled import Settled
from heedful.project.targets import Target, targets_of
from heedful.project.update import Update
from heedful.project.whole import WholeUpdate

Work = Update | BilingualUpdate | Orphan


@contextmanager
def _collecting_rarely() -> Iterator[None]:
    """Python would spend half of the run in looking for garbage among entries that are all in use."""
    usual = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@_collecting_rarely()
def sync(
    config: Config, *, check: bool = False, translate: translating.Translate = translating.translate
) -> dict[str, Tally]:
    """By language. With `check`, what a run would do."""
    lock, settled = Lock(config.inside(config.lock_name), config.lock_name), Settled(config)
    targets, orphans = targets_of(config, lock.sections)
    tallies, wrote = {}, False
    for language in config.targets:
        run = _LanguageRun(config, language, lock, settled)
        run.read(*([each for each in some if each.language == language] for some in (targets, orphans)))
        if check:
            run.check()
        elif run.work:
            with run.reporting(language):
                run.write(run.outcomes(translate))
                wrote = True
        tallies[language] = run.tally
    for language in config.targets[:-1] if wrote else ():  # a later one may have written the same file
        run = _LanguageRun(config, language, lock, settled)
        run.note([each for each in targets if each.language == language and each.name == each.source])
    if check and lock.is_in_conflict:
        tallies[config.targets[0]].findings.append(Finding("stale", lock.name, "git has left a conflict in it"))
    if not check:
        for name in lock.sections.keys() - {target.section for target in targets}:
            if not (config.root / name).exists():
                del lock.sections[name]
                wrote = True
        if wrote or lock.is_in_conflict or not config.inside(lock.name).exists():
            lock.write()
        settled.write()
    return tallies


class _LanguageRun:
    def __init__(self, config: Config, language: str, lock: Lock, settled: Settled) -> None:
        self.config, self.language, self.lock, self.settled = config, language, lock, settled
        self.tally = Tally()
        self.work: list[Work] = []
        self._files: dict[str, tuple[bytes, bytes | None]] = {}  # by target: the source and itself, as they were read
        self._quiet: list[Target] = []

    @contextmanager
    def reporting(self, name: str) -> Iterator[None]:
        """One bad file, or one missing model, does not stop the others."""
        try:
            yield
        except HeedfulError as error:
            message = str(error).replace("with --model", f"under [models] in {self.config.path.name}")
            self.tally.findings.append(Finding("error", name, message))
        except OSError as error:
            self.tally.findings.append(Finding("error", name, system_failure(error, name)))

    def _content(self, name: str) -> bytes | None:
        path = self.config.inside(name)
        return read_file(path) if path.exists() else None

    def read(self, targets: Sequence[Target], gone: Sequence[Target]) -> None:
        lock, orphans = self.lock, []
        for target in gone:
            with self.reporting(target.name):
                self._files[target.name] = b"", (content := self._content(target.name))
                orphans.append(Orphan(target, content, lock.record(target.name), lock.sources))
        orphanage = Orphanage(orphans)
        for target in targets:
            with self.reporting(target.name):
                self._files[target.name] = files = self._content(target.source) or b"", self._content(target.name)
                sections = lock.sections.get(target.section, [])
                if tally := self.settled.get(self.settled.fingerprint(target, *files, sections)):
                    self.tally.add(tally)
                    self._quiet.append(target)
                else:
                    self.work.append(self._begin(target, orphanage))
        self.work += orphans  # which go only when what moved out of them is written
        self._move_translations()

    def _move_translations(self) -> None:
        """An entry that has only been renamed or moved takes its translation along."""
        updates = [work for work in self.work if isinstance(work, Update)]
        pool = defaultdict[tuple[str, str], deque[Leaving]](deque)
        for work in self.work:
            for each in work.offers() if isinstance(work, Update) else work.leavings:
                pool[work.target.format.name, each.source] += [each] if each.state != COPIED else []
        left = None
        while left != (left := sum(map(len, pool.values()))):  # an entry that gives one up may take another
            for update in updates:
                update.take_from(pool)

    def _begin(self, target: Target, orphanage: Orphanage) -> Update | BilingualUpdate:
        source, content = self._files[target.name]
        record = self.lock.record(target.section)
        if target.format.is_bilingual:
            return BilingualUpdate(target, self.config.source, source, content, record, self.lock.sources)
        reading = Reading(source, target.format, target.source, self.config.source, self.language)
        if (content is None or not record.exists) and (before := orphanage.predecessor_of(reading)):
            if content is None and before.content is not None:
                record, content = before.record, before.hand_over()
            elif content is not None and before.content is None:  # both were renamed
                record = before.record
        if not reading.page:
            return WholeUpdate(target, reading, content, record, self.lock.sources, self._content)
        return Update(target, reading, content, record, self.lock.sources)

    def check(self) -> None:
        for work in self.work:
            with self.reporting(work.target.name):
                self.tally.add(work.check())

    def note(self, targets: Sequence[Target]) -> None:
        """Which of them need nothing, so that the next run is quick."""
        self.read(targets, [])
        for work in self.work:
            source, content = self._files[work.target.name]
            with self.reporting(work.target.name):
                sections = self.lock.sections.get(work.target.section, [])
                outcome = None if work.wanted() else work.finish([])
                if outcome and outcome.content == content and sections == list(filter(None, [outcome.section])):
                    self.settled.add(self.settled.fingerprint(work.target, source, content, sections), outcome)

    def outcomes(self, translate: translating.Translate) -> dict[Work, Outcome]:
        wanted = {work: work.wanted() for work in self.work}
        results: Iterator[translating.Result] = iter(())
        if everything := [each for some in wanted.values() for each in some]:
            corrections = list(saved_units(self.config, self.language))
            for target in self._quiet:
                if target.format.is_bilingual or f'"{PERSON} ' in "".join(self.lock.sections.get(target.name, ())):
                    corrections += self._begin(target, Orphanage([])).corrections()
            corrections += [unit for work in self.work for unit in work.corrections()]
            results = iter(list(translate(self.config, self.language, everything, corrections)))
        outcomes = {}
        for work, some in wanted.items():
            own = list(islice(results, len(some)))
            with self.reporting(work.target.name):
                if failed := next((each for each in own if each.error), None):
                    raise HeedfulError(failed.error)
                outcome = work.finish(own)
                if outcome.content != self._files[work.target.name][1]:
                    self._check_untouched(work.target.name)
                    check_writable(self.config, work.target.name)
                outcomes[work] = outcome
        return outcomes

    def write(self, outcomes: Mapping[Work, Outcome]) -> None:
        """First what people wrote is saved. Then the lock gets both states of each file, and last only the new one."""
        lock, moving = self.lock, list[Path]()
        changed = {work: each for work, each in outcomes.items() if each.content != self._files[work.target.name][1]}
        for work, outcome in outcomes.items():
            if outcome.draft:
                write_file(self.config.inside(draft_name(work.target.name, whole_digest(outcome.draft))), outcome.draft)
                self._save(work.target.name, outcome)
        written = {work.target.name for work in outcomes}
        for work, outcome in changed.items():
            name = work.target.name
            # A kill between two files would lose what moves from one to the other.
            moves = [each for each in work.leavings if each.state == PERSON and each.taken_by not in (None, name)]
            outcome.wordings += [each.wording for each in moves if each.taken_by not in written]
            outcome.saves_file |= isinstance(work, Orphan) and work.is_renamed and len(outcomes) < len(self.work)
            if wordings := [each.wording for each in moves if each.taken_by in written]:
                moving.append(self.config.inside(save_wordings(self.config, f"{name}.moving", self.language, wordings)))
            self._save(name, outcome)
            if outcome.section is not None:
                lock.sections[work.target.section] = [
                    *(lock.sections.get(work.target.section) or [""]),
                    outcome.section,
                ]
        for work in outcomes:
            if isinstance(work, Update):
                lock.sources.update(zip(work.source.hashes, work.source.texts, strict=True))
            elif isinstance(work, BilingualUpdate):
                lock.sources.update(work.sources)
        if changed:
            lock.write()
        for work, outcome in outcomes.items():
            self._put(work.target, outcome)
        if changed:
            lock.write()
        for path in moving:
            self._remove(path)

    def _check_untouched(self, name: str) -> None:
        if self._content(name) != self._files[name][1]:
            raise HeedfulError(f"{name} was changed during this run, so it was left alone. Run sync again")

    def _save(self, name: str, outcome: Outcome) -> None:
        findings, content = outcome.tally.findings, self._files[name][1]
        if outcome.saves_file and content:
            copy = save_file(self.config, name, content)
            findings.append(Finding("warning", name, f"a person's own lines have no place now. The old file is {copy}"))
        if outcome.wordings:
            message = (
                f"a person's wording is saved in {save_wordings(self.config, name, self.language, outcome.wordings)}"
            )
            findings += [Finding("saved", name, message, None, each.key, each.translation) for each in outcome.wordings]

    def _put(self, target: Target, outcome: Outcome) -> None:
        source, content = self._files[target.name]
        if outcome.content != content:
            self._check_untouched(target.name)
            if outcome.content is None:
                self._remove(self.config.inside(target.name))
            else:
                write_file(self.config.inside(target.name), outcome.content)
        self.lock.sections.pop(target.section, None)
        if outcome.section is not None:
            self.lock.sections[target.section] = [outcome.section]
        if outcome.content is not None:
            source = outcome.content if target.source == target.name else source
            sections = self.lock.sections.get(target.section, [])
            self.settled.add(self.settled.fingerprint(target, source, outcome.content, sections), outcome)
        self.tally.add(outcome.tally)
        self.tally.findings += outcome.standing

    def _remove(self, path: Path) -> None:
        """With the folders that this leaves empty."""
        path.unlink(missing_ok=True)
        with suppress(OSError):
            for folder in path.parents:
                folder.rmdir()

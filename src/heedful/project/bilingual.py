"""A file that holds the source beside the translation. It also says what needs review.

The lock has a part only where the source itself is edited in that file, as in Xcode's string catalogues.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module

from heedful.formats.appraisal import Appraisal, Appraised
from heedful.formats.catalogues.messages import Message
from heedful.formats.document import TextDocument
from heedful.formats.registry import open_document
from heedful.project.checks import placeholder_fault
from heedful.project.decisions import Leaving, is_skipped
from heedful.project.lock import MACHINE, PERSON, Record, Row, digest, section_of
from heedful.project.report import Finding, Outcome, Tally
from heedful.project.saved import Wording
from heedful.project.targets import Target
from heedful.project.translating import Result, Wanted
from heedful.project.update import refuse_conflict
from heedful.text.bitext import Unit, without_codes
from heedful.text.parts import as_string

UNREVIEWED = "the file marks it as needing review"


class BilingualUpdate:
    leavings: Sequence[Leaving] = ()  # its entries move by their source, and as memory

    def __init__(
        self,
        target: Target,
        language: str,
        source: bytes,
        content: bytes | None,
        record: Record,
        texts: Mapping[str, str],
    ) -> None:
        """`language` is the source's, and `texts` are the old sources, by their hashes."""
        self.target, self.language, self.content = target, language, content
        refuse_conflict(target.name, content or b"")
        self.module = import_module(f"heedful.formats.{target.format.module}")
        old = self._text(content, target.name) if content and content.strip() else None
        self.before: list[Message] = list(self.module.messages(old)) if old else []
        self.merged = content if old and content else source
        if target.name != target.source and hasattr(self.module, "merged"):
            template = self._text(source, target.source)
            text, manner = self.module.merged(template, old), old or template
            self.merged = self.merged if old and text == old.text else manner.encode(manner.finish(text))
        self.sources: dict[str, str] = {}  # by their hashes, once it is finished
        self._rows = defaultdict[str, list[Row]](list)
        for row in (row for rows in record.entries for row in rows):
            self._rows[row.key].append(row)
        self._outdated = self._find_outdated(texts)
        if old and self._outdated:
            self.merged = old.encode(old.finish(self.module.reopened(old, self._outdated)))
        self.document = open_document(self.merged, target.format.name, target.name, language, target.language)
        segments = self.document.segments
        names = ((segment.key, as_string(segment.parts)) for segment in segments)
        self._wanted = [n for n, both in enumerate(names) if not any(is_skipped(each, target.skip) for each in both)]

    def _find_outdated(self, texts: Mapping[str, str]) -> dict[str, Row]:
        """Each such message gets back the source that it translates."""
        found = {}
        for index, each in enumerate(self.before) if self._rows else ():
            source, translation, key = each.unit
            rows = [row for row in self._rows.get(key, ()) if row.target == digest(translation)]
            is_approved = any(row.state == MACHINE for row in rows) and not each.needs_review  # since the last run
            if rows and not is_approved and all(row.source != digest(source) for row in rows):
                found[key] = row = rows[0]
                unit = Unit(texts.get(row.source, ""), translation, key)
                self.before[index] = each._replace(unit=unit, needs_review=row.state == MACHINE, fault="")
        return found

    def _section(self, messages: Sequence[Message]) -> str | None:
        if self.target.name != self.target.source or not hasattr(self.module, "reopened"):
            return None
        known, rows = {each.unit for each in self.before}, {}
        for each in messages:
            source, translation, key = each.unit
            was_ours = any((row.state, row.target) == (MACHINE, digest(translation)) for row in self._rows.get(key, ()))
            state = MACHINE if each.needs_review and (was_ours or each.unit not in known) else PERSON
            rows[key], self.sources[digest(source)] = Row(key, state, digest(source), digest(translation)), source
        return section_of(rows.values())

    def _text(self, content: bytes, name: str) -> TextDocument:
        document = self.target.format.stored_as.open(content, name, self.language, self.target.language, None)
        assert isinstance(document, TextDocument)
        return document

    def wanted(self) -> list[Wanted]:
        lines = self.document.lines
        return [Wanted(self.document.segments[n], f"{self.target.name}, line {lines[n]}") for n in self._wanted]

    def corrections(self) -> Iterator[Unit]:
        trusted = (each for each in self.before if each.unit.source and not (each.needs_review or _fault(each)))
        return (each.unit for each in sorted(trusted, key=lambda each: not each.is_obsolete))

    def check(self) -> Tally:
        name = self.target.name
        if self.content is None:
            return Tally(len(self._wanted), findings=[Finding("missing", name, "the file is not there")])
        keys = (each.key or as_string(each.parts)[:60] for each in self.document.segments)
        findings = [
            Finding("missing", name, "it has no translation", key=key) for key in keys if key not in self._outdated
        ]
        findings += [Finding("stale", name, "its source has changed", key=key) for key in self._outdated]
        if self.merged != self.content and not self._outdated:
            findings.append(Finding("stale", name, f"it is not up to date with {self.target.source}"))
        kept, gone = self._compared(self._messages(self.merged))
        return Tally(len(self._wanted), kept, len(gone), [*findings, *self._standing(self.before)])

    def finish(self, results: Sequence[Result]) -> Outcome:
        name, parts = self.target.name, [segment.parts for segment in self.document.segments]
        outcome = Outcome(self.merged)
        for index, result in zip(self._wanted, results, strict=True):
            parts[index] = result.parts if as_string(result.parts).strip() else parts[index]
            key = self.document.segments[index].key or as_string(self.document.segments[index].parts)[:60]
            outcome.tally.findings += [Finding("warning", name, each, key=key) for each in result.warnings]
        if parts or self.content is None:
            known = {index: each.appraisal for index, each in zip(self._wanted, results, strict=True)}
            written = self.document.write(Appraised(parts, lambda n: known.get(n) or Appraisal("machine", 1.0, [], [])))
            outcome.content = written.content
            outcome.tally.findings += [Finding("warning", name, each.message) for each in written.warnings]
        after = self._messages(outcome.content or b"")
        kept, gone = self._compared(after)
        outcome.tally.translated, outcome.tally.kept, outcome.tally.removed = len(results), kept, len(gone)
        outcome.standing, outcome.section = list(self._standing(after)), self._section(after)
        present = {each.unit.target for each in after}
        for each in gone:
            source, translation = without_codes(each.unit.source), without_codes(each.unit.target)
            if each.unit.key in self._outdated and each.needs_review:  # the model's own
                continue
            if each.unit.target not in present:
                outcome.wordings.append(Wording(translation, "" if each.needs_review else source, each.unit.key))
            elif not each.needs_review:
                message = "its source has changed or gone. The old entry stays in the file"
                outcome.tally.findings.append(Finding("saved", name, message, None, source[:60], translation))
        return outcome

    def _messages(self, content: bytes) -> list[Message]:
        if content == self.content:
            return self.before
        return list(self.module.messages(self._text(content, self.target.name)))

    def _compared(self, after: Sequence[Message]) -> tuple[int, list[Message]]:
        """How many of the translations are still in use, and those that are not."""
        in_use = {each.unit for each in after if not each.is_obsolete}
        before = [each for each in self.before if not each.is_obsolete]
        gone = [each for each in before if each.unit not in in_use]
        return len(before) - len(gone), gone

    def _standing(self, messages: Sequence[Message]) -> Iterator[Finding]:
        for each in messages:
            key = each.unit.key if each.unit.key[:1] not in "[" else without_codes(each.unit.source)[:60]
            if each.needs_review and not each.is_obsolete:
                yield Finding("review", self.target.name, UNREVIEWED, each.line, key)
            if not each.is_obsolete and not is_skipped(key, self.target.skip) and (fault := _fault(each)):
                yield Finding("placeholders", self.target.name, fault, each.line, key)


def _fault(message: Message) -> str:
    if message.fault is not None:
        return message.fault
    source, translation, _ = message.unit
    return placeholder_fault(source, translation, may_lack_one=bool(message.plural), siblings=message.plural)

"""What a run did, and what it leaves for a person."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from heedful.project.saved import Wording

Kind = Literal["error", "missing", "stale", "placeholders", "review", "warning", "saved", "extra", "note"]
FAILURES = ("error", "missing", "stale", "placeholders")
WARNINGS = ("review", "warning")


class Finding(NamedTuple):
    kind: Kind
    file: str
    message: str
    line: int | None = None
    key: str = ""
    old_wording: str = ""


@dataclass
class Tally:
    translated: int = 0  # or in a check, to be translated
    kept: int = 0
    removed: int = 0
    findings: list[Finding] = field(default_factory=list)

    @property
    def review(self) -> int:
        return sum(finding.kind == "review" for finding in self.findings)

    def add(self, other: "Tally") -> None:
        self.translated += other.translated
        self.kept += other.kept
        self.removed += other.removed
        self.findings += other.findings


@dataclass
class Outcome:
    """Of one file, before anything is written."""

    content: bytes | None  # None if the file is to go
    section: str | None = None  # of the lock
    tally: Tally = field(default_factory=Tally)  # with what only this run will say
    standing: list[Finding] = field(default_factory=list)  # what each run will say, until a person acts
    wordings: list[Wording] = field(default_factory=list)  # to be saved first
    saves_file: bool = False
    draft: bytes | None = None  # what the file would be, were it not a person's

"""What the two ways of merging a new rendering into a translation take and give."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from heedful.project.lock import Record, Row
from heedful.project.reading import Reading


class Changes(NamedTuple):
    fresh: Reading  # the source, written with all the translations that it is to have
    target: Reading  # the translation as it stands
    origins: Mapping[int, int]  # for a fresh entry, the target's that it follows on from
    kept: Collection[int]  # the fresh entries whose lines in the target can stay
    joined: Collection[int]  # the fresh entries that are to be left out
    extras: Collection[int]  # the target's entries that are a person's own
    record: Record

    @property
    def line_end(self) -> str:
        assert self.target.page
        return self.target.page.newline

    def in_its_manner(self, text: str) -> str:
        """With the target's line ends."""
        assert self.fresh.page
        return text.replace(self.fresh.page.newline, self.line_end)


@dataclass
class Merged:
    text: str = ""
    lost: list[str] = field(default_factory=list)  # a person's lines, for which there is no place now
    conflicts: list[int] = field(default_factory=list)  # the fresh entries beside lines that both sides changed
    order: list[int | None] = field(default_factory=list)  # of a page: each entry's fresh one, if it has one


Frames = list[tuple[int, Row]]  # each with the index of the entry that follows it

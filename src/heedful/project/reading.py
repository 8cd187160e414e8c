"""One file as its entries, and as runs of whole lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from heedful.formats.document import TextDocument, Written
from heedful.formats.registry import Format, open_document
from heedful.project.lock import digest
from heedful.text.parts import Parts, Segment, as_string

_LINE = re.compile(r"[^\n]*\n")


@dataclass(eq=False, slots=True)
class Block:
    """The lines that some entries stand on, or a line with none, which is a frame."""

    lead: str  # the blank lines above it
    text: str
    entries: list[int] = field(default_factory=list)
    before: str = ""  # what its first line has before them
    after: str = ""


class Reading:
    """The entries are the segments, and after them a catalogue's values that are only copied."""

    def __init__(self, content: bytes, row: Format, name: str, source: str, target: str) -> None:
        self.content, self.format, self.name, self.language = content, row, name, source
        self.document = document = open_document(content, row.name, name, source, target)
        # None if its lines cannot be merged
        self.page = document if isinstance(document, TextDocument) and not row.layout.is_whole else None
        copied = self.page.copied if self.page else {}
        self.entries = [*document.segments, *(Segment(parts, key=key) for key, parts in copied.items())]
        self.texts = [entry.marked or as_string(entry.parts) for entry in self.entries]
        self.hashes = list(map(digest, self.texts))

    @cached_property
    def by_key(self) -> dict[str, int]:
        return {entry.key: index for index, entry in enumerate(self.entries)}

    def is_copied(self, index: int) -> bool:
        return index >= len(self.document.segments)

    def line(self, index: int) -> int | None:
        return None if self.is_copied(index) or self.format.is_zip else self._lines[index]

    def place(self, index: int) -> str:
        return self.format.place_in(self.name, self._lines[index])

    @cached_property
    def _lines(self) -> Sequence[int]:
        return self.document.lines

    def write(self, results: Sequence[Parts]) -> Written:
        count = len(self.document.segments)
        if self.page:
            self.page.copied.update(zip(list(self.page.copied), results[count:], strict=True))
        return self.document.write(results[:count])

    @cached_property
    def blocks(self) -> list[Block]:
        """Each ends with a line end. The last has only a lead."""
        assert self.page
        text = self.page.text + (self.page.newline if self.page.text[-1:] not in ("", "\n") else "")
        blocks, lead, done = [], "", 0
        for first, last, entries in [*self._runs(), (len(text), len(text), [])]:
            start = text.rfind("\n", 0, first) + 1
            for line in _LINE.findall(text, done, start):
                if line.isspace():
                    lead += line
                else:
                    blocks.append(Block(lead, line))
                    lead = ""
            done = text.find("\n", max(first, last - 1)) + 1 or len(text)
            blocks.append(Block(lead, text[start:done], sorted(entries), text[start:first], text[last:done]))
            lead = ""
        return blocks

    def _runs(self) -> Iterator[tuple[int, int, list[int]]]:
        """Entries that share a line are one run."""
        assert self.page
        text, first, last, entries = self.page.text, 0, 0, list[int]()
        for name, (start, end) in sorted(self.page.spans().items(), key=lambda item: item[1]):
            if entries and text.find("\n", max(first, last - 1), start) >= 0:
                yield first, last, entries
                entries = []
            first, last = (first, max(last, end)) if entries else (start, end)
            entries.append(name if isinstance(name, int) else self.by_key[name])
        if entries:
            yield first, last, entries

"""A document as its segments, and the edits that put their translations back. The rest is never touched."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, cast

from heedful.core.errors import HeedfulError
from heedful.core.languages import base_language
from heedful.core.results import TranslationWarning
from heedful.text.bitext import Unit
from heedful.text.parts import Parts, Segment, has_words

DEEPEST = 200  # levels of nesting

Results = Sequence[Parts]  # a translation for each segment
Stated = tuple[str | None, str | None]  # the source and the target language, as a file names them


class Written(NamedTuple):
    text: str
    content: bytes  # the file
    warnings: Sequence[TranslationWarning]  # the reader's and the writer's
    has_translations: bool = False  # from before, so that having nothing left to fill is a success
    places: Sequence[str] = ()  # where a file has no lines: each segment's slide, cell or paragraph


class Document(Protocol):
    """All that a caller needs, whether the file is one text or an archive of many."""

    name: str
    segments: list[Segment]
    finished: list[Unit]  # the entries of a bilingual file that people have translated already
    converted_to: str  # the extension of another format that it is to be written in, or ""
    columns: Sequence[str]  # of a table: those to translate, or none for all

    @property
    def lines(self) -> Sequence[int]: ...  # of the segments
    def write(self, results: Results) -> Written: ...


class _Watched(dict[Any, Parts]):
    read: list[int | str]

    def __getitem__(self, name: int | str) -> Parts:
        self.read.append(name)
        return super().__getitem__(name)


@dataclass
class TextDocument:
    text: str
    name: str
    source: str  # the languages, or "" if nobody said
    target: str
    most_segments: int | None = field(default=None, kw_only=True)
    converted_to: str = field(default="", kw_only=True)
    columns: Sequence[str] = field(default=(), kw_only=True)
    finish: Callable[[str], str] = field(default=str, kw_only=True)  # the last step on the whole translated text
    encode: Callable[[str], bytes] = field(default=str.encode, kw_only=True)
    has_translations: bool = field(default=False, kw_only=True)  # a bilingual file's reader sets it
    segments: list[Segment] = field(default_factory=list)
    finished: list[Unit] = field(default_factory=list, kw_only=True)
    # A catalogue's values that are no segments, by key: they have no words, or are marked. Each is written from here.
    copied: dict[str, Parts] = field(default_factory=dict, kw_only=True)
    # Each may warn of the results before any is written, since a file may show its own warnings.
    checks: list[Callable[[Results], object]] = field(default_factory=list, kw_only=True)
    offsets: list[int] = field(default_factory=list)
    _warnings: dict[TranslationWarning, None] = field(default_factory=dict)
    _edits: list[tuple[int, int, Callable[[Results], str]]] = field(default_factory=list)

    def segment(self, parts: Parts, offset: int, **traits: Any) -> int:
        """Gives its index among the results. `traits` are a Segment's other fields."""
        self.segments.append(Segment(parts, **traits))
        self.offsets.append(offset)
        self.check_count(offset)
        return len(self.segments) - 1

    def check_count(self, offset: int) -> None:
        if self.most_segments is not None and len(self.segments) > self.most_segments:
            raise self.error(offset, f"more than {self.most_segments:,} pieces of text. Split it")

    def edit(self, start: int, end: int, write: str | Callable[[Results], str]) -> None:
        self._edits.append((start, end, (lambda _: write) if isinstance(write, str) else write))

    def in_place(self, parts: Parts, start: int, end: int, write: Callable[[Parts], str], **traits: Any) -> None:
        """A segment whose translation takes its place. If it comes back the same, so do its very bytes."""
        if has_words(parts):
            index = self.segment(parts, start, **traits)
            self.edit(start, end, lambda done: self.text[start:end] if done[index] == parts else write(done[index]))

    @property
    def values(self) -> dict[str, Parts]:
        """All of a catalogue's, by key."""
        return self.copied | {segment.key: segment.parts for segment in self.segments}

    @property
    def is_edited(self) -> bool:
        return bool(self._edits)

    def spans(self) -> dict[int | str, tuple[int, int]]:
        """The text that each segment's translation replaces, by its index, and each copied value, by its key."""
        results, copied = _Watched(enumerate(segment.parts for segment in self.segments)), self.copied
        self.copied = watched = _Watched(copied.items())
        spans: dict[int | str, tuple[int, int]] = {}
        for start, end, write in self._edits:
            results.read = watched.read = []
            write(cast(Results, results))
            for name in results.read:
                first, last = spans.get(name, (start, end))
                spans[name] = min(first, start), max(last, end)
        self.copied = copied
        return spans

    def render(self, results: Results) -> str:
        pieces, done = [], 0
        for start, end, write in sorted(self._edits, key=lambda edit: edit[:2]):
            pieces += [self.text[done:start], write(results)]
            done = end
        return "".join([*pieces, self.text[done:]])

    def write(self, results: Results) -> Written:
        for check in self.checks:
            check(results)
        text = self.finish(self.render(results))
        return Written(text, self.encode(text), list(self._warnings), self.has_translations)

    def warn(self, offset: int, kind: str, message: str) -> None:
        self._warnings[TranslationWarning(kind, message, self.line_of(offset))] = None

    @property
    def lines(self) -> list[int]:
        return [self.line_of(offset) for offset in self.offsets]

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    @cached_property
    def newline(self) -> str:
        return "\r\n" if self.text.partition("\n")[0].endswith("\r") else "\n"

    def line_of(self, offset: int) -> int:
        return bisect_right(self.line_starts, offset)

    def error(self, offset: int, message: str) -> HeedfulError:
        return HeedfulError(f"{self.name}, line {self.line_of(offset)}: {message}")

    def too_deep(self, offset: int, deepest: int = DEEPEST) -> HeedfulError:
        return self.error(offset, f"nested more than {deepest} deep. Flatten it")

    def check_language(self, offset: int, said: str, asked: str) -> None:
        if said and asked and base_language(said) != base_language(asked):
            raise self.error(offset, f"the file is for {said}, not {asked}. Check the source and target languages")

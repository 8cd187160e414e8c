"""A document that is a zip of parts. Each part is spliced by itself, and one with no change keeps its bytes."""

import posixpath
import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from urllib.parse import unquote

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.results import TranslationWarning
from heedful.formats import storage, xml
from heedful.formats.document import Document, Results, Written
from heedful.formats.office import languages
from heedful.formats.office.elements import DEEPEST, Element, TooDeep, parsed, quoted, value_spans
from heedful.formats.office.zips import LARGEST_UNPACKED, Zip
from heedful.formats.registry import open_document
from heedful.formats.xml import escaped
from heedful.text.bitext import Unit
from heedful.text.parts import Parts, Segment, as_string, has_words

LARGEST_PART = 250_000_000  # bytes
LARGEST_SERVED = 100_000_000  # bytes unpacked, where the segments are limited too

NEW_ID = "\0"  # an edit writes it for a number that stands nowhere else in the file
FIRST_NEW_ID = 1_900_000_000

Write = Callable[[Results], str | None]  # None leaves the place as it is, but for the edits inside it


def plain(parts: Parts) -> str:
    words = [part if isinstance(part, str) else "" if part.role in ("open", "close") else " " for part in parts]
    return "".join(words)


def differs(translation: Parts, source: Parts) -> bool:
    """In more than its spaces, and the exact places of its pairs of tags."""

    def wording(parts: Parts) -> str:
        kept = [part for part in parts if isinstance(part, str) or part.role not in ("open", "close")]
        return "".join(as_string(kept).split())

    return wording(translation) != wording(source)


class Archive:
    """Its text is that of its segments, one on each line."""

    def __init__(
        self,
        content: bytes | str,
        name: str,
        source: str,
        target: str,
        most_segments: int | None,
        outer: Zip | None = None,
    ) -> None:
        if isinstance(content, str):
            raise UsageError(f"{name}: this format is a zip, which no string holds. Give the file to translate_file")
        self.zip = Zip(content, name, LARGEST_UNPACKED if most_segments is None else LARGEST_SERVED, outer)
        self.name, self.source, self.target, self.most_segments = name, source, target, most_segments
        self.segments: list[Segment] = []
        self.finished: list[Unit] = []
        self.converted_to = ""
        self.columns: Sequence[str] = ()
        self.place = ""  # where the reader is, in words
        self.reviews: list[Callable[[list[Parts]], None]] = []  # each may refuse translations, before any is written
        self.is_changed = False  # while it is written: whether any translation differs from its text
        self.parts: dict[str, Part] = {}
        self._places: list[str] = []
        self._included: dict[str, tuple[Document, slice]] = {}
        self._warnings: dict[tuple[str, str], int] = {}

    @property
    def lines(self) -> Sequence[int]:
        return range(1, len(self.segments) + 1)

    def part(self, name: str) -> "Part":
        if name.lower() not in self.parts:
            self.parts[name.lower()] = Part(self, name)
        return self.parts[name.lower()]

    def segment(self, parts: Parts) -> int:
        self._add([Segment(parts)], [self.place])
        return len(self.segments) - 1

    def include(self, name: str, document: Document, places: Sequence[str]) -> None:
        """A member that is a document of its own."""
        self._included[name] = document, slice(len(self.segments), len(self.segments) + len(document.segments))
        self._add(document.segments, places)

    def include_page(self, name: str, kind: str) -> None:
        content, label = self.zip.read(name), f"{self.name}, {name}"
        page = open_document(content, kind, label, self.source, self.target, most_segments=self.most_segments)
        self.include(name, page, [f"{name}, line {line}" for line in page.lines])

    def _add(self, segments: Sequence[Segment], places: Sequence[str]) -> None:
        self.segments += segments
        self._places += places
        if self.most_segments is not None and len(self.segments) > self.most_segments:
            raise HeedfulError(f"{self.name}: more than {self.most_segments:,} pieces of text. Split it")

    def warn(self, kind: str, message: str, index: int | None = None) -> None:
        """Of that segment, or else of where the reader is."""
        place = self.place if index is None else self._places[index]
        line = max(1, len(self.segments)) if index is None else index + 1
        self._warnings.setdefault((kind, f"{place}: {message}" if place else message), line)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (TooDeep, RecursionError):
            raise HeedfulError(f"{self.name}: nested more than {DEEPEST} deep. Flatten it") from None
        self.place = ""

    @cached_property
    def turns(self) -> bool:
        """Whether the direction of writing changes. Ask when all segments are found."""
        return languages.turns(self.source, self.target, (plain(each.parts) for each in self.segments[:400]))

    def write(self, results: Results) -> Written:
        done, changed, ids = list(results), dict[str, bytes](), count(FIRST_NEW_ID)
        with self.reading():
            for review in self.reviews:
                review(done)
            sources = [each.parts for each in self.segments]
            done = [new if new != old and differs(new, old) else old for new, old in zip(done, sources, strict=True)]
            self.is_changed = done != sources
            for part in self.parts.values():
                if part.edits and (text := part.render(done)) != part.root.whole:
                    changed[part.name] = part.encode(re.sub(NEW_ID, lambda _: str(next(ids)), text))
        for name, (document, own) in self._included.items():
            if (written := document.write(done[own])).content != self.zip.read(name):
                changed[name] = written.content
            for warning in written.warnings:
                self.warn(warning.kind, f"{name}: {warning.message}")
        if changed and any("_xmlsignatures/" in name or name.endswith("signatures.xml") for name in self.zip.names):
            self.warn("changed", "its digital signature does not hold for the translation. Remove it, or sign anew")
        text = "".join(" ".join(plain(parts).splitlines()) + "\n" for parts in done)
        warnings = [TranslationWarning(*said, line) for said, line in self._warnings.items()]
        return Written(text, self.zip.written(changed), warnings, places=self._places)


class Part:
    """An XML member. Its edits may lie inside each other, as a text box does in a paragraph."""

    def __init__(self, archive: Archive, name: str) -> None:
        self.archive, self.name = archive, name
        content, label = archive.zip.read(name), f"{archive.name}, {name}"
        if len(content) > LARGEST_PART:
            raise HeedfulError(f"{label} is larger than {LARGEST_PART:,} bytes. Split the file")
        text, self.encode = storage.XML.decode(content, label)
        xml.check(text, label)
        self.root = parsed(text)
        self.edits: list[tuple[int, int, Write]] = []

    def path_of(self, reference: str) -> str:
        return posixpath.normpath(posixpath.join("/", posixpath.dirname(self.name), unquote(reference))).lstrip("/")

    def edit(self, start: int, end: int, write: str | Write) -> None:
        self.edits.append((start, end, (lambda _: write) if isinstance(write, str) else write))

    def edit_if_changed(self, start: int, end: int, text: str) -> None:
        """Only where some text of the file is translated."""
        self.edit(start, end, lambda _: text if self.archive.is_changed else None)

    def replace_opening(self, element: Element, opening: str) -> None:
        self.edit(element.start, element.content_start, opening)

    def in_place(self, text: str, start: int, end: int, write: Callable[[str], str]) -> int | None:
        """Plain text. Gives the segment's index, if it has words."""
        if not has_words([text]):
            return None
        index = self.archive.segment((text,))
        self.edit(start, end, lambda done: write(plain(done[index])) if differs(done[index], (text,)) else None)
        return index

    def add_content(self, element: Element) -> int | None:
        return self.in_place(element.text, element.content_start, element.content_end, escaped)

    def add_attributes(self, element: Element, names: Collection[str]) -> list[int]:
        spans = (each for each in value_spans(element) if each[0] in names)
        indexes = [self.in_place(element.get(name), start, end, quoted) for name, start, end in spans]
        return [index for index in indexes if index is not None]

    def render(self, results: Results) -> str:
        self.edits.sort(key=lambda edit: (edit[0], -edit[1]))
        return self.between(0, len(self.root.whole), results)

    def between(self, start: int, end: int, results: Results) -> str:
        """While it is being rendered."""
        pieces, text = [], self.root.whole
        for number in range(bisect_left(self.edits, start, key=lambda edit: edit[0]), len(self.edits)):
            first, last, write = self.edits[number]
            if first >= end:
                break
            if start <= first and last <= end and (written := write(results)) is not None:
                pieces += [text[start:first], written]
                start = last
        return "".join([*pieces, text[start:end]])

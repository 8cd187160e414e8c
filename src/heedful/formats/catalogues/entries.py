"""What all keyed catalogues share: a value becomes a segment under a key that is its own."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from hashlib import sha256
from typing import Any, NamedTuple

from heedful.formats.document import Results, TextDocument
from heedful.text.parts import Parts, Tag, has_words, joined

LONGEST_PATH = 1000  # characters. A longer one is shortened, since every entry under it repeats it
DO_NOT_TRANSLATE = r"(?i:(?:do not|don't) (?:translate|locali[sz]e)(?: this(?: string)?)?|NOI18N)[.!]?"

Writer = Callable[[Results], str]

_MARK = re.compile(rf"(?m)^[ \t]*+(?:#|!|//|/\*|<!--)[ \t]*+{DO_NOT_TRANSLATE}[ \t]*+(?:\*/|-->)?[ \t\r]*+\n[ \t]*+")
_REST_OF_LINE = re.compile(r"[ \t]*+(\r?\n)?")


class Value(NamedTuple):
    parts: Parts  # with the format's escapes undone
    start: int
    end: int
    write: Callable[[Parts], str]  # gives what may stand in its place


def key_of(path: str, name: object) -> str:
    return f"{path}.{name}" if path else str(name)


def shortened(path: str) -> str:
    return path if len(path) <= LONGEST_PATH else f"{path[:100]}…{sha256(path.encode()).hexdigest()}"


def with_atoms(text: str, pattern: str, *, in_order: str = "") -> Parts:
    """The format's own placeholders become tags. `in_order` is how those begin that take the next argument."""
    parts, done = list[str | Tag](), 0
    for match in re.finditer(pattern, text):
        keeps_order = bool(in_order and re.match(in_order, match[0]))
        parts += [text[done : match.start()], Tag(match[0], "atom", keeps_order=keeps_order)]
        done = match.end()
    return joined([*parts, text[done:]])


class Catalogue:
    """Opened from a language into itself, a file is read back: each entry just as it stands."""

    def __init__(self, document: TextDocument) -> None:
        self.document, self.text = document, document.text
        self.is_read_back = bool(document.target) and document.source == document.target
        self.is_translated = bool(document.target) and not self.is_read_back
        self._uses = Counter[str]()

    def add(self, key: str, value: Value, **options: Any) -> None:
        self.document.edit(value.start, value.end, self.writer(key, value, value.parts, **options))

    def writer(self, key: str, place: Value, parts: Parts, **options: Any) -> Writer:
        """Writes the translation of `parts` in the manner of `place`."""
        result = self.result(key, parts, place.start, **options)

        def write(done: Results) -> str:
            return self.text[place.start : place.end] if result(done) == place.parts else place.write(result(done))

        return write

    def result(
        self, key: str, parts: Parts, offset: int, *, is_copied: bool = False, **traits: Any
    ) -> Callable[[Results], Parts]:
        key = self.unique(key)
        if is_copied or not has_words(parts):
            self.document.copied[key] = parts
            return lambda _: self.document.copied[key]
        index = self.document.segment(parts, offset, key=key, **traits)
        return lambda done: done[index]

    def unique(self, key: str) -> str:
        self._uses[key] += 1
        return key if self._uses[key] == 1 else self.unique(f"{key}#{self._uses[key]}")

    def is_marked(self, start: int) -> bool:
        """Whether the line above an entry is a comment that says "do not translate" and no more."""
        return start in self._marked

    @cached_property
    def _marked(self) -> set[int]:
        return {mark.end() for mark in _MARK.finditer(self.text)}

    def space_before(self, offset: int) -> str:
        """With the line end, if only an indent stands before it."""
        start = offset
        while start and self.text[start - 1] in " \t":
            start -= 1
        return (self.document.newline if self.text[start - 1 : start] == "\n" else "") + self.text[start:offset]

    def remove(self, start: int, end: int) -> None:
        """With its line, if it has that to itself."""
        before, after = self.space_before(start), _REST_OF_LINE.match(self.text, end)
        assert after
        if "\n" in before and after[1]:
            self.document.edit(start - len(before.lstrip("\r\n")), after.end(), "")
        else:
            self.document.edit(start, end if after[1] else after.end(), "")

"""heedful.lock: for each entry of each translation, whose it is and which source it translates.

It is TOML, with one line for each entry. They follow the source's order, with blank lines between them, so that git
merges the lock wherever it merges the files. It is read by line, which is ten times as fast and survives a conflict.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from operator import and_, or_
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_64_hexdigest

from heedful.core.errors import HeedfulError
from heedful.core.files import atomic_write
from heedful.project.config import FORMAT_VERSION, check_version

MACHINE, PERSON, COPIED = "machine", "person", "copied"
JOINED = "joined"  # a paragraph that a person has made part of its neighbour
ADDED = "added"  # a paragraph that only the translation has
DRAFTED = "drafted"  # a person's whole file that is left alone, with the hashes of its draft and of itself
FRAME, MARKUP = "frame", "markup"  # the source's lines that hold no text, and what else its other lines hold
NONE = "-"

_HEAD = f"""# Written by `heedful sync`. Commit it. After a conflict in git, run `heedful sync` again.
# To accept an entry that needs review, delete the comment below it.
format_version = {FORMAT_VERSION}
"""
_STRING = r'"(?:[^"\\\x00-\x1f]++|\\["\\bfnrt]|\\u00[\da-f]{2})*+"'
_LINE = rf'#.*|format_version ?= ?\d+|\[(?:sources|(?:next\.)?{_STRING})\]|{_STRING} = "\w+ \S+ \S+"|\w+ = {_STRING}'
_BAD_LINE = re.compile(rf"^(?![ \t]*+(?:{_LINE}|[<|=>]{{7}}.*)?[ \t]*+$)", re.MULTILINE)
_ROW = re.compile(rf'^[ \t]*+({_STRING}) = "(\w+) (\S+) (\S+)".*(?:\s*# review: (.*\S))?', re.MULTILINE)
_SOURCE = re.compile(rf"^[ \t]*+(\w+) = ({_STRING})", re.MULTILINE)
_SOURCE_HASH = re.compile(r'" = "\w+ (\w+) \S+"$', re.MULTILINE)
_HEADER = re.compile(r"\n[ \t]*+\[(?:next\.)?(.+)\][ \t]*+(?=\n)")
_CONFLICT = re.compile(r"^<{7}.*\n((?s:.*?))(?:^\|{7}.*\n(?s:.*?))?^={7}\n((?s:.*?))^>{7}.*\n", re.MULTILINE)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def digest(content: str | bytes) -> str:
    """Git may change a text's line ends."""
    return xxh3_64_hexdigest(content.replace("\r", "").encode() if isinstance(content, str) else content)[:12]


def quoted(text: str) -> str:
    """As TOML has it."""
    return _ENCODER.encode(text).replace("\x7f", "\\u007f")


def _unquoted(string: str) -> str:
    return str(json.loads(string)) if "\\" in string else string[1:-1]


class Row(NamedTuple):
    key: str  # on a page, the hash of the source's lines
    state: str
    source: str = NONE  # the hashes of the two texts
    target: str = NONE
    review: str = ""  # why a person should look at it


class Record:
    """What the lock says of one file. It has several versions after a conflict, or a run that was cut short."""

    def __init__(self, versions: Sequence[Sequence[Row]] = ()) -> None:
        self.versions = versions
        self.exists = bool(versions and versions[0])
        frames = [Counter(row.source for row in rows if row.state in (FRAME, MARKUP)) for rows in versions]
        self.known_frames = reduce(or_, frames, Counter[str]())  # may have come from the source
        self.old_frames = reduce(and_, frames or [Counter[str]()])  # were surely there at the last run

    @property
    def entries(self) -> list[list[Row]]:
        return [[row for row in rows if row.state not in (FRAME, MARKUP, DRAFTED)] for rows in self.versions]

    @property
    def drafted(self) -> list[Row]:
        return [row for rows in self.versions for row in rows if row.state == DRAFTED]


def section_of(rows: Iterable[Row]) -> str:
    lines = (
        f'{quoted(row.key)} = "{row.state} {row.source} {row.target}"' + (row.review and f"\n# review: {row.review}")
        for row in rows
    )
    return "\n\n".join(lines)


class Lock:
    def __init__(self, path: Path, name: str) -> None:
        self._path, self.name = path, name
        self.sections: dict[str, list[str]] = {}  # by file: the text of each version
        self._text = self._read()
        self._sources: list[str] = []
        if bad := _BAD_LINE.search(self._text):
            line = self._text.count("\n", 0, bad.start()) + 1
            raise HeedfulError(f"{name}, line {line}: damaged. Restore the file, or delete it: no translation is lost")
        sides = [_CONFLICT.sub(side, self._text) for side in (r"\1", r"\2")] if "<<<<<<<" in self._text else []
        self.is_in_conflict = bool(sides) and sides[0] != self._text
        for side in sides or filter(str.strip, [self._text]):
            self._add(side)

    def _read(self) -> str:
        if not self._path.exists():
            return ""
        text = self._path.read_text("utf-8-sig", "replace")
        if version := re.search(r"^format_version ?= ?(\d{1,9})", text, re.MULTILINE):
            check_version(self.name, int(version[1]))
        return text.removesuffix("\n") + "\n"

    def _add(self, text: str) -> None:
        _, *pieces = _HEADER.split(text)
        for header, body in zip(pieces[::2], map(str.strip, pieces[1::2]), strict=True):
            versions = self._sources if header == "sources" else self.sections.setdefault(_unquoted(header), [])
            if body not in versions:
                versions.append(body)

    @cached_property
    def sources(self) -> dict[str, str]:
        """The source texts by their hashes. An entry's old wording can steer a new one only with its old source."""
        return {name: _unquoted(text) for body in self._sources for name, text in _SOURCE.findall(body)}

    def record(self, name: str) -> Record:
        return Record([list(_rows(body)) for body in self.sections.get(name, ())])

    def write(self) -> None:
        pieces, used = [_HEAD], dict[str, None]()
        for name, versions in sorted(self.sections.items()):
            for number, body in enumerate(versions):
                pieces += [f"[{'next.' if number else ''}{quoted(name)}]\n", *([f"{body}\n"] if body else [])]
                used |= dict.fromkeys(_SOURCE_HASH.findall(body))
        pieces += [
            "[sources]\n",
            *(f"{name} = {quoted(self.sources[name])}\n" for name in used if name in self.sources),
        ]
        if (text := "\n".join(pieces)) == self._text:
            return
        if self._read() != self._text:
            raise HeedfulError(f"{self.name} was changed during this run. Let one run end, and then run it again")
        with atomic_write(self._path) as file:
            file.write(text.encode())
        self._text = text


def _rows(body: str) -> Iterator[Row]:
    return (Row(_unquoted(key), *rest) for key, *rest in _ROW.findall(body))

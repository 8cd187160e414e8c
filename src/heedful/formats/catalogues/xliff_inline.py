"""What an XLIFF source holds: text, codes, and stretches that are not to be translated."""

import re
from collections import Counter, OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from heedful.formats import xml
from heedful.formats.xml import Node
from heedful.text.parts import Parts, Tag, joined

SPANS = {"g", "pc", "mrk"}
# The two ends of a span, and the attributes that pair them.
OPENING = {"bpt": ("rid", "id"), "bx": ("rid", "id"), "sc": ("id",), "sm": ("id",)}
CLOSING = {"ept": ("rid", "id"), "ex": ("rid", "id"), "ec": ("startRef",), "em": ("startRef",)}
LOCKING_MARKS = {"protected", "x-sdl-deleted"}

_LAYOUT = re.compile(r"(?<![ \t\r])[ \t\r]*+\n[ \t]\s*")  # a line break with indentation after it
_FIXED = re.compile(r"""\scanReorder\s*=\s*["'](?:no|firstNo)["']""")


class _Piece(NamedTuple):
    part: str | Tag
    raw: str
    is_locked: bool
    nesting: int = 0  # 1 for an element's start tag, and -1 for its end tag


@dataclass
class Reader:
    """Reads the sources of one unit in their order, since an `sm` holds until its `em` in any later one."""

    text: str
    is_locked: bool  # the unit itself
    _marks: OrderedDict[str | int, bool] = field(default_factory=OrderedDict)  # whether each open one locks

    def parts(self, node: Node, preserve: bool) -> Parts:
        parts = list[str | Tag]()
        for is_locked, group in groupby(self._pieces(node, preserve), lambda piece: piece.is_locked):
            run = list(group)
            parts += _sealed(run, stays=self.is_locked) if is_locked else [piece.part for piece in run]
        return joined(parts)

    @property
    def _is_locked_here(self) -> bool:
        return next(reversed(self._marks.values()), self.is_locked)

    def _pieces(self, node: Node, preserve: bool) -> Iterator[_Piece]:
        for child in node.children:
            said = child.attributes
            if child.name in SPANS and child.children:
                opening = self.text[child.start : child.content_start]
                closing = self.text[child.content_end : child.end]
                self._open(child.start, child)
                is_locked = self._is_locked_here
                yield _Piece(Tag(opening, "open", child.name), opening, is_locked, 1)
                yield from self._pieces(child, preserve)
                yield _Piece(Tag(closing, "close", child.name), closing, is_locked, -1)
                self._marks.pop(child.start, None)
                continue
            if child.name == "sm":
                self._open(said.get("id", ""), child)
            raw = self.text[child.start : child.end]
            yield _Piece(self._leaf(child, raw, preserve), raw, self._is_locked_here)
            if child.name == "em":
                self._marks.pop(said.get("startRef", ""), None)

    def _open(self, key: str | int, mark: Node) -> None:
        if mark.attributes.get("mtype") in LOCKING_MARKS:
            self._marks[key] = True
        elif "translate" in mark.attributes:
            self._marks[key] = mark.attributes["translate"] == "no"

    def _leaf(self, node: Node, raw: str, preserve: bool) -> str | Tag:
        if node.name == xml.TEXT:
            return xml.unescaped(raw if preserve else _LAYOUT.sub(" ", raw))
        if node.name == xml.CDATA:
            return self.text[slice(*xml.cdata_span(node))]
        if names := OPENING.get(node.name) or CLOSING.get(node.name):
            key = next((node.attributes[name] for name in names if name in node.attributes), "")
            return Tag(raw, "open" if node.name in OPENING else "close", f"#{key}")
        return Tag(raw, "aside" if node.name in ("it", xml.COMMENT) else "atom")


def _sealed(run: Sequence[_Piece], *, stays: bool) -> list[str | Tag]:
    """A locked stretch is one word of the sentence. With half of an element in it, it must stay where it is."""
    raw, depth, lowest = "".join(piece.raw for piece in run), 0, 0
    for piece in run:
        depth += piece.nesting
        lowest = min(lowest, depth)
    if not raw.strip():
        return [raw]
    before, _, after = raw.partition(raw.strip())
    return [before, Tag(raw.strip(), "break" if stays or depth or lowest else "atom"), after]


def in_fixed_order(source: Parts, translation: Parts) -> Parts:
    """If codes that say canReorder="no" have moved, all tags take the source's order, in the translation's places."""
    wanted, found = ([part for part in parts if isinstance(part, Tag)] for parts in (source, translation))
    fixed = [place for place, tag in enumerate(wanted) if _FIXED.search(tag.raw)]
    if not fixed or len(found) != len(wanted):
        return translation
    first, last = fixed[0], fixed[-1] + 1
    if Counter(found[:first]) == Counter(wanted[:first]) and found[first:last] == wanted[first:last]:
        return translation
    in_order = iter(wanted)
    return tuple(next(in_order) if isinstance(part, Tag) else part for part in translation)

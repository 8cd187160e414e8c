"""Places in XML that `formats.xml` has found well-formed. A part may hold millions of elements, so no tree is built."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache

from heedful.formats import xml

DEEPEST = 50  # levels of one element within itself, or of those that hold a paragraph's text
PREFIX = r"(?:[\w.-]++:)?"
ATTRIBUTES = r"""(?:[^>"']++|"[^"]*+"|'[^']*+')*+"""

_OPENING = re.compile(rf"<({PREFIX}([^\s/>]++)){ATTRIBUTES}>")
_ATTRIBUTE = re.compile(r"""\s([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
_NO_ELEMENT = re.compile(rf"<!--.*?-->|<\?.*?\?>|<!\[CDATA\[.*?]]>|{xml.DOCTYPE.pattern}", re.DOTALL)


class TooDeep(Exception):
    pass


class Element:
    __slots__ = ("content_end", "content_start", "end", "name", "shown", "start", "tag", "whole")

    def __init__(self, whole: str, shown: str, opening: re.Match[str]) -> None:
        """`shown` is the whole text with an empty element in place of each comment, so that every < opens a tag."""
        self.whole, self.shown = whole, shown
        self.tag, self.name = opening.groups()
        self.start, self.content_start = opening.span()
        if shown[self.content_start - 2] == "/":
            self.content_end = self.end = self.content_start
            return
        depth = 1
        for own in _tags_named(self.tag).finditer(shown, self.content_start):
            if own[1] and not (depth := depth - 1):
                self.content_end, self.end = own.span()
                return
            if not own[1] and not own[0].endswith("/>") and (depth := depth + 1) > DEEPEST:
                break
        raise TooDeep

    @property
    def prefix(self) -> str:
        return self.tag[: -len(self.name)]

    @property
    def span(self) -> slice:
        return slice(self.start, self.end)

    @property
    def raw(self) -> str:
        return self.whole[self.start : self.end]

    @property
    def opening(self) -> str:
        return self.whole[self.start : self.content_start]

    @property
    def emptied(self) -> str:
        return self.opening[:-1].removesuffix("/") + "/>"

    @property
    def content(self) -> str:
        return self.whole[self.content_start : self.content_end]

    @property
    def text(self) -> str:
        """With that of the elements inside."""
        if "<" not in (content := self.content):
            return xml.unescaped(content) if "&" in content else content
        return "".join(each if isinstance(each, str) else each.text for each in self.mixed())

    def mixed(self) -> Iterator["str | Element"]:
        done = self.content_start
        for child in self.children():
            yield xml.unescaped(self.whole[done : child.start])
            is_cdata = self.whole.startswith("<![CDATA[", child.start)
            yield child.raw[len("<![CDATA[") : -len("]]>")] if is_cdata else child
            done = child.end
        yield xml.unescaped(self.whole[done : self.content_end])

    def children(self, before: int = 0) -> Iterator["Element"]:
        place = self.content_start
        while opening := _OPENING.search(self.shown, place, before or self.content_end):
            yield (child := Element(self.whole, self.shown, opening))
            place = child.end

    def child(self, name: str) -> "Element | None":
        return next((each for each in self.children() if each.name == name), None)

    def all(self, *names: str) -> Iterator["Element"]:
        """At any depth, with any prefix."""
        for opening in _openings_named(names).finditer(self.shown, self.content_start, self.content_end):
            yield Element(self.whole, self.shown, opening)

    def first(self, *names: str) -> "Element | None":
        return next(self.all(*names), None)

    def at(self, offset: int) -> "Element":
        opening = _OPENING.match(self.shown, offset)
        assert opening
        return Element(self.whole, self.shown, opening)

    def get(self, name: str) -> str:
        return attributes_of(self.opening).get(name, "")

    def number(self, name: str, default: int = 0) -> int:
        """The strict schema's 62.5% is the usual one's 62500."""
        if re.fullmatch(r"-?\d{1,9}(?:\.\d+)?%", said := self.get(name)):
            return round(float(said[:-1]) * 1000)
        return int(said) if re.fullmatch(r"-?\d{1,12}", said) else default

    def value_of(self, name: str, attribute: str = "val") -> str:
        """That of the first such element inside."""
        found = self.first(name)
        return found.get(attribute) if found else ""


def parsed(text: str) -> Element:
    """The root."""
    shown = _NO_ELEMENT.sub(lambda found: "<_/>" if len(found[0]) < 4 else f"{'<_':{len(found[0]) - 2}}/>", text)
    opening = next(each for each in _OPENING.finditer(shown) if not _NO_ELEMENT.match(text, each.start()))
    return Element(text, shown, opening)


@lru_cache(256)
def _tags_named(tag: str) -> re.Pattern[str]:
    return re.compile(rf"<(/?){re.escape(tag)}(?=[\s/>]){ATTRIBUTES}>")


def opening_of(names: Sequence[str]) -> str:
    """A pattern, whose groups are the tag and the name."""
    return rf"<({PREFIX}({'|'.join(names)}))(?=[\s/>]){ATTRIBUTES}>"


@cache
def _openings_named(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(opening_of(names))


@lru_cache(1024)
def attributes_of(opening: str) -> Mapping[str, str]:
    """By their names without the prefix. One that has a prefix is also there with a bare colon, as in :id."""
    found = dict[str, str]()
    for name, quoted in _ATTRIBUTE.findall(opening):
        prefix, _, local = name.rpartition(":")
        value = xml.unescaped(quoted[1:-1]) if "&" in quoted else quoted[1:-1]
        if prefix:
            found.setdefault(f":{local}", value)
        if not prefix or local not in found:
            found[local] = value
    return found


def value_spans(element: Element) -> Iterator[tuple[str, int, int]]:
    """Each attribute's name without the prefix, and the place of its value with the quotes."""
    for found in _ATTRIBUTE.finditer(element.whole, element.start, element.content_start):
        yield found[1].rpartition(":")[2], *found.span(2)


def quoted(text: str) -> str:
    return '"' + re.sub(r'["\t\n\r]', lambda sign: f"&#{ord(sign[0])};", xml.escaped(text)) + '"'


def with_attributes(opening: str, changes: Mapping[str, str | None]) -> str:
    """None takes one away."""
    waiting = {name: "" if value is None else f" {name}={quoted(value)}" for name, value in changes.items()}
    kept = _ATTRIBUTE.sub(lambda found: waiting.pop(found[1], found[0]), opening)
    end = len(kept) - len("/>" if kept.endswith("/>") else ">")
    return kept[:end] + "".join(waiting.values()) + kept[end:]


def with_children(parent: Element, changes: Mapping[str, str], later: Sequence[str]) -> str:
    """The new children, by name, replace the old. They go before those named in `later`, as the schema wants."""
    kept = [child for child in parent.children() if child.name not in changes]
    place = next((n for n, child in enumerate(kept) if child.name in later or child.prefix != parent.prefix), len(kept))
    raws = [child.raw for child in kept]
    content = "".join([*raws[:place], *changes.values(), *raws[place:]])
    return f"{parent.emptied[:-2]}>{content}</{parent.tag}>"

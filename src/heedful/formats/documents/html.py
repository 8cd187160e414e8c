"""HTML, whole or a fragment, tidy or not."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property, partial
from html import escape, unescape
from html.parser import HTMLParser

from heedful.core.languages import base_language, is_right_to_left
from heedful.formats.document import DEEPEST, Results, Stated, TextDocument
from heedful.text.parts import Parts, Tag, has_words, joined


def _names(names: str) -> set[str]:
    return set(names.split())


INLINE = _names("a abbr b bdi bdo big cite data del dfn em font i ins label mark q s small span strike strong")
INLINE |= {"time", "u"}
INLINE_ATOMS = {"img", "input", "wbr", "code", "kbd", "samp", "var", "tt", "svg", "math", "sub", "sup"}
VOID = _names("area base br col embed hr img input link meta param source track wbr")
NEVER = {"script", "style", "pre", "textarea", *INLINE_ATOMS - VOID}
BLOCKS = _names("p div ul ol dl table pre section h1 h2 h3 h4 h5 h6 blockquote li td th tr hr form")
# An element that may be left open, and the tags that then end it.
ENDED_BY = {
    "p": BLOCKS,
    "li": {"li"},
    "option": {"option", "optgroup"},
    "tr": {"tr"},
    **dict.fromkeys(["dt", "dd"], {"dt", "dd"}),  # noqa: RUF024
    **dict.fromkeys(["td", "th"], {"td", "th", "tr"}),  # noqa: RUF024
}
UNSEEN = {"head", "title"}
TEXT_ATTRIBUTES = {"alt", "title", "placeholder", "aria-label"}
DESCRIPTIONS = {"description", "og:title", "og:description"}
# A template's code and an address must not have their & and > escaped.
_VERBATIM = re.compile(r"(\{\{[^{}]*[&>\"'][^{}]*\}\}|\{%.{0,300}?%\}|\bhttps?://[^\s\"'&]*&[^\s\"']*\w)")
_ATTRIBUTE = re.compile(r"""([^\s"'=<>/]+)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]+))?""")


@dataclass
class _Event:
    start: int
    kind: str  # open, close, text or other
    name: str = ""
    attributes: dict[str, str] = field(default_factory=dict)


class _Events(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.events: list[_Event] = []
        self._lines = [0, *(match.end() for match in re.finditer("\n", text))]
        self.feed(text)
        self.close()

    def _add(self, kind: str, name: str = "", attributes: dict[str, str] | None = None) -> None:
        line, column = self.getpos()
        self.events.append(_Event(self._lines[line - 1] + column, kind, name, attributes or {}))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("void" if tag in VOID else "open", tag, {name: value or "" for name, value in attrs})

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("void", tag, {name: value or "" for name, value in attrs})

    def handle_endtag(self, tag: str) -> None:
        self._add("close", tag)

    def handle_data(self, data: str) -> None:
        if not self.events or self.events[-1].kind != "text":
            self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


class Reader:
    """Gathers each run of text and inline elements into a segment."""

    def __init__(self, document: TextDocument, ignored: Collection[str] = (), *, sets_direction: bool = False) -> None:
        self.sets_direction = sets_direction and bool(document.target)
        self.document, self.ignored = document, set(ignored)
        self.atoms = INLINE_ATOMS | (self.ignored - INLINE - BLOCKS)
        self.open: list[tuple[str, bool]] = [("", True)]  # each element, and whether its text is translated
        self.run: list[tuple[int, int, str | Tag]] = []
        self.writers: dict[str, Callable[[Results], str]] = {}  # for tags whose attributes change
        self.atom_depth = 0  # of the inline element that is being swallowed whole

    @property
    def is_translating(self) -> bool:
        return self.open[-1][1]

    def read(self, start: int, end: int) -> None:
        text = self.document.text[start:end]
        try:
            events = _Events(text).events
        except AssertionError as error:  # how the parser reports a broken declaration
            offset = start + max(0, text.find("<!["))
            raise self.document.error(offset, f"not usable HTML ({error}). Repair it") from None
        for event, stop in zip(events, [*(event.start for event in events[1:]), len(text)], strict=False):
            self.take(event, start + event.start, start + stop)
        self.flush()
        self.atom_depth = 0

    def take(self, event: _Event, start: int, end: int) -> None:
        raw, name, in_atom = self.document.text[start:end], event.name, bool(self.atom_depth)
        if event.kind in ("open", "void"):
            self._end_implied(name)
            translated = self._is_translated(event)
            only_content_stays = name in NEVER and self._is_translated(_Event(0, "", "", event.attributes))
            if not in_atom and (translated or only_content_stays):
                self._attributes(event, raw, start)
            if event.kind == "open":
                self.open.append((name, translated))
                if len(self.open) > DEEPEST:
                    raise self.document.too_deep(start)
                if not in_atom and self.open[-2][1] and not translated and name in INLINE | self.atoms:
                    self.atom_depth = len(self.open)
        elif event.kind == "close" and any(each == name for each, _ in reversed(self.open)):
            while self.open.pop()[0] != name:
                pass

        # An atom is a break until it is closed, since words that moved behind an open one would fall inside it.
        if in_atom and len(self.open) >= self.atom_depth - 1:
            self.run[-1] = self.run[-1][0], end, Tag("", "atom" if len(self.open) < self.atom_depth else "break")
        elif event.kind == "text" and self.open[-1][1]:
            for index, piece in enumerate(_VERBATIM.split(raw)):
                self.run.append((start, start + len(piece), Tag("", "atom") if index % 2 else unescape(piece)))
                start += len(piece)
        elif name == "br" or self.atom_depth == len(self.open):
            self.run.append((start, end, Tag("", "break")))
        elif name in self.atoms or (name in INLINE and event.kind == "void"):
            self.run.append((start, end, Tag("", "atom")))
        elif raw.startswith("<!--"):
            self.run.append((start, end, Tag("", "aside")))
        elif name in INLINE:
            self.run.append((start, end, Tag("", "open" if event.kind == "open" else "close", name)))
        else:
            self.flush()
            self.run.append((start, end, Tag("", "atom")))
            self.flush()
        if len(self.open) < self.atom_depth:
            self.atom_depth = 0

    def _end_implied(self, name: str) -> None:
        for depth in range(len(self.open) - 1, 0, -1):
            if name in ENDED_BY.get(self.open[depth][0], ()):
                del self.open[depth:]
            elif self.open[depth][0] not in INLINE:
                break

    def _is_translated(self, event: _Event) -> bool:
        attributes = event.attributes
        language, source = attributes.get("lang"), self.document.source
        if event.name in NEVER or event.name in self.ignored or "notranslate" in attributes.get("class", "").split():
            return False
        if "translate" in attributes:
            return attributes["translate"].lower() != "no"
        if language and source and event.name not in ("html", "body"):
            return self.is_translating and base_language(language) == base_language(source)
        return self.is_translating

    def _attributes(self, event: _Event, raw: str, start: int) -> None:
        names, said = set(TEXT_ATTRIBUTES), event.attributes
        if event.name == "meta" and (said.get("name") or said.get("property")) in DESCRIPTIONS:
            names.add("content")
        if event.name == "input" and said.get("type", "").lower() in ("submit", "button", "reset"):
            names.add("value")
        tag = TextDocument(raw, self.document.name, "", "", self.document.segments, self.document.offsets)
        direction = self._direction(event) if self.sets_direction else None
        if direction and "dir" not in said:
            tag.edit(1 + len(event.name), 1 + len(event.name), f' dir="{direction}"')
        for match in _ATTRIBUTE.finditer(raw, 1 + len(event.name)) if said else ():
            name, value = match[1].lower(), match[2] or ""
            quote = value[0] if value[:1] in ("'", '"') else '"'
            if name in ("lang", "xml:lang") and value and self.document.target:
                tag.edit(*match.span(2), quote + self.document.target.replace("_", "-") + quote)
            elif name == "dir" and value and direction:
                tag.edit(*match.span(2), quote + direction + quote)
            elif name in names and value:
                count = len(tag.offsets)
                pieces = _VERBATIM.split(re.sub(r"\s*\n\s*", " ", value.removeprefix(quote).removesuffix(quote)))
                parts = joined(Tag(piece, "atom") if n % 2 else unescape(piece) for n, piece in enumerate(pieces))
                tag.in_place(parts, *match.span(2), partial(_attribute, quote=quote))
                tag.offsets[count:] = [start] * (len(tag.offsets) - count)
                self.document.check_count(start)  # the tag knows neither the limit nor its own line
        if tag.is_edited:
            self.writers[raw] = tag.render
        elif event.name not in INLINE | self.atoms:  # the same tag may have been changed further out
            self.writers.pop(raw, None)

    def _direction(self, event: _Event) -> str | None:
        """The `dir` that an element is to get, if any."""
        source, said = self.document.source, event.attributes.get("dir")
        wanted, opposite = ("rtl", "ltr") if is_right_to_left(self.document.target) else ("ltr", "rtl")
        if event.name in NEVER:
            return None
        if said is not None:  # where both languages run the same way, it marks something foreign
            turns = not source or is_right_to_left(source) != is_right_to_left(self.document.target)
            return wanted if turns and said.lower() == opposite else None
        if wanted == "ltr" or len(self.open) > 1 or event.kind != "open" or event.name in UNSEEN:
            return None
        return wanted if event.name not in INLINE or event.start == self._wrapper else None

    @cached_property
    def _wrapper(self) -> int | None:
        """Where the element starts that holds the whole fragment."""
        whole = re.fullmatch(r"\s*(<(\w+)\b(?:(?!</\2>).)*+</\2>)\s*", self.document.text, re.DOTALL | re.IGNORECASE)
        return whole.start(1) if whole else None

    def flush(self) -> None:
        run, self.run, document, writers = self.run, [], self.document, self.writers
        parts = joined(
            re.sub(r"[ \t\r\n\f]+", " ", part)
            if isinstance(part, str)
            else Tag(document.text[start:end], part.role, part.key)
            for start, end, part in run
        )
        if not has_words(parts):
            for start, end, part in run:
                if isinstance(part, Tag) and (writer := writers.get(document.text[start:end])):
                    document.edit(start, end, writer)
            return
        whole = document.text[run[0][0] : run[-1][1]]
        start, end = run[-1][1] - len(whole.lstrip(" \t\r\n\f")), run[0][0] + len(whole.rstrip(" \t\r\n\f"))
        parts = joined([*(p.lstrip(" ") if isinstance(p, str) else p for p in parts[:1]), *parts[1:]])
        parts = joined([*parts[:-1], *(p.rstrip(" ") if isinstance(p, str) else p for p in parts[-1:])])
        index = document.segment(parts, start)

        def write(results: Results) -> str:
            tags = {p.raw: writers[p.raw](results) for p in parts if isinstance(p, Tag) and p.raw in writers}
            if results[index] == parts and all(raw == written for raw, written in tags.items()):
                return document.text[start:end]
            return "".join(_escaped(p) if isinstance(p, str) else tags.get(p.raw, p.raw) for p in results[index])

        document.edit(start, end, write)


def _escaped(text: str) -> str:
    return escape(text, quote=False).replace("\xa0", "&nbsp;")


def _attribute(parts: Parts, quote: str) -> str:
    entity = "&quot;" if quote == '"' else "&#39;"
    return quote + "".join(_escaped(p).replace(quote, entity) if isinstance(p, str) else p.raw for p in parts) + quote


def find_segments(document: TextDocument, ignored: Collection[str] = ()) -> None:
    Reader(document, ignored, sets_direction=True).read(0, len(document.text))


def stated_languages(document: TextDocument) -> Stated:
    roots = re.finditer(r"<!--.*?(?:-->|\Z)|<html(\s[^<>]*)", document.text, re.IGNORECASE | re.DOTALL)
    root = next((match[1] for match in roots if match[1]), "")
    said = {name.lower(): value.strip("'\"") for name, value in _ATTRIBUTE.findall(root)}
    return said.get("lang") or said.get("xml:lang"), None

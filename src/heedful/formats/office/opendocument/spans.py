"""The items of an OpenDocument paragraph."""

import re
from collections.abc import Iterator

from heedful.formats.office.archive import Part
from heedful.formats.office.elements import DEEPEST, Element, TooDeep
from heedful.formats.office.items import Group, Item, Role, Style, Text, Thing
from heedful.formats.office.opendocument.styles import Styles, prefixes_of
from heedful.formats.office.paragraphs import add_paragraph
from heedful.formats.xml import escaped

MOST_SPACES = 100
_GROUPS = {"a": "link", **dict.fromkeys(["meta", "meta-field", "bookmark-ref", "reference-ref", "text-input"], "field")}
_THINGS: dict[str, tuple[str, Role]] = {
    "tab": ("tab", "break"),
    "s": ("blank", "break"),
    "line-break": ("line", "break"),
    "number": ("break", "break"),
    "note": ("note", "note"),
    "change": ("deleted", "note"),
}
_UNSEEN = re.compile(r"_|annotation|bookmark|(?:reference|.*-index|toc)-mark|.*-start|.*-end")
_SPACE = re.compile(r"[ \t\r\n]{2,}|[\t\r\n]")
_PLAIN = Style()


class Spans:
    def __init__(self, part: Part, styles: Styles) -> None:
        self.part, self.styles, prefixes = part, styles, prefixes_of(part)
        self.text, self.draw = f"{prefixes['text']}:", f"{prefixes['draw']}:"
        self._inner: dict[tuple[str, str], Style] = {}

    def add(self, element: Element) -> int | None:
        """A paragraph or a label. Gives its segment's index, if it has words."""
        if element.name not in ("p", "h"):
            return self.part.add_content(element)
        items = list(self._items(element, _PLAIN, 0))
        return add_paragraph(self.part, items, element.content_start, element.content_end, self._run)

    def _run(self, text: Text) -> str:
        content = escaped(text.text)
        if "  " in content:
            content = re.sub("(?<= ) +", lambda more: f'<{self.text}s {self.text}c="{len(more[0])}"/>', content)
        return text.style.opening + content + text.style.closing

    def _items(self, parent: Element, style: Style, depth: int) -> Iterator[Item]:
        if depth > DEEPEST:
            raise TooDeep
        for each in parent.mixed():
            if isinstance(each, str):
                if each:
                    yield Text(each if each.isprintable() and "  " not in each else _SPACE.sub(" ", each), style)
            elif each.name == "span":
                yield from self._items(each, self._styled(style, each), depth + 1)
            elif each.name == "ruby" and (base := each.child("ruby-base")):  # its reading is of the source's words
                yield from self._items(base, style, depth + 1)
            elif each.name == "s" and (depth or each.start > parent.content_start):
                yield Text(" " * min(each.number("c", 1), MOST_SPACES), style)
            elif each.name in _GROUPS and each.prefix == self.text:
                yield self._group(each, style, depth)
            elif each.name != "soft-page-break":
                yield self._thing(each, style)

    def _group(self, element: Element, style: Style, depth: int) -> Group:
        """A field may hold only text, so the spans around it stay outside."""
        opening, closing = slice(element.start, element.content_start), slice(element.content_end, element.end)
        is_field = element.name not in ("a", "meta", "meta-field")
        outer, inner = (style, Style((style.key, "field"), holds_only_text=True)) if is_field else (_PLAIN, style)
        items = list(self._items(element, inner, depth + 1))
        return Group(_GROUPS[element.name], [outer.opening, opening], [closing, outer.closing], items)

    def _thing(self, element: Element, style: Style) -> Thing:
        name = element.name
        if _UNSEEN.fullmatch(name):
            label = element.get("name") or element.get("id") or element.get("change-id")
            kind = name.removesuffix("-start").removesuffix("-end")
            return Thing("mark", "back" if name.endswith("-end") else "front", [element.span], f"{kind} {label}")
        what, role = _THINGS.get(name, ("field", "atom"))
        if element.prefix == self.draw:
            anchor = element.get("anchor-type") or element.value_of("frame", "anchor-type")
            what, role = "picture", "atom" if anchor == "as-char" else "front"
        return Thing(what, role, [style.opening, element.span, style.closing])

    def _styled(self, outer: Style, span: Element) -> Style:
        if (key := (outer.opening, span.opening)) not in self._inner:
            look = self.styles.look(name := span.get("style-name"))
            position = self.styles.value(name, "text-position")
            self._inner[key] = Style(
                (outer.key, look) if look else outer.key,
                outer.opening + span.opening,
                f"</{span.tag}>{outer.closing}",
                is_raised=not position.startswith("0") if position else outer.is_raised,
            )
        return self._inner[key]

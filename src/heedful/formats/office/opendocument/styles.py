"""Styles: how text looks, and where its language and its direction are kept."""

import re
from collections.abc import Iterator

from heedful.core.languages import is_right_to_left
from heedful.formats.office.archive import Part
from heedful.formats.office.elements import Element, attributes_of, with_attributes
from heedful.formats.office.languages import locale_of

_UNSEEN = re.compile("rsid|language|country|script|^:")
_ACROSS = ("", "lr", "rl", "lr-tb", "rl-tb", "page")
_NAMESPACE = re.compile(r"""xmlns:([\w.-]+)\s*=\s*["']urn:oasis:names:tc:opendocument:xmlns:([\w-]+):""")
_USUAL_PREFIXES = {"drawing": "draw", "xsl-fo-compatible": "fo", "svg-compatible": "svg"}


def prefixes_of(part: Part) -> dict[str, str]:
    """By the usual ones."""
    declared = {_USUAL_PREFIXES.get(space, space): prefix for prefix, space in _NAMESPACE.findall(part.root.opening)}
    return {each: each for each in ("text", "table", "office", "draw", "svg", "style")} | declared


def _styles(part: Part, *names: str) -> Iterator[Element]:
    """They come before the body, which is large."""
    body = re.search(r"<[\w.-]+:body[\s/>]", part.root.shown)
    for section in part.root.children(before=body.start() if body else 0):
        yield from section.all(*names)


class Styles:
    def __init__(self, *parts: Part) -> None:
        """A later part's names hide an earlier one's."""
        self._named = {each.get("name"): each for part in parts for each in _styles(part, "style")}

    def look(self, name: str) -> frozenset[tuple[str, str]]:
        """Empty for the many styles that only note an editing session or a language."""
        style = self._named.get(name)
        if style is None or not (properties := style.child("text-properties")):
            return frozenset({("name", name)})
        said = {(key, value) for key, value in attributes_of(properties.opening).items() if not _UNSEEN.search(key)}
        return frozenset(said | ({("parent", parent)} if (parent := style.get("parent-style-name")) else set()))

    def value(self, name: str, attribute: str) -> str:
        """Its own, or one that it inherits."""
        for _ in range(10):
            if not (style := self._named.get(name)):
                break
            if said := next(filter(None, (each.get(attribute) for each in style.children())), ""):
                return said
            name = style.get("parent-style-name")
        return ""


def set_language(part: Part) -> None:
    prefixes, (tag, family) = prefixes_of(part), locale_of(part.archive.target)
    if "fo" not in prefixes:
        return
    language, *_, country = tag.split("-") if "-" in tag else [tag, "none"]
    prefix, suffix = (prefixes["fo"], "") if family == "western" else (prefixes["style"], f"-{family}")
    changes: dict[str, str | None] = {f"{prefix}:language{suffix}": language, f"{prefix}:country{suffix}": country}
    changes |= {f"{prefix}:script{suffix}": None, f"{prefixes['style']}:rfc-language-tag{suffix}": None}
    for style in _styles(part, "style", "default-style"):
        properties = style.child("text-properties")
        if properties and (style.name == "default-style" or properties.get(f"language{suffix}") not in ("", "zxx")):
            opening = with_attributes(properties.opening, changes)
            part.edit_if_changed(properties.start, properties.content_start, opening)


def turn(part: Part) -> None:
    mode = "rl-tb" if is_right_to_left(part.archive.target) else "lr-tb"
    changes = {f"{prefixes_of(part)['style']}:writing-mode": mode}
    for properties in _styles(part, "paragraph-properties", "page-layout-properties", "table-properties"):
        if properties.get("writing-mode") in _ACROSS:
            part.replace_opening(properties, with_attributes(properties.opening, changes))

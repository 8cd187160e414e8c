"""The attributes that a reader sees or hears, and how text is written into HTML."""

import re
from collections.abc import Iterator
from functools import partial
from html import unescape

from heedful.formats import xml
from heedful.formats.document import TextDocument
from heedful.formats.documents.html.tokens import Token, has_code, stretches, unquoted
from heedful.text.parts import Parts, Tag, joined

ON_ANY_ELEMENT = {"alt", "title", "placeholder", "aria-label", "aria-description", "aria-roledescription"}
ON_ANY_ELEMENT |= {"aria-placeholder", "aria-valuetext"}
ON_ELEMENT = {"th": "abbr", "a": "download", "area": "download", "table": "summary"}
ON_ELEMENT |= dict.fromkeys(["option", "optgroup", "track"], "label")
PROSE_META = re.compile(r"(?:og:|twitter:|dc\.)?(?:title|description|image:alt)|keywords|application-name")

_SPACE = re.compile(r"[ \t\r\n\f]+")
_OPENS_CODE = re.compile(r"\{(?=[{%#$]|!!)|\$(?=\{)|(?<![\w@./-])@(?=[A-Za-z_({*])")


def collapsed(text: str) -> str:
    return _SPACE.sub(" ", text)


def looks_like_code(source: str) -> bool:
    """Where the source's own text does, it is harmless, and may be an ICU message that needs its braces."""
    return bool(_OPENS_CODE.search(source))


def escaped(text: str, *, keeps_braces: bool, no_break_space: str = "&#160;") -> str:
    """What would open a template's code is escaped too."""
    text = re.sub(r"[\r\n]+", " ", xml.escaped(text)).replace("\xa0", no_break_space)
    return text if keeps_braces else _OPENS_CODE.sub(lambda mark: f"&#{ord(mark[0])};", text)


def quoted(parts: Parts, quote: str = '"', *, keeps_braces: bool = False) -> str:
    def in_quotes(text: str) -> str:
        return escaped(collapsed(text), keeps_braces=keeps_braces).replace(quote, "&quot;" if quote == '"' else "&#39;")

    return quote + "".join(in_quotes(part) if isinstance(part, str) else part.raw for part in parts) + quote


def identity(tag: Token) -> list[str]:
    """What translating leaves of a tag. In this order, tags come the same however a translation moves them."""
    changing = {*_prose(tag), "lang", "xml:lang", "dir", "srcdoc"}
    return [tag.name, *(value for name, value in tag.attributes.items() if name not in changing)]


def edit_tag(document: TextDocument, at: int, tag: Token, direction: str | None) -> None:
    """The tag stands at `at` in the document."""
    prose = {*_prose(tag)}
    if direction and "dir" not in tag.attributes:
        document.edit(at + 1 + len(tag.name), at + 1 + len(tag.name), f' dir="{direction}"')
    for name, (start, end) in tag.places.items():
        shown, place = tag.shown[start:end], (at + start, at + end)
        quote = shown[0] if shown[0] in "'\"" else '"'
        if name in ("lang", "xml:lang") and document.target and not has_code(shown):
            document.edit(*place, quote + document.target.replace("_", "-") + quote)
        elif name == "dir" and direction:
            document.edit(*place, quote + direction + quote)
        elif name in prose:
            parts = _parts(unquoted(document.text[slice(*place)]), unquoted(shown))
            document.in_place(parts, *place, partial(quoted, quote=quote, keeps_braces=looks_like_code(shown)))
        elif name == "value" and _input_type(tag) == "submit":
            document.warn(place[0], "untranslated", "the form submits this button's label, so it was kept")


def _input_type(tag: Token) -> str:
    return tag.attributes.get("type", "").lower() if tag.name == "input" else ""


def _prose(tag: Token) -> Iterator[str]:
    yield from ON_ANY_ELEMENT
    said = tag.attributes
    if tag.name in ON_ELEMENT:
        yield ON_ELEMENT[tag.name]
    if tag.name == "meta" and PROSE_META.fullmatch((said.get("name") or said.get("property") or "").lower()):
        yield "content"
    if _input_type(tag) in ("button", "reset") or (_input_type(tag) == "submit" and not said.get("name")):
        yield "value"


def _parts(raw: str, shown: str) -> Parts:
    return joined(
        collapsed(unescape(raw[start:end])) if role == "text" else Tag(raw[start:end], role)
        for start, end, role in stretches(shown)
    )

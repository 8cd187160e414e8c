"""The words inside tags and shortcodes, such as label="Summer"."""

import re
from functools import partial
from html import unescape

from heedful.formats.document import TextDocument
from heedful.formats.documents.html import attributes, tokens
from heedful.formats.documents.markdown.script import Script
from heedful.text.parts import Parts, as_string

LABELS = {"title", "label", "alt", "caption", "description", "summary", "placeholder", "aria-label", "fig-alt"}
_LABEL = re.compile(rf'(?<=[\s{{])(?:{"|".join(sorted(LABELS))}) ?= ?"([^"\\{{}}\n]++)"')


def identity(raw: str) -> list[str]:
    """What translating leaves of a tag. In this order, tags come the same however a translation moves them."""
    return [raw.split()[0], *re.findall(r"\b(?:src|href|to|id|value|name)=(\S+)", raw)]


def add_tag(document: TextDocument, start: int, end: int, *, is_jsx: bool) -> None:
    raw = document.text[start:end]
    if not is_jsx:
        tag = next(tokens.tokenize(tokens.masked(raw), 0))
        if tag.attributes.get("translate") != "no" and not tag.language:
            attributes.edit_tag(document, start, tag, None)
    elif (jsx := Script(raw).tag(0)) and 'translate="no"' not in raw:
        for name, (first, last) in jsx.values.items():
            # A title on a block of code is a file's name.
            if name in LABELS and not jsx.name.startswith("Code"):
                text = attributes.collapsed(unescape(raw[first + 1 : last - 1]))
                document.in_place((text,), start + first, start + last, partial(attributes.quoted, quote=raw[first]))


def add_shortcode(document: TextDocument, start: int, end: int) -> None:
    opening = document.text[start:end].partition("}")[0]  # behind it may be a body of code
    for label in _LABEL.finditer(opening):
        document.in_place((label[1],), start + label.start(1), start + label.end(1), _plain)


def _plain(parts: Parts) -> str:
    """These strings have no escapes that all generators share."""
    harmless = {ord('"'): "”", ord("{"): "(", ord("}"): ")", ord("\\"): "/", ord("\n"): " "}
    return as_string(parts).translate(harmless)

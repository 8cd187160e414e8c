"""An XML element's content as a catalogue's value."""

import html
import re
from collections.abc import Callable

from heedful.formats import xml
from heedful.formats.catalogues.entries import Value
from heedful.formats.document import TextDocument
from heedful.text.parts import Parts


def root_of(document: TextDocument, name: str, refusal: str) -> xml.Node:
    """For a format whose extension others use too."""
    if not re.search(rf"<{name}[\s>/]", document.text) or not document.text.lstrip().startswith("<"):
        raise document.error(0, refusal)
    return xml.tree(document, name)


def content(node: xml.Node, parts: Parts, write: Callable[[Parts], str]) -> Value:
    if node.content_end < node.end:
        return Value(parts, node.content_start, node.content_end, write)
    return Value(parts, node.end - len("/>"), node.end, lambda done: f">{write(done)}</{node.tag}>")


def escaped(document: TextDocument, text: str) -> str:
    return xml.escaped(text).replace("\r", "&#13;").replace("\n", document.newline)


def set_attribute(document: TextDocument, node: xml.Node, name: str, value: str) -> None:
    attributes = re.compile(r"""\s([^\s=]++)\s*+=\s*+("[^"]*+"|'[^']*+')""")
    written = f'"{html.escape(value)}"'
    for attribute in attributes.finditer(document.text, node.start, node.content_start):
        if attribute[1] == name:
            document.edit(*attribute.span(2), written)
            return
    end = node.content_start - len("/>" if node.content_end == node.end else ">")
    document.edit(end, end, f" {name}={written}")

"""XML, read a piece at a time. No external entity or DTD is loaded, and libxml2 limits nesting and expansion."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from lxml import etree

from heedful.core.errors import HeedfulError, first_line
from heedful.formats.lines import read_bytes

Element = etree._Element


def name_of(element: Element) -> str:
    """Without its namespace. A comment has none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def children(element: Element, name: str) -> list[Element]:
    return [child for child in element if name_of(child) == name]


def units(path: Path, root: str, *names: str) -> Iterator[Element]:
    """Each element with one of the names. It is whole, and has its ancestors, until the next is asked for."""
    tags = [f"{{*}}{name}" for name in names]
    parser = etree.XMLPullParser(["end"], tag=tags, resolve_entities="internal", no_network=True, load_dtd=False)
    try:
        for index, chunk in enumerate(read_bytes(path)):
            parser.feed(chunk if index else chunk.lstrip(b" \t\r\n") if b"\0" not in chunk[:4] else chunk)
            for _, element in parser.read_events():
                assert isinstance(element, Element)
                yield element
                if (parent := element.getparent()) is not None:
                    element.clear()
                    del parent[: parent.index(element)]
        found = name_of(parser.close())
    except etree.XMLSyntaxError as error:
        reason = first_line(error).partition(", line")[0]
        raise HeedfulError(
            f"{path}, line {error.lineno or 1}: not usable XML ({reason}). Repair or export it again"
        ) from None
    if found != root:
        raise HeedfulError(f"{path}: its root is <{found}>, not <{root}>. Check the file's extension")


def text_of(element: Element, codes: Mapping[str, str]) -> str:
    """The words in an element. An inline element named in `codes` is replaced, with all that it holds."""
    parts = [element.text or ""]
    for child in element:
        name = name_of(child)
        if name:
            parts.append(codes[name] if name in codes else text_of(child, codes))
        parts.append(child.tail or "")
    return "".join(parts)

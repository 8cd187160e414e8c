"""DrawingML, in which slides, shapes, charts and SmartArt hold their text."""

from collections.abc import Callable
from functools import lru_cache, partial

from heedful.core.languages import is_right_to_left
from heedful.formats.office.archive import Part
from heedful.formats.office.elements import Element, attributes_of, parsed, with_attributes
from heedful.formats.office.items import Item, Style, Text, Thing
from heedful.formats.office.languages import locale_of
from heedful.formats.office.paragraphs import add_paragraph
from heedful.formats.xml import escaped

DESCRIBED = dict.fromkeys(["docPr", "cNvPr"], ("descr", "title")) | {"hlinkClick": ("tooltip",)}
_UNSEEN = {"lang", "altLang", "dirty", "err", "smtClean", "smtId", "noProof", "kern", "bmk"}
_LEVELS = ["defPPr", *(f"lvl{level}pPr" for level in range(1, 10))]
_MIRRORED = {"l": "r", "r": "l"}


@lru_cache(1024)
def _style(prefix: str, properties: str, target: str) -> Style:
    element = parsed(properties or f"<{prefix}rPr/>")
    seen = {name: value for name, value in attributes_of(element.opening).items() if name not in _UNSEEN}
    opening = with_attributes(element.opening, {"lang": locale_of(target).tag, "err": None} if target else {})
    return Style(
        (frozenset(seen.items()), element.content),
        f"<{prefix}r>{opening}{element.raw[len(element.opening) :]}<{prefix}t>",
        f"</{prefix}t></{prefix}r>",
        is_raised=bool(element.number("baseline")),
    )


def _run(text: Text) -> str:
    return text.style.opening + escaped(text.text) + text.style.closing


def add_drawn_paragraph(part: Part, paragraph: Element) -> int | None:
    """Gives its segment's index, if it has words."""
    children = [child for child in paragraph.children() if child.name not in ("pPr", "endParaRPr")]
    items = list[Item]()
    for child in children:
        if child.name == "r":
            inner = {each.name: each for each in child.children()}
            style = _style(child.prefix, inner["rPr"].raw if "rPr" in inner else "", part.archive.target)
            items.append(Text(inner["t"].text if "t" in inner else "", style))
        elif child.name == "br":
            items.append(Thing("line", "break", [child.span]))
        else:
            items.append(Thing("field", "front" if child.name == "_" else "atom", [child.span]))
    return add_paragraph(part, items, children[0].start, children[-1].end, _run) if children else None


def add_descriptions(part: Part) -> None:
    for element in part.root.all(*DESCRIBED):
        part.add_attributes(element, DESCRIBED[element.name])


def read_drawing(part: Part) -> None:
    for paragraph in part.root.all("p"):
        add_drawn_paragraph(part, paragraph)
    add_descriptions(part)


def read_chart(part: Part, is_wanted: Callable[[str], bool] = bool) -> None:
    """A chart keeps a copy of the cells that name its series and categories."""
    read_drawing(part)
    for copy in part.root.all("strCache", "multiLvlStrCache", "strLit", "strDim", "tx"):
        if copy.name == "tx":
            values = [each for each in (copy.child("txData") or copy).children() if each.name == "v"]
        else:
            values = list(copy.all("pt" if copy.name == "strDim" else "v"))
        for value in values:
            if is_wanted(value.text):
                part.add_content(value)


def turn(part: Part) -> None:
    """Here left and right are those of the page, whichever way the text runs."""
    turned = partial(_turned, is_right_to_left(part.archive.target))
    for level in part.root.all(*_LEVELS):
        part.replace_opening(level, turned(level.opening))
    for paragraph in part.root.all("p"):
        if properties := paragraph.child("pPr"):
            part.replace_opening(properties, turned(properties.opening))
        elif paragraph.child("r"):
            part.replace_opening(paragraph, paragraph.opening + turned(f"<{paragraph.prefix}pPr/>"))
    for table in part.root.all("tblPr"):
        part.replace_opening(table, turned(table.opening))


def _turned(is_leftwards: bool, opening: str) -> str:
    side = _MIRRORED.get(attributes_of(opening).get("algn", ""))
    return with_attributes(opening, {"rtl": str(int(is_leftwards))} | ({"algn": side} if side else {}))

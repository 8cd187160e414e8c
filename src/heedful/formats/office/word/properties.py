"""A run's formatting, with the target's language and direction."""

import re
from functools import lru_cache

from heedful.core.languages import is_right_to_left
from heedful.formats.office.archive import Part
from heedful.formats.office.elements import Element, attributes_of, parsed, with_children
from heedful.formats.office.items import Style
from heedful.formats.office.languages import locale_of

# The schema's order, from the first that is ever added.
_RUN = """b bCs i iCs caps smallCaps strike dstrike outline shadow emboss imprint noProof snapToGrid vanish webHidden
    color spacing w kern position sz szCs highlight u effect bdr shd fitText vertAlign rtl cs em lang eastAsianLayout
    specVanish oMath rPrChange""".split()  # noqa: SIM905
_AFTER_DIRECTION = {
    "pPr": """adjustRightInd snapToGrid spacing ind contextualSpacing mirrorIndents suppressOverlap jc textDirection
        textAlignment textboxTightWrap outlineLvl divId cnfStyle rPr sectPr pPrChange""",
    "tblPr": """tblStyleRowBandSize tblStyleColBandSize tblW jc tblCellSpacing tblInd tblBorders shd tblLayout
        tblCellMar tblLook tblCaption tblDescription tblPrChange""",
    "sectPr": "rtlGutter docGrid printerSettings sectPrChange",
}
_UNSEEN = {"lang", "noProof", "rtl", "cs", "bCs", "iCs", "szCs", "kern", "webHidden", "snapToGrid", "rPrChange", "_"}
_LANGUAGE_ATTRIBUTES = {"western": ["val"], "asian": ["val", "eastAsia"], "complex": ["val", "bidi"]}
_SYMBOL_FONTS = ("Symbol", "Wingdings", "Webdings")
_CODE_STYLE = re.compile(r"HTMLCode|VerbatimChar|[A-Z]\w+Tok")  # Word's and pandoc's
SLIGHT_SPACING = 20  # twentieths of a point. A converter from PDF gives each few letters their own


def is_on(element: Element | None) -> bool:
    return element is not None and element.get("val") not in ("0", "false", "off")


@lru_cache(4096)
def kind_of(properties: str) -> str:
    element = parsed(properties or "<rPr/>")
    if is_on(element.child("vanish")):
        return "hidden"
    if _CODE_STYLE.fullmatch(element.value_of("rStyle")):
        return "code"
    return "symbols" if element.value_of("rFonts", "ascii").startswith(_SYMBOL_FONTS) else "text"


@lru_cache(4096)
def style_of(properties: str) -> Style:
    """Its opening is the properties as they were."""
    element, seen = parsed(properties or "<rPr/>"), []
    for child in element.children():
        said = {item for item in attributes_of(child.opening).items() if item[0].lstrip(":") != "hint"}
        is_slight = child.name == "spacing" and abs(child.number("val")) <= SLIGHT_SPACING
        if child.name not in _UNSEEN and not is_slight and (said or child.name != "rFonts"):
            seen.append((child.name, frozenset(said), child.content))
    return Style(frozenset(seen), properties, is_raised=element.value_of("vertAlign").endswith("script"))


@lru_cache(4096)
def for_target(properties: str, w: str, target: str, is_leftwards: bool) -> str:
    """`w` is the prefix. A tracked change of formatting is left out, since its id may stand only once."""
    element, added = parsed(properties or f"<{w}rPr/>"), {"rPrChange": ""}
    if target:
        tag, family = locale_of(target)
        languages = "".join(f' {w}{name}="{tag}"' for name in _LANGUAGE_ATTRIBUTES[family])
        added |= {"lang": f"<{w}lang{languages}/>", "rtl": f"<{w}rtl/>" if is_leftwards else "", "cs": ""}
        for name in ("b", "i", "sz"):
            if family == "complex" and (own := element.child(name)):  # these scripts have a bold and a size apart
                added[f"{name}Cs"] = own.raw.replace(own.tag, f"{own.tag}Cs")
    for name, child in added.items():
        element = parsed(with_children(element, {name: child}, _RUN[_RUN.index(name) :]))
    return element.raw


def turn(part: Part) -> None:
    """Left and right in these properties mean start and end, so they follow by themselves."""
    w, is_leftwards = part.root.prefix, is_right_to_left(part.archive.target)
    for element in part.root.all("p", "tbl", "sectPr"):
        if element.prefix != w:
            continue
        name = element.name if element.name == "sectPr" else f"{element.name}Pr"
        properties = element if element.name == name else element.child(name)
        switch = "bidiVisual" if name == "tblPr" else "bidi"
        setting = f"<{w}{switch}/>" if is_leftwards else f'<{w}{switch} {w}val="0"/>'
        if properties is None and element.content:
            part.replace_opening(element, f"{element.opening}<{w}{name}>{setting}</{w}{name}>")
        elif properties:
            _set(part, properties, switch, setting)


def _set(part: Part, properties: Element, name: str, setting: str) -> None:
    """By a small edit, since other edits lie inside the properties."""
    later = _AFTER_DIRECTION[properties.name].split()
    if old := properties.child(name):
        part.edit(old.start, old.end, setting)
    elif following := next((child for child in properties.children() if child.name in later), None):
        part.edit(following.start, following.start + 1, f"{setting}<")
    elif properties.content_end < properties.end:
        part.edit(properties.content_end, properties.content_end + 1, f"{setting}<")
    else:
        part.edit(properties.start, properties.end, with_children(properties, {name: setting}, later))

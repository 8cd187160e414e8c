"""What each element means for the text in it."""

import re
from collections.abc import Mapping


def _names(names: str) -> set[str]:
    return set(names.split())


INLINE = _names("a abbr acronym b bdi bdo big cite data del dfn em font i ins label mark nobr q rb ruby s small span")
INLINE |= _names("strike strong time u")
VOID = _names("area base br col embed hr img input link meta param source track wbr")
RAW_TEXT = _names("script style textarea xmp")
ATOMS = _names("img input embed wbr code kbd samp var tt svg math sub sup")  # each is one word of its sentence
ASIDES = _names("rt rp textarea")
NEVER = {"pre", *RAW_TEXT, *ASIDES, *ATOMS - VOID}
# These stand in a sentence as one thing, and have text of their own inside.
ISLANDS = _names("select datalist picture audio video canvas object iframe")
BLOCKS = _names("p div ul ol dl table pre section h1 h2 h3 h4 h5 h6 blockquote li td th tr hr form")
UNSEEN = {"head", "title"}
# An element that may be left open, and the tags that then end it.
ENDED_BY = {
    "p": BLOCKS,
    "li": {"li"},
    "option": {"option", "optgroup"},
    "optgroup": {"optgroup"},
    "tr": {"tr"},
    **{name: {"dt", "dd"} for name in ("dt", "dd")},
    **{name: {"rt", "rp", "rb"} for name in ("rt", "rp", "rb")},
    **{name: {"td", "th", "tr"} for name in ("td", "th")},
}

_CONTROLS = _names("a label button output meter progress slot")
_ICON_FONT = re.compile(r"(?:material|google)[- ](?:icons|symbols)", re.IGNORECASE)
_LIGATURE = re.compile(r"\s*+[a-z0-9_-]++\s*+")


def may_stand_alone(name: str) -> bool:
    """Links, controls and custom elements are part of a sentence only if it has words outside them."""
    return name in _CONTROLS or "-" in name


def is_icon(name: str, attributes: Mapping[str, str], content: str) -> bool:
    """Whether a font draws the content, which must then stay as it is spelt."""
    looks = f"{name} {attributes.get('class', '')} {attributes.get('style', '')}"
    if _ICON_FONT.search(looks):
        return True
    return (name in ("i", "span") or "-" in name) and "icon" in looks and bool(_LIGATURE.fullmatch(content))

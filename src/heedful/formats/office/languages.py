"""What an office program must be told of a language."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Literal, NamedTuple

from heedful.core.languages import is_right_to_left

_ASIAN = {"Hans", "Hant", "Jpan", "Kore"}
_COMPLEX = {"Deva", "Beng", "Gujr", "Guru", "Knda", "Mlym", "Taml", "Telu", "Sinh", "Thai", "Laoo", "Khmr", "Mymr"}
_NAMES_ITS_SCRIPT = {"sr", "bs", "az", "uz"}


class Locale(NamedTuple):
    tag: str  # with a region, without which Word knows no dictionary
    family: Literal["western", "asian", "complex"]  # a style has a language and a font for each


@cache
def locale_of(code: str) -> Locale:
    import langcodes

    if not langcodes.tag_is_valid(code):
        return Locale(code, "western")
    full = langcodes.Language.get(code).maximize()
    script = full.script if full.language in _NAMES_ITS_SCRIPT else None
    tag = "-".join(filter(None, [full.language, script, full.territory]))
    if full.script in _ASIAN:
        return Locale(tag, "asian")
    return Locale(tag, "complex" if full.script in _COMPLEX or is_right_to_left(code) else "western")


def runs_right_to_left(text: str) -> bool | None:
    """By most of its letters, if it has any."""
    kinds = Counter(map(unicodedata.bidirectional, text))
    leftwards = kinds["R"] + kinds["AL"]
    return leftwards > kinds["L"] if leftwards or kinds["L"] else None


def turns(source: str, target: str, texts: Iterable[str]) -> bool:
    if not target:
        return False
    was_leftwards = is_right_to_left(source) if source else bool(runs_right_to_left("".join(texts)))
    return was_leftwards != is_right_to_left(target)

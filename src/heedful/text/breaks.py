"""Where no sentence runs across, though there is no full stop."""

import re

from heedful.core.arrays import Span
from heedful.core.patterns import lazy_pattern

_SPACE = lazy_pattern(r"(?<!\s)[^\S\n\t]*+[\n\t]\s*| {3,}")
_FACES = "\u2600-\u2793\U0001f300-\U0001faff"
_SIGNS = {
    "dots that lead to a page number": r"\.(?: ?\.){4,}+|…{3,}+",
    "a bullet between items, but not m · a": r"(?<=\S\S) [•·▪●■◆] (?=\S\S)",
    "a box to tick": " [☐☑☒]",
}
_SIGN = lazy_pattern("|".join(_SIGNS.values()))
_AFTER_A_FACE = lazy_pattern(rf"(?:(?<=\w\w[{_FACES}])|(?<=\w\w [{_FACES}])) (?=\w)")  # not that of "I ❤ Paris"
_MAY_BREAK = lazy_pattern("[^\x00-\xb6\xb8-\u2012\u2015-\u2021]")
_HEADING = lazy_pattern(r"[^–—.!?]++(?<= )([–—]) [^–—.!?]++")  # Article 4 – Term


def breaks_in(text: str) -> list[Span]:
    found = [match.span() for match in _SPACE.finditer(text)] if "   " in text or not text.isprintable() else []
    if "....." in text or ". . ." in text or (not text.isascii() and _MAY_BREAK.search(text)):
        found += [match.span() for match in _SIGN.finditer(text)]
        found += [match.span() for match in _AFTER_A_FACE.finditer(text) if text[match.end()].isupper()]
        if text.startswith("—"):  # in speech that a dash opens, each further one sets off the narrator's words
            found += [match.span() for match in re.finditer(" —", text)]
        elif (heading := _HEADING.fullmatch(text)) and text[heading.end(1) + 1].isupper():
            found.append(heading.span(1))
    return found

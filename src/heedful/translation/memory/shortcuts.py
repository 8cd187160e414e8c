"""A menu's shortcut sign in an entry, as in _File. Once the source shows one, its translation may have it anywhere."""

import re
from typing import NamedTuple

from heedful.text import accelerators
from heedful.text.parts import Parts, as_string

MARKERS = "_&"


class Shortcut(NamedTuple):
    """A word of a translation, with a sign in it. Chinese and Japanese add a letter, as in 文件(_F)."""

    before: str
    sign: str
    after: str


def marker_in(parts: Parts) -> str:
    texts = [part for part in parts if isinstance(part, str)]
    found = (m for m in MARKERS for text in texts if m in text and accelerators.without(text, m)[1])
    return next(found, "")


def unmarked(parts: Parts, marker: str) -> Parts:
    """Of a source."""
    return tuple(accelerators.without(p, marker)[0] if isinstance(p, str) else p for p in parts) if marker else parts


def shortcut_in(target: Parts, source: Parts, marker: str) -> Shortcut | None:
    """`source` has lost its own, so a word that stands in it too is a name."""
    pattern = rf"(?<![^\W_])([^\W_]*+)(?:( ?\({marker}\w\))|{marker}([^\W_]++))"
    texts = [part for part in target if isinstance(part, str)] if marker else []
    words = (word for text in texts for word in re.finditer(pattern, text) if word[0] not in as_string(source))
    word = next(words, None)
    return Shortcut(word[1], word[2] or marker, word[3] or "") if word else None


def without(target: Parts, shortcut: Shortcut | None) -> Parts:
    return _changed(target, shortcut, shortcut.sign, "") if shortcut else target


def restored(target: Parts, shortcut: Shortcut, marker: str) -> Parts:
    return _changed(target, shortcut, "", re.sub(f"[{MARKERS}]", marker, shortcut.sign))


def _changed(parts: Parts, shortcut: Shortcut, old: str, new: str) -> Parts:
    before, after = re.escape(shortcut.before), re.escape(shortcut.after)
    word = re.compile(rf"(?<![^\W_]){before}({re.escape(old)}){after}(?![^\W_])", re.IGNORECASE)
    for place, part in enumerate(parts):
        if isinstance(part, str) and (match := word.search(part)):
            return (*parts[:place], part[: match.start(1)] + new + part[match.end(1) :], *parts[place + 1 :])
    return parts


def bare_sides(source: Parts, target: Parts) -> tuple[Parts, Parts, Shortcut | None]:
    source = unmarked(source, marker := marker_in(source))
    shortcut = shortcut_in(target, source, marker)
    return source, without(target, shortcut), shortcut

"""Models translate ordinary sentences best, so other casing is taken off and put back."""

import re
from collections.abc import Callable


def is_shouted(text: str, is_common: Callable[[str], bool]) -> bool:
    """ALL CAPS, as opposed to an acronym or two."""
    if not text.isupper():
        return False
    words = re.findall(r"[^\W\d_]+", text)
    return (
        max(map(len, words)) > 4 or len(words) > 2 or any(len(word) > 2 and is_common(word.lower()) for word in words)
    )


def lower(text: str) -> str:
    """Of the same length, so that places in it stay right."""
    return "".join(letter.lower()[0] for letter in text)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:] if len(text[:1].upper()) == 1 else text


def is_fragment(text: str) -> bool:
    """Several words that begin in lower case, and not with a name like iPhone."""
    words = text.split(maxsplit=2)
    return len(words) > 2 and words[0].islower()


def like(term: str, found: str, entry: str) -> str:
    """A glossary's target term, cased as its source `entry` was `found` in the text."""
    if found.isupper() and not entry.isupper() and len(found) > 1:
        return term.upper()
    return capitalised(term) if found[:1].isupper() and entry[:1].islower() and term.split()[0].islower() else term

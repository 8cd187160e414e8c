"""A menu's shortcut letter, as in _File or &File."""

import re
from collections.abc import Sequence

from heedful.text import icu
from heedful.text.protected import ANY_RULE


def marker_of(messages: Sequence[str]) -> str:
    """The sign that this catalogue uses, or "" if it has none."""

    def uses(marker: str) -> int:
        leading, inside = rf"(?<![\w{marker}]){marker}[A-Za-z]+(?![\w;])", rf"[A-Z][a-z]*{marker}[a-z]+"
        return sum(1 for text in messages if re.search(leading, text) or re.fullmatch(inside, text))

    commonest = max("_&", key=uses)
    return commonest if uses(commonest) else ""


def without(text: str, marker: str) -> tuple[str, str]:
    """The text with no marker, and the marked letter. A name like LC_ALL or a placeholder like {file_name} has none."""
    found, untagged = [], re.sub(r"</?\w[^<>]*>", lambda tag: " " * len(tag[0]), text)
    for word in re.finditer(rf"(?<!\S)[^\s{marker}]*+{marker}\S*", untagged) if marker else ():
        plain = re.fullmatch(
            rf"[(“\"]?([^\W_]*(?:['’/-][^\W_]*)?){marker}([^\W_]+)(?:['’/-][^\W_]+)*[).:,…?!”\"]*", word[0]
        )
        if not plain:
            continue
        before, after = plain[1], plain[2]
        # Inside a word it is a name's own, as in max_size, LC_ALL or R&D, unless one side is no word by itself.
        is_name = (
            after.isupper()
            if marker == "&" or before.isupper()
            else before.islower() and min(len(before), len(after)) > 2
        )
        if not (before and is_name and len(before + after) > 1):
            found.append(word.start() + plain.end(1))
    if len(found) != 1:
        return text, ""
    return text[: found[0]] + text[found[0] + 1 :], text[found[0] + 1]


def restored(text: str, marker: str, letter: str, directive: str = "") -> str:
    """Before the same letter if the translation has it, or else before the first. Never inside a `directive`."""
    if not letter:
        return text
    taken = [match.span() for match in re.finditer(ANY_RULE, text)]
    taken += [match.span() for match in re.finditer(directive, text)] if directive else []
    characters = list(text)
    for start, end in taken + [(choice.start, choice.end) for choice in icu.choices(text)]:
        characters[start:end] = " " * (end - start)
    free = "".join(characters)
    for pattern in (rf"\b{letter}", letter, "[A-Za-z]"):
        if match := re.search(pattern, free, re.IGNORECASE | re.ASCII):
            return text[: match.start()] + marker + text[match.start() :]
    return f"{text}({marker}{letter.upper()})"  # as in scripts that have no such keys

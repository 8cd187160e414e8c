"""One gettext message as a segment, and its translation as a string that the program can still format."""

import re
from collections.abc import Callable
from typing import Any

from heedful.formats.appraisal import warn_of
from heedful.formats.catalogues.po_formats import JAVA, Grammar
from heedful.formats.document import Results, TextDocument
from heedful.text import accelerators
from heedful.text.parts import Tag, as_string, has_words
from heedful.text.placeholders import PLACEHOLDER

Writer = Callable[[Results], str]

_CHOICE = re.compile(r"\{\s*+\d++\s*+,\s*+choice\s*+,")
_BRANCH = re.compile(r"(?<=[#<≤])(?:[^|{}]|\{[^{}]*+\})++")
_SAFE_IN_CHOICE = str.maketrans("'|", "’/")
_ONE = re.compile("one|an?|1", re.IGNORECASE)


def add_message(
    document: TextDocument, offset: int, text: str, grammar: Grammar | None, marker: str, **traits: Any
) -> Writer:
    bare, key = accelerators.without(text, marker)
    parts = grammar.parts(bare) if grammar else (bare,)
    traits |= {"may_renumber": bool(grammar and grammar.may_renumber), "marked": text if key else ""}
    index = document.segment(parts, offset, **traits)
    choices = {
        part.raw: _add_choice(document, offset, part.raw)
        for part in parts
        if grammar is JAVA and isinstance(part, Tag) and _CHOICE.match(part.raw)
    }

    def with_shortcut(written: str, directive: str = "") -> str:
        """A memory's translation comes with its own."""
        has_one = key and len(re.findall(rf"{marker}\w", written)) > len(re.findall(rf"{marker}\w", bare))
        return written if has_one else accelerators.restored(written, marker, key, directive)

    def write(results: Results) -> str:
        done = results[index]
        if not grammar:
            return with_shortcut(as_string(done))
        written = as_string(done)
        if any(isinstance(part, Tag) for part in done) or not grammar.arguments(bare):  # else they stand in its text
            written = grammar.written(done)
        if not grammar.agree(bare, written):
            message = "its translation would break the format, so the source was copied"
            warn_of(document, results, index, "untranslated", message)
            return text
        if choices:
            written = re.sub(grammar.directive, lambda m: choices[m[0]](results) if m[0] in choices else m[0], written)
        return with_shortcut(written, grammar.directive)

    return write


def _add_choice(document: TextDocument, offset: int, choice: str) -> Writer:
    """Java reads a branch once or twice, so no number of straight apostrophes is right in all of them."""
    branches: dict[int, int] = {}
    for branch in _BRANCH.finditer(choice):
        if has_words(parts := JAVA.parts(re.sub(r"(?<=\w)'++(?=\w)", "’", branch[0]))):
            branches[branch.start()] = document.segment(parts, offset)

    def written(branch: re.Match[str], results: Results) -> str:
        if branch.start() not in branches:
            return branch[0]
        parts = results[branches[branch.start()]]
        return as_string(part.translate(_SAFE_IN_CHOICE) if isinstance(part, str) else part for part in parts)

    return lambda results: _BRANCH.sub(lambda branch: written(branch, results), choice)


def with_number(singular: str, plural: str, grammar: Grammar | None) -> str:
    """For a form that serves 1 and also 0 or 21: "One file" becomes "%d file". Failing that, it is the plural."""
    grammar = grammar or Grammar(PLACEHOLDER.pattern)
    if grammar.agree(singular, plural):
        return singular
    for ours, theirs in zip(re.finditer(r"\S+", singular), plural.split(), strict=False):
        if _ONE.fullmatch(ours[0]) and grammar.arguments(theirs) == [theirs]:
            counted = singular[: ours.start()] + theirs + singular[ours.end() :].removeprefix(" single")
            return counted if grammar.arguments(counted) == grammar.arguments(plural) else plural
    return plural

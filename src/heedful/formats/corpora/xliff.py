"""XLIFF 1.2 and 2.0."""

from collections.abc import Iterator
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.formats.corpora.pairs import INLINE_CODE, Languages, TextPair
from heedful.formats.xml import Element, children, name_of, text_of, units

CODES = dict.fromkeys(["bpt", "ept", "it", "bx", "ex", "sc", "ec", "sm", "em"], "")  # the ends of a span
CODES |= {"x": INLINE_CODE, "ph": INLINE_CODE, "cp": " "}  # cp is a control character
UNTRANSLATED = {"new", "needs-translation"}  # such a target is often a copy of the source


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    mismatch, found = None, False
    for unit in units(path, "xliff", "trans-unit", "unit"):
        source, target = _inherited(unit, "source-language", "srcLang"), _inherited(unit, "target-language", "trgLang")
        try:
            is_reversed = languages.is_reversed(path, source, target)
        except HeedfulError as error:  # another <file> in it may have our languages
            mismatch = error
            yield "", ""
            continue
        found = True
        if _inherited(unit, "translate") != "no":
            for first, second in _segments(unit):
                yield (second, first) if is_reversed else (first, second)
    if mismatch and not found:
        raise mismatch


def _inherited(element: Element, *attributes: str) -> str | None:
    values = (each.get(attribute) for each in [element, *element.iterancestors()] for attribute in attributes)
    return next(filter(None, values), None)


def _segments(unit: Element) -> Iterator[TextPair]:
    for holder in children(unit, "segment") if name_of(unit) == "unit" else [unit]:
        targets = [target for target in children(holder, "target") if target.get("state") not in UNTRANSLATED]
        sentences, translations = _marked(children(holder, "seg-source")), _marked(targets)
        if sentences and translations:
            yield from ((text, translations.get(key, "")) for key, text in sentences.items())
        else:
            source, target = _joined(children(holder, "source")), _joined(targets)
            is_a_copy = (
                name_of(holder) == "segment" and holder.get("state", "initial") == "initial" and source == target
            )
            yield source, "" if is_a_copy else target


def _joined(elements: list[Element]) -> str:
    return "".join(text_of(element, CODES) for element in elements)


def _marked(elements: list[Element]) -> dict[str | None, str]:
    """XLIFF 1.2 marks the sentences of a unit, and pairs them by id."""
    marks = (mark for element in elements for mark in element.iter("{*}mrk") if mark.get("mtype") == "seg")
    return {mark.get("mid"): text_of(mark, CODES) for mark in marks}

"""XLIFF 1.2 and 2.0: as a corpus, and as a document whose missing or empty targets are filled in."""

from collections.abc import Callable, Container, Iterator
from dataclasses import replace
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.formats import xml
from heedful.formats.catalogues.elements import set_attribute
from heedful.formats.catalogues.messages import Message, Units, blanked, follow
from heedful.formats.catalogues.xliff_inline import CLOSING, OPENING, Reader
from heedful.formats.catalogues.xliff_marks import set_attributes
from heedful.formats.catalogues.xliff_remarks import add_remarks
from heedful.formats.catalogues.xliff_targets import (
    UNTRANSLATED,
    fill,
    key_of,
    preserves_space,
    sentences_of,
)
from heedful.formats.corpora.codes import coded
from heedful.formats.corpora.pairs import INLINE_CODE, Languages, TextPair
from heedful.formats.document import Stated, TextDocument
from heedful.formats.xml import Node
from heedful.text.bitext import Unit

CODES = dict.fromkeys([*OPENING, *CLOSING, "it"], "") | {"x": INLINE_CODE, "ph": INLINE_CODE, "cp": " "}  # in a corpus
# A memory takes nothing that still waits for a person, as our own earlier work does.
UNFINISHED = UNTRANSLATED | {f"needs-{work}" for work in ("adaptation", "l10n", "review-translation")}
UNFINISHED |= {"heedful:mt-suggestion", "heedful:fuzzy-match"}


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    return (unit[:2] for unit in read_units(path, languages, lambda node: node.words(CODES), UNTRANSLATED))


def read_units(
    path: Path, languages: Languages, text_of: Callable[[Node], str] = coded, left_out: Container[str] = UNFINISHED
) -> Iterator[Unit]:
    mismatch, found = None, False
    for unit in xml.units(path, "xliff", "trans-unit", "unit"):
        source, target = unit.inherited("source-language", "srcLang"), unit.inherited("target-language", "trgLang")
        try:
            is_reversed = languages.is_reversed(path, source, target)
        except HeedfulError as error:  # another <file> in it may have our languages
            mismatch = error
            yield Unit("", "")
            continue
        found = True
        if unit.inherited("translate") != "no":
            yield from (each.reversed() if is_reversed else each for each in _units(unit, text_of, left_out))
    if mismatch and not found:
        raise mismatch


def _units(unit: Node, text_of: Callable[[Node], str], left_out: Container[str]) -> Iterator[Unit]:
    """`left_out` are the states of the targets that count as empty."""
    name = key_of(unit)
    for holder in unit.find_all("segment") if unit.name == "unit" else [unit]:
        targets = [each for each in holder.find_all("target") if each.attributes.get("state", "") not in left_out]
        targets = [] if holder.attributes.get("subState", "") in left_out else targets
        sentences, translations = sentences_of(*holder.find_all("seg-source")), sentences_of(*targets)
        if sentences and translations:
            for key, sentence in sentences.items():
                yield Unit(text_of(sentence), text_of(translations[key]) if key in translations else "", name)
        else:
            source, target = ("".join(map(text_of, side)) for side in (holder.find_all("source"), targets))
            is_initial = holder.name == "segment" and holder.attributes.get("state", "initial") == "initial"
            yield Unit(source, "" if is_initial and source == target else target, name)


def find_segments(document: TextDocument) -> None:
    _visit(document, root := xml.tree(document, "xliff"), translated=True, preserve=False)
    if document.has_translations and document.segments:
        units = (node for node in root.walk() if node.name in ("trans-unit", "unit"))
        wanted = (unit for unit in units if unit.inherited("translate") != "no")
        document.finished += [each for unit in wanted for each in _units(unit, coded, UNFINISHED) if each.target]


def stated_languages(document: TextDocument) -> Stated:
    root = xml.tree(document, "xliff")
    first = root.find("file") or root
    return first.inherited("source-language", "srcLang"), first.inherited("target-language", "trgLang")


def messages(document: TextDocument) -> Iterator[Message]:
    for node in xml.tree(document, "xliff").walk():
        if node.name in _UNITS.units and node.inherited("translate") != "no":
            finished = set(_units(node, coded, UNFINISHED))
            for unit in filter(lambda unit: unit.target, _units(node, coded, UNTRANSLATED)):
                yield Message(unit, document.line_of(node.start), unit not in finished)


def merged(template: TextDocument, existing: TextDocument | None) -> str:
    """Units are paired by their ids."""
    root = xml.tree(template, "xliff")
    if existing is None:
        text = template.text[: root.start] + blanked(template, root, _UNITS) + template.text[root.end :]
        existing = replace(template, text=text)
        for node in xml.tree(existing, "xliff").walk():
            for name in node.attributes.keys() & {"target-language", "trgLang"}:
                set_attribute(existing, node, name, existing.target.replace("_", "-"))
    else:
        follow(template, root, existing, xml.tree(existing, "xliff"), _UNITS)
    return existing.render([])


def _identity(node: Node) -> str | None:
    """A lone file may be named after its language."""
    if node.name == "body" or (node.name == "file" and node.parent and len(node.parent.find_all("file")) == 1):
        return ""
    return next(filter(None, map(node.attributes.get, ["id", "resname", "name", "original"])), None) or _source(node)


def _source(node: Node) -> str:
    sources = (each for holder in [node, *node.find_all("segment")] for each in holder.find_all("source"))
    return " ".join(" ".join(map(coded, sources)).split())


def _blanks(unit: Node) -> Iterator[tuple[Node, str]]:
    return ((each, "") for holder in [unit, *unit.find_all("segment")] for each in holder.find_all("target"))


_UNITS = Units({"file", "body", "group"}, {"trans-unit", "unit"}, _identity, _source, _blanks)


def _visit(document: TextDocument, node: Node, *, translated: bool, preserve: bool) -> None:
    said, first = node.attributes, len(document.segments)
    translated = said.get("translate", "yes" if translated else "no") != "no"
    preserve = preserves_space(node, preserve)
    for source, target in [("source-language", "target-language"), ("srcLang", "trgLang")]:
        if source in said and node.name in ("xliff", "file"):
            document.check_language(node.start, said[source], document.source)
            document.check_language(node.start, said.get(target, ""), document.target)
            if not said.get(target) and document.target:
                set_attributes(document, node, {target: document.target.replace("_", "-")})
    if node.name == "unit":
        reader = Reader(document.text, is_locked=not translated)
        for child in node.children:
            if child.name == "segment":
                fill(document, child, reader, preserve)
            elif child.name == "ignorable" and (space := child.find("source")):
                reader.parts(space, preserve)  # it may hold an sm or an em
    elif node.name == "trans-unit":
        if translated and said.get("approved") == "yes":
            document.has_translations = True
        elif translated:
            fill(document, node, Reader(document.text, is_locked=False), preserve)
    elif node.name in ("xliff", "file", "body", "group"):
        for child in node.children:
            _visit(document, child, translated=translated, preserve=preserve)
    if node.name in ("unit", "trans-unit") and (filled := range(first, len(document.segments))):
        add_remarks(document, node, filled)

"""XLIFF 1.2 and 2.0: as a corpus, and as a document whose missing or empty targets are filled in."""

from collections.abc import Iterator
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.formats import xml
from heedful.formats.catalogues.xliff_inline import CLOSING, OPENING, Reader
from heedful.formats.catalogues.xliff_targets import UNTRANSLATED, fill, preserves_space, sentences_of, set_attributes
from heedful.formats.corpora.pairs import INLINE_CODE, Languages, TextPair
from heedful.formats.document import Stated, TextDocument
from heedful.formats.xml import Node

CODES = dict.fromkeys([*OPENING, *CLOSING, "it"], "") | {"x": INLINE_CODE, "ph": INLINE_CODE, "cp": " "}  # in a corpus


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    mismatch, found = None, False
    for unit in xml.units(path, "xliff", "trans-unit", "unit"):
        source, target = unit.inherited("source-language", "srcLang"), unit.inherited("target-language", "trgLang")
        try:
            is_reversed = languages.is_reversed(path, source, target)
        except HeedfulError as error:  # another <file> in it may have our languages
            mismatch = error
            yield "", ""
            continue
        found = True
        if unit.inherited("translate") != "no":
            for first, second in _pairs(unit):
                yield (second, first) if is_reversed else (first, second)
    if mismatch and not found:
        raise mismatch


def _pairs(unit: Node) -> Iterator[TextPair]:
    for holder in unit.find_all("segment") if unit.name == "unit" else [unit]:
        targets = [each for each in holder.find_all("target") if each.attributes.get("state") not in UNTRANSLATED]
        sentences, translations = sentences_of(*holder.find_all("seg-source")), sentences_of(*targets)
        if sentences and translations:
            for key, sentence in sentences.items():
                yield sentence.words(CODES), translations[key].words(CODES) if key in translations else ""
        else:
            source, target = ("".join(n.words(CODES) for n in side) for side in (holder.find_all("source"), targets))
            is_initial = holder.name == "segment" and holder.attributes.get("state", "initial") == "initial"
            yield source, "" if is_initial and source == target else target


def find_segments(document: TextDocument) -> None:
    _visit(document, xml.tree(document, "xliff"), translated=True, preserve=False)


def stated_languages(document: TextDocument) -> Stated:
    root = xml.tree(document, "xliff")
    first = root.find("file") or root
    return first.inherited("source-language", "srcLang"), first.inherited("target-language", "trgLang")


def _visit(document: TextDocument, node: Node, *, translated: bool, preserve: bool) -> None:
    said = node.attributes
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

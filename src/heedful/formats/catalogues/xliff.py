"""XLIFF 1.2 and 2.0: as a corpus, and as a document whose missing or empty targets are filled in."""

import re
from collections.abc import Iterator
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.formats import xml
from heedful.formats.corpora.pairs import INLINE_CODE, Languages, TextPair
from heedful.formats.document import Stated, TextDocument
from heedful.formats.xml import Node
from heedful.text.parts import Tag, has_words, joined

SPANS = {"g", "pc", "mrk"}
# The two ends of a span, and the attributes that pair them.
OPENING = {"bpt": ("rid", "id"), "bx": ("rid", "id"), "sc": ("id",), "sm": ("id",)}
CLOSING = {"ept": ("rid", "id"), "ex": ("rid", "id"), "ec": ("startRef",), "em": ("startRef",)}
CODES = dict.fromkeys([*OPENING, *CLOSING, "it"], "") | {"x": INLINE_CODE, "ph": INLINE_CODE, "cp": " "}  # in a corpus
UNTRANSLATED = {"new", "needs-translation"}  # such a target is often a copy of the source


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
        sentences, translations = _sentences(*holder.find_all("seg-source")), _sentences(*targets)
        if sentences and translations:
            for key, sentence in sentences.items():
                yield sentence.words(CODES), translations[key].words(CODES) if key in translations else ""
        else:
            source, target = ("".join(n.words(CODES) for n in side) for side in (holder.find_all("source"), targets))
            is_initial = holder.name == "segment" and holder.attributes.get("state", "initial") == "initial"
            yield source, "" if is_initial and source == target else target


def _is_sentence(node: Node) -> bool:
    return node.name == "mrk" and node.attributes.get("mtype") == "seg"


def _sentences(*nodes: Node) -> dict[str | None, Node]:
    """XLIFF 1.2 marks the sentences of a unit, and pairs them by id."""
    return {each.attributes.get("mid"): each for node in nodes for each in node.walk() if _is_sentence(each)}


def find_segments(document: TextDocument) -> None:
    _visit(document, xml.tree(document, "xliff"), translated=True, preserve=False)


def stated_languages(document: TextDocument) -> Stated:
    root = xml.tree(document, "xliff")
    first = root.find("file") or root
    return first.inherited("source-language", "srcLang"), first.inherited("target-language", "trgLang")


def _visit(document: TextDocument, node: Node, *, translated: bool, preserve: bool) -> None:
    said = node.attributes
    translated = said.get("translate", "yes" if translated else "no") != "no"
    preserve = said.get("xml:space", "preserve" if preserve else "") == "preserve"
    for source, target in [("source-language", "target-language"), ("srcLang", "trgLang")]:
        if source in said and node.name in ("xliff", "file"):
            document.check_language(node.start, said[source], document.source)
            document.check_language(node.start, said.get(target, ""), document.target)
            if not said.get(target) and document.target:
                document.edit(
                    node.start, node.content_start, _with(document, node, target, document.target.replace("_", "-"))
                )
    if node.name in ("trans-unit", "segment"):
        if translated and said.get("approved") != "yes":
            _fill(document, node, preserve)
    elif node.name in ("xliff", "file", "body", "group", "unit"):
        for child in node.children:
            _visit(document, child, translated=translated, preserve=preserve)


def _with(document: TextDocument, node: Node, name: str = "", value: str = "") -> str:
    """Its start tag, never an empty one's, with this attribute."""
    tag = re.sub(rf"""\s+{name}\s*=\s*("[^"]*"|'[^']*')""", "", document.text[node.start : node.content_start])
    return tag.removesuffix(">").removesuffix("/").rstrip() + (f' {name}="{value}">' if name else ">")


def _parts(document: TextDocument, node: Node, preserve: bool) -> Iterator[str | Tag]:
    text = document.text
    for child in node.children:
        said, raw = child.attributes, text[child.start : child.end]
        is_locked = said.get("translate") == "no" or said.get("mtype") == "protected"
        if child.name == xml.TEXT:  # a line break with indentation after it is only layout
            yield xml.unescaped(raw if preserve else re.sub(r"[ \t\r]*\n[ \t]\s*", " ", raw))
        elif child.name == xml.CDATA:
            yield text[slice(*xml.cdata_span(child))]
        elif child.name in SPANS and child.children and not is_locked:
            yield Tag(text[child.start : child.content_start], "break" if _is_sentence(child) else "open", child.name)
            yield from _parts(document, child, preserve)
            yield Tag(text[child.content_end : child.end], "break" if _is_sentence(child) else "close", child.name)
        elif child.name in OPENING | CLOSING:
            key = next((said[name] for name in (OPENING | CLOSING)[child.name] if name in said), "")
            yield Tag(raw, "open" if child.name in OPENING else "close", f"#{key}")
        else:
            yield Tag(raw, "aside" if child.name in ("it", xml.COMMENT) else "atom")


def _is_blank(node: Node) -> bool:
    wordless = SPANS | {"target", xml.TEXT, xml.CDATA, xml.COMMENT}
    return not node.words({}).strip() and all(each.name in wordless for each in node.walk())


def _fill(document: TextDocument, unit: Node, preserve: bool) -> None:
    text, source, target = document.text, unit.find("seg-source") or unit.find("source"), unit.find("target")
    if source is None:
        raise document.error(unit.start, f"this <{unit.name}> has no <source>. Repair it")
    preserve = preserve or source.attributes.get("xml:space") == "preserve"
    name = source.tag.removesuffix(source.name) + "target"  # with the source's prefix

    def translate(node: Node, start: int, end: int, opening: str, closing: str) -> bool:
        parts = joined(_parts(document, node, preserve))
        if has_words(parts):
            index = document.segment(parts, node.start)
            document.edit(start, end, lambda results: opening + xml.written(results[index]) + closing)
        return has_words(parts)

    is_copy = target and target.attributes.get("state") in UNTRANSLATED
    is_copy = (
        target
        and is_copy
        and text[target.content_start : target.content_end] == text[source.content_start : source.content_end]
    )
    if target and not (is_copy or _is_blank(target)):  # some of its sentences may still be empty
        sentences = _sentences(source)
        for mark in target.walk():
            if _is_sentence(mark) and _is_blank(mark) and (original := sentences.get(mark.attributes.get("mid"))):
                translate(original, mark.start, mark.end, _with(document, mark), f"</{mark.tag}>")
        return
    state = "" if unit.name == "segment" else "needs-review-translation"
    if target:
        start, end, opening = target.start, target.end, _with(document, target, state and "state", state)
    else:
        margin = re.search(r"(\r?\n[ \t]*)?\Z", text[max(0, source.start - 200) : source.start])
        space = ' xml:space="preserve"' if source.attributes.get("xml:space") == "preserve" else ""
        opening = f"{margin[0] if margin else ''}<{name}{space}" + (f' state="{state}">' if state else ">")
        start = end = source.end
    if translate(source, start, end, opening, f"</{name}>") and unit.name == "segment":
        document.edit(unit.start, unit.content_start, _with(document, unit, "state", "translated"))

"""The most room that a unit's translation may take: maxwidth and maxbytes, or version 2's size restrictions."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from heedful.formats.appraisal import appraisals, warn_of
from heedful.formats.catalogues.xliff_targets import sentences_of, words_in
from heedful.formats.document import Results, TextDocument
from heedful.formats.xml import Node

STORAGE = {"xliff:utf8": "utf-8", "xliff:utf16": "utf-16-le", "xliff:utf32": "utf-32-le"}
# With no size-unit the standard means pixels, and most tools mean characters. Too many characters are both.
CHARACTERS = {None, "char", "glyph", "col"}


class Limit(NamedTuple):
    most: int
    encoding: str  # if it counts bytes


def check_size(document: TextDocument, unit: Node, filled: Mapping[Node, int]) -> None:
    """`filled` has the index of the segment for each source that is being translated."""
    said = _limits(unit) if unit.name == "trans-unit" else _restrictions(unit)
    limits = [Limit(int(most), encoding) for most, encoding in said if most.isdecimal() and len(most) < 10]

    def check(results: Results) -> None:
        written = {node: "".join(p for p in results[n] if isinstance(p, str)) for node, n in filled.items()}
        text = "".join(_translations(unit, written))
        for most, encoding in limits:
            size, counted = (len(text.encode(encoding)), "bytes") if encoding else (len(text), "characters")
            if not encoding:
                for own, appraisal in zip(written.values(), appraisals(results, filled.values()), strict=False):
                    appraisal.room = max(0, most - size + len(own))
            if size > most:
                message = f"the translation has {size} {counted}, and the unit allows {most}"
                warn_of(document, results, min(filled.values()), "too_long", message)

    if limits:
        document.checks.append(check)


def _limits(unit: Node) -> Iterator[tuple[str, str]]:
    yield unit.inherited("maxbytes") or "", "utf-8"
    if (size_unit := unit.inherited("size-unit")) in CHARACTERS or size_unit == "byte":
        yield unit.inherited("maxwidth") or "", "utf-8" if size_unit == "byte" else ""


def _restrictions(unit: Node) -> Iterator[tuple[str, str]]:
    """Each is the most, or the least and the most with a comma between."""
    said = {name.rpartition(":")[2]: value.rpartition(",")[2].strip() for name, value in unit.attributes.items()}
    if not said.keys() & {"sizeRestriction", "storageRestriction"}:
        return
    file = unit
    while file.parent and file.name != "file":
        file = file.parent
    first = next(each for each in file.children if each.name in ("profiles", "unit", "group"))
    if first.attributes.get("generalProfile", "") in ("", "xliff:codepoints"):
        yield said.get("sizeRestriction", ""), ""
    if encoding := STORAGE.get(first.attributes.get("storageProfile") or "xliff:utf8"):
        yield said.get("storageRestriction", ""), encoding


def _translations(unit: Node, written: Mapping[Node, str]) -> Iterator[str]:
    """All of the unit's text: ours, what people have translated, and what stands between its sentences."""
    holders = [each for each in unit.children if each.name in ("segment", "ignorable")]
    for holder in holders or [unit]:
        source, target = holder.find("seg-source") or holder.find("source"), holder.find("target")
        if source is None:
            continue
        sentences, theirs = sentences_of(source), sentences_of(target) if target else {}
        if not sentences:
            yield written.get(source) or words_in(target or source)
            continue
        yield from (written.get(node) or words_in(theirs.get(key, node)) for key, node in sentences.items())
        yield from (words_in(each) for each in source.children if each.characters)

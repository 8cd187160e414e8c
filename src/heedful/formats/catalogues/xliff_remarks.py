"""What a filled unit tells its reviewer: notes, and near matches as alt-trans or version 2's matches."""

import re
from collections.abc import Callable, Iterator, Mapping
from html import escape

from heedful.formats import xml
from heedful.formats.appraisal import Appraisal, appraisals
from heedful.formats.catalogues.xliff_marks import segment_id
from heedful.formats.catalogues.xliff_sizes import check_size
from heedful.formats.catalogues.xliff_targets import margin_of
from heedful.formats.document import Results, TextDocument
from heedful.formats.xml import Node

MATCHES = "urn:oasis:names:tc:xliff:matches:2.0"

Elements = Callable[[Node, Appraisal], Iterator[str]]  # for one source


def add_remarks(document: TextDocument, unit: Node, indices: range) -> None:
    by_start = {node.start: node for node in unit.walk()}
    filled = {by_start[document.offsets[index]]: index for index in indices}
    check_size(document, unit, filled)
    if unit.name == "unit":
        _to_unit(document, unit, filled)
    elif not unit.find("seg-defs"):  # Trados has its own way to say it
        _to_trans_unit(document, unit, filled)


def _to_trans_unit(document: TextDocument, unit: Node, filled: Mapping[Node, int]) -> None:
    core = _prefix(unit)

    def elements(source: Node, appraisal: Appraisal) -> Iterator[str]:
        mid = source.attributes.get("mid", "")
        for remark in appraisal.remarks:
            yield _element(f"{core}note", _about(mid, remark), {"from": "Heedful", "annotates": "target"})
        for *sides, similarity, place in appraisal.near_matches:
            said = {"mid": mid, "match-quality": f"{similarity:.0%}", "origin": place}
            yield _element(f"{core}alt-trans", _pair(core, *sides), said)

    last = [each for each in unit.children if each.name in ("source", "seg-source", "target")][-1]
    document.edit(last.end, last.end, _writer(document, unit, filled, elements, margin_of(document, last)))


def _to_unit(document: TextDocument, unit: Node, filled: Mapping[Node, int]) -> None:
    """The schema's order is modules, notes, original data, segments."""
    core, segments = _prefix(unit), unit.find_all("segment")
    numbers = {source: n for n, segment in enumerate(segments, 1) for source in segment.find_all("source")}
    mtc = _prefix(theirs) if (theirs := unit.find("matches")) else "mtc:"

    def notes(source: Node, appraisal: Appraisal) -> Iterator[str]:
        for remark in appraisal.remarks:
            text = _about(str(numbers[source]) if len(segments) > 1 else "", remark)
            yield _element(f"{core}note", text, {"category": "heedful", "appliesTo": "target"})

    def matches(source: Node, appraisal: Appraisal) -> Iterator[str]:
        for *sides, similarity, place in appraisal.near_matches:
            said = {
                "ref": f"#{segment_id(source.parent or unit)}",
                "type": "tm",
                "similarity": f"{100 * similarity:.0f}",
                "origin": place,
            }
            yield _element(f"{mtc}match", _pair(core, *sides), said)

    first = next(each for each in unit.children if each.name in ("notes", "originalData", "segment", "ignorable"))
    margin = margin_of(document, first)

    def add(name: str, prefix: str, elements: Elements, said: Mapping[str, str]) -> None:
        write = _writer(document, unit, filled, elements, margin and margin + "  ")

        def listed(results: Results) -> str:
            inside = write(results)
            return inside and _element(prefix + name, inside + margin, said) + margin

        if (holder := unit.find(name)) and holder.children:
            document.edit(holder.content_start, holder.content_start, write)
        else:
            document.edit(first.start, first.start, listed)

    add("matches", mtc, matches, {"xmlns:mtc": MATCHES})
    add("notes", core, notes, {})


def _writer(
    document: TextDocument, unit: Node, filled: Mapping[Node, int], elements: Elements, margin: str
) -> Callable[[Results], str]:
    """What an earlier run has said is not said again."""

    def write(results: Results) -> str:
        found = zip(filled, appraisals(results, filled.values()), strict=False)
        written = dict.fromkeys(element for each in found for element in elements(*each))
        return "".join(margin + each for each in written if document.text.find(each, unit.start, unit.end) < 0)

    return write


def _prefix(node: Node) -> str:
    return node.tag.removesuffix(node.name)


def _about(segment: str, remark: str) -> str:
    return xml.written((f"segment {segment}: {remark}" if segment else remark,))


def _pair(core: str, source: str, target: str) -> str:
    return _element(f"{core}source", xml.written((source,)), {}) + _element(f"{core}target", xml.written((target,)), {})


def _element(tag: str, inside: str, said: Mapping[str, str]) -> str:
    attributes = "".join(f' {name}="{escape(value)}"' for name, value in said.items() if value)
    return f"<{tag}{re.sub(xml.FORBIDDEN, '', attributes)}>{inside}</{tag}>"

"""The attributes by which XLIFF and Trados say where a translation came from."""

import re
from collections.abc import Callable, Mapping

from heedful.formats.appraisal import Standing, appraisals, standing_of
from heedful.formats.document import Results, TextDocument
from heedful.formats.xml import Node

# How our work is marked. None removes what was said of an earlier translation.
Marks = Mapping[str, str | None]
MarksBy = Mapping[Standing | None, Marks]  # None where nothing is known of a translation
_TO_REVIEW = "needs-review-translation"
OUR_TARGET: MarksBy = {
    None: {"state": _TO_REVIEW, "state-qualifier": None},
    "machine": {"state": _TO_REVIEW, "state-qualifier": "mt-suggestion"},
    "carried": {"state": _TO_REVIEW, "state-qualifier": "fuzzy-match"},
    "exact": {"state": "translated", "state-qualifier": "exact-match"},
}
OUR_SEGMENT: MarksBy = {  # version 2 has no state for what is to be reviewed
    None: {"state": "translated", "subState": None},
    "machine": {"state": "translated", "subState": "heedful:mt-suggestion"},
    "carried": {"state": "translated", "subState": "heedful:fuzzy-match"},
    "exact": {"state": "translated", "subState": "heedful:exact-match"},
}
_DRAFT: Marks = {"conf": "Draft", "origin": "mt", "origin-system": "Heedful"} | dict.fromkeys(
    ["percent", "text-match", "struct-match"]
)
OURS_IN_TRADOS: MarksBy = {
    None: _DRAFT,
    "machine": _DRAFT,
    "carried": {**_DRAFT, "origin": "tm", "percent": "99"},
    "exact": {**_DRAFT, "conf": "Translated", "origin": "tm", "percent": "100"},
}

_ATTRIBUTE = re.compile(r"""(?<!\s)\s++([^\s=]++)\s*+=\s*+(?:"[^"]*+"|'[^']*+')""")


def start_tag(document: TextDocument, node: Node, marks: Marks) -> str:
    """Its start tag, never an empty one's, with these attributes."""
    tag = _ATTRIBUTE.sub(lambda old: "" if old[1] in marks else old[0], document.text[node.start : node.content_start])
    return tag.removesuffix(">").removesuffix("/").rstrip() + as_attributes(marks) + ">"


def as_attributes(marks: Marks) -> str:
    return "".join(f' {name}="{value}"' for name, value in marks.items() if value)


def _retagged(document: TextDocument, node: Node, marks: Marks) -> str:
    tag, is_empty = start_tag(document, node, marks), document.text.endswith("/>", node.start, node.content_start)
    return tag[:-1] + "/>" if is_empty else tag


def set_attributes(document: TextDocument, node: Node, marks: Marks) -> None:
    document.edit(node.start, node.content_start, _retagged(document, node, marks))


def marker(document: TextDocument, table: MarksBy, count: int = 1) -> Callable[[Results], Marks]:
    """For the last `count` segments that were found."""
    indices = range(len(document.segments) - count, len(document.segments))
    return lambda results: table[standing_of(appraisals(results, indices))]


def segment_id(segment: Node) -> str:
    """Its own, or one that nothing else in its unit has: its place in the file."""
    return segment.attributes.get("id") or f"heedful-{segment.start}"


def segment_marker(document: TextDocument, segment: Node) -> Callable[[Results], Marks]:
    """A near match points to its segment, which then needs an id."""
    index = len(document.segments) - 1

    def marks(results: Results) -> Marks:
        found = appraisals(results, [index])
        needs_id = "id" not in segment.attributes and any(each.near_matches for each in found)
        return {**OUR_SEGMENT[standing_of(found)], **({"id": segment_id(segment)} if needs_id else {})}

    return marks


def mark(document: TextDocument, node: Node, marks: Callable[[Results], Marks]) -> None:
    document.edit(node.start, node.content_start, lambda results: _retagged(document, node, marks(results)))

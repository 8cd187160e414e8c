"""The items of a Word paragraph."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from heedful.formats.office.elements import DEEPEST, Element, TooDeep
from heedful.formats.office.items import Group, Item, Role, Text, Thing, Xml, as_xml
from heedful.formats.office.word.properties import kind_of, style_of

_GROUPS = {"hyperlink": "link", "smartTag": "tag", "customXml": "tag", "dir": "tag", "bdo": "tag"}
_CHANGES = {"ins": "inserted", "moveTo": "inserted", "del": "deleted", "moveFrom": "deleted"}
_RANGE = re.compile("(bookmark|commentRange|perm)(Start|End)")
_REDONE_BY_WORD = {"proofErr", "lastRenderedPageBreak", "softHyphen", "rPr"}
_IN_RUNS: dict[str, tuple[str, Role]] = {
    **dict.fromkeys(["tab", "ptab"], ("tab", "break")),
    **dict.fromkeys(["br", "cr", "footnoteRef", "endnoteRef", "annotationRef"], ("break", "break")),
    **dict.fromkeys(["footnoteReference", "endnoteReference"], ("note", "note")),
    "commentReference": ("comment", "back"),
    "_": ("comment", "front"),
}
_FLOATING = re.compile(r":anchor\s|position:\s*absolute")
# These fields show the document's own words. Word fills all others itself, with a number, a date, a name or a source.
_PROSE_FIELDS = re.compile(
    r"(?i)\s*(HYPERLINK|REF|TOC|INDEX|STYLEREF|TITLE|SUBJECT|COMMENTS|KEYWORDS|DOCPROPERTY|QUOTE|IF|FORMTEXT)\b"
)
_NAMES = re.compile(r"(?:creator|Company\w*|Manager|lastModifiedBy)(?:\[1])?$")  # properties that a control may show


@dataclass
class _Field:
    start: int  # among the items
    code: list[str] = field(default_factory=list)
    result: int | None = None


@dataclass(slots=True)
class _FieldMark(Thing):
    kind: str = ""
    code: str = ""


def is_data(control: Element) -> bool:
    """Whether a content control shows a date, a source or somebody's name."""
    properties = control.child("sdtPr")
    if properties is None or properties.child("showingPlcHdr"):
        return False
    is_name = _NAMES.search(properties.value_of("dataBinding", "xpath"))
    return bool(is_name or properties.first("date", "citation", "checkbox", "bibliography"))


@dataclass
class Runs:
    """Reads a paragraph as it is with its tracked changes accepted, or with them rejected."""

    is_accepting: bool = True
    changes: list[Element] = field(default_factory=list)  # those that it has met
    tracked: Callable[[Element, Xml], Xml] = lambda _, xml: xml  # wraps what is no text in a change like that one

    def items(self, children: Iterable[Element], depth: int = 0) -> list[Item]:
        return _with_fields(self._flat(children, depth))

    def _flat(self, children: Iterable[Element], depth: int) -> Iterator[Item]:
        if depth > DEEPEST:
            raise TooDeep
        for child in children:
            name = child.name
            if name == "r":
                yield from self._run(child, depth)
            elif name in _REDONE_BY_WORD:
                continue
            elif name in _CHANGES:
                yield from self._change(child, depth)
            elif name in _GROUPS or (name == "fldSimple" and _PROSE_FIELDS.match(child.get("instr"))):
                yield self._group(_GROUPS.get(name, "field"), child, child, depth)
            elif name == "sdt" and (content := child.child("sdtContent")) and not is_data(child):
                yield self._group("control", child, content, depth)
            elif name in ("sdt", "fldSimple", "oMath", "oMathPara", "AlternateContent"):
                yield Thing("field", "atom", [child.span])
            else:
                edge = _RANGE.fullmatch(name)
                role: Role = "back" if name.endswith("End") else "front"
                yield Thing("mark", role, [child.span], f"{edge[1]} {child.get('id')}" if edge else "")

    def _group(self, name: str, outer: Element, inner: Element, depth: int) -> Item:
        children = [child for child in inner.children() if not child.name.endswith("Pr")]
        if not children:
            return Thing(name, "front", [outer.span])
        opening, closing = slice(outer.start, children[0].start), slice(children[-1].end, outer.end)
        return Group(name, [opening], [closing], self.items(children, depth + 1))

    def _change(self, change: Element, depth: int) -> Iterator[Item]:
        self.changes.append(change)
        items = self._flat(change.children(), depth + 1)
        if (_CHANGES[change.name] == "inserted") == self.is_accepting:
            for item in items:
                if isinstance(item, Thing) and not item.range:
                    item.xml = self.tracked(change, item.xml)
                yield item
        elif self.is_accepting:  # deleted words come back with the redline, and all else stays deleted
            for item in items:
                if not isinstance(item, Text):
                    yield Thing("deleted", "front", self.tracked(change, as_xml([item])))

    def _run(self, run: Element, depth: int) -> Iterator[Item]:
        properties = ""
        for child in run.children():
            name = child.name
            if name == "rPr":
                properties = child.raw
            elif name in ("t", "delText", "noBreakHyphen") and kind_of(properties) == "text":
                yield Text("\u2011" if name == "noBreakHyphen" else child.text.replace("\n", " "), style_of(properties))
            elif name == "ruby" and (base := child.child("rubyBase")):  # its reading is of the source's words
                yield from self._flat(base.children(), depth + 1)
            elif name not in _REDONE_BY_WORD:
                yield _thing(child, properties, [run.opening + properties, child.span, f"</{run.tag}>"])


def _thing(element: Element, properties: str, xml: Xml) -> Thing:
    if element.name == "fldChar":
        return _FieldMark("field", "break", xml, kind=element.get("fldCharType"))
    if element.name in ("instrText", "delInstrText"):
        return _FieldMark("field", "break", xml, code=element.text)
    if kind_of(properties) == "hidden" or _FLOATING.search(element.whole, element.start, element.end):
        return Thing("picture", "front", xml)
    if element.name == "br" and element.get("type") in ("", "textWrapping"):
        return Thing("line", "break", xml)
    return Thing(*_IN_RUNS.get(element.name, ("object", "atom")), xml)


def _with_fields(items: Iterable[Item]) -> list[Item]:
    """A field is a row of runs: a beginning, its code, a separator, its result and an end.

    The marks of one that spans paragraphs stay as breaks.
    """
    done, fields = list[Item](), list[_Field]()
    for item in items:
        done.append(item)
        if not isinstance(item, _FieldMark):
            continue
        if item.kind == "begin":
            fields.append(_Field(len(done) - 1))
            if len(fields) > DEEPEST:
                raise TooDeep
        elif fields and item.kind == "separate":
            fields[-1].result = len(done)
        elif fields and item.kind == "end":
            ended = fields.pop()
            done[ended.start :] = [_field(ended, done)]
        elif fields:
            fields[-1].code.append(item.code)
    return done


def _field(ended: _Field, items: list[Item]) -> Item:
    code = "".join(ended.code)
    if ended.result is not None and _PROSE_FIELDS.match(code):
        opening = as_xml(items[ended.start : ended.result])
        return Group("field", opening, as_xml(items[-1:]), items[ended.result : -1])
    role: Literal["front", "note", "atom"] = "atom"
    if entry := re.match(r"\s*(XE|TC|TA|NOTEREF)\b", code):
        role = "note" if entry[1] == "NOTEREF" else "front"
    return Thing("field", role, as_xml(items[ended.start :]))

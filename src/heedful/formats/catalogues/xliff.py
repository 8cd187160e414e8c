"""XLIFF 1.2 and 2.0 as a document: targets that are missing or empty are filled in."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import escape, unescape
from xml.parsers import expat

from heedful.core.errors import HeedfulError
from heedful.formats.document import DEEPEST, Results, TextDocument
from heedful.text.parts import Parts, Tag, has_words, joined

_TOKEN = re.compile(
    r"""<!--.*?-->|<\?.*?\?>|<!DOCTYPE(?:[^\[>]|\[.*?\])*>|<!\[CDATA\[(?P<data>.*?)\]\]>"""
    r"""|<(?P<close>/?)(?P<name>[^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*+>|[^<]+""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=<]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
SPANS = {"g", "pc", "mrk"}
# The two ends of a span, and the attributes that pair them.
OPENING = {"bpt": ("rid", "id"), "bx": ("rid", "id"), "sc": ("id",), "sm": ("id",)}
CLOSING = {"ept": ("rid", "id"), "ex": ("rid", "id"), "ec": ("startRef",), "em": ("startRef",), "it": ()}


@dataclass
class _Node:
    """An element, or if it has no name, text or a comment."""

    name: str
    start: int
    inside: int  # where its start tag ends
    close: int  # where its end tag begins
    end: int
    attributes: dict[str, str] = field(default_factory=dict)
    children: list["_Node"] = field(default_factory=list)
    text: str | None = None

    def find(self, name: str) -> "_Node | None":
        return next((child for child in self.children if child.name == name), None)

    def walk(self) -> Iterator["_Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def is_sentence(self) -> bool:
        return self.name == "mrk" and self.attributes.get("mtype") == "seg"


def _tree(document: TextDocument) -> _Node:
    def refuse(*_: object) -> None:
        raise HeedfulError(f"{document.name}, line {parser.CurrentLineNumber}: declares an entity. Remove the DOCTYPE")

    parser = expat.ParserCreate("utf-8")
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(document.text.encode(), True)
    except expat.ExpatError as error:
        reason = expat.errors.messages[error.code]
        raise HeedfulError(f"{document.name}, line {error.lineno}: not valid XML ({reason}). Repair it") from None

    stack = [_Node("", 0, 0, 0, 0)]  # the text is well formed, so a pattern can cut it, and that gives offsets
    for token in _TOKEN.finditer(document.text):
        start, end = token.span()
        if token["close"]:
            node = stack.pop()
            node.close, node.end = start, end
            continue
        node = _Node((token["name"] or "").rpartition(":")[2], start, end, end, end)
        stack[-1].children.append(node)
        if token["name"]:
            node.attributes = {m[1]: unescape(m[2] or m[3] or "") for m in _ATTRIBUTE.finditer(token[0])}
            stack += [node] * (not token[0].endswith("/>"))
            if len(stack) > DEEPEST:
                raise document.too_deep(start)
        else:
            node.text = token["data"] if token[0].startswith("<") else unescape(token[0])
    if root := stack[0].find("xliff"):
        return root
    raise document.error(0, "its root is not <xliff>. Check the file and its format")


def find_segments(document: TextDocument) -> None:
    _visit(document, _tree(document), translated=True, preserve=False)


def _visit(document: TextDocument, node: _Node, *, translated: bool, preserve: bool) -> None:
    said = node.attributes
    translated = said.get("translate", "yes" if translated else "no") != "no"
    preserve = said.get("xml:space", "preserve" if preserve else "") == "preserve"
    for source, target in [("source-language", "target-language"), ("srcLang", "trgLang")]:
        if source in said and node.name in ("xliff", "file"):
            document.check_language(node.start, said[source], document.source)
            document.check_language(node.start, said.get(target, ""), document.target)
            if not said.get(target) and document.target:
                document.edit(node.start, node.inside, _with(document, node, target, document.target.replace("_", "-")))
    if node.name in ("trans-unit", "segment"):
        if translated and said.get("approved") != "yes":
            _fill(document, node, preserve)
    elif node.name in ("xliff", "file", "body", "group", "unit"):
        for child in node.children:
            _visit(document, child, translated=translated, preserve=preserve)


def _with(document: TextDocument, node: _Node, name: str, value: str) -> str:
    """Its start tag, never an empty one's, with this attribute."""
    tag = re.sub(rf"""\s+{name}\s*=\s*("[^"]*"|'[^']*')""", "", document.text[node.start : node.inside])
    return tag.removesuffix(">").removesuffix("/").rstrip() + (f' {name}="{value}">' if name else ">")


def _parts(document: TextDocument, node: _Node, preserve: bool) -> Iterator[str | Tag]:
    text = document.text
    for child in node.children:
        said, raw = child.attributes, text[child.start : child.end]
        is_locked = said.get("translate") == "no" or said.get("mtype") == "protected"
        if child.text is not None:
            is_layout = not preserve and not raw.startswith("<")  # a line break with indentation after it
            yield unescape(re.sub(r"[ \t\r]*\n[ \t]\s*", " ", raw)) if is_layout else child.text
        elif child.name in SPANS and child.children and not is_locked:
            yield Tag(text[child.start : child.inside], "break" if child.is_sentence else "open", child.name)
            yield from _parts(document, child, preserve)
            yield Tag(text[child.close : child.end], "break" if child.is_sentence else "close", child.name)
        elif child.name in OPENING | CLOSING or not child.name:
            key = next((said[name] for name in (OPENING | CLOSING).get(child.name, ()) if name in said), "")
            yield Tag(raw, "open" if child.name in OPENING else "close", f"#{key}")
        else:
            yield Tag(raw, "atom")


def _is_blank(node: _Node) -> bool:
    return all(not (each.text or "").strip() and (each.name in SPANS | {"target", ""}) for each in node.walk())


def _fill(document: TextDocument, unit: _Node, preserve: bool) -> None:
    text, source, target = document.text, unit.find("seg-source") or unit.find("source"), unit.find("target")
    if source is None:
        raise document.error(unit.start, f"this <{unit.name}> has no <source>. Repair it")
    preserve = preserve or source.attributes.get("xml:space") == "preserve"
    name = text[source.start + 1 : source.inside].partition(source.name)[0] + "target"  # with the source's prefix

    def translation_of(node: _Node) -> Callable[[Results], str] | None:
        parts = joined(_parts(document, node, preserve))
        index = document.segment(parts, node.start) if has_words(parts) else None
        return None if index is None else lambda results: _written(results[index])

    is_copy = target and target.attributes.get("state") in ("new", "needs-translation")
    is_copy = target and is_copy and text[target.inside : target.close] == text[source.inside : source.close]
    if target and not (is_copy or _is_blank(target)):  # some of its sentences may still be empty
        sentences = {each.attributes.get("mid"): each for each in source.walk() if each.is_sentence}
        for mark in target.walk():
            original = sentences.get(mark.attributes.get("mid")) if mark.is_sentence and _is_blank(mark) else None
            if original and (write := translation_of(original)):
                _replace(
                    document,
                    mark.start,
                    mark.end,
                    _with(document, mark, "", ""),
                    write,
                    text[original.close : original.end],
                )
        return
    if not (write := translation_of(source)):
        return
    state = ("", "") if unit.name == "segment" else ("state", "needs-review-translation")
    if unit.name == "segment":
        document.edit(unit.start, unit.inside, _with(document, unit, "state", "translated"))
    if target:
        _replace(document, target.start, target.end, _with(document, target, *state), write, f"</{name}>")
    else:
        margin = re.search(r"(\r?\n[ \t]*)?\Z", text[max(0, source.start - 200) : source.start])
        space = ' xml:space="preserve"' * (source.attributes.get("xml:space") == "preserve")
        opening = f"{margin[0] if margin else ''}<{name}{space}" + (' {}="{}">'.format(*state) if state[0] else ">")
        _replace(document, source.end, source.end, opening, write, f"</{name}>")


def _replace(
    document: TextDocument, start: int, end: int, opening: str, write: Callable[[Results], str], closing: str
) -> None:
    document.edit(start, end, lambda results: opening + write(results) + closing)


def _written(parts: Parts) -> str:
    texts = (escape(part, quote=False) if isinstance(part, str) else part.raw for part in parts)
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "", "".join(texts))  # XML cannot hold these

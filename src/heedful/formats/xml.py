"""The one reader of XML: a tree whose nodes know their place in the text. No external entity or DTD is loaded."""

import html
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from heedful.core.errors import HeedfulError
from heedful.formats.charsets import declared_in_xml
from heedful.formats.document import DEEPEST, TextDocument
from heedful.formats.lines import decoded, read_bytes
from heedful.text.parts import Parts

TEXT, CDATA, COMMENT = "#text", "#cdata", "#comment"  # an instruction or a declaration counts as a comment
DEEPEST_CORPUS = 256
FORBIDDEN = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#0*(\d{1,7})|#x0*([\da-fA-F]{1,6}));")
_QUOTED = r"""(?:"[^"]*+"|'[^']*+')"""
_SUBSET = rf"\[(?:<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|{_QUOTED}|[^\]])*+\]?\s*+"
# It always matches, whether it is closed or not, so a search tries only the first.
DOCTYPE = re.compile(rf"<!DOCTYPE(?:{_QUOTED}|[^<>\[])*+(?:{_SUBSET})?>?", re.DOTALL)
_LOOSE = re.compile(  # what people send within a fragment, though XML forbids it
    rf"(?P<prolog><\?xml\s[^<>]*\?>|<!DOCTYPE[^<>]*>)|&|{FORBIDDEN}"
    r"|<(?!!--|!\[CDATA\[|\?\w|/?[^\W\d][\w:.-]*+(?:[\s/][^<>]*+)?>)"
)


@dataclass(eq=False, slots=True)
class Node:
    tag: str  # as it is written
    name: str  # without its prefix
    parent: "Node | None"
    attributes: Mapping[str, str]
    start: int
    content_start: int = 0
    content_end: int = 0
    end: int = 0
    children: list["Node"] = field(default_factory=list)
    characters: list[str] = field(default_factory=list)  # of TEXT and CDATA

    def find_all(self, name: str) -> list["Node"]:
        return [child for child in self.children if child.name == name]

    def find(self, name: str) -> "Node | None":
        return next(iter(self.find_all(name)), None)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def inherited(self, *names: str) -> str | None:
        own = next(filter(None, map(self.attributes.get, names)), None)
        return own if own or not self.parent else self.parent.inherited(*names)

    def words(self, codes: Mapping[str, str]) -> str:
        """An element named in `codes` is replaced, with all that it holds."""
        inner = (codes[child.name] if child.name in codes else child.words(codes) for child in self.children)
        return "".join([*self.characters, *inner])


class _Reader:
    """Elements named in `units` leave the tree for `finished`, so that a file of any size fits in memory."""

    def __init__(self, name: str, root: str, deepest: int, *, units: Collection[str] = (), offset: int = 0) -> None:
        self.name, self.root, self.deepest, self.units = name, root, deepest, units
        self.top = self.open = self.last = Node("", "", None, {}, offset)
        self.finished: list[Node] = []
        self.depth, self.offset, self.bytes_passed, self.unread = 0, offset, 0, bytearray()
        self.parser = parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.StartCdataSectionHandler, parser.EndCdataSectionHandler = lambda: self._start(CDATA, {}), self._end
        parser.CharacterDataHandler, parser.DefaultHandlerExpand = self._text, lambda _: self._add(COMMENT, {})
        parser.SkippedEntityHandler = parser.ExternalEntityRefHandler = self._refuse_outside

    def feed(self, text: str, *, is_last: bool) -> None:
        self.unread += (data := text.encode())
        try:
            self.parser.Parse(data, is_last)
        except expat.ExpatError as error:
            reason = expat.ErrorString(error.code)
            if reason == expat.errors.XML_ERROR_TAG_MISMATCH and self.open.start >= 0:
                reason = f"<{self.open.tag:.40}> is never closed"
            self.refuse(f"not valid XML ({reason}). Repair it")

    def refuse(self, message: str) -> NoReturn:
        raise HeedfulError(f"{self.name}, line {self.parser.CurrentLineNumber}: {message}") from None

    def _refuse_outside(self, *_: object) -> NoReturn:
        self.refuse("uses an entity from another file. Write it out")

    def _arrive(self) -> int:
        """Expat tells only the byte where each thing starts, which is also where the last one ended."""
        count = self.parser.CurrentByteIndex - self.bytes_passed
        self.offset += len(self.unread[:count].decode())
        self.bytes_passed += count
        del self.unread[:count]
        if self.last is self.open:
            self.last.content_start = self.offset
        else:
            self.last.end = self.offset
        return self.offset

    def _add(self, tag: str, attributes: Mapping[str, str]) -> Node:
        self.last = Node(tag, tag.rpartition(":")[2], self.open, attributes, self._arrive())
        self.open.children.append(self.last)
        return self.last

    def _start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.open = self._add(tag, attributes)
        self.depth += 1
        if self.depth == 1 and self.open.name not in self.root.split(" or "):
            self.refuse(f"its root is <{self.open.name:.40}>, not <{self.root}>. Check the file and its format")
        if self.depth > (self.deepest + 1 if self.root == "_" else self.deepest):  # a fragment's root is ours
            self.refuse(f"nested more than {self.deepest} deep. Flatten it")

    def _end(self, *_: str) -> None:
        self.open.content_end = self._arrive()
        self.last, self.open = self.open, self.open.parent or self.top
        self.depth -= 1
        if self.last.name in self.units:
            self.finished.append(self.last)
            self.open.children.clear()

    def _text(self, text: str) -> None:
        node = self.open if self.open.tag == CDATA else self.last if self.last.tag == TEXT else self._add(TEXT, {})
        node.characters.append(text)


def tree(document: TextDocument, root: str) -> Node:
    reader = _Reader(document.name, root, DEEPEST)
    reader.parser.EntityDeclHandler = lambda *_: reader.refuse("declares an entity. Remove the DOCTYPE")
    reader.feed(document.text, is_last=True)
    return reader.top.find_all(root)[0]


def check(text: str, name: str) -> None:
    """Whether it is well-formed, at the parser's own speed."""
    reader = _Reader(name, "", DEEPEST)
    reader.parser = expat.ParserCreate("utf-8")
    reader.parser.EntityDeclHandler = lambda *_: reader.refuse("declares an entity. Remove the DOCTYPE")
    try:
        reader.parser.Parse(text, True)
    except expat.ExpatError as error:
        reader.refuse(f"not valid XML ({expat.ErrorString(error.code)}). Repair it")


def fragment(document: TextDocument) -> Node:
    """Any text with tags that match. Only the places are true, since what is loose is masked."""
    masked = document.text
    if (doctype := DOCTYPE.search(masked)) and doctype[0].endswith(">"):
        masked = masked.replace(doctype[0], _as_instruction(doctype[0]), 1)
    masked = _LOOSE.sub(lambda loose: _as_instruction(loose[0]) if loose["prolog"] else "_", masked)
    reader = _Reader(document.name, "_", DEEPEST, offset=-len("<_>"))
    reader.feed(f"<_>{masked}</_>", is_last=True)
    return reader.top.children[0]


def _as_instruction(declaration: str) -> str:
    return "<?_ " + re.sub(".", " ", declaration[4:-2]) + "?>"


def units(path: Path, root: str, *names: str) -> Iterator[Node]:
    """Each element with one of the names, whole and with its ancestors."""
    reader = _Reader(str(path), root, DEEPEST_CORPUS, units=names)
    try:
        for index, text in enumerate(decoded(read_bytes(path), str(path), declared_in_xml)):
            reader.feed(text if index else text.lstrip(), is_last=False)
            yield from reader.finished
            reader.finished.clear()
    except UnicodeDecodeError as error:
        reader.refuse(f"not valid {error.encoding.upper()}. Save the file as UTF-8")
    reader.feed("", is_last=True)
    yield from reader.finished


def cdata_span(node: Node) -> tuple[int, int]:
    return node.start + len("<![CDATA["), node.content_end


def unescaped(raw: str) -> str:
    """Unlike the parser, it keeps line ends. Unlike HTML, it takes a number for the character of that number."""

    def character(reference: re.Match[str]) -> str:
        code = int(reference[1]) if reference[1] else int(reference[2] or "0", 16)
        is_allowed = code <= 0x10FFFF and not re.match(FORBIDDEN, chr(code))
        return chr(code) if is_allowed else html.unescape(reference[0])

    return _REFERENCE.sub(character, raw)


def escaped(text: str) -> str:
    """Without the characters that XML cannot hold."""
    return html.escape(text if text.isprintable() else re.sub(FORBIDDEN, "", text), quote=False)


def written(parts: Parts) -> str:
    return "".join(escaped(part) if isinstance(part, str) else re.sub(FORBIDDEN, "", part.raw) for part in parts)

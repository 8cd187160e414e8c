"""Finds the paragraphs, headings, cells and titles of a page."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from markdown_it.token import Token

from heedful.formats.document import Results, TextDocument
from heedful.formats.documents import front_matter
from heedful.formats.documents.excerpt import Excerpt
from heedful.formats.documents.html.reader import Reader as HtmlReader
from heedful.formats.documents.markdown import labels
from heedful.formats.documents.markdown.anchors import Anchors, Style, shown_text, slug, without_ending
from heedful.formats.documents.markdown.blocks import DEEPEST_BLOCKS, parse_blocks
from heedful.formats.documents.markdown.dialects import Flavour
from heedful.formats.documents.markdown.inline import Syntax
from heedful.formats.documents.markdown.writer import Place
from heedful.text.parts import Parts, Tag, as_string, has_words

_MARGIN = re.compile(r"(?:[ \t>]|(?:[-+*]|\d{1,9}[.)])(?=\s)){0,400}")
_QUOTATION_MARKS = re.compile(r"^[ \t>]++", re.MULTILINE)
_CELL = re.compile(r"(?:[^|\n]|(?<=\\)\|)+")
_TASK = re.compile(r"\[[ xX]\] ++")
_WIKI_LINK_TO_HEADING = re.compile(r"!?\[\[[^#|]*+#(?!\^)")
_COMPONENT = re.compile(r"</[A-Z][a-z]|^\{/\*")
_CONTAINERS = ("list_item", "blockquote", "container")


def read_page(document: TextDocument, flavour: Flavour) -> None:
    start = front_matter.find_segments(document)
    body = re.sub(".", " ", document.text[:start]) + document.text[start:]
    reader = Reader(document, Syntax(flavour), body)
    if flavour == "markdown" and any(map(_shows_mdx, reader.tokens)):  # Docusaurus compiles .md files as MDX
        reader = Reader(document, Syntax("mdx"), body)
    is_file = bool(PurePath(document.name).suffix)
    reader.read(Anchors(body, _anchor_style(document.text, flavour, reader.tokens), has_siblings=is_file))


def _shows_mdx(token: Token) -> bool:
    is_prose = token.type in ("html_block", "inline") and "`" not in token.content
    return token.type == "module" or (is_prose and bool(_COMPONENT.search(token.content)))


def _anchor_style(text: str, flavour: Flavour, tokens: Sequence[Token]) -> Style:
    """Only Hugo drops an element. But most renderers show an attribute list as text."""
    if flavour == "quarto":
        return "pandoc"
    codes = (token.content for token in tokens if token.type in ("fence", "code_block"))
    has_shortcodes = len(re.findall(r"\{\{[<%]", text)) > sum(len(re.findall(r"\{\{[<%]", code)) for code in codes)
    return "attribute" if flavour == "markdown" and (text.startswith("+++") or has_shortcodes) else "element"


class Reader:
    def __init__(self, document: TextDocument, syntax: Syntax, body: str) -> None:
        """`body` is the document's text, with what is no Markdown blanked."""
        if deep := re.search(rf"^(?: *+>| *+[-*+] ){{{DEEPEST_BLOCKS}}}", body, re.MULTILINE):
            raise document.too_deep(deep.start(), DEEPEST_BLOCKS)
        self.document, self.syntax, self.text = document, syntax, document.text
        self.tokens = parse_blocks(body, syntax.flavour, syntax.references)
        self.starts = [*document.line_starts, *[len(self.text)] * 3]
        self.containers: list[Token] = []  # that are open
        self.html = HtmlReader(document)

    def read(self, anchors: Anchors) -> None:
        self.anchors = anchors
        for index, token in enumerate(self.tokens):
            if token.type.removesuffix("_close") in _CONTAINERS:
                self.containers.pop()
            if not token.map:
                continue
            start, end = self.starts[token.map[0]], self.starts[token.map[1]]
            if len(self.containers) > DEEPEST_BLOCKS or token.level > 2 * DEEPEST_BLOCKS:
                raise self.document.too_deep(start, DEEPEST_BLOCKS)
            if token.type.removesuffix("_open") in _CONTAINERS:
                self.containers.append(token)
            elif token.type == "html_block":
                self._html(token, start, end)
            elif token.type == "dialect_html":
                self.html.read(self.text[slice(*token.meta["span"])], token.meta["span"][0])
            elif self.html.is_translating:
                self._block(token, self.tokens[max(0, index - 2) : index], start, end)

    def _block(self, token: Token, before: Sequence[Token], start: int, end: int) -> None:
        if token.type == "tr_open":
            self._row(start, end)
        elif token.type == "inline" and token.tag == "title":
            first, last = token.meta["span"]
            self._add(first, last, [self._opening(start) + self.text[start:first], self.text[last:end]], level=0)
        elif token.type == "inline" and token.content and before[-1].tag not in ("th", "td"):
            self._paragraph(token, before)
        elif token.type == "jsx":
            for first, last in token.meta["tags"]:
                labels.add_tag(self.document, first, last, is_jsx=True)
        elif token.type == "dialect_table":
            self.document.warn(start, "untranslated", "this table was kept. Only tables with pipes are translated")
        elif token.meta.get("has_labels"):
            labels.add_shortcode(self.document, *token.meta["span"])

    def _html(self, token: Token, start: int, end: int) -> None:
        first = self.text.find(token.content.lstrip().partition("\n")[0].rstrip(), start, end)
        start = max(start, first)
        text = self.text[start:end]
        if any(each.type == "blockquote_open" for each in self.containers):
            text = _QUOTATION_MARKS.sub(lambda marks: " " * len(marks[0]), text)
        line = text.partition("\n")[0]
        if parse_blocks(line + " a", "markdown", {})[0].type != "html_block":  # a tag that needs its line to itself
            self.html.read(line, start)
            text, start = text[len(line) :], start + len(line)
        self.html.read(text, start)

    def _row(self, start: int, end: int) -> None:
        start += len(self._margin(start))
        for cell in _CELL.finditer(self.text, start, end):
            first = cell.end() - len(cell[0].lstrip())
            frame = ["|", "|\n|-|\n", "|"] if first == start else ["|", "|\n|-|"]  # with no bar, it begins a line
            self._add(first, first + len(cell[0].strip()), frame)

    def _paragraph(self, token: Token, before: Sequence[Token]) -> None:
        assert token.map
        text, starts, lines = self.text, self.starts, [line.strip() for line in token.content.split("\n")]
        top, below = starts[token.map[0]], token.map[0] + len(lines)
        first = text.rfind(lines[0], top, starts[token.map[0] + 1])
        last = text.rfind(lines[-1], starts[below - 1], starts[below])
        if min(first, last) < 0:
            self.document.warn(top, "untranslated", "this paragraph was kept. Remove the control characters in it")
            return
        if before[0].type == "definition" and before[0].map:  # which could take the line below it for its title
            top = starts[before[0].map[0]]
        last += len(lines[-1])
        if task := _TASK.match(text, first, last):
            first = task.end()
        level = int(before[-1].tag[1]) if before[-1].type == "heading_open" else None
        self._add(first, last, [self._opening(top) + text[top:first], text[last : starts[below + 2]]], level)

    def _add(self, first: int, last: int, frame: list[str], level: int | None = None) -> None:
        """`level` is a heading's, or 0 for the title of a tab or the like."""
        document, source = self.document, without_ending(self.text[first:last])
        ending, parts = self.text[first + len(source) : last], self.syntax.parts(source)
        tags, title, names = self._tags(parts, first), shown_text(parts), list[str]()
        if any(isinstance(part, Tag) and _WIKI_LINK_TO_HEADING.match(part.raw) for part in parts):
            document.warn(first, "fallback", "a wiki link finds its heading by the old words. Correct the link")
        if level is not None:
            names = self.anchors.of_heading(title, level, ending) if level else self.anchors.of_tab(title)
        anchor = self.anchors.written(names, may_be_attribute=bool(level) and not ending)
        place = Place(source, parts, [frame[0], *(ending + each for each in frame[1:])], self.syntax)
        index = document.segment(parts, first) if has_words(parts) else None

        def write(results: Results) -> str:
            done = parts if index is None else results[index]
            written = {tag.text: tag.render(results).replace("|", "&#124;" if frame[0] == "|" else "|") for tag in tags}
            if done == parts and all(tag.text == tag.render(results) for tag in tags):
                return source
            if (fitted := place.fitted(done)) is None:
                message = "its translation would have broken the Markdown, so the source was kept"
                document.warn(first, "untranslated", message)
                return source
            text = as_string(written.get(part.raw, part) if isinstance(part, Tag) else part for part in fitted)
            return text + anchor if anchor and slug(shown_text(done)) != slug(title) else text

        if tags or index is not None:
            document.edit(first, first + len(source), write)

    def _tags(self, parts: Parts, place: int) -> list[Excerpt]:
        """Those that have words in their attributes."""
        raws = (part.raw for part in parts if isinstance(part, Tag) and re.match(r"<[\w.-]++\s", part.raw))
        tags = [Excerpt(self.document, raw, lambda _: place) for raw in sorted(raws, key=labels.identity)]
        for tag in tags:
            labels.add_tag(tag, 0, len(tag.text), is_jsx=self.syntax.flavour == "mdx")
        return [tag for tag in tags if tag.is_edited]

    def _margin(self, start: int) -> str:
        """The marks of the quotations and list items that a line begins with."""
        match = _MARGIN.match(self.text, start)
        return match[0] if match else ""

    def _opening(self, top: int) -> str:
        """Lines that open the containers which began above `top`, and hold no text."""
        lines = []
        for container in self.containers:
            assert container.map
            if (start := self.starts[container.map[0]]) < top:
                margin, held = self._margin(start), container.meta.get("opening") or "#\n"
                lines.append(f"{margin} {held}" if margin[-1:].strip() else margin + held)
        return "".join(lines)

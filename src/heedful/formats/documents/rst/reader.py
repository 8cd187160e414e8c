"""Walks the blocks of a page by their indents."""

import re
from collections.abc import Sequence

from heedful.formats.document import DEEPEST, Results, TextDocument
from heedful.formats.documents.excerpt import Excerpt
from heedful.formats.documents.rst import directives, tables
from heedful.formats.documents.rst.lines import ADORNMENT, Line, end_of_indented, lines_of, next_blank
from heedful.formats.documents.rst.names import Names
from heedful.formats.documents.rst.writer import Writer

_DEEPEST = DEEPEST // 4
_NUMBER = r"(?:\d++|#|[A-Za-z]|[ivxlcdm]++|[IVXLCDM]++)"
_ENUMERATOR = re.compile(rf"(?:{_NUMBER}[.)]|\({_NUMBER}\))(?: ++|$)")
_FIELD = re.compile(r":(?![: ])((?:\\.|[^:\\]|:(?![ `]|$))++):(?: ++|$)")
_OPTION = r"(?:--?|/)\w[\w-]*+(?:[ =](?:\w[\w-]*+|<[^<>]++>))?"
# What begins a block that holds more blocks.
_MARKERS = {
    "bullet": r"[-+*•‣⁃](?: ++|$)",
    "footnote or citation": r"\.\. ++\[[^\s\]]++\](?: ++|$)",
    "line of verse": r"\|(?: ++|$)",
    "attribution": r"(?:---?|—) ++",
    "option": rf"{_OPTION}(?:, {_OPTION})*+(?:  ++|$)",
    "field": _FIELD.pattern,
}
_MARKER = re.compile("|".join(_MARKERS.values()))
_DIRECTIVE = re.compile(r"\.\. ++(?:\|[^|]++\| ++)?(\w++(?:[-.+:]\w++)*+) ?::(?: ++|$)")
_KEPT = re.compile(r"(?:\.\.|__)(?: |$)")  # comments and targets
_TOCTREE_TITLE = re.compile(r"([^<>]+?) <[^<>]++>")


class Reader:
    def __init__(self, document: TextDocument, names: Names, depth: int = 0) -> None:
        self.document, self.names, self.depth = document, names, depth
        self.writer = Writer(document, names)

    def read(self) -> None:
        self._blocks(lines_of(self.document.text))

    def _blocks(self, lines: Sequence[Line], *, keeps_terms: bool = False) -> None:
        self.depth += 1
        if self.depth > _DEEPEST and lines:
            raise self.document.too_deep(lines[0].start, _DEEPEST)
        margin, at = min((line.indent for line in lines if line.text), default=0), 0
        while at < len(lines):
            if lines[at].text and lines[at].indent > margin:
                end = end_of_indented(lines, at, margin)
                self._blocks(lines[at:end])
                at = end
            else:
                at = self._block(lines, at) if lines[at].text and not keeps_terms else at + 1
        self.depth -= 1

    def _block(self, lines: Sequence[Line], at: int) -> int:
        """Gives the line after it."""
        line, below = lines[at], lines[at + 1] if at + 1 < len(lines) else Line(0, 0, "")
        end = end_of_indented(lines, at + 1, line.indent)
        if directive := _DIRECTIVE.match(line.text):
            self._directive(directive[1].lower(), _behind(lines[at:end], directive.end()))
        elif marker := _MARKER.match(line.text) or _enumerator(line, below):
            if not directives.KEPT_FIELD.match(line.text):
                self._blocks(_behind(lines[at:end], marker.end()))
        elif _KEPT.match(line.text):
            return at + 1 if line.text == ".." and not below.text else end
        elif line.text.startswith(">>>") and not ADORNMENT.fullmatch(line.text):
            return next_blank(lines, at)
        elif tables.GRID_BORDER.fullmatch(line.text) or tables.SIMPLE_BORDER.fullmatch(line.text):
            return self._table(lines, at)
        elif ADORNMENT.fullmatch(line.text) and at + 2 < len(lines) and below.text and lines[at + 2].text == line.text:
            self.writer.add_title(below, line, lines[at + 2])
            return at + 3
        elif below.indent == line.indent and _underlines(below, line):
            self.writer.add_title(line, None, below)
            return at + 2
        else:
            return self._paragraph(lines, at)
        return end

    def _paragraph(self, lines: Sequence[Line], at: int) -> int:
        first, end = lines[at], at + 1
        while end < len(lines) and lines[end].text and lines[end].indent == first.indent:
            end += 1
        if end == at + 1 and end < len(lines) and lines[end].text:
            self.writer.add_term(first)
            return end
        self.writer.add_paragraph(first.start, lines[end - 1].end)
        if not lines[end - 1].text.endswith("::") or lines[end - 1].text.endswith("\\::"):
            return end
        after = end_of_indented(lines, end, first.indent)
        is_quoted = after < len(lines) and not any(line.text for line in lines[end:after])
        return next_blank(lines, after) if is_quoted and ADORNMENT.match(lines[after].text) else after

    def _directive(self, name: str, lines: Sequence[Line]) -> None:
        """The lines begin behind its name."""
        head = next_blank(lines, 1)
        options = next((n for n in range(1, head) if _FIELD.match(lines[n].text)), head)
        argument, body = [line for line in lines[:options] if line.text], lines[head:]
        if name in directives.VERSIONED and argument and (version := re.match(r"\S+\s*", argument[0].text)):
            argument[0] = argument[0].behind(version.end(), argument[0].indent)
        if name in directives.ALL_PROSE | directives.VERSIONED:
            body = [*argument, *body]
        elif name in directives.TITLED and argument:
            self.writer.add_text(argument[0].start, argument[-1].end)
        self._options(lines[options:head])
        if directives.has_prose_body(name):
            self._blocks(body, keeps_terms=name == "glossary")  # roles find a term by its text
        elif name == "toctree":
            for line in body:
                if title := _TOCTREE_TITLE.fullmatch(line.text):
                    self.writer.add_plain(line.start, line.start + title.end(1))
        elif name not in directives.WITH_CODE and any(line.text for line in body):
            self.document.warn(lines[0].start, "untranslated", f"the body of the directive {name:.40} was kept")

    def _options(self, lines: Sequence[Line]) -> None:
        at = 0
        while at < len(lines):
            end = end_of_indented(lines, at + 1, lines[at].indent)
            if (option := _FIELD.match(lines[at].text)) and option[1] in directives.PROSE_OPTIONS:
                value = [line for line in _behind(lines[at:end], option.end()) if line.text]
                if value:
                    self.writer.add_plain(value[0].start, value[-1].end)
            at = end

    def _table(self, lines: Sequence[Line], at: int) -> int:
        first, is_grid = lines[at], lines[at].text[0] == "+"
        end = next_blank(lines, at) if is_grid else _end_of_simple_table(lines, at)
        texts = [" " * (line.indent - first.indent) + line.text if line.text else "" for line in lines[at:end]]
        table = tables.grid_table(texts) if is_grid else tables.simple_table(texts)
        if not table or any("\t" in text for text in texts):
            self.document.warn(first.start, "untranslated", "this table's columns do not line up, so it was kept")
            return end
        cells = [self._cell(table.text_of(cell), lines[at + cell.top].start) for cell in table.cells]
        start, stop, margin = first.start, lines[end - 1].end, " " * first.indent

        def write(results: Results) -> str:
            written = [cell.render(results) for cell in cells]
            if written == [cell.text for cell in cells]:
                return self.document.text[start:stop]
            return self.document.newline.join((margin + row).rstrip() for row in table.drawn(written)).lstrip()

        self.document.edit(start, stop, write)
        return end

    def _cell(self, text: str, place: int) -> Excerpt:
        cell = Excerpt(self.document, text, lambda _: place)
        Reader(cell, self.names, self.depth).read()
        return cell


def _behind(lines: Sequence[Line], marker: int) -> list[Line]:
    """Without the marker, behind which the first line's text counts as being at the margin of the others."""
    first, rest = lines[0], lines[1:]
    margin = min((line.indent for line in rest if line.text), default=first.indent + marker)
    if _ENUMERATOR.match(first.text) or re.match(_MARKERS["bullet"], first.text):
        margin = min(margin, first.indent + marker)  # a list item's text sets the margin
    return [first.behind(marker, margin), *rest]


def _enumerator(line: Line, below: Line) -> re.Match[str] | None:
    """A paragraph may begin with an initial, so the line below must suit a list."""
    goes_on = below.text and below.indent == line.indent and not _ENUMERATOR.match(below.text)
    return None if goes_on else _ENUMERATOR.match(line.text)


def _underlines(line: Line, title: Line) -> bool:
    return bool(ADORNMENT.fullmatch(line.text)) and len(line.text) >= min(4, len(title.text))


def _end_of_simple_table(lines: Sequence[Line], at: int) -> int:
    borders = 0
    for number in range(at + 1, len(lines)):
        if re.fullmatch("=[= ]*+", lines[number].text):
            borders += 1
            if borders == 2 or number + 1 == len(lines) or not lines[number + 1].text:
                return number + 1
    return next_blank(lines, at)

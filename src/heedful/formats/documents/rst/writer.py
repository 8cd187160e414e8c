"""Makes the segments, and notes how each translation goes back."""

import re
from collections.abc import Callable

from heedful.formats.document import Results, TextDocument
from heedful.formats.documents.rst import inline
from heedful.formats.documents.rst.lines import Line
from heedful.formats.documents.rst.names import Names, normal
from heedful.formats.documents.spacing import width
from heedful.text.parts import Parts, as_string, has_words


class Writer:
    def __init__(self, document: TextDocument, names: Names) -> None:
        self.document, self.names = document, names

    def add_text(self, start: int, end: int, finish: Callable[[str], str] = str, source: str | None = None) -> None:
        """`source` is what to translate, if that is less than all that is replaced."""
        document = self.document

        def write(parts: Parts) -> str:
            if (written := inline.written(parts, self.names)) is not None:
                return finish(written)
            document.warn(start, "untranslated", "its translation would have broken the markup, so the source was kept")
            return document.text[start:end]

        parts = inline.parts_of(document.text[start:end] if source is None else source, self.names)
        document.in_place(parts, start, end, write)

    def add_paragraph(self, start: int, end: int) -> None:
        """Two colons at its end announce code. They show as one, or after a space as none."""
        source = self.document.text[start:end]
        if not source.endswith("::") or source.endswith("\\::"):
            self.add_text(start, end)
        else:
            shown = source[:-2].rstrip() if source[-3:-2].isspace() else source[:-1]
            self.add_text(start, end, lambda text: text + (":" if re.search(r"[^\s\\]:$", text) else " ::"), shown)

    def add_term(self, line: Line) -> None:
        """Behind a colon stand its classifiers, which are types."""
        term = line.text.partition(" : ")[0]
        self.add_text(line.start, line.start + len(term), lambda text: re.sub(r"(?<= ):(?= |$)", r"\\:", text))

    def add_plain(self, start: int, end: int) -> None:
        """An option's value, in which there is no markup."""
        text = " ".join(self.document.text[start:end].split())
        self.document.in_place((text,), start, end, _plain)

    def add_title(self, title: Line, above: Line | None, below: Line) -> None:
        """If the page refers to the section by its title, a target with the old title goes before it."""
        document, parts = self.document, inline.parts_of(title.text, self.names)
        if not has_words(parts):
            return
        index, start, name = document.segment(parts, title.start), (above or title).start, _shown(parts)
        needs_target = not below.indent and self.names.claim(name)
        before, after = document.text[(above or title).end : title.start], document.text[title.end : below.start]
        inset = title.indent - below.indent

        def write(results: Results) -> str:
            if results[index] == parts:
                return document.text[start : below.end]
            if (text := inline.written(results[index], self.names)) is None:
                document.warn(start, "untranslated", "its translation would have broken the title, so that was kept")
                return document.text[start : below.end]
            line = below.text[0] * max(width(text) + 2 * inset, 4)
            written = (line + before if above else "") + text + after + line
            if needs_target and normal(_shown(results[index])) != normal(name):
                return f".. _`{name}`:{document.newline * 2}{written}"
            return written

        document.edit(start, below.end, write)


def _plain(parts: Parts) -> str:
    return " ".join(as_string(parts).split()).replace("<", "‹")  # which would begin a toctree's target


def _shown(parts: Parts) -> str:
    literals = (part for part in parts if isinstance(part, str) or part.raw.startswith("``"))
    return as_string(literals).replace("`", "")

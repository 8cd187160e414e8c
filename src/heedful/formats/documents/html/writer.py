"""Makes a segment of each run, and notes how its translation goes back."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from html import escape, unescape

from heedful.formats.document import Results, TextDocument
from heedful.formats.documents.excerpt import Excerpt
from heedful.formats.documents.html.attributes import collapsed, edit_tag, escaped, identity, looks_like_code, quoted
from heedful.formats.documents.html.runs import Piece, unpaired
from heedful.formats.documents.html.tokens import Token, has_code, masked
from heedful.formats.documents.spacing import on_one_line
from heedful.text.parts import Tag, joined

_SPACE = " \t\r\n\f"


class Writer:
    def __init__(self, document: TextDocument, read_inner: Callable[[TextDocument], None] | None) -> None:
        self.document, self.read_inner = document, read_inner
        # XML knows no &nbsp;, and an excerpt cannot tell whether it is part of XML.
        self.is_xml = bool(re.search(r"<\?xml|<html\s[^<>]*xmlns", document.text))
        self.no_break_space = "&#160;" if self.is_xml or isinstance(document, Excerpt) else "&nbsp;"

    def add(self, run: Sequence[Piece]) -> int | None:
        """Gives the segment's index, if the run has words."""
        document, inner = self.document, self._excerpts(run)
        if not any(piece.has_words for piece in run):
            for piece, excerpt in inner:
                document.edit(piece.start, piece.end, excerpt.render)
            return None
        for piece in unpaired(run) if self.is_xml else ():  # XML breaks if it moves into another element
            piece.role = "break"
        start = run[0].start + len(run[0].shown) - len(run[0].shown.lstrip(_SPACE))
        end = run[-1].end - len(run[-1].shown) + len(run[-1].shown.rstrip(_SPACE))
        parts = joined(self._part(piece, max(start, piece.start), min(end, piece.end)) for piece in run)
        index, keeps_braces = document.segment(parts, start), looks_like_code(" ".join(piece.shown for piece in run))
        text_of = partial(escaped, keeps_braces=keeps_braces, no_break_space=self.no_break_space)

        def write(results: Results) -> str:
            tags = {excerpt.text: excerpt.render(results) for _, excerpt in inner}
            if results[index] == parts and all(raw == written for raw, written in tags.items()):
                return document.text[start:end]
            done = joined(collapsed(part) if isinstance(part, str) else part for part in on_one_line(results[index]))
            return "".join(text_of(part) if isinstance(part, str) else tags.get(part.raw, part.raw) for part in done)

        document.edit(start, end, write)
        return index

    def add_option(self, run: Sequence[Piece], option: Token) -> None:
        """A form submits the text of an option that has no value, so the source's text becomes its value."""
        end = run[-1].end if run else option.end
        if has_code(masked(self.document.text[option.end : end])):
            if any(piece.has_words for piece in run):
                self.document.warn(option.start, "untranslated", "the form submits this option's text, so it was kept")
        elif (index := self.add(run)) is not None:
            parts = self.document.segments[index].parts
            texts = (
                self.document.text[each.start : each.end] for each in run if not each.name and each.role != "aside"
            )
            value = f" value={quoted((collapsed(unescape(''.join(texts))).strip(' '),))}"
            self.document.edit(option.end - 1, option.end - 1, lambda done: "" if done[index] == parts else value)

    def add_framed_page(self, tag: Token) -> None:
        if tag.name != "iframe" or "srcdoc" not in tag.places or has_code(tag.shown) or not self.read_inner:
            return
        start, end = (tag.start + place for place in tag.places["srcdoc"])
        page = Excerpt(self.document, tag.attributes["srcdoc"], lambda _: start)
        self.read_inner(page)

        def write(results: Results) -> str:
            written = page.render(results)
            return self.document.text[start:end] if written == page.text else f'"{escape(written)}"'

        self.document.edit(start, end, write)

    def _part(self, piece: Piece, start: int, end: int) -> str | Tag:
        raw = self.document.text[start:end]
        if piece.role == "text":
            return collapsed(unescape(raw))
        return Tag(raw, piece.role, piece.name if piece.role in ("open", "close") else "")

    def _excerpts(self, run: Sequence[Piece]) -> list[tuple[Piece, Excerpt]]:
        """The pieces that change inside, though to their sentence they are only tags."""
        found = []
        for piece, tag in sorted(((each, each.tag) for each in run if each.tag), key=lambda pair: identity(pair[1])):
            if tag.attributes or piece.direction or piece.is_island:
                excerpt = Excerpt(self.document, self.document.text[piece.start : piece.end], piece.start)
                if piece.is_island and self.read_inner:
                    self.read_inner(excerpt)
                else:
                    edit_tag(excerpt, 0, tag, piece.direction)
                if excerpt.is_edited:
                    found.append((piece, excerpt))
        return found

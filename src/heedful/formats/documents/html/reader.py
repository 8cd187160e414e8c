"""Follows which elements are open, and gathers each run of text and inline elements."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import chain, pairwise

from heedful.core.languages import base_language, is_right_to_left
from heedful.formats.document import DEEPEST, TextDocument
from heedful.formats.documents.html import elements
from heedful.formats.documents.html.attributes import edit_tag
from heedful.formats.documents.html.elements import ASIDES, ATOMS, BLOCKS, ENDED_BY, INLINE, ISLANDS, NEVER, UNSEEN
from heedful.formats.documents.html.runs import Piece, sentences
from heedful.formats.documents.html.tokens import Role, Token, masked, stretches, tokenize
from heedful.formats.documents.html.writer import Writer


class Reader:
    def __init__(
        self, document: TextDocument, ignored: Collection[str] = (), *, sets_direction: bool = False, level: int = 0
    ) -> None:
        """`level` counts the islands and framed pages around this text."""
        self.document, self.ignored, self.level = document, set(ignored), level
        self.sets_direction = sets_direction and bool(document.target)
        self.writer = Writer(document, self._read_inner if level < 2 else None)
        self.open: list[tuple[str, bool]] = [("", True)]  # each element, and whether its text is translated
        self.run: list[Piece] = []
        self.option: Token | None = None  # that holds the run, and has no value
        self.swallowing: tuple[int, Role] | None = None  # the depth of an element that becomes one piece, and its role

    @property
    def is_translating(self) -> bool:
        return self.open[-1][1]

    def read(self, text: str, at: int) -> None:
        """The text stands at `at` in the document. Elements stay open from one call to the next."""
        for token, following in pairwise(chain(tokenize(masked(text), at), [Token("other", 0, "")])):
            if token.kind in ("open", "void"):
                self._end_implied(token.name)
            elif token.kind == "close" and any(name == token.name for name, _ in reversed(self.open)):
                while self.open.pop()[0] != token.name:
                    pass
            if not self._swallows(token):
                self._take(token, following)
            if len(self.open) > DEEPEST:
                raise self.document.too_deep(token.start)
        self._flush()
        self.swallowing = None

    def _read_inner(self, excerpt: TextDocument) -> None:
        Reader(excerpt, self.ignored, level=self.level + 1).read(excerpt.text, 0)

    def _swallows(self, token: Token) -> bool:
        if not self.swallowing:
            return False
        (depth, role), piece = self.swallowing, self.run[-1]
        if len(self.open) >= depth:
            piece.end = token.end
            if token.kind == "open":
                self.open.append((token.name, False))
            return True
        self.swallowing = None
        if token.kind == "close" and token.name == piece.name:
            piece.end, piece.role = token.end, role
            return True
        return False

    def _take(self, token: Token, following: Token) -> None:
        if token.kind in ("open", "void"):
            self._begin(token, following.shown if following.kind == "text" else "")
        elif token.kind == "text" and self.is_translating:
            for start, end, role in stretches(token.shown):
                if role == "break":
                    self._flush()
                else:
                    shown = token.shown[start:end] if role == "text" else ""
                    self.run.append(Piece(token.start + start, token.start + end, role, shown=shown))
        elif token.kind == "comment":
            self.run.append(Piece(token.start, token.end, "aside"))
        elif token.kind == "close" and (token.name in INLINE | ATOMS or elements.may_stand_alone(token.name)):
            start = token.start
            while token.name == "ruby" and self.run and self.run[-1].name in ("rt", "rp"):
                start = self.run.pop().start  # a reading stays behind its word
            self.run.append(Piece(start, token.end, "close", token.name))
        else:
            self._flush()

    def _begin(self, tag: Token, content: str) -> None:
        name, is_icon = tag.name, elements.is_icon(tag.name, tag.attributes, content)
        is_marked_yes = tag.attributes.get("translate", "no").lower() in ("", "yes") and name not in elements.RAW_TEXT
        is_wanted = self._is_wanted(tag)
        translates = is_wanted and not is_icon and (name not in NEVER or is_marked_yes)
        piece = Piece(tag.start, tag.end, "open", name, tag=tag if is_wanted else None, direction=self._direction(tag))
        piece.is_island = name in ISLANDS and translates and not self.level and tag.kind == "open"
        is_inline = name in INLINE | ATOMS | ASIDES or elements.may_stand_alone(name) or piece.is_island
        if name == "br":
            piece.role = "break"
        elif not is_inline and (name not in self.ignored or name in BLOCKS):
            self._flush()
            self._begin_block(piece, translates)
        elif tag.kind == "void":
            piece.role = "atom"
        elif piece.is_island or (self.is_translating and not translates):
            # It is a break until it is closed, since words that moved behind an open one would fall inside it.
            piece.role = "break"
            self.swallowing = len(self.open) + 1, "aside" if is_icon or piece.is_island or name in ASIDES else "atom"
        if is_inline or piece.role != "open":
            self.run.append(piece)
        if tag.kind == "open":
            self.open.append((name, translates))

    def _begin_block(self, piece: Piece, translates: bool) -> None:
        if tag := piece.tag:
            edit_tag(self.document, tag.start, tag, piece.direction)
            self.writer.add_framed_page(tag)
            if tag.name == "option" and tag.kind == "open" and translates and "value" not in tag.attributes:
                self.option = tag

    def _flush(self) -> None:
        run, option, self.run, self.option = self.run, self.option, [], None
        if option:
            self.writer.add_option(run, option)
        elif run:
            for pieces in sentences(run):
                self.writer.add(pieces)

    def _end_implied(self, name: str) -> None:
        for depth in range(len(self.open) - 1, 0, -1):
            if name in ENDED_BY.get(self.open[depth][0], ()):
                del self.open[depth:]
            elif self.open[depth][0] not in INLINE:
                break

    def _is_wanted(self, tag: Token) -> bool:
        """By what the author and the caller say of it, whatever its kind."""
        said, source = tag.attributes.get("translate", "inherit").lower(), self.document.source
        if tag.name in self.ignored or "notranslate" in tag.attributes.get("class", "").split():
            return False
        if said in ("", "yes", "no"):
            return said != "no"
        if tag.language and source and tag.name not in ("html", "body"):
            return self.is_translating and base_language(tag.language) == base_language(source)
        return self.is_translating

    def _direction(self, tag: Token) -> str | None:
        """The `dir` that an element is to get, if any."""
        if not self.sets_direction or tag.name in NEVER:
            return None
        source, said = self.document.source, tag.attributes.get("dir")
        wanted, opposite = ("rtl", "ltr") if is_right_to_left(self.document.target) else ("ltr", "rtl")
        if said is not None:  # where both languages run the same way, it marks something foreign
            turns = not source or is_right_to_left(source) != is_right_to_left(self.document.target)
            return wanted if turns and said.lower() == opposite else None
        if wanted == "ltr" or len(self.open) > 1 or tag.kind != "open" or tag.name in UNSEEN:
            return None
        return wanted if tag.name not in INLINE or tag.start == self._wrapper else None

    @cached_property
    def _wrapper(self) -> int | None:
        """Where the element starts that holds the whole fragment."""
        whole = re.fullmatch(r"(?is)\s*+(<(\w++)(?:(?!</\2>).)*+</\2>)\s*", self.document.text)
        return whole.start(1) if whole else None

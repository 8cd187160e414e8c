"""Puts a translation in so that its tags stay markup, and its text stays text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import compress, pairwise, product
from typing import NamedTuple

from markdown_it.token import Token

from heedful.formats.documents.markdown.blocks import parse_blocks
from heedful.formats.documents.markdown.dialects import URL
from heedful.formats.documents.markdown.inline import SOFT_BREAK, Syntax, tag_name
from heedful.formats.documents.spacing import on_one_line
from heedful.text.parts import Parts, Tag, as_string, joined

_EMPHASES = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "s"}
_HAZARD = "hazard"
_NEW_LINE = Tag("\n", "break")


class _Structure(NamedTuple):
    blocks: list[str]
    marks: Counter[str]
    hazards: int


@dataclass(frozen=True)
class Place:
    """Where a translation goes."""

    source: str
    parts: Parts
    frame: Sequence[str]  # joined by the text, a short document in which it is read as it would be in the whole
    syntax: Syntax

    def fitted(self, parts: Parts) -> Parts | None:
        """With the mildest remedies that keep the structure, if any do."""
        parts = joined(_hashes_escaped(on_one_line(parts)))
        wanted, tried = self._structure(self.source), set[str]()
        has_own_markup = _tags(parts) != _tags(self.parts)  # as a person's translation may
        for chosen in product([False, True], repeat=len(_REMEDIES)):
            fitted = reduce(lambda done, remedy: joined(remedy(done)), compress(_REMEDIES, chosen), parts)
            if (text := as_string(fitted)) in tried:
                continue
            tried.add(text)
            found = self._structure(text)
            if found.blocks != wanted.blocks or found.hazards > wanted.hazards:
                continue
            if _tags(self.syntax.parts(text)) == _tags(fitted) if has_own_markup else found.marks == wanted.marks:
                return fitted
        return None

    def _structure(self, text: str) -> _Structure:
        blocks = parse_blocks(text.join(self.frame), self.syntax.flavour, {})
        inline = (self.syntax.tokens(block.content, as_shown=True) for block in blocks if block.type == "inline")
        marks = Counter(mark for tokens in inline for mark in _marks(tokens))
        hazards = marks.pop(_HAZARD, 0)
        return _Structure([block.type for block in blocks], marks, hazards)


def _tags(parts: Parts) -> Counter[str]:
    """Without what a remedy or a translated attribute changes."""
    raws = (part for part in parts if isinstance(part, Tag) and not re.fullmatch(r"\\.", part.raw))
    names = (_EMPHASES.get(tag.key) or tag_name(tag.raw) or " ".join(tag.raw.split()) for tag in raws)
    return Counter(names)


def _marks(tokens: Sequence[Token]) -> Iterator[str]:
    """All markup, however it is spelt and wrapped."""
    for token in tokens:
        role = token.meta.get("role", "text")
        if token.attrs or token.type == "code_inline":
            yield f"{token.type} {token.attrGet('href') or token.attrGet('src') or token.content.split()}"
        elif token.nesting:
            yield token.tag
        elif token.type == "html_inline":
            yield tag_name(token.content)
        elif "text" in token.meta:
            yield token.meta["key"]
        elif role != "text":
            yield _HAZARD if role == "hazard" else " ".join(token.content.split())
        yield from _marks(token.children or [])


def _hashes_escaped(parts: Parts) -> Iterator[str | Tag]:
    """Python-Markdown's headings need no space behind their marks, and any heading drops those at its end."""
    escaped = Tag("\\#", "atom")
    for before, part, after in zip([_NEW_LINE, *parts], parts, [*parts[1:], None], strict=False):
        if isinstance(part, str) and part.startswith("#") and _ends_line(before):
            yield escaped
            part = part[1:]
        if isinstance(part, str) and after is None and (last := re.search("(?<= )#++$", part)):
            yield from (part[: last.start()], escaped)
            part = last[0][1:]
        yield part


def _ends_line(part: str | Tag) -> bool:
    return isinstance(part, Tag) and part.role == "break" and "\n" in part.raw


def _at_line_starts(pattern: str, guarded: str, parts: Parts, *, of_tags: bool = False) -> Iterator[str | Tag]:
    for before, part in pairwise([_NEW_LINE, *parts]):
        if not _ends_line(before):
            yield part
        elif isinstance(part, str):
            yield re.sub(pattern, guarded, part)
        else:
            yield from (guarded, part) if of_tags else [part]


def _escaped(parts: Parts) -> Iterator[str | Tag]:
    def escape(match: re.Match[str]) -> str:
        # Above dashes, even a bar with a backslash makes a table. And Python-Markdown would show some backslashes.
        return match[0] if match["kept"] else _reference(match) if match[0] in "|<$~" else "\\" + match[0]

    pattern = rf"(?P<kept>{URL}|(?<=[^\W_])_++(?=[^\W_]))|[*\[\]|`_~<$!\\]"
    for part in parts:
        yield re.sub(pattern, escape, part) if isinstance(part, str) else "&#124;" if part.raw == "\\|" else part


def _dialects_escaped(parts: Parts) -> Iterator[str | Tag]:
    """A template's code is read before any backslash is, so only a reference hides it."""
    pattern = r"[{^]|<(?!\s)|(?<![^\W_]):(?=[\w+-])|[+=](?=[+=])|(?<=[+=])[+=]|(?<!\w)@"
    return (re.sub(pattern, _reference, part) if isinstance(part, str) else part for part in parts)


def _reference(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"


def _emphasis_as_html(parts: Parts) -> Iterator[str | Tag]:
    """Stars do not count between a letter and punctuation, nor underscores inside a word."""
    for part in parts:
        if isinstance(part, Tag) and part.key in _EMPHASES:
            yield replace(part, raw=f"<{'/' if part.role == 'close' else ''}{_EMPHASES[part.key]}>")
        else:
            yield part


def _unwrapped(parts: Parts) -> Iterator[str | Tag]:
    """A later line of a code span could be read as part of a block."""
    for part in parts:
        if isinstance(part, Tag) and part.role != "break":
            yield replace(part, raw=SOFT_BREAK.sub(" ", part.raw))
        else:
            yield part


def _spaced(parts: Parts) -> Iterator[str | Tag]:
    """An icon, a formula or a citation is none if it touches a word."""
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        if isinstance(part, Tag) and part.raw.startswith((":", "$", "@", "++", "==")):
            touches_before = part.role != "close" and isinstance(before, str) and before[-1:].isalnum()
            touches_after = part.role != "open" and isinstance(after, str) and after[:1].isalnum()
            yield from (" " if touches_before else "", part, " " if touches_after else "")
        else:
            yield part


_REMEDIES: list[Callable[[Parts], Iterator[str | Tag]]] = [  # the mildest last, so that it is tried first
    _spaced,
    _unwrapped,
    _emphasis_as_html,
    _escaped,
    _dialects_escaped,
    partial(_at_line_starts, r"^(?=\W|import|export|[a-z][.)])", "&#32;", of_tags=True),
    partial(_at_line_starts, r"^( *\d+(?=[.)])| *(?=[-+*#=>~`\[_]))", r"\1\\"),
]

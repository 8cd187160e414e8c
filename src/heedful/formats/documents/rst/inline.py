"""A paragraph as text and tags, and back again."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from heedful.formats.documents.rst.names import SIMPLE_NAME, Names, normal
from heedful.formats.documents.spacing import on_one_line
from heedful.text.parts import Parts, Tag, joined


class _Rule(NamedTuple):
    """Around a group `text` it is a pair of tags, and otherwise an atom."""

    name: str
    pattern: str


def _until(mark: str) -> str:
    return rf"(?!\s)(?:\\.|[^\\{mark}]){{1,2000}}+(?<!\s)"


_ROLE = r":[\w.+-]{1,50}+(?::[\w.+-]{1,50}+)?:"
_LABELLED = r"`(?P<text>(?:\\.|[^\\`<]){1,500}?)\s++<[^`<>]{1,2000}+>`"
# Where several match at one place, the first wins.
_RULES = [
    _Rule("literal", r"``(?!\s)(?:(?!\s``\S).){1,2000}?(?<!\s)``"),
    _Rule("strong", r"\*\*(?P<text>(?![\s*])(?:\\.|[^\\*]|\*(?!\*)){1,2000}+(?<!\s))\*\*"),
    _Rule("emphasis", rf"\*(?P<text>{_until('*')})\*"),
    _Rule("role with a label", rf":(?:external[\w+]*+:)?(?:std:)?(?:ref|doc|term|download|any|pep|rfc):{_LABELLED}"),
    _Rule("term", rf":term:`(?P<text>{_until('`')})`"),
    _Rule("link", rf"{_LABELLED}__?"),
    _Rule("anonymous reference", rf"`(?P<text>{_until('`<')})`__"),
    _Rule("reference", rf"`(?P<text>{_until('`<')})`_"),
    _Rule("role, target or bare link", rf"(?:{_ROLE}|_)?`{_until('`')}`(?:{_ROLE}|__?)?"),
    _Rule("substitution", rf"\|{_until('|')}\|_{{0,2}}"),
    _Rule("footnote", r"\[(?:\*|#?[\w.-]{0,100}+)\]_"),
    _Rule("address", r"[a-z]{2,20}+://[^\s<>\\]*[\w/=]"),
    _Rule("word reference", rf"{SIMPLE_NAME}__?"),
]
# Markup counts only between white space or these marks.
_BEFORE = "-:/'\"<([{‘“‚„«»‹›‐‑–—…¡¿。、，；：！？（「『【"
_AFTER = "-.,:;!?\\/'\")]}>‘’“”«»‹›‐‑–—…。、，；：！？）」』】"
_QUOTES = {"''", '""', "<>", "()", "[]", "{}"}
_PATTERNS = [(rule.name, re.compile(rf"(?:{rule.pattern})(?![^\s{re.escape(_AFTER)}])")) for rule in _RULES]
_START = re.compile(rf"\\.|(?<![^\s{re.escape(_BEFORE)}])(?:[*`|:\[_]|\w(?=[\w.+:-]{{0,200}}?(?:_|://)))")
_LOOKS_LIKE_BLOCK = re.compile(r"[^\w\\\s]|__ |(?:\d++|[A-Za-z]|[ivxlcdm]++|[IVXLCDM]++)[.)](?: |$)")
_HARMLESS_START = re.compile(r"""["'“„‘«»¿¡「$&@%]\s?\w|\((?!\w++\))""")


def parts_of(source: str, names: Names) -> Parts:
    return joined(_cut(re.sub(r"(?<![ \t])[ \t]*+\r?\n[ \t]*+", " ", source), names))


def _cut(source: str, names: Names) -> Iterator[str | Tag]:
    done = place = anonymous = 0
    while start := _START.search(source, place):
        at, place = start.span()
        if start[0][0] == "\\" or (at and source[at - 1] + source[at + 1 : at + 2] in _QUOTES):
            continue
        for name, pattern in _PATTERNS:
            if match := pattern.match(source, at):
                yield _unescaped(source[done:at])
                if name.endswith("reference") and match[0].endswith("__") and (anonymous := anonymous + 1) > 1:
                    yield Tag("", "break")  # they find their targets by their order
                yield from _markup(name, match, names)
                done = place = match.end()
                break
    yield _unescaped(source[done:])


def _markup(name: str, match: re.Match[str], names: Names) -> Parts:
    raw, text = match[0], match.groupdict().get("text")
    if name == "word reference" and normal(raw[:-1]) in names.titles:
        return Tag("`", "open", "`"), raw[:-1], Tag(f" <{raw}>`__", "close", "`")
    is_named_link = name == "link" and not raw.endswith("__")
    if not text or (is_named_link and names.is_used(text)):  # another reference needs this very text
        return (Tag(raw, "aside" if name == "footnote" else "atom"),)
    opening, closing = match.string[match.start() : match.start("text")], match.string[match.end("text") : match.end()]
    # The name that the text was must now be said. And two links that share a text clash, unless they have no name.
    closing = {"term": f" <{text}>`", "reference": f" <{text}_>`__"}.get(
        name, closing + "_" if is_named_link else closing
    )
    return Tag(opening, "open", opening[-1]), _unescaped(text), Tag(closing, "close", opening[-1])


def _unescaped(text: str) -> str:
    return re.sub(r"\\(?: |(.))", r"\1", text)


def written(parts: Parts, names: Names) -> str | None:
    """None if the tags cannot stand as they are placed."""
    parts = on_one_line(joined(_tightened(parts)))
    text = "".join(_pieces(parts))
    if isinstance(next(iter(parts), None), str) and _LOOKS_LIKE_BLOCK.match(text) and not _HARMLESS_START.match(text):
        text = "\\" + text
    text = re.sub(r"(?<=:):$", r"\\:", text)
    return text if text and _tags(parts_of(text, names)) == _tags(parts) else None


def _tags(parts: Parts) -> list[str]:
    """An address is none, since a translation may spell one out."""
    return [part.raw for part in parts if isinstance(part, Tag) and part.raw and not _is_address(part)]


def _is_address(tag: Tag) -> bool:
    return bool(re.match("[a-z]+://", tag.raw))


def _tightened(parts: Parts) -> Iterator[str | Tag]:
    """No space may stand just inside a pair."""
    for before, part, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        is_inside = isinstance(before, Tag) and before.role == "open"
        is_inside |= isinstance(after, Tag) and after.role == "close"
        yield part.strip() if is_inside and isinstance(part, str) else part


def _pieces(parts: Parts) -> Iterator[str]:
    """An escaped space, which shows as nothing, parts markup from a word that it touches."""
    last, is_inside, follows_markup, follows_address = "", False, False, False
    for part in parts:
        if isinstance(part, str):
            piece = re.sub(r"[\\*`|]|_(?![^\W_])" + ("|<" if is_inside else ""), r"\\\g<0>", part)
        elif not (piece := part.raw):
            continue
        begins_markup = isinstance(part, Tag) and part.role != "close"
        touches_before = begins_markup and last.strip() and (last not in _BEFORE or last == ":")
        touches_after = follows_markup and piece[0].strip() and (piece[0] not in _AFTER or re.match(r":\w", piece))
        if follows_address and not re.match(r"""[.,;:!?)\]>"']*+(?:\s|$)""", piece):
            yield " "  # it would take in even an escaped space
        elif touches_before or touches_after:
            yield "\\ "
        yield piece
        follows_address = isinstance(part, Tag) and _is_address(part)
        last = piece[-1]
        is_inside = part.role == "open" if isinstance(part, Tag) else is_inside
        follows_markup = isinstance(part, Tag) and part.role != "open"

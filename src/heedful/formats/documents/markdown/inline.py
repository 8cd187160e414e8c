"""A paragraph's source as text and tags."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.rules_inline import StateInline, link
from markdown_it.token import Token

from heedful.formats.documents.html.elements import VOID
from heedful.formats.documents.markdown.dialects import DIALECTS, Flavour, Inline
from heedful.formats.documents.markdown.script import Script
from heedful.text.parts import Parts, Tag, joined

_LINE_END = re.compile(r"\r?\n[ \t>]*")
SOFT_BREAK = re.compile(r"(?<![ \t])[ \t]*+" + _LINE_END.pattern)
_BEFORE_FOOTNOTE = re.compile(r"\[[^\[\]]++\](?=\[\^)")
_TAG_NAME = re.compile(r"</?([\w$.:-]*)")
_DEEPEST = 10  # each level of brackets is searched again, and costs stack

Rows = list[tuple[str, Inline, re.Pattern[str]]]


@dataclass
class Syntax:
    """How one page's Markdown is read."""

    flavour: Flavour
    references: dict[str, Any] = field(default_factory=dict)

    def tokens(self, text: str, *, as_shown: bool = False) -> list[Token]:
        """To a renderer, the marks inside <code> are marks too."""
        parser = _parser(self.flavour, as_shown)
        return parser.inline.parse(text, parser, {"references": self.references, "scripts": {}, "depth": 0}, [])

    def parts(self, source: str) -> Parts:
        plain = _LINE_END.sub(lambda end: "\n".ljust(len(end[0])), source)  # with no margins, but the same offsets
        parts = joined(_cut(source, self.tokens(plain)))
        return tuple(SOFT_BREAK.sub(" ", part) if isinstance(part, str) else part for part in parts)


@cache
def _parser(flavour: Flavour, as_shown: bool) -> MarkdownIt:
    """Its text tokens hold the source as typed, and its other tokens know where they end."""
    parser = MarkdownIt("commonmark", {"maxNesting": _DEEPEST}).enable("strikethrough").disable("entity")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is shown, so no scheme is unsafe
    rules = parser.inline.ruler
    for name, rule in zip(rules.get_active_rules(), rules.getRules(), strict=True):
        if name not in ("text", "emphasis", "strikethrough"):
            rules.at(name, partial(_noting_end, rule))
    rules.before("link", "link before a footnote", partial(_noting_end, _link_before_footnote))
    rows = [
        (name, row, re.compile(row.pattern))
        for name, row in DIALECTS.items()
        if flavour in row.flavours and not (as_shown and name == "kept element")
    ]
    rules.before("newline", "dialect", partial(_dialect, [each for each in rows if not each[1].is_last_resort]))
    if flavour == "mdx":
        rules.before("autolink", "jsx", _jsx)
    rules.push("last resort", partial(_dialect, [each for each in rows if each[1].is_last_resort]))
    if flavour == "quarto":
        parser.inline.add_terminator_char("(")
    return parser


def _noting_end(rule: Callable[..., bool], state: StateInline, silent: bool) -> bool:
    count = len(state.tokens)
    if (found := rule(state, silent)) and len(state.tokens) > count:
        if state.tokens[-1].markup == "autolink":  # three tokens, of which the text is not as typed
            state.tokens[-3:] = [Token("autolink", "a", 0, state.tokens[-3].attrs)]
        state.tokens[-1].meta["end"] = state.pos
    return found


def _link_before_footnote(state: StateInline, silent: bool) -> bool:
    """CommonMark would take the footnote's mark for the link's label."""
    if not (label := _BEFORE_FOOTNOTE.match(state.src, state.pos, state.posMax)):
        return False
    end, state.posMax = state.posMax, label.end()
    found = link(state, silent)
    state.posMax = end
    return found


def _push(state: StateInline, end: int, role: str, silent: bool) -> Token | None:
    start, state.pos = state.pos, end
    if silent:
        return None
    token = state.push("html_inline" if role == "tag" else "dialect", "", 0)
    token.content, token.meta = state.src[start:end], {"role": role, "end": end}
    return token


def _dialect(rows: Rows, state: StateInline, silent: bool) -> bool:
    for name, row, pattern in rows:
        if match := pattern.match(state.src, state.pos, state.posMax):
            token = _push(state, match.end(), row.role, silent)
            if token and "text" in pattern.groupindex and state.env["depth"] < _DEEPEST:
                inner = {**state.env, "depth": state.env["depth"] + 1}
                token.children = state.md.inline.parse(match["text"], state.md, inner, [])
                token.meta |= {"key": name, "text": [place - match.start() for place in match.span("text")]}
            return True
    return False


def _jsx(state: StateInline, silent: bool) -> bool:
    script = state.env["scripts"].setdefault(state.src, Script(state.src))
    if state.src[state.pos] == "{":
        end, role = script.expression_end(state.pos), "aside" if state.src.startswith("{/*", state.pos) else "atom"
    else:
        end, role = (tag.end if (tag := script.tag(state.pos)) else None), "tag"
    if not end or end > state.posMax:
        return False
    _push(state, end, role, silent)
    return True


def _cut(source: str, tokens: Sequence[Token]) -> list[str | Tag]:
    """The source, cut where its tokens end."""
    parts, done, opened = list[str | Tag](), 0, 0
    for token in tokens:
        length = 1 if token.type == "link_open" else len(token.content or token.markup)
        start, done = done, token.meta.get("end", done + length)
        raw = source[start:done]
        if token.type == "link_open":
            opened = done
            parts.append(Tag(raw, "open", "["))
        elif token.type == "link_close":
            parts.append(_link_end(source[opened:start], raw))
        elif token.meta.get("role") == "attributes" and parts and isinstance(parts[-1], Tag):
            parts[-1] = replace(parts[-1], raw=parts[-1].raw + raw)  # they belong to what stands before them
        else:
            parts += filter(None, _parts_of(token, raw))
    return parts


def _parts_of(token: Token, raw: str) -> Iterator[str | Tag]:
    role = token.meta.get("role", "text")
    if token.type == "image":
        label = raw[2 : 2 + len(token.content)]
        yield from (Tag("![", "open", "["), *_cut(label, token.children or []))
        yield _link_end(label, raw[2 + len(label) :])
    elif "text" in token.meta:
        (start, end), key = token.meta["text"], token.meta["key"]
        yield from (Tag(raw[:start], "open", key), *_cut(raw[start:end], token.children or []))
        yield _link_end(raw[start:end], raw[end:], key) if raw[end:] == "][]" else Tag(raw[end:], "close", key)
    elif token.nesting:
        yield Tag(raw, "open" if token.nesting > 0 else "close", raw)
    elif token.type == "html_inline":
        yield _html_tag(raw)
    elif role not in ("text", "hazard"):
        yield Tag(raw, "aside" if role == "attributes" else role)
    elif token.type == "hardbreak":
        yield Tag(raw, "break")
    elif token.type in ("code_inline", "autolink") or (token.type == "text_special" and token.content != token.markup):
        yield Tag(raw, "atom")
    else:
        yield raw


def tag_name(raw: str) -> str:
    match = _TAG_NAME.match(raw)
    return match[1] if match else ""


def _html_tag(raw: str) -> Tag:
    name = tag_name(raw)
    if name.lower() == "br" or name in block_names:
        return Tag(raw, "break")
    if raw.startswith(("<!", "<?")) or raw.endswith("/>") or name in VOID:
        return Tag(raw, "atom")
    return Tag(raw, "close" if raw.startswith("</") else "open", f"<{name.lower()}>")


def _link_end(label: str, raw: str, key: str = "[") -> Tag:
    """A link by its own text needs that text as a label once it is translated."""
    return Tag(f"][{SOFT_BREAK.sub(' ', label)}]" if raw in ("]", "][]") else raw, "close", key)

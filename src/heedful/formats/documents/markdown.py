"""Markdown. A CommonMark parser finds blocks and markup, and reads each translation again before it is put in."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import compress, pairwise, product
from typing import Any, Literal, NamedTuple

from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.token import Token

from heedful.formats.document import DEEPEST, TextDocument
from heedful.formats.documents import html
from heedful.text.parts import Parts, Tag, as_string, joined


class _Dialect(NamedTuple):
    """Inline syntax that CommonMark lacks. It begins with a line end or with a mark at which the parser stops."""

    role: Literal["open", "close", "atom", "aside", "break", "text"]
    pattern: str
    before: str = "newline"  # the first of the parser's rules that it outranks


_LABEL = r"\[[^\[\]]*+\]"
_URL = r"(?:(?<=http)|(?<=https))://(?:\\\S|[^\s<>()\[\]*`])+"
_DIALECTS = {
    "alert": _Dialect("break", r"(?:^|\n *)\[![A-Z]+\](?:[ \t]*\n *)?"),
    "admonition": _Dialect("break", r"(?:(?:^|\n *)(?::::|!!!|\?\?\?).*)+(?:\n *)?"),
    "footnote": _Dialect("break", r"(?:^|\n *)\[\^[^\[\]\s]+\]:(?:[ \t]*\n *)?"),
    "footnote mark": _Dialect("aside", r"\[\^[^\[\]\s]+\]:?"),
    "task": _Dialect("aside", r"^\[[ xX]\](?= )"),
    "anchor": _Dialect("aside", r"\{#[\w-]+\}"),
    "formula": _Dialect("atom", r"\$\$[\s\S]{1,5000}?\$\$|\$[^\s$`](?:[^$`\n]{0,300}[^\s$`])?\$(?!\d)"),
    "kept element": _Dialect(
        "atom",
        r"<(code|kbd|samp|var|su[bp]|\w++(?=[^<>]*(?:translate=.?no|notranslate)))\b[^<>]*>[\s\S]{0,2000}?</\1>",
    ),
    "address": _Dialect("text", _URL),  # whose underscores are no emphasis
    "link defined elsewhere": _Dialect("open", rf"!?\[(?=[^\[\]]*+\]{_LABEL}(?!\())", before="autolink"),
    "its label": _Dialect("close", rf"\]{_LABEL}(?!\()", before="autolink"),
}
_EMPHASES = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "s"}
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\r?\n(?:.*\n)*?(?:\1|\.\.\.)[ \t]*\r?$", re.MULTILINE)
_MARGIN = re.compile(r"(?:[ \t>]|(?:[-+*]|\d{1,9}[.)])(?=\s)){0,400}")
_LINE_END = re.compile(r"\r?\n[ \t>]*")
_SOFT_BREAK = re.compile(r"(?<![ \t])[ \t]*+" + _LINE_END.pattern)
_CELL = re.compile(r"(?:[^|\n]|(?<=\\)\|)+")


def _parser(nesting: int) -> MarkdownIt:
    """Its text tokens hold the source as typed, and its other inline tokens know where they end."""

    def noting_end(rule: Callable[..., bool], state: rules_inline.StateInline, silent: bool) -> bool:
        count = len(state.tokens)
        if (found := rule(state, silent)) and len(state.tokens) > count:
            if state.tokens[-1].markup == "autolink":  # three tokens, of which the text is not as typed
                state.tokens[-3:] = [Token("autolink", "a", 0, state.tokens[-3].attrs)]
            state.tokens[-1].meta["end"] = state.pos
        return found

    def dialect(role: str, pattern: re.Pattern[str], state: rules_inline.StateInline, silent: bool) -> bool:
        if match := pattern.match(state.src, state.pos, state.posMax):
            state.pos = match.end()
            if not silent:
                state.push("dialect", "", 0).meta.update(role=role, end=state.pos)
        return bool(match)

    def definition(state: rules_block.StateBlock, line: int, end: int, silent: bool) -> bool:
        is_footnote = state.src.startswith("[^", state.bMarks[line] + state.tShift[line])
        return not is_footnote and rules_block.reference(state, line, end, silent)

    parser = MarkdownIt("commonmark", {"maxNesting": nesting, "inline_definitions": True})
    parser.enable(["table", "strikethrough"]).disable(["inline", "entity"])
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is shown, so no scheme is unsafe
    parser.block.ruler.at("reference", definition)
    rules = parser.inline.ruler
    for name, rule in zip(rules.get_active_rules(), rules.getRules(), strict=True):
        if name not in ("text", "emphasis", "strikethrough"):
            rules.at(name, partial(noting_end, rule))
    for name, row in _DIALECTS.items():
        rules.before(row.before, name, partial(dialect, row.role, re.compile(row.pattern)))
    parser.inline.add_terminator_char("?")
    return parser


_BLOCKS, _INLINE = _parser(DEEPEST), _parser(20)  # each level of brackets is searched again, and costs stack
_AS_SHOWN = _parser(20).disable("kept element")  # to a renderer, the marks inside <code> are marks too


def find_segments(document: TextDocument) -> None:
    text, starts = document.text, [*document.line_starts, *[len(document.text)] * 3]
    if deep := re.search(rf"^(?: *>| *[-*+] ){{{DEEPEST // 4}}}", text, re.MULTILINE):
        raise document.too_deep(deep.start())
    front = _FRONT_MATTER.match(text)
    body = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    definitions: dict[str, Any] = {}
    raw_html, containers = html.Reader(document), list[int]()  # where each open one began

    def add(first: int, last: int, *frame: str) -> None:
        parts = _inline(text[first:last], definitions)
        document.in_place(
            parts, first, last, _Place(text[first:last], frame, definitions, partial(document.warn, first)).written
        )

    tokens = _blocks(body, definitions)
    for index, token in enumerate(tokens):
        if token.type in ("list_item_close", "blockquote_close"):
            containers.pop()
        if not token.map:
            continue
        start, end = starts[token.map[0]], starts[token.map[1]]
        if token.level >= DEEPEST - 2:
            raise document.too_deep(start)
        if token.type in ("list_item_open", "blockquote_open"):
            containers.append(start)
        elif token.type == "html_block" and not re.search(r"^[ \t]*>", text[start:end], re.MULTILINE):
            if _blocks(token.content.lstrip().partition("\n")[0] + " a", {})[0].type != "html_block":
                raw_html.read(start, start := starts[token.map[0] + 1])  # a tag that needs its line to itself
            raw_html.read(start, end)
        elif not raw_html.is_translating:
            continue
        elif token.type == "tr_open":
            start += len(_margin(text, start))
            for cell in _CELL.finditer(text, start, end):
                first = cell.end() - len(cell[0].lstrip())
                frame = ["|", "|\n|-|\n", "|"] if first == start else ["|", "|\n|-|"]  # with no bar, it begins a line
                add(first, first + len(cell[0].strip()), *frame)
        elif token.type == "inline" and token.content and tokens[index - 1].tag not in ("th", "td"):
            lines = [line.strip() for line in token.content.split("\n")]
            below = token.map[0] + len(lines)
            first = text.rfind(lines[0], start, starts[token.map[0] + 1])
            last = text.rfind(lines[-1], starts[below - 1], starts[below])
            if min(first, last) >= 0:
                above = tokens[index - 2]  # a definition could take the line below it for its title
                top = starts[above.map[0]] if above.type == "definition" and above.map and index > 1 else start
                opening = "".join(_opening(text, line) for line in containers if line < top)
                last += len(lines[-1])
                add(first, last, opening + text[top:first], text[last : starts[below + 2]])


def _margin(text: str, start: int) -> str:
    """The marks of the quotations and list items that a line begins with."""
    match = _MARGIN.match(text, start)
    return match[0] if match else ""


def _opening(text: str, start: int) -> str:
    """A line that opens the same quotations and list items, and holds only an empty heading."""
    margin = _margin(text, start)
    return f"{margin} #\n" if margin[-1:].strip() else f"{margin}#\n"


def _blocks(text: str, definitions: dict[str, Any]) -> list[Token]:
    return _BLOCKS.parse(re.sub(r"\r(?!\n)", " ", text), definitions)


def _inline(source: str, definitions: dict[str, Any]) -> Parts:
    plain = _LINE_END.sub(lambda end: "\n".ljust(len(end[0])), source)  # with no margins, but the same offsets
    parts = joined(_cut(source, _INLINE.inline.parse(plain, _INLINE, definitions, [])))
    return tuple(_SOFT_BREAK.sub(" ", part) if isinstance(part, str) else part for part in parts)


def _cut(source: str, tokens: Sequence[Token]) -> Iterator[str | Tag]:
    """The source, cut where its tokens end."""
    done = opened = 0
    for token in tokens:
        length = 1 if token.type == "link_open" else len(token.content or token.markup)
        start, done = done, token.meta.get("end", done + length)
        raw = source[start:done]
        if token.type == "link_open":
            opened = done
            yield Tag(raw, "open", "[")
        elif token.type == "link_close":
            yield _link_end(source[opened:start], raw)
        elif token.type == "image":
            label = raw[2 : 2 + len(token.content)]
            yield Tag("![", "open", "[")
            yield from _cut(label, token.children or [])
            yield _link_end(label, raw[2 + len(label) :])
        elif token.nesting:
            yield Tag(raw, "open" if token.nesting > 0 else "close", raw)
        elif (role := token.meta.get("role", "text")) != "text":
            yield Tag(raw, role, "[" if role == "open" or raw[0] == "]" else "")
        elif token.type == "hardbreak":
            yield Tag(raw, "break")
        elif token.type in ("code_inline", "autolink") or _is_escape_or_comment(token):
            yield Tag(raw, "atom")
        else:
            yield raw


def _is_escape_or_comment(token: Token) -> bool:
    if token.type == "html_inline":
        return token.content.startswith(("<!", "<?"))
    return token.type == "text_special" and token.content != token.markup


def _link_end(label: str, raw: str) -> Tag:
    """A link by its own text needs that text as a label once it is translated."""
    return Tag(f"][{label}]" if raw in ("]", "][]") else raw, "close", "[")


@dataclass(frozen=True)
class _Place:
    """Where a translation goes."""

    source: str
    frame: Sequence[str]  # joined by the text, a short document in which it is read as it would be in the whole
    definitions: dict[str, Any]
    warn: Callable[[str, str], None]

    def written(self, parts: Parts) -> str:
        """With the mildest remedies that keep the structure. If none do, the source stays."""
        structure, tried = self._structure(self.source), set[str]()
        for chosen in product([False, True], repeat=len(_REMEDIES)):
            text = as_string(reduce(lambda done, remedy: joined(remedy(done)), compress(_REMEDIES, chosen), parts))
            if text not in tried and self._structure(text) == structure:
                return text
            tried.add(text)
        self.warn("untranslated", "its translation would have broken the Markdown, so the source was kept")
        return self.source

    def _structure(self, text: str) -> tuple[list[str], Counter[str]]:
        blocks = _blocks(text.join(self.frame), {})
        texts = (block.content for block in blocks if block.type == "inline")
        inline = (_AS_SHOWN.inline.parse(each, _AS_SHOWN, self.definitions, []) for each in texts)
        return [block.type for block in blocks], Counter(mark for tokens in inline for mark in _marks(tokens))


def _marks(tokens: Sequence[Token]) -> Iterator[str]:
    """Links, code and emphasis, however they are spelt and wrapped."""
    for token in tokens:
        if token.attrs or token.type == "code_inline":
            yield f"{token.type} {token.attrGet('href') or token.attrGet('src') or token.content.split()}"
            yield from _marks(token.children or [])
        elif token.nesting > 0:
            yield token.tag
        elif token.type == "html_inline" and token.content[1:-1] in _EMPHASES.values():
            yield token.content[1:-1]


def _at_line_starts(pattern: str, guarded: str, parts: Parts) -> Iterator[str | Tag]:
    for before, part in pairwise([Tag("", "break"), *parts]):
        if isinstance(before, str) or before.role != "break":
            yield part
        elif isinstance(part, str):
            yield re.sub(pattern, guarded, part)
        else:
            yield replace(part, raw=re.sub(pattern, guarded, part.raw)) if part.raw[0] == "<" else part


def _escaped(parts: Parts) -> Iterator[str | Tag]:
    def escape(match: re.Match[str]) -> str:
        # Above dashes, even a bar with a backslash makes a table.
        return match[0] if match["kept"] else "&#124;" if match[0] == "|" else "\\" + match[0]

    pattern = rf"(?P<kept>{_URL}|</?[A-Za-z][^<>`|]*+>|(?<=[^\W_])_++(?=[^\W_]))|[*\[\]|`_~<$!\\]"
    for part in parts:
        yield re.sub(pattern, escape, part) if isinstance(part, str) else "&#124;" if part.raw == "\\|" else part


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
            yield replace(part, raw=_SOFT_BREAK.sub(" ", part.raw))
        else:
            yield part


_REMEDIES: list[Callable[[Parts], Iterator[str | Tag]]] = [  # the mildest last, so that it is tried first
    _unwrapped,
    _emphasis_as_html,
    _escaped,
    partial(_at_line_starts, r"^(?=\W)", "&#32;"),  # for a tag, which must stay one
    partial(_at_line_starts, r"^( *\d+(?=[.)])| *(?=[-+*#=>~`\[_]))", r"\1\\"),
]

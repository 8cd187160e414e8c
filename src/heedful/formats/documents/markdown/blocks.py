"""CommonMark's parser of blocks, taught the dialects. Its offsets are the document's own."""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from heedful.formats.document import DEEPEST
from heedful.formats.documents.markdown.dialects import BLOCK_DIALECTS, Block, Flavour
from heedful.formats.documents.markdown.script import Script

Rule = Callable[[StateBlock, int, int, bool], bool]

DEEPEST_BLOCKS = DEEPEST // 4  # a list takes two of the parser's levels, and a level several frames of the stack
_INTERRUPTS: Any = {"alt": ["paragraph", "reference", "blockquote"]}
_MODULE = re.compile(r"(?:import|export)[ {*]")
_SURELY_MODULE = re.compile(  # in a .md file, where a sentence may begin with these words
    r"""import (?:[\w${},*\s]{1,500}? from )?['"][^\s'"]++['"];? *+$"""
    r"|export (?:const \w++ ?=|function \w++\(|default (?:function|\())",
    re.MULTILINE,
)
_CODE_ELEMENTS = {"pre", "code", "script", "style", "svg", "math", "textarea", "CodeBlock", "Code", "Mermaid"}
_SPACES = re.compile(r"[ \t]*+")


def parse_blocks(text: str, flavour: Flavour, references: dict[str, Any]) -> list[Token]:
    """Link definitions are added to `references`."""
    parser, text = _parser(flavour), text.replace("\r", " ")
    return parser.block.parse(text, parser, {"references": references, "script": Script(text)}, []) or []


@cache
def _parser(flavour: Flavour) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 2 * DEEPEST_BLOCKS + 2, "inline_definitions": True}).enable(
        "table"
    )
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # nothing is shown, so no scheme is unsafe
    rules, rows = parser.block.ruler, [row for row in BLOCK_DIALECTS.values() if flavour in row.flavours]
    compiled = [(row, re.compile(row.pattern, re.MULTILINE)) for row in rows]
    rules.before("table", "dialect", partial(_dialect, compiled), _INTERRUPTS)
    rules.before("table", "module", partial(_module, _MODULE if flavour == "mdx" else _SURELY_MODULE))
    if flavour == "mdx":
        parser.disable(["code", "html_block"])
        rules.before("table", "jsx", _jsx, _INTERRUPTS)
        rules.at("lheading", partial(_ended_at_any_indent, rules_block.lheading))
        rules.at("paragraph", partial(_ended_at_any_indent, rules_block.paragraph))
    return parser


def _start(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def _push(state: StateBlock, kind: str, line: int, end: int, **meta: Any) -> None:
    """A token for the lines as far as the offset `end`."""
    state.line = line + 1
    while state.line < state.lineMax and state.eMarks[state.line - 1] < end - 1:
        state.line += 1
    token = state.push(kind, "", 1 if kind == "container_open" else 0)
    token.map, token.meta = [line, state.line], meta


def _dialect(rows: list[tuple[Block, re.Pattern[str]]], state: StateBlock, line: int, end: int, silent: bool) -> bool:
    if state.is_code_block(line):
        return False
    start = _start(state, line)
    for row, pattern in rows:
        if (row.interrupts or not silent) and (match := pattern.match(state.src, start)):
            if not silent:
                _push_dialect(row, match, state, line, end)
            return True
    return False


def _push_dialect(row: Block, match: re.Match[str], state: StateBlock, line: int, end: int) -> None:
    is_container = row.kind in ("indented", "marker", "fenced")
    opening = {"indented": "!!! note\n", "marker": ": #\n"}.get(row.kind)  # opens the same, and holds no text
    kind = "container_open" if is_container else f"dialect_{row.kind}"
    _push(state, kind, line, match.end(), span=match.span(), has_labels=row.has_labels, opening=opening)
    if title := match.groupdict().get("title"):
        token = state.push("inline", "title", 0)
        token.map, token.content, token.meta = [line, line + 1], title, {"span": match.span("title")}
    if row.kind == "fenced":
        _fenced_body(state, match["fence"], end)
    elif is_container:
        _indented_body(state, line, end, match.end() if row.kind == "marker" else None)
    if is_container:
        state.push("container_close", "", -1)


def _body(state: StateBlock, first: int, stop: int) -> None:
    line_max, state.lineMax, state.line = state.lineMax, stop, first
    state.md.block.tokenize(state, first, stop)
    state.lineMax = line_max


def _fenced_body(state: StateBlock, fence: str, end: int) -> None:
    def closes(line: int) -> bool:
        text = state.src[_start(state, line) : state.eMarks[line]].rstrip()
        return text.startswith(fence) and not text.strip("`")

    stop = next(filter(closes, range(state.line, end)), end)
    _body(state, state.line, stop)
    state.line = max(state.line, min(stop + 1, end))


def _indented_body(state: StateBlock, line: int, end: int, behind_marker: int | None) -> None:
    before = state.blkIndent, state.bMarks[line], state.tShift[line], state.sCount[line]
    state.blkIndent = indent = state.sCount[line] + 4
    if behind_marker:
        state.bMarks[line], state.tShift[line], state.sCount[line], state.line = behind_marker, 0, indent, line
        state.md.block.tokenize(state, line, end)
    else:  # where no line goes on lazily
        outside = (each for each in range(line + 1, end) if state.sCount[each] < indent and not state.isEmpty(each))
        _body(state, line + 1, next(outside, end))
    state.blkIndent, state.bMarks[line], state.tShift[line], state.sCount[line] = before


def _module(pattern: re.Pattern[str], state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    if state.level or state.tShift[line] or not pattern.match(state.src, state.bMarks[line]):
        return False
    _push(state, "module", line, state.env["script"].statement_end(state.bMarks[line]))
    return True


def _jsx(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """Lines that hold only tags and expressions."""
    script, text, place, tags = state.env["script"], state.src, _start(state, line), []
    while place < len(text) and text[place] != "\n":
        if text[place] == "{":
            end = script.expression_end(place)
        elif tag := script.tag(place):
            raw, end = text[place : tag.end], tag.end
            is_kept = tag.name in _CODE_ELEMENTS or 'translate="no"' in raw or "notranslate" in raw
            if is_kept and raw[1] != "/" and raw[-2] != "/":
                end = script.element_end(tag)
            elif not is_kept:
                tags.append((place, tag.end))
        else:
            return False
        if not end or not (spaces := _SPACES.match(text, end)):
            return False
        place = spaces.end()
    if not silent:
        _push(state, "jsx", line, place, tags=tags)
    return True


def _ended_at_any_indent(rule: Rule, state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """MDX has no indented code, so a deeply indented tag or fence ends a paragraph too."""
    stop, line_max, parent = line + 1, state.lineMax, state.parentType
    enders, state.parentType = state.md.block.ruler.getRules("paragraph"), "paragraph"
    while stop < line_max and not state.isEmpty(stop):
        if state.sCount[stop] >= 0 and any(ends(state, stop, line_max, True) for ends in enders):
            break
        stop += 1
    state.lineMax, state.parentType = stop, parent
    found = rule(state, line, min(stop + 1, end), silent)
    state.lineMax = line_max
    return found

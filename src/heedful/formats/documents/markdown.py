"""Markdown. A CommonMark parser finds the blocks; inline markup is cut out of the source, so that it stays as typed."""

import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.common.utils import normalizeReference

from heedful.formats.document import DEEPEST, TextDocument
from heedful.formats.documents import html
from heedful.text.parts import Parts, Tag, as_string, joined

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\r?\n(?:.*\n)*?(?:\1|\.\.\.)[ \t]*\r?$", re.MULTILINE)
_TARGET = r"""\(\s*(?:[^()\s]|\([^()\s]*\))*+(?:\s+(?:"[^"]*"|'[^']*'))?\s*\)|\(<[^<>]*>[^()]*\)"""
_SOFT_BREAK = r"[ \t]*\r?\n[ \t>]*"
_INLINE = re.compile(
    "|".join(
        [
            # Besides hard breaks: alerts, admonitions, containers and footnotes, which all depend on their lines.
            r"(?P<hard>(?: {2,}|\\)\r?\n[ \t>]*"
            r"|(?:^|\r?\n[ \t>]*)(?:\[![A-Z]+\]|(?::::|!!!|\?\?\?)[^\r\n]*|\[\^[^\]\s]+\]:)"
            r"(?:[ \t]*\r?\n[ \t>]*)?)",
            rf"(?P<soft>{_SOFT_BREAK})",
            r"(?P<atom>(?P<ticks>`++)[\s\S]{1,2000}?(?<!`)(?P=ticks)(?!`)|<\w[\w+.-]*[:@][^\s<>]*>|<!--[\s\S]{0,2000}?-->"
            r"|<(?P<code>code|kbd|samp|var|su[bp]|\w+(?=[^<>]*(?:translate=.?no|notranslate)))\b[^<>]*>"
            r"[\s\S]{0,2000}?</(?P=code)>|\$\$[\s\S]{1,5000}?\$\$"
            r"|\\[^\w\s]|\\_|\$[^\s$](?:[^$\n]{0,300}[^\s$])?\$(?!\d))",
            r"(?P<aside>\[\^[^\]\s]+\]:?|^\[[ xX]\](?= )|\{#[\w-]+\})",
            r"(?P<plain>https?://[^\s<>()\]*]+|</?[A-Za-z][^<>]{0,500}>)",  # whose underscores are no emphasis
            r"(?P<open>!?\[)",
            rf"(?P<close>\](?:{_TARGET}|\[[^\[\]]*\])?)",
            r"(?P<run>\*+|_+|~~)",
        ]
    )
)
_OPENS_BLOCK = re.compile(  # "1. Mai" is no list
    r"( *\d+(?=[.)])| *)(?:(?:(?<=\d)[.)]|[+*]|#{1,6}|=+|-+)(?!\S)|>|~~~|```|\[[^\]]*\]:"
    rf"|</?(?:{'|'.join(block_names)})\b)"
)
_DASHES_BELOW = re.compile(r"[^\n]*\n[ \t>|:]*+-[-|:\t\r ]*+$", re.MULTILINE)
_CELL = re.compile(r"(?:[^|\\\r\n]|\\.)+")


def find_segments(document: TextDocument) -> None:
    text, starts = document.text, [*document.line_starts, len(document.text)]
    if deep := re.search(rf"^(?: *>| *[-*+] ){{{DEEPEST // 4}}}", text, re.MULTILINE):
        raise document.too_deep(deep.start())
    front = _FRONT_MATTER.match(text)
    body = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    environment: dict[str, Any] = {}
    parser = MarkdownIt("commonmark", {"maxNesting": DEEPEST}).enable("table").disable("inline")
    in_table, raw_html = False, html.Reader(document)
    for token in parser.parse(re.sub(r"\r(?!\n)", " ", body), environment):
        in_table = (in_table or token.type == "table_open") and token.type != "table_close"
        if not token.map:
            continue
        if token.level >= DEEPEST - 2:
            raise document.too_deep(starts[token.map[0]])
        start, end = (starts[min(line, len(starts) - 1)] for line in token.map)
        spans = []
        if token.type == "html_block" and not re.search(r"^[ \t]*>", text[start:end], re.MULTILINE):
            raw_html.read(start, end)
        elif not raw_html.is_translating:
            continue
        elif token.type == "tr_open":
            margin = len(text[start:end]) - len(text[start:end].lstrip(" \t>"))
            cells = _CELL.finditer(text, start + margin, end)
            spans = [(c.end() - len(c[0].lstrip()), c.start() + len(c[0].rstrip())) for c in cells if c[0].strip()]
        elif token.type == "inline" and not in_table and token.content:
            lines = token.content.split("\n")
            last_line = starts[token.map[0] + len(lines) - 1]
            first = text.rfind(lines[0].strip(), start, starts[token.map[0] + 1])
            last = text.rfind(lines[-1].strip(), last_line, starts[token.map[0] + len(lines)])
            spans = [(first, last + len(lines[-1].strip()))] * (min(first, last) >= 0)
        for first, last in spans:
            parts = joined(_inline(text[first:last], environment.get("references", {})))
            is_underlined = not in_table and bool(_DASHES_BELOW.match(text, last))
            document.in_place(parts, first, last, partial(_written, source=parts, is_underlined=is_underlined))


def _inline(text: str, references: Collection[str]) -> Iterator[str | Tag]:
    parts, brackets, runs, done = list[str | Tag](), list[tuple[int, int]](), list[tuple[int, str]](), 0
    for match in _INLINE.finditer(text):
        parts.append(text[done : match.start()])
        kind, raw, done = match.lastgroup, match[0], match.end()
        part: str | Tag = re.sub(_SOFT_BREAK, " ", raw)  # which may lie in a tag, or in what is no link after all
        if kind in ("hard", "atom", "aside"):
            part = Tag(raw, "break" if kind == "hard" else "atom" if kind == "atom" else "close")
        elif kind == "open":
            brackets.append((len(parts), match.end()))
        elif kind == "close" and brackets:
            index, opened = brackets.pop()
            label = text[opened : match.start()]
            is_shortcut = raw in ("]", "][]") and normalizeReference(label) in references
            if is_shortcut or raw != "]":  # a link by its own text needs that text as a label once it is translated
                parts[index], part = (
                    Tag(str(parts[index]), "open", "["),
                    Tag(f"][{label}]" if is_shortcut else raw, "close", "["),
                )
        elif kind == "run":
            before, after = text[match.start() - 1 : match.start()] or " ", text[done : done + 1] or " "
            if raw[0] == "_" and before.isalnum() and after.isalnum():
                pass
            elif not before.isspace() and any(run == raw for _, run in runs):
                while (opening := runs.pop())[1] != raw:
                    pass
                parts[opening[0]], part = Tag(raw, "open", raw), Tag(raw, "close", raw)
            elif not after.isspace():
                runs.append((len(parts), raw))
        parts.append(part)
    yield from [*parts, text[done:]]


def _written(parts: Parts, source: Parts, is_underlined: bool) -> str:
    """A character that could be markup is escaped if the model brought it in, or moved it to a line's start."""
    own = "".join(part for part in source if isinstance(part, str))
    new = {ord(mark): f"\\{mark}" for mark in "*[]|`" if mark not in own}
    pieces = [part.translate(new) if isinstance(part, str) else part.raw for part in parts]
    harmless = {opening[0] for _, opening in _openings(source) if "[" not in opening[0]}
    for index, opening in _openings(parts):
        if opening[0] not in harmless and not pieces[index].startswith("\\", opening.end(1)):
            guard = "&#32;" if "<" in opening[0] else "\\"  # a tag must stay one
            pieces[index] = opening[1] + guard + pieces[index][opening.end(1) :]
    for index, part in enumerate(parts if is_underlined else ()):  # above dashes, even an escaped bar makes a table
        if isinstance(part, str) or part.raw == "\\|":
            pieces[index] = re.sub(r"\\?\|", "&#124;", pieces[index])
    return "".join(pieces)


def _openings(parts: Parts) -> Iterator[tuple[int, re.Match[str]]]:
    """Text at the start of a line that looks like the start of a block."""
    for index, (before, part) in enumerate(pairwise([Tag("", "break"), *parts])):
        starts_line = isinstance(before, Tag) and before.role == "break"
        if (
            starts_line
            and isinstance(part, str)
            and (opening := _OPENS_BLOCK.match(as_string(parts[index : index + 20])))
        ):
            yield index, opening

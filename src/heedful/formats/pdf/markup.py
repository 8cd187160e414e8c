"""Blocks as plain text, Markdown or HTML."""

import re
from collections.abc import Callable, Iterator, Sequence
from html import escape
from itertools import groupby
from typing import NamedTuple

from heedful.core.languages import is_right_to_left
from heedful.formats.pdf.blocks import Block
from heedful.text.parts import Parts

_ELEMENTS = {"bold": "b", "italic": "i", "code": "code"}
_STYLE = "body{max-width:45em;margin:2em auto;padding:0 1em;line-height:1.5}table{border-collapse:collapse}td{border:1px solid #bbb;padding:.2em .5em}"  # noqa: E501
_MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]<|~$]|(?<!\w)_|_(?!\w)|&(?=#?\w+;)|^[#>+=-]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


class Run(NamedTuple):
    text: str
    style: str


def runs_of(parts: Parts) -> list[Run]:
    runs, style = list[Run](), ""
    for part in parts:
        if isinstance(part, str):
            runs.append(Run(part, style))
        elif part.role == "atom":
            runs.append(Run(part.raw, "code"))
        else:
            style = part.raw if part.role == "open" else ""
    return [Run("".join(run.text for run in same), style) for style, same in groupby(runs, lambda run: run.style)]


def _text(parts: Parts) -> str:
    return "".join(run.text for run in runs_of(parts))


def _labelled(block: Block, text: str) -> str:
    return f"{block.label} {text}" if block.label else text


def _spaced(blocks: Sequence[Block], write: Callable[[Block], str]) -> str:
    """Only the items of a list have no blank line between them."""
    runs = groupby(blocks, lambda block: block.kind == "item")
    return "\n\n".join(("\n" if are_items else "\n\n").join(map(write, run)) for are_items, run in runs) + "\n"


def plain(blocks: Sequence[Block], language: str) -> str:
    def write(block: Block) -> str:
        if block.kind == "item":
            return f"{'  ' * (block.level - 1)}{block.label or '•'} {_text(block.parts)}"
        return _labelled(block, "\n".join("\t".join(_text(cell.parts) for cell in row) for row in block.rows))

    return _spaced(blocks, write)


def markdown(blocks: Sequence[Block], language: str) -> str:
    def write(block: Block) -> str:
        if block.kind == "code":
            fence = _fence(code := _text(block.parts), 3)
            return f"{fence}\n{code}\n{fence}"
        if block.kind == "table":
            rows = [[_in_markdown(cell.parts, in_table=True) for cell in row] for row in block.rows]
            return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])
        text = _in_markdown(block.parts)
        if block.kind == "item":
            marker = block.label if block.label[:1].isdigit() else f"- {_escaped(block.label)}".rstrip()
            return f"{'    ' * (block.level - 1)}{marker} {text}"
        return f"{'#' * block.level} {_labelled(block, text)}" if block.kind == "heading" else text

    return _spaced(blocks, write)


def _fence(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def _escaped(text: str) -> str:
    return _MARKDOWN_SIGNS.sub(r"\\\g<0>", text)


def _in_markdown(parts: Parts, *, in_table: bool = False) -> str:
    pieces = []
    for text, style in runs_of(parts):
        if style == "code":
            fence, space = _fence(text, 1), " " if "`" in text else ""
            pieces.append(fence + space + (text.replace("|", "\\|") if in_table else text) + space + fence)
        elif style and (core := text.strip()):
            stars = "**" if style == "bold" else "*"
            pieces.append(text.replace(core, stars + _escaped(core) + stars, 1))
        else:
            pieces.append(_escaped(text))
    return "".join(pieces)


def html(blocks: Sequence[Block], language: str) -> str:
    title = next((_text(block.parts) for block in blocks if block.kind == "heading"), "")
    direction = ' dir="rtl"' if language and is_right_to_left(language) else ""
    head = f'<meta charset="utf-8">\n<title>{escape(title)}</title>\n<style>{_STYLE}</style>'
    lines = [f'<!DOCTYPE html>\n<html lang="{escape(language)}"{direction}>\n<head>\n{head}\n</head>\n<body>']
    for are_items, run in groupby(blocks, lambda block: block.kind == "item"):
        alike = list(run)
        lines += _html_list(alike) if are_items else map(_html_block, alike)
    return "\n".join([*lines, "</body>\n</html>\n"])


def _in_html(parts: Parts) -> str:
    runs = ((escape(text, quote=False), _ELEMENTS.get(style)) for text, style in runs_of(parts))
    return "".join(f"<{name}>{text}</{name}>" if name else text for text, name in runs)


def _html_block(block: Block) -> str:
    if block.kind == "table":
        rows = ("".join(f"<td>{_in_html(cell.parts)}</td>" for cell in row) for row in block.rows)
        return "\n".join(["<table>", *(f"<tr>{row}</tr>" for row in rows), "</table>"])
    name = {"heading": f"h{block.level}", "code": "pre"}.get(block.kind, "p")
    return f"<{name}>{_labelled(block, _in_html(block.parts))}</{name}>"


def _html_list(items: Sequence[Block]) -> Iterator[str]:
    """An item keeps its own label, since the text may refer to it."""
    opened: list[str] = []
    for item in items:
        while len(opened) > item.level:
            yield f"</li></{opened.pop()}>"
        if len(opened) < item.level:
            opened.append("ol" if item.label else "ul")
            yield f"<{opened[-1]}>"
        else:
            yield "</li>"
        label = f"'{item.label} '" if item.label else "disc"
        yield f'<li style="list-style-type: {label}">{_in_html(item.parts)}'
    yield from (f"</li></{name}>" for name in reversed(opened))


WRITERS = {".txt": plain, ".md": markdown, ".html": html}

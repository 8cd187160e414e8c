"""Plain text in wrapped paragraphs."""

import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import partial

from heedful.formats.document import TextDocument
from heedful.text.parts import Parts, as_string

_LINE = re.compile(
    r"^(?P<margin>[ \t>]*)(?P<bullet>(?:[-*•+]|\d{1,3}[.)])[ \t]+)?(?P<text>\S(?:[^\n]*\S)?)?[^\n]*$", re.M
)
_LAID_OUT = re.compile(r"\t|\S {3,}\S| = |[;{}]$|^(?>.*?\w\().*\)$", re.MULTILINE)  # columns, or code
NARROWEST = 40  # a block with no longer line is a list or an address, unless a sentence plainly goes on


def find_segments(document: TextDocument) -> None:
    for lines in paragraphs(document.text):
        first, last = lines[0], lines[-1]
        width = max(line.end("text") - line.start() for line in lines) if len(lines) > 1 else 0
        used = first.start("text") - first.start()
        write = partial(_wrapped, width=width, used=used, margin=last["margin"], newline=document.newline)
        document.in_place((" ".join(line["text"] for line in lines),), first.start("text"), last.end("text"), write)


def paragraphs(text: str) -> Iterator[list[re.Match[str]]]:
    block: list[re.Match[str]] = []
    for line in _LINE.finditer(text + "\n"):
        if line["text"] and any(map(str.isalnum, line["text"])):
            block.append(line)
        elif block:
            yield from _split(block)
            block = []


def _split(block: Sequence[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    width, lines = max(line.end("text") - line.start() for line in block), [block[0]]
    for line in block[1:]:
        before = lines[-1]
        was_full = before.end("text") - before.start() + 1 + len(line["text"].split()[0]) > max(0.8 * width, NARROWEST)
        goes_on = line["text"][0].islower() and before["text"][-1] not in ".!?:"
        same_margin = line["margin"] == before["margin"] or len(lines) == 1
        same_margin &= line["margin"].count(">") == before["margin"].count(">")  # a reply is no part of what it quotes
        if (
            (was_full or goes_on)
            and same_margin
            and not line["bullet"]
            and not _LAID_OUT.search(f"{before['text']}\n{line['text']}")
        ):
            lines.append(line)
        else:
            yield lines
            lines = [line]
    yield lines


def _wrapped(parts: Parts, width: int, used: int, margin: str, newline: str) -> str:
    if not width:
        return as_string(parts)
    wrapper = textwrap.TextWrapper(
        max(width, len(margin) + 20), " " * used, margin, break_long_words=False, break_on_hyphens=False
    )
    return newline.join(wrapper.wrap(as_string(parts)))[used:]

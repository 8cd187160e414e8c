"""Text with format=flowed (RFC 3676): a line that ends in a space goes on in the next."""

import re
import textwrap
from collections.abc import Sequence
from functools import partial

from heedful.formats.document import TextDocument
from heedful.text.parts import Parts, as_string

WIDTH = 72
_LINE = re.compile(r"^(?P<margin>(?P<quotes>>*+) ?)(?P<text>.*)$", re.MULTILINE)
_OPENING = re.compile(r"[ \t>]*+(?:(?:[-*•+]|\d{1,3}[.)])[ \t]++)?")
_NEEDS_STUFFING = (" ", ">", "From ")


def find_segments(document: TextDocument, *, deletes_spaces: bool) -> None:
    lines: list[re.Match[str]] = []
    for line in _LINE.finditer(document.text):
        if lines and not (_is_flowed(lines[-1]) and line["quotes"] == lines[-1]["quotes"] and line["text"] != "-- "):
            _add(document, lines, deletes_spaces)
            lines = []
        lines.append(line)
    _add(document, lines, deletes_spaces)


def _is_flowed(line: re.Match[str]) -> bool:
    return line["text"].endswith(" ") and line["text"] != "-- "


def _add(document: TextDocument, lines: Sequence[re.Match[str]], deletes_spaces: bool) -> None:
    text = "".join(line["text"].removesuffix(" ") if deletes_spaces else line["text"] for line in lines)
    words = _OPENING.sub("", text, count=1)
    write = partial(_flowed, text.removesuffix(words), lines[0]["quotes"], "  \n" if deletes_spaces else " \n")
    last = next((line for line in reversed(lines) if line["text"]), lines[0])  # a blank line after it stays
    document.in_place((words.rstrip(),), lines[0].start(), last.end(), write)


def _flowed(opening: str, quotes: str, soft_break: str, parts: Parts) -> str:
    width = max(WIDTH - len(quotes), 20)
    lines = textwrap.wrap(opening + as_string(parts), width, break_long_words=False, break_on_hyphens=False)
    return soft_break.join(f"{quotes} {line}" if quotes or line.startswith(_NEEDS_STUFFING) else line for line in lines)

"""Lines with their indents, and the columns that a text takes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1*+")


class Line(NamedTuple):
    start: int  # of its text
    indent: int
    text: str  # with no white space around it

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def behind(self, count: int, indent: int) -> "Line":
        """What follows its first characters, as a line with another indent."""
        return Line(self.start + count, indent, self.text[count:])


def lines_of(text: str) -> list[Line]:
    lines, start = [], 0
    for line in text.split("\n"):
        margin = line[: len(line) - len(line.lstrip(" \t"))]
        lines.append(Line(start + len(margin), len(margin.expandtabs()), line[len(margin) :].rstrip()))
        start += len(line) + 1
    return lines


def end_of_indented(lines: Sequence[Line], start: int, indent: int) -> int:
    """The first line from `start` that is indented no more than `indent`."""
    return next((n for n in range(start, len(lines)) if lines[n].text and lines[n].indent <= indent), len(lines))


def next_blank(lines: Sequence[Line], start: int) -> int:
    return next((n for n in range(start, len(lines)) if not lines[n].text), len(lines))

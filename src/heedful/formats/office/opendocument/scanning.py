"""Finds the paragraphs, each with the cell or the slide that it is in. Cells of numbers are only counted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from heedful.formats.office.archive import Part
from heedful.formats.office.elements import ATTRIBUTES, Element, attributes_of
from heedful.formats.office.opendocument.styles import prefixes_of

_TAGS = r"""<(?:
    (?P<cell>{table}:(?:covered-)?table-cell) | (?P<text>{text}:[ph]) | (?P<row>{table}:table-row)
    | (?P<row_end>/{table}:table-row) | (?P<table>{table}:table) | (?P<slide>{draw}:page)
    | (?P<aside>{office}:annotation | {draw}:(?:frame|custom-shape|rect|ellipse|g|caption|line|connector))
    | (?P<label>{svg}:(?:title|desc) | {text}:index-title-template)
)(?=[\s/>])"""
_IS_A_VALUE = re.compile(r""":(?:value-type=.(?!string|void)|formula=)""")
_REPEATED = re.compile(r"-(?:columns|rows)-repeated=.([1-9]\d{0,8})")


@dataclass(eq=False, slots=True)
class Cell:
    row: int
    column: int
    start: int
    repeats: int


@dataclass(slots=True)
class Found:
    element: Element  # a paragraph, or a label whose content is plain text
    page: str  # the slide or the table
    cell: Cell | None  # whose own text it is


def scan(part: Part) -> Iterator[Found]:
    pattern = _TAGS.format_map({usual: re.escape(prefix) for usual, prefix in prefixes_of(part).items()})
    page, slides, row, next_row, column, repeats, aside_end = "", 0, 0, 1, 1, 1, 0
    opening, cell = None, None
    for found in re.finditer(rf"{pattern}{ATTRIBUTES}>", part.root.shown, re.VERBOSE):
        kind = found.lastgroup
        if kind == "cell":
            opening, cell = found, None
            column += (repeats := _repeats(found[0]))
        elif kind == "text" and opening and found.start() >= aside_end:
            if not _IS_A_VALUE.search(opening[0]):
                cell = cell or Cell(row, column - repeats, opening.start(), repeats)
                yield Found(part.root.at(found.start()), page, cell)
        elif kind in ("text", "label"):
            yield Found(part.root.at(found.start()), page, None)
        elif kind == "row":
            row, next_row, column = next_row, next_row + _repeats(found[0]), 1
        elif kind == "row_end":
            opening = None
        elif kind == "aside":
            aside_end = max(aside_end, part.root.at(found.start()).end) if opening else aside_end
        elif kind == "slide":
            page = f"slide {(slides := slides + 1)}"
        elif not slides:
            page, next_row = attributes_of(found[0]).get("name", ""), 1


def _repeats(opening: str) -> int:
    return int(said[1]) if "-repeated" in opening and (said := _REPEATED.search(opening)) else 1

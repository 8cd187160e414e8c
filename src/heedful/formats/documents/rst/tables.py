"""Grid tables and simple tables: their cells, and the table drawn again around wider ones."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import pairwise
from textwrap import dedent
from typing import NamedTuple

from heedful.formats.documents.spacing import width

GRID_BORDER = re.compile(r"\+(?:[-=]++\+)++")
SIMPLE_BORDER = re.compile(r"=++(?: ++=++)++")
_SPANS = re.compile(r"-[- ]*+|=[= ]*+")


class Cell(NamedTuple):
    """The rows and the columns that its text may take. The second of each is just outside it."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass
class Table:
    rows: list[list[str]]  # a string for each column, so an empty one follows a wide character
    cells: list[Cell]
    is_grid: bool

    def text_of(self, cell: Cell) -> str:
        return dedent("\n".join("".join(row[cell.left : cell.right]).rstrip() for row in self.rows[slice(*cell[:2])]))

    def drawn(self, texts: Sequence[str]) -> list[str]:
        """Each text has at most the lines of its cell."""
        padding = " " if self.is_grid else ""
        contents = [[padding + line + padding for line in text.split("\n")] for text in texts]
        places, cells_of = self._places(contents), defaultdict(list)
        for cell, lines in zip(self.cells, contents, strict=True):
            for number in range(cell.top, cell.bottom):
                cells_of[number].append((cell, lines[number - cell.top] if number - cell.top < len(lines) else ""))
        return [self._row(row, sorted(cells_of[number], key=_left), places) for number, row in enumerate(self.rows)]

    def _places(self, contents: Sequence[Sequence[str]]) -> list[int]:
        """Where each column moves to. Room is made at the right end of the cell that needs it."""
        needs = defaultdict(list)
        for cell, lines in zip(self.cells, contents, strict=True):
            needs[cell.right].append((cell.left, max(map(width, lines))))
        places = [0]
        for column in range(1, max(map(len, self.rows)) + 1):
            places.append(max([places[-1] + 1, *(places[left] + need for left, need in needs[column])]))
        return places

    def _row(self, row: Sequence[str], cells: Sequence[tuple[Cell, str]], places: Sequence[int]) -> str:
        def stretched(start: int, end: int) -> str:
            return "".join(row[n] * (places[n + 1] - places[n]) for n in range(start, min(end, len(row))))

        pieces, done = [], 0
        for cell, line in cells:
            pieces += [stretched(done, cell.left), line, " " * (places[cell.right] - places[cell.left] - width(line))]
            done = cell.right
        return "".join([*pieces, stretched(done, len(row))]).rstrip()


def _left(placed: tuple[Cell, str]) -> int:
    return placed[0].left


def _columns(lines: Sequence[str]) -> list[list[str]] | None:
    """None if the lines are too ragged to be a table's."""
    rows = []
    for line in lines:
        row = list[str]()
        for character in line:
            if width(character) or not row:
                row += [character, ""][: width(character) or 1]
            else:
                row[-1] += character
        rows.append(row)
    longest = max(map(len, rows))
    is_ragged = longest * len(rows) > 1000 + 50 * sum(map(len, rows))
    return None if is_ragged else [row + [" "] * (longest - len(row)) for row in rows]


def grid_table(lines: Sequence[str]) -> Table | None:
    if not (rows := _columns(lines)) or any(row[0] not in ("+", "|") or row[-1] not in ("+", "|") for row in rows):
        return None
    cells, corners, seen, area = [], [(0, 0)], {(0, 0)}, 0
    whole = (len(rows) - 1) * (len(rows[0]) - 1)
    while corners and area < whole:
        if cell := _cell_at(rows, *heappop(corners)):
            cells.append(cell)
            area += (cell.bottom - cell.top + 1) * (cell.right - cell.left + 1)
            for corner in {(cell.top - 1, cell.right), (cell.bottom, cell.left - 1)} - seen:
                seen.add(corner)
                heappush(corners, corner)
    return Table(rows, cells, is_grid=True) if cells and area == whole else None


def _cell_at(rows: Sequence[Sequence[str]], top: int, left: int) -> Cell | None:
    """The smallest frame that has this corner."""
    if top + 1 == len(rows) or rows[top + 1][left] != "|":
        return None
    for right in range(left + 1, len(rows[top])):
        if rows[top][right] not in ("+", "-", "="):
            return None
        for bottom in range(top + 1, len(rows)) if rows[top][right] == "+" else ():
            if {rows[bottom][left], rows[bottom][right]} - {"+", "|"}:
                break
            if rows[bottom][left] == rows[bottom][right] == "+" and {*rows[bottom][left:right]} <= {"+", "-", "="}:
                return Cell(top + 1, bottom, left + 1, right) if right > left + 1 else None
    return None


def simple_table(lines: Sequence[str]) -> Table | None:
    if not (rows := _columns(lines)):
        return None
    cells = []
    for top, bottom, border in _simple_rows(lines):
        spans = [run.span() for run in re.finditer(r"\S+", border)]
        spans[-1] = spans[-1][0], len(rows[0])  # the last column has no end
        gaps = [(end, start) for (_, end), (start, _) in pairwise(spans)]
        if any("".join(row[slice(*gap)]).strip() for row in rows[top:bottom] for gap in gaps):
            return None
        cells += [Cell(top, bottom, *span) for span in spans]
    return Table(rows, cells, is_grid=False)


def _simple_rows(lines: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each row's lines, and the border that shows its columns."""
    top, first_column = None, lines[0].index(" ")
    for number, line in enumerate(lines):
        if _SPANS.fullmatch(line):
            if top is not None:
                yield top, number, line
            top = None
        elif line[:first_column].strip() or (top is None and line):
            if top is not None:
                yield top, number, lines[0]
            top = number

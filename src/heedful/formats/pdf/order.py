"""A page's lines in reading order. White space cuts it into bands, and bands that share a gutter into columns.

Only the order of the file tells columns from a table: it runs down the first, and across the second.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from heedful.formats.pdf.direction import RIGHT_TO_LEFT
from heedful.formats.pdf.lines import GUTTER, LEADER, Line, bands_of

DEEPEST = 6  # columns within columns
MOST_COLUMNS = 60  # more are the labels on a map

Band = list[Line]
Cover = list[tuple[float, float]]  # the stretches from left to right that hold text


class Passage(NamedTuple):
    """Lines below each other, and the edges of the column that they stand in."""

    lines: list[Line]
    left: float
    right: float


class Table(NamedTuple):
    rows: list[list[list[Line]]]


def is_right_to_left(lines: Sequence[Line]) -> bool:
    return 2 * sum(bool(RIGHT_TO_LEFT.search(line.text)) for line in lines) > len(lines)


def in_order(lines: Sequence[Line], depth: int = 0) -> Iterator[Passage | Table]:
    if not lines:
        return
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    groups = _groups(bands_of(lines)) if depth < DEEPEST else [([band], False) for band in bands_of(lines)]
    for are_parted, run in groupby(groups, lambda group: group[1]):
        if are_parted:
            for bands, _ in run:
                yield from _parted(bands, depth)
        else:
            yield Passage([line for bands, _ in run for band in bands for line in _joined(band)], left, right)


def _covered(lines: Iterable[Line], before: Cover) -> Cover:
    """Each line claims half a gutter on either side."""
    cover: Cover = []
    claims = ((line.left - line.size * GUTTER / 2, line.right + line.size * GUTTER / 2) for line in lines)
    for left, right in sorted([*before, *claims]):
        if cover and left <= cover[-1][1]:
            cover[-1] = cover[-1][0], max(cover[-1][1], right)
        else:
            cover.append((left, right))
    return cover


def _groups(bands: Sequence[Band]) -> Iterator[tuple[list[Band], bool]]:
    """Each run of bands, and whether a gutter parts it."""
    start = done = 0
    while start < len(bands):
        if not 1 < len(cover := _covered(bands[start], [])) <= MOST_COLUMNS:
            start += 1
            continue
        end = start + 1
        while end < len(bands) and _fits(bands[end], cover, bands[end - 1]):
            cover, end = _covered(bands[end], cover), end + 1
        while start > done and _fits(bands[start - 1], cover, bands[start]):
            cover, start = _covered(bands[start - 1], cover), start - 1
        if end < len(bands) and len(bands[end - 1]) == 1 and _is_heading(bands[end - 1][0], bands[end][0]):
            end -= 1
        if start > done:
            yield list(bands[done:start]), False
        yield list(bands[start:end]), True
        start = done = end
    if done < len(bands):
        yield list(bands[done:]), False


def _fits(band: Band, cover: Cover, neighbour: Band) -> bool:
    """It leaves a gutter open. After a wide space, it must leave them all open."""
    is_far = abs(band[0].baseline - neighbour[0].baseline) > 3 * band[0].size
    if len(wider := _covered(band, cover)) > MOST_COLUMNS:
        return False
    kept = sum(any(a[1] <= c[1] and d[0] <= b[0] for c, d in pairwise(wider)) for a, b in pairwise(cover))
    return kept >= (len(cover) - 1 if is_far else 1)


def _is_heading(line: Line, following: Line) -> bool:
    return line.size > 1.1 * following.size or (line.style == "bold" and following.style != "bold")


def _joined(band: Band) -> Iterator[Line]:
    """Pieces on one baseline are one line."""
    rows: list[Band] = []
    for line in sorted(band, key=lambda line: line.baseline):
        if rows and line.baseline - rows[-1][0].baseline < 0.6 * line.size:
            rows[-1].append(line)
        else:
            rows.append([line])
    for row in rows:
        row.sort(key=lambda line: line.left, reverse=len(row) > 1 and is_right_to_left(row))
        yield row[0] if len(row) == 1 else Line([word for line in row for word in line.words], row[0].order)


def _columns(lines: Sequence[Line]) -> list[list[Line]]:
    starts = [left for left, _ in _covered(lines, [])]
    columns: list[list[Line]] = [[] for _ in starts]
    for line in lines:
        columns[bisect_right(starts, line.left) - 1].append(line)
    return columns[::-1] if is_right_to_left(lines) else columns


def _parted(bands: list[Band], depth: int) -> Iterator[Passage | Table]:
    lines = [line for band in bands for line in band]
    columns = _columns(lines)
    shared = [n for n, band in enumerate(bands) if len(band) > 1]
    first, last = (shared[0], shared[-1] + 1) if shared else (0, len(bands))
    if len(shared) == 1 and len(list(_joined(bands[first]))) == 1:  # one line with a wide gap
        left, right = min(line.left for line in lines), max(line.right for line in lines)
        yield Passage([line for band in bands for line in _joined(band)], left, right)
    elif not _is_table(columns):
        for column in columns:
            yield from in_order(column, depth + 1)
    else:
        outside = set(columns[0])  # a line above or below the table, if it is not the rest of a cell
        while first > 0 and bands[first - 1][0] not in outside and bands[first - 1][0].order > bands[0][0].order:
            first -= 1
        while last < len(bands) and (bands[last][0] not in outside or _is_next(bands[last - 1][0], bands[last][0])):
            last += 1
        yield from in_order([line for band in bands[:first] for line in band], DEEPEST)
        yield from _tables(bands[first:last])
        yield from in_order([line for band in bands[last:] for line in band], DEEPEST)


def _tables(bands: Sequence[Band]) -> Iterator[Passage | Table]:
    """Lone lines that stand clear of the rows are no cell if they cross a gutter, as a caption does, or are prose."""
    chunks: list[list[Band]] = []
    for above, band in pairwise([[], *bands]):
        if not (above and _is_next(max(above, key=lambda line: line.baseline), band[0])):
            chunks.append([])
        chunks[-1].append(band)
    cover = _covered([line for band in bands if len(band) > 1 for line in band], [])

    def is_apart(chunk: list[Band]) -> bool:
        lines = [line for band in chunk for line in band]
        is_prose = sum(len(line.text) for line in lines) > 60
        return len(lines) == len(chunk) and (is_prose or len(_covered(lines, cover)) < len(cover))

    for are_apart, run in groupby(chunks, is_apart):
        columns = _columns(lines := [line for chunk in run for band in chunk for line in band])
        yield from in_order(lines, DEEPEST) if are_apart or len(columns) == 1 else [Table(_table_rows(columns))]


def _is_next(above: Line, line: Line) -> bool:
    return 0 < line.baseline - above.baseline < 1.35 * line.size and not LEADER.search(above.text)


def _by_order(columns: Sequence[Sequence[Line]]) -> list[tuple[Line, int]]:
    return sorted(((line, n) for n, column in enumerate(columns) for line in column), key=lambda each: each[0].order)


def _is_table(columns: Sequence[Sequence[Line]]) -> bool:
    if len(columns) == 1 or all(map(_is_prose, columns)):
        return False
    steps = pairwise(_by_order(columns))
    returns = sum(n < m and b.top - a.top + 3 * a.size > 0 and b.order == a.order + 1 for (a, m), (b, n) in steps)
    is_numeric = any(2 * sum(not _has_letters(line) for line in each) > len(each) > 1 for each in columns)
    return is_numeric or (returns > 0 and 12 * returns >= max(map(len, columns)))


def _is_prose(column: Sequence[Line]) -> bool:
    """Most of its lines are long and full, and follow each other closely."""
    width = max(line.right for line in column) - min(line.left for line in column)
    full = sum(a.right - a.left > 0.8 * width and _is_next(a, b) for a, b in pairwise(column))
    return len(column) > 7 and median(len(line.text) for line in column) > 25 and full > 0.7 * len(column)


def _table_rows(columns: Sequence[Sequence[Line]]) -> list[list[list[Line]]]:
    """A row ends where the file goes back to an earlier column, or skips down its own."""
    placed = _by_order(columns)
    if all(m <= n for (_, m), (_, n) in pairwise(placed)):  # drawn column by column
        place_of = dict(placed)
        placed = [
            (line, place_of[line]) for band in bands_of(place_of) for line in sorted(band, key=place_of.__getitem__)
        ]
    rows: list[list[list[Line]]] = []
    above, bottom = placed[0], float("-inf")
    for line, column in placed:
        is_below = line.top >= bottom and not (column == above[1] and _is_next(above[0], line))
        if not rows or column < above[1] or is_below:
            rows.append([[] for _ in columns])
            bottom = line.bottom
        rows[-1][column].append(line)
        above, bottom = (line, column), max(bottom, line.bottom)
    rows.sort(key=lambda row: min(line.top for cell in row for line in cell))
    merged = rows[:1]
    for row in rows[1:]:  # a typesetter may draw a row line by line
        pairs = [(upper, cell) for upper, cell in zip(merged[-1], row, strict=True) if cell]
        if not row[0] and all(upper and _is_next(upper[-1], cell[0]) for upper, cell in pairs):
            for upper, cell in pairs:
                upper += cell
        else:
            merged.append(row)
    return [part for row in merged for part in _unstacked(row)]


def _unstacked(row: list[list[Line]]) -> list[list[list[Line]]]:
    """Numbers below each other are rows of their own, however the file draws them."""
    numbers = next((cell for cell in row if len(cell) > 1 and not any(map(_has_letters, cell))), [])
    tops = sorted({line.top - line.size / 2 for line in numbers})[1:]
    parts: list[list[list[Line]]] = [[[] for _ in row] for _ in range(len(tops) + 1)]
    for column, cell in enumerate(row):
        for line in cell:
            parts[bisect_right(tops, line.top)][column].append(line)
    return parts


def _has_letters(line: Line) -> bool:
    return any(map(str.isalpha, line.text))

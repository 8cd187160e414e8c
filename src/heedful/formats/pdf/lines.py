"""Words as lines. Places are in points, and grow rightwards and downwards."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import Literal, NamedTuple

Style = Literal["", "bold", "italic", "code"]

SOFT_HYPHEN = "\xad"
BULLETS = "•◦▪▫■□●○‣⁃∙·◆◇❖➢➤►▶✓✔☐–—-*"
NUMBERING = re.compile(r"\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{1,5})\)|(?:\d{1,3}|[a-z]|[ivx]{1,5})\.|\[\d{1,3}\]")
SECTION = re.compile(r"(?:\d{1,3}|[A-Z])(?:\.\d{1,3})+\.?")
LEADER = re.compile(r"(?: ?[.·…_]){5,} ?")  # from a title to its page number
GUTTER = 0.75  # ems. A narrower gap never parts two columns


class Box(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float


class Word(NamedTuple):
    text: str
    left: float
    right: float
    baseline: float
    size: float
    style: Style


class Line:
    """Words that follow each other in one column or cell. `order` is its place in the file."""

    def __init__(self, words: Sequence[Word], order: int) -> None:
        self.words, self.order, self.text = words, order, " ".join([word.text for word in words])
        prose = [word for word in words if word.style != "code"] or words  # code is often set smaller
        usual = sorted(prose, key=lambda word: word.size)[len(prose) // 2]
        self.size, self.baseline = usual.size, usual.baseline
        self.left, self.right = min([word.left for word in words]), max([word.right for word in words])
        self.top, self.bottom = self.baseline - 0.7 * self.size, self.baseline + 0.1 * self.size
        styles = {word.style for word in words if word.text not in BULLETS}
        self.style: Style = styles.pop() if len(styles) == 1 else ""

    @property
    def marker(self) -> str:
        """What would make it an item of a list."""
        return self.words[0].text if len(self.words) > 1 and _is_marker(self.words[0].text) else ""


@dataclass
class Page:
    number: int
    lines: list[Line]
    turned: list[Line]  # stamps in the margin, watermarks and the labels of axes
    needs_ocr: bool
    has_pictures: bool
    has_notes: bool


def _is_marker(text: str) -> bool:
    return (len(text) == 1 and text in BULLETS) or bool(NUMBERING.fullmatch(text))


def lines_of(words: Sequence[Word], dots: Iterable[Box]) -> list[Line]:
    """`dots` are small shapes. Browsers draw their bullets so."""
    dots = sorted(dots, key=lambda dot: dot.bottom)
    rows = [_with_ring(row) for row in _rows(words)]
    gaps = [[max(b.left - a.right, a.left - b.right) / max(a.size, b.size) for a, b in pairwise(row)] for row in rows]
    starts = Counter(round(piece[0].left, 1) for each in map(_pieces, rows, gaps) for piece in each[1:])
    edges = {left for left, count in starts.items() if count > 1}
    pieces = (piece for each in map(_pieces, rows, gaps, repeat(edges)) for piece in each)
    return [Line([*_bullet(piece[0], dots), *piece], order) for order, piece in enumerate(pieces)]


def _rows(words: Sequence[Word]) -> Iterator[list[Word]]:
    row: list[Word] = []
    for word in words:
        if row and abs(word.baseline - row[-1].baseline) > 0.6 * max(word.size, row[-1].size):
            yield row
            row = []
        row.append(word)
    if row:
        yield row


def _with_ring(row: list[Word]) -> list[Word]:
    """Word's bullet for an inner list is Courier's letter o."""
    is_ring = len(row) > 1 and row[0].text == "o" and row[0].style == "code" != row[1].style
    return [row[0]._replace(text="◦"), *row[1:]] if is_ring else row


def _pieces(row: list[Word], gaps: Sequence[float], edges: Container[float] = ()) -> list[list[Word]]:
    """Cut at wide gaps. Those of a justified line are all alike, and are cut only at the `edges` of columns."""
    if max(gaps, default=0) < GUTTER or all(word.style == "code" for word in row):
        return [row]
    if LEADER.search(" ".join(word.text for word in row)):
        return [row]
    widest = max(GUTTER, min(2.2 * sorted(gaps)[len(gaps) // 4], 2.5 if len(row) > 3 else 1.2))
    cuts = [n for n, gap in enumerate(gaps, 1) if gap > (GUTTER if round(row[n].left, 1) in edges else widest)]
    if cuts == [1] and gaps[0] < 5 and (_is_marker(row[0].text) or SECTION.fullmatch(row[0].text)):
        cuts = []
    return [row[start:end] for start, end in pairwise([0, *cuts, len(row)])]


def _bullet(first: Word, dots: Sequence[Box]) -> list[Word]:
    start = bisect_left(dots, first.baseline - first.size / 2, key=lambda dot: dot.bottom)
    for dot in dots[start : start + 8]:
        if dot.bottom < first.baseline + 1 and 0 < first.left - dot.right < 1.5 * first.size:
            return [first._replace(text="•", left=dot.left, right=dot.right)]
    return []


def bands_of(lines: Iterable[Line]) -> list[list[Line]]:
    """From the top, those that stand side by side."""
    bands, bottom = list[list[Line]](), float("-inf")
    for line in sorted(lines, key=lambda line: line.top):
        if line.top >= bottom:
            bands.append([])
        bands[-1].append(line)
        bottom = max(bottom, line.bottom)
    return bands


def usual_size(lines: Iterable[Line]) -> float:
    sizes = Counter[float]()
    for line in lines:
        sizes[line.size] += len(line.text)
    return max(sizes, key=sizes.__getitem__, default=10)

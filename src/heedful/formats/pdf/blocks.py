"""What the pages hold, as headings, paragraphs, items, code and tables."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

from heedful.formats.pdf.lines import BULLETS, LEADER, SECTION, Line, Page, usual_size
from heedful.formats.pdf.order import Passage, Table, in_order
from heedful.formats.pdf.paragraphs import LARGE, Paragraph, Setting, goes_on, paragraphs_of
from heedful.formats.pdf.wording import Wording
from heedful.text.parts import Parts

MOST_BETWEEN = 12  # footnotes, captions and tables, between the two halves of a paragraph
DEEPEST = 6  # level of a heading or an item
_NUMBER = re.compile(r"\d+(?:\.\d+)*(?=\.? )")


@dataclass(frozen=True, eq=False)
class Cell:
    parts: Parts


@dataclass(frozen=True)
class Block:
    kind: Literal["paragraph", "heading", "item", "code", "table"]
    rows: Sequence[Sequence[Cell]]  # only a table has more than one cell
    page: int
    level: int = 1
    label: str = ""  # an item's, unless it is a bullet, or a heading's number

    @property
    def cells(self) -> list[Cell]:
        return [cell for row in self.rows for cell in row]

    @property
    def parts(self) -> Parts:
        return self.rows[0][0].parts

    def filled(self, translation: Callable[[Cell], Parts]) -> Self:
        return replace(self, rows=[[Cell(translation(cell)) for cell in row] for row in self.rows])


def blocks_of(pages: Sequence[Page]) -> list[Block]:
    lines = [line for page in pages for line in page.lines]
    wording, size = Wording(lines), usual_size([line for line in lines if line.style != "code"] or lines)
    ordered = [list(in_order(page.lines)) for page in pages]
    passages = [part for parts in ordered for part in parts if isinstance(part, Passage)]
    setting = Setting(passages, size, has_code=not wording.is_typed)
    found = _flow(zip(pages, ordered, strict=True), wording, setting)
    levels = _heading_levels([each for each in found if isinstance(each, Paragraph)], size, len(pages))
    blocks, indents = list[Block](), list[float]()
    for each in found:
        if isinstance(each, Block):
            blocks.append(each)
            continue
        first = each.lines[0]
        if setting.is_code(each.lines):
            block = Block("code", [[Cell(("\n".join(_laid_out(each.lines)),))]], each.page)
        elif each in levels:
            number = first.words[0].text
            label = number if first.marker or (len(first.words) > 1 and SECTION.fullmatch(number)) else ""
            parts = wording.parts(each.lines, skip=1 if label else 0, is_plain=True)
            block = Block("heading", [[Cell(parts)]], each.page, levels[each], label)
        elif first.marker:
            indents = _nested(indents if blocks and blocks[-1].kind == "item" else [], first)
            label = "" if first.marker in BULLETS else first.marker
            block = Block("item", [[Cell(wording.parts(each.lines, skip=1))]], each.page, len(indents), label)
        else:
            block = Block("paragraph", [[Cell(wording.parts(each.lines))]], each.page)
        blocks.append(block)
    return blocks


def _flow(
    pages: Iterable[tuple[Page, list[Passage | Table]]], wording: Wording, setting: Setting
) -> list[Paragraph | Block]:
    """The tables are blocks already."""
    found = list[Paragraph | Block]()
    for page, parts in pages:
        is_at_the_top = True
        for part in parts:
            if isinstance(part, Table):
                rows = [[Cell(wording.parts(cell)) for cell in row] for row in part.rows]
                found.append(Block("table", rows, page.number))
                continue
            for n, paragraph in enumerate(paragraphs_of(part, page.number, setting)):
                if (is_at_the_top or n == 0) and (begun := _begun(found, paragraph)):
                    begun.lines, begun.room = begun.lines + paragraph.lines, paragraph.room
                else:
                    found.append(paragraph)
                is_at_the_top &= paragraph.lines[0].size < 0.95 * setting.size
        found += [Block("paragraph", [[Cell(wording.parts([line]))]], page.number) for line in page.turned]
    return found


def _begun(found: Sequence[Paragraph | Block], rest: Paragraph) -> Paragraph | None:
    for each in reversed(found[-MOST_BETWEEN:]):
        if isinstance(each, Paragraph) and each.lines[-1].size > 0.95 * rest.lines[0].size:
            is_below = each.page == rest.page and each.lines[-1].baseline < rest.lines[0].baseline
            return each if goes_on(each, rest) and (not is_below or rest.lines[0].text[0].islower()) else None
    return None


def _heading_levels(paragraphs: Sequence[Paragraph], size: float, pages: int) -> dict[Paragraph, int]:
    """By size, then by number. Those that only a title page has, below the title's own, are of authors and dates."""
    sizes = {each: own for each in paragraphs if (own := _prominence(each, size))}
    depths = {each: found[0].count(".") for each in sizes if (found := _NUMBER.match(each.lines[0].text))}
    shallowest = {sizes[each]: depth for each, depth in sorted(depths.items(), key=lambda pair: -pair[1])}
    ranks = {each: (own, shallowest[own] - depths[each] if each in depths else 0) for each, own in sizes.items()}
    used = {rank for each, rank in ranks.items() if each.page > 1 or pages < 5} | {max(ranks.values(), default=(0, 0))}
    levels = {rank: min(n, DEEPEST) for n, rank in enumerate(sorted(used, reverse=True), 1)}
    return {each: levels[rank] for each, rank in ranks.items() if rank in levels}


def _prominence(paragraph: Paragraph, size: float) -> int:
    """0 unless it is a heading."""
    lines, text = paragraph.lines, " ".join(line.text for line in paragraph.lines)
    if len(text) > 150 or text[0] in BULLETS or not any(map(str.isalpha, text)) or LEADER.search(text):
        return 0
    is_bold = len(lines) < 3 and all(line.style == "bold" for line in lines) and lines[0].size > 0.95 * size
    is_large = lines[0].size > LARGE * size
    is_sentence = text[-1] in ".,;" and lines[0].size < 1.5 * size
    return round(lines[0].size) if (is_large or is_bold) and not is_sentence else 0


def _nested(indents: Sequence[float], item: Line) -> list[float]:
    """Where the text of each open list begins, with that of this item."""
    own = item.words[1].left
    outer = [indent for indent in indents if indent < own - 0.7 * item.size < indent + 6 * item.size]
    return [*[indent for indent in indents if outer and indent <= outer[-1]][: DEEPEST - 1], own]


def _laid_out(lines: Sequence[Line]) -> Iterator[str]:
    left, longest = min(line.left for line in lines), max(lines[0].words, key=lambda word: len(word.text))
    width = max((longest.right - longest.left) / len(longest.text), 1)
    for line in lines:
        text = ""
        for word in line.words:
            text = (text and f"{text} ").ljust(min(round((word.left - left) / width), 200)) + word.text
        yield text

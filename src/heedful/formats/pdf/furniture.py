"""Running headers, footers and page numbers: what stands apart at a page's edge, and comes again in the same place."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from heedful.formats.pdf.lines import Line, Page, bands_of, usual_size

MOST_BANDS = 3  # at each edge
_PAGE_NUMBER = re.compile(r"\W*(?:page\s+)?(?:\d{1,4}|[ivx]{1,6})(?:\s*(?:/|of)\s*\d{1,4})?\W*", re.IGNORECASE)


def without_furniture(pages: Sequence[Page]) -> list[tuple[int, Line]]:
    """Takes it off the pages. Gives, once and with its page, what says something that stands nowhere else."""
    size = usual_size(line for page in pages for line in page.lines)
    edges = [(page, band) for page in pages for band in _edges(page)]
    seen = defaultdict[Hashable, set[int]](set)
    for page, band in edges:
        for sign in _signs(page, band):
            seen[sign].add(page.number)
    for page in pages:
        for line in page.turned:
            seen[line.text].add(page.number)
    enough, dropped = 2 if len(pages) < 7 else 3, dict[Line, int]()
    for page, band in edges:
        is_number = len(band) == 1 and band[0].text.strip("-– ") == str(page.number)
        signs = [*_signs(page, band)]
        is_usual = len(seen[signs[0]]) >= max(enough, 0.8 * len(pages))  # word for word
        if is_number or is_usual or (not _is_title(band, size) and any(len(seen[sign]) >= enough for sign in signs)):
            dropped |= dict.fromkeys(band, page.number)
    for page in pages:
        dropped |= {line: page.number for line in page.turned if len(seen[line.text]) >= max(enough, len(pages) / 2)}
        page.lines = [line for line in page.lines if line not in dropped]
        page.turned = [line for line in page.turned if line not in dropped]
    said, kept = {_gist(line.text) for page in pages for line in page.lines} | {""}, []
    for line, number in dropped.items():
        if not _PAGE_NUMBER.fullmatch(line.text) and (gist := _gist(line.text)) not in said:
            said.add(gist)
            kept.append((number, line))
    return sorted(kept, key=lambda each: (each[0], each[1].baseline, each[1].left))


def _gist(text: str) -> str:
    return "".join(filter(str.isalpha, text)).lower()


def _edges(page: Page) -> Iterator[list[Line]]:
    """What is all of a page is its text."""
    bands = bands_of(page.lines)
    for inwards in (bands, bands[::-1]):
        for count in range(1, min(MOST_BANDS + 1, len(bands))):
            outer, inner = inwards[count - 1][0], inwards[count][0]
            if abs(inner.baseline - outer.baseline) > 1.7 * outer.size:
                yield from (band for band in inwards[:count] if len(band) <= 3)
                break


def _is_title(band: Sequence[Line], size: float) -> bool:
    """Of a slide, or of a section that begins each page."""
    words = [word for line in band for word in line.words]
    if _PAGE_NUMBER.fullmatch(" ".join(word.text for word in words)):
        return False
    return all(word.size > (1.4 if word.style == "italic" else 1.15) * size for word in words)


def _signs(page: Page, band: Sequence[Line]) -> Iterator[Hashable]:
    """Its height on the page, with its text, or with a number in it that keeps step with the pages."""
    height, text = round(band[0].baseline / 3), " ".join(line.text for line in sorted(band, key=lambda x: x.left))
    yield height, "number" if _PAGE_NUMBER.fullmatch(text) and not re.search(r"\d", text) else text
    for number in re.finditer(r"(?<!\d)\d{1,4}(?!\d)", text[:300]):
        stands_at_an_end = number[0] in (text.split()[0], text.split()[-1])  # the rest may name the chapter
        yield height, int(number[0]) - page.number, "" if stands_at_an_end else re.sub(r"\d+", "", text)

"""Which columns of a table hold the two sides, judged from its first rows."""

import logging
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from heedful.core.errors import HeedfulError
from heedful.core.languages import base_language, is_code, is_language, plain
from heedful.formats.corpora.pairs import Languages

log = logging.getLogger(__name__)

TITLE_ROWS = 10  # that may stand above a header
# The sides and their languages: source,target,EN,DE as DeepL has it, or with the languages first.
_CODED_LAYOUTS = [((0, 1), (2, 3)), ((2, 3), (0, 1))]
_LANGUAGE_LABELS = [r"(source|src)[ _]?(lang|language|locale)", r"(target|tgt)[ _]?(lang|language|locale)"]
_CREDIT = re.compile(r"CC[- ]?(BY|0)\b|Attribution:|https?://\S+$")  # as in Tatoeba's third column

Columns = tuple[int, int]


class Row(NamedTuple):
    number: int  # of the line that it starts on
    cells: list[str]
    has_punctuation: bool  # a separator stands as it would in prose: "no, thanks" or 1,000


@dataclass(frozen=True)
class Layout:
    sides: Columns
    width: int
    header: Sequence[str] = ()
    first: int = 0  # of the rows of text
    languages: Columns | None = None  # where each row names its own


def layout_of(path: Path, sample: Sequence[Row], languages: Languages, *, is_glossary: bool) -> Layout:
    """A glossary may have comments after its two sides. In a corpus, a third text may as well be a side."""
    widths = [len(row.cells) for row in sample]
    if is_glossary:
        widths = sorted(width for width in widths if width > 1) or widths
    width = Counter(widths).most_common(1)[0][0]
    rows = [row.cells for row in sample if len(row.cells) == width or (is_glossary and len(row.cells) > 1)]
    body = rows[1:] if len(rows) > 1 and rows[0] is sample[0].cells else rows
    sides, coded = next((each for each in _CODED_LAYOUTS if _is_coded(body, *each)), (None, None))
    numeric = {n for n in range(width) if _mostly(body, n, str.isdigit)}
    constant = {n for n in range(width) if len(rows) > 2 and len({_cell(cells, n) for cells in rows}) == 1}

    if headed := _by_header(path, sample, languages, unnamed=numeric | constant | set(coded or ())):
        return replace(headed, languages=_labelled_languages(headed.header) or coded)
    if sides:
        return Layout(sides, max(widths), languages=coded)
    top = next((row for row in sample if sum(map(bool, row.cells)) > 1), sample[0])
    place = f"{path}, line {top.number}"
    _check_not_a_header(place, top.cells, languages)

    if is_glossary:  # where most terms may lack a translation
        worded = [n for n in range(width) if n not in numeric and any(_has_words(_cell(cells, n)) for cells in rows)]
    else:
        worded = [n for n in range(width) if _mostly(body, n, _has_words)]
    worded = [n for n in worded if not _is_about_the_rows(body, n, is_spare=len(worded) > 2)]
    cure = f"Add a header row that names two of them {languages.source} and {languages.target}"
    if len(worded) < 2:
        other = "" if is_glossary else ", or give two files of lines with --train-pair"
        raise HeedfulError(
            f"{place}: found no two columns of text. Separate the sides with a tab, a comma or a semicolon{other}"
        )
    if len(worded) > 2 and not is_glossary:
        raise HeedfulError(f"{place}: {len(worded)} columns hold text. {cure}")
    if len(worded) > 2 and all(_cell(cells, worded[2]) for cells in rows):
        log.warning(f"warning: {place}: {len(worded)} columns hold text, and the first two are used. {cure}")
    return Layout((worded[0], worded[1]), width)


def _by_header(path: Path, sample: Sequence[Row], languages: Languages, unnamed: set[int]) -> Layout | None:
    for index, (number, cells, _) in enumerate(sample[: TITLE_ROWS + 1]):
        place = f"{path}, line {number}"
        if not (sides := languages.among(["" if n in unnamed else cell for n, cell in enumerate(cells)], place)):
            continue
        if any(all(_has_words(_cell(above.cells, n)) for n in sides) for above in sample[:index]):
            # "English, Deutsch" below other pairs is a pair itself, from some program's list of languages.
            if all(languages.closeness(code, cells[n]) == 1 for code, n in zip(languages, sides, strict=True)):
                continue
            log.warning(f"warning: {place} is taken for the header, so the rows above it are left out")
        return Layout(sides, len(cells), cells, index + 1)
    return None


def _check_not_a_header(place: str, cells: Sequence[str], languages: Languages) -> None:
    """No header names one language twice, so IT,IT is a term. But IT,TI may be one too, in Portuguese."""
    named = [cell.strip() for cell in cells if is_language(cell)]
    if len(set(map(plain, named))) < 2:
        return
    if any(languages.closeness(code, cell) for code in languages for cell in named):
        raise languages.not_in(f"{place}: the header", named)
    raise HeedfulError(
        f"{place}: {' and '.join(named[:2])} may be a header's languages, or a text and its translation. If they are "
        f"a header, check --from and --to. If not, add a header that names {languages.source} and {languages.target}"
    )


def _labelled_languages(header: Sequence[str]) -> Columns | None:
    found = [n for label in _LANGUAGE_LABELS for n, cell in enumerate(header) if re.fullmatch(label, plain_label(cell))]
    return (found[0], found[1]) if len(found) == 2 else None


def plain_label(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", cell.lower()))


def _is_coded(body: Sequence[Sequence[str]], sides: Columns, codes: Columns) -> bool:
    filled = [cells for cells in body if all(_cell(cells, n) for n in codes)]  # a row may leave them out
    if not all(_mostly(filled, n, _is_language_code) for n in codes):
        return False
    return all(any(_has_words(_cell(cells, n)) for cells in filled) for n in sides)


def _is_about_the_rows(body: Sequence[Sequence[str]], column: int, *, is_spare: bool) -> bool:
    """Whether a column holds their language, or, if there is a column to spare, their credit or their keys."""
    if len(body) > 2 * len({_cell(cells, column) for cells in body}) and _mostly(body, column, _is_language_code):
        return is_spare or all(re.fullmatch("[a-z]{3}", _cell(cells, column)) for cells in body)
    is_key = column == 0 and all(re.fullmatch(r"[A-Za-z_#.-]*\d+", _cell(cells, 0)) for cells in body)
    return is_spare and ((is_key and len(body) > 1) or _mostly(body, column, _CREDIT.match))


def _cell(cells: Sequence[str], column: int) -> str:
    return cells[column].strip() if column < len(cells) else ""


def _mostly(rows: Sequence[Sequence[str]], column: int, holds: Callable[[str], object]) -> bool:
    return 2 * sum(bool(holds(_cell(cells, column))) for cells in rows) > len(rows)


def _has_words(cell: str) -> bool:
    return any(map(str.isalpha, cell))


@lru_cache(1024)
def _is_language_code(cell: str) -> bool:
    return is_code(cell) and is_language(base_language(cell))

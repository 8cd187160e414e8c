"""CSV and TSV, as programs and spreadsheets save them. A file is read once, since it may be a pipe.

Each separator is tried in turn: csv.Sniffer takes the commas and apostrophes of sentences for the table's own.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.core.languages import is_language
from heedful.formats.corpora.pairs import Languages, TextPair
from heedful.formats.lines import read_lines

SEPARATORS = ["\t", " ||| ", ";", "|", ","]  # least likely inside a sentence first
SAMPLE = 1000  # lines that the separator, the quoting and the columns are judged from
TITLE_ROWS = 10  # that may stand above a header

Row = tuple[int, list[str]]  # the line that it starts on, and its cells


def read_rows(path: Path) -> Iterator[Row]:
    """Without blank rows."""
    lines = read_lines(path)
    sample = list(islice(lines, SAMPLE))
    if sample and (declared := re.fullmatch(r'"?sep=(.)"?\W*', sample[0])):  # Excel's own hint
        sample[0], separators = "", [declared[1]]
    else:
        separators = SEPARATORS
    is_csv = ".csv" in path.name.lower()
    separator = max(separators, key=lambda each: _regularity(sample, each, is_csv))
    number = 1
    try:
        for end, cells in _split(chain(sample, lines), separator, is_csv):
            if any(cell.strip() for cell in cells):
                yield number, cells
            number = end + 1
    except csv.Error as error:
        raise HeedfulError(
            f'{path}, line {number}: broken quoting ({error}). Put the cell in quotes, and write a " inside it as ""'
        ) from None


def _split(lines: Iterator[str], separator: str, is_csv: bool) -> Iterator[Row]:
    """Gives the line that each row ends on."""
    number, is_quoted = 0, len(separator) == 1
    if separator == "\t" and not is_csv:  # a spreadsheet quotes only the cells that need it, so the first may come late
        for line in lines:
            if '"' in line:
                ahead = [line, *islice(lines, SAMPLE - 1)]
                lines, is_quoted = chain(ahead, lines), _wraps_cells("\n".join(ahead))
                break
            yield (number := number + 1), line.split(separator)
    if is_quoted:
        reader = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True, skipinitialspace=True)
        yield from ((number + reader.line_num, cells) for cells in reader)
    else:
        yield from enumerate((line.split(separator) for line in lines), number + 1)


def _wraps_cells(text: str) -> bool:
    """In most TSV a quote is only a quote. A spreadsheet's wraps whole cells, and doubles the quotes inside."""
    wrapped = re.compile(r'(?<![^\t\n])"((?:[^"]|"")*+)"(?![^\t\n])')
    cells, rest = wrapped.findall(text), wrapped.sub("", text)
    is_needed = any('""' in cell or ("\n" in cell and "\t" not in cell) for cell in cells)
    return bool(cells) and '"' not in rest and (is_needed or not re.search(r"[^\W\d]", rest))


def _regularity(sample: Sequence[str], separator: str, is_csv: bool) -> float:
    """The share of rows that have the commonest number of cells, if that is two or more. Roughly, so ties happen."""
    widths: list[int] = []
    with suppress(csv.Error):
        widths.extend(len(cells) for _, cells in _split(iter(sample), separator, is_csv) if "".join(cells).strip())
    counts = Counter(width for width in widths if width > 1)
    share = max(counts.values(), default=0) / max(len(widths), 1)
    return min(share, 0.7) * (1 if len(widths) * 4 >= sum(map(bool, sample)) else 0.5)


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    rows = read_rows(path)
    sample = list(islice(rows, SAMPLE))
    if not sample:
        return
    header, (source, target), first, width = _layout(path, sample, languages)
    for number, cells in chain(sample[first:], rows):
        if any(cell.strip() for cell in cells[width:]):
            raise HeedfulError(
                f"{path}, line {number}: {len(cells)} cells, where the other rows have {width}. "
                "Put a cell that holds the separator in quotes"
            )
        if cells != header:  # files that were joined repeat it
            padded = cells + [""] * width
            yield padded[source], padded[target]


def _has_words(cells: Sequence[str], column: int) -> bool:
    return column < len(cells) and any(map(str.isalpha, cells[column]))


def _layout(path: Path, sample: Sequence[Row], languages: Languages) -> tuple[list[str], tuple[int, int], int, int]:
    """The header, the two columns, the first row of text, and the number of columns."""
    width = Counter(len(cells) for _, cells in sample).most_common(1)[0][0]
    body = [cells for _, cells in sample[len(sample) > 1 :] if len(cells) == width] or [sample[0][1]]
    worded = [n for n in range(width) if sum(_has_words(cells, n) for cells in body) * 2 > len(body)]
    numeric = {n for n in range(width) if sum("".join(cells[n : n + 1]).isdigit() for cells in body) * 2 > len(body)}

    for index, (number, cells) in enumerate(sample[: TITLE_ROWS + 1]):
        if columns := languages.among(
            ["" if n in numeric else x for n, x in enumerate(cells)], f"{path}, line {number}"
        ):
            # "English, Deutsch" below other pairs is a pair itself, from some program's list of languages.
            by_name = all(languages.closeness(code, cells[n]) == 1 for code, n in zip(languages, columns, strict=True))
            if not (by_name and any(all(_has_words(above, n) for n in columns) for _, above in sample[:index])):
                return cells, columns, index + 1, len(cells)

    number, top = next((row for row in sample if sum(map(bool, row[1])) > 1), sample[0])
    named = [cell for cell in top if is_language(cell)]
    if len(named) > 1:
        raise languages.not_in(f"{path}, line {number}: the header", named)
    if len(worded) == 2:
        return [], (worded[0], worded[1]), 0, width
    if len(worded) < 2:
        raise HeedfulError(
            f"{path}, line {number}: found no two columns of text. Separate the sides with a tab, a comma or a "
            "semicolon, or give two files of lines with --train-pair"
        )
    raise HeedfulError(
        f"{path}, line {number}: {len(worded)} columns hold text. Add a header row that names two of them "
        f"{languages.source} and {languages.target}"
    )

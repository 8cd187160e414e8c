"""CSV and TSV, as programs and spreadsheets save them. A file is read once, since it may be a pipe.

Each separator is tried in turn: csv.Sniffer takes the commas and apostrophes of sentences for the table's own.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path

from heedful.core.errors import HeedfulError
from heedful.core.languages import is_code, is_language
from heedful.formats.corpora.layout import Layout, Row, layout_of
from heedful.formats.corpora.pairs import Languages, Notes, Record, TextPair
from heedful.formats.lines import read_lines

SEPARATORS = ["\t", " ||| ", ";", "|", ","]  # least likely inside a sentence first
SAMPLE = 1000  # lines that the separator, the quoting and the columns are judged from
DECLARED = re.compile(r'"?sep=(.)"?\W*')  # Excel's own hint


def read_rows(path: Path) -> Iterator[Row]:
    """Without blank rows."""
    lines = read_lines(path)
    sample = list(islice(lines, SAMPLE))
    if sample and (declared := DECLARED.fullmatch(sample[0])):
        sample[0], separators = "", [declared[1]]
    else:
        separators = SEPARATORS
    is_csv = ".csv" in path.name.lower()
    separator = likeliest_separator(sample, separators, is_csv=is_csv) or separators[0]
    number, latest = 1, ""
    in_prose = re.compile(rf"{separator} |\d{separator}\d") if separator in ",;" else None
    try:
        for end, cells in _split(((latest := line) for line in chain(sample, lines)), separator, is_csv):
            if any(cell.strip() for cell in cells):
                yield Row(number, cells, bool(in_prose and in_prose.search(latest)))
            number = end + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise HeedfulError(
                f"{path}, line {number}: a cell has more than {csv.field_size_limit():,} characters. "
                "Split it, or close the quote that it opens"
            ) from None
        raise HeedfulError(
            f'{path}, line {number}: broken quoting ({error}). Put the cell in quotes, and write a " inside it as ""'
        ) from None


def _split(lines: Iterator[str], separator: str, is_csv: bool) -> Iterator[tuple[int, list[str]]]:
    """Gives the line that each row ends on."""
    number, is_quoted = 0, len(separator) == 1
    if separator == "\t" and not is_csv:  # a spreadsheet quotes only the cells that need it, so the first may come late
        for line in lines:
            if '"' in line:
                ahead = [line, *islice(lines, SAMPLE - 1)]
                lines, is_quoted = chain(ahead, lines), wraps_cells("\n".join(ahead))
                break
            yield (number := number + 1), line.split(separator)
    if is_quoted:
        reader = csv.reader((line + "\n" for line in lines), delimiter=separator, strict=True, skipinitialspace=True)
        yield from ((number + reader.line_num, cells) for cells in reader)
    else:
        yield from enumerate((line.split(separator) for line in lines), number + 1)


def wraps_cells(text: str) -> bool:
    """In most TSV a quote is only a quote. A spreadsheet's wraps whole cells, and doubles the quotes inside."""
    wrapped = re.compile(r'(?<![^\t\n])"((?:[^"]|"")*+)"(?![^\t\n])')
    cells, rest = wrapped.findall(text), wrapped.sub("", text)
    is_needed = any('""' in cell or ("\n" in cell and "\t" not in cell) for cell in cells)
    return bool(cells) and '"' not in rest and (is_needed or not re.search(r"[^\W\d]", rest))


def likeliest_separator(sample: Sequence[str], separators: Sequence[str], *, is_csv: bool) -> str | None:
    regularities = {each: _regularity(sample, each, is_csv) for each in separators}
    return max(regularities, key=regularities.__getitem__) if any(regularities.values()) else None


def _regularity(sample: Sequence[str], separator: str, is_csv: bool) -> float:
    """The share of rows that have the commonest number of cells, if that is two or more. Roughly, so ties happen."""
    widths: list[int] = []
    with suppress(csv.Error):
        widths.extend(len(cells) for _, cells in _split(iter(sample), separator, is_csv) if "".join(cells).strip())
    counts = Counter(width for width in widths if width > 1)
    share = max(counts.values(), default=0) / max(len(widths), 1)
    return min(share, 0.7) * (1 if len(widths) * 4 >= sum(map(bool, sample)) else 0.5)


def read_pairs(path: Path, languages: Languages) -> Iterator[TextPair]:
    return (record[:2] for record in read_records(path, languages, is_glossary=False))


def read_records(path: Path, languages: Languages, *, is_glossary: bool) -> Iterator[Record]:
    rows = read_rows(path)
    sample = list(islice(rows, SAMPLE))
    if not sample:
        return
    layout, seen, found = layout_of(path, sample, languages, is_glossary=is_glossary), set[str](), False
    for row in chain(sample[layout.first :], rows):
        _check_width(path, row, layout.width, languages, is_glossary=is_glossary)
        if row.cells == layout.header:  # files that were joined repeat it
            continue
        cells = row.cells + [""] * layout.width
        source, target = cells[layout.sides[0]], cells[layout.sides[1]]
        notes = _notes(row.cells, layout) if is_glossary else ()
        if not layout.languages:
            yield Record(source, target, notes)
            continue
        codes = [cells[n].strip() for n in layout.languages]
        seen.update(codes[: max(0, 100 - len(seen))])
        forward, backward = languages.fit(*codes), languages.fit(*codes[::-1])
        found = found or bool(forward or backward)
        if backward > forward:
            yield Record(target, source, notes, codes, is_reversed=True)
        elif forward:
            yield Record(source, target, notes, codes if any(codes) else ())
        elif not layout.header and not all(map(is_code, filter(None, codes))):
            raise HeedfulError(
                f"{path}, line {row.number}: expected two language codes, not {' and '.join(codes):.60}. "
                "Repair them, or put a cell that holds the separator in quotes"
            )
    if seen and not found:
        raise languages.not_in(path, seen)


def _check_width(path: Path, row: Row, width: int, languages: Languages, *, is_glossary: bool) -> None:
    if (is_glossary and not row.has_punctuation) or not any(cell.strip() for cell in row.cells[width:]):
        return
    cure = "Put a cell that holds the separator in quotes"
    if is_glossary:
        header = f"{languages.source}, {languages.target} and comment"
        cure = (
            f"The last may be a comment, or a term may hold the separator. Quote the term, or add the header {header}"
        )
    raise HeedfulError(f"{path}, line {row.number}: {len(row.cells)} cells, where the other rows have {width}. {cure}")


def _notes(cells: Sequence[str], layout: Layout) -> Notes:
    """The other cells, except for translations into other languages."""
    labelled = enumerate(zip_longest(layout.header[: len(cells)], cells, fillvalue=""))
    return [(label, cell) for n, (label, cell) in labelled if cell and n not in layout.sides and not is_language(label)]

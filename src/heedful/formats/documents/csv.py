"""CSV and TSV as documents: each cell of words is translated, and all else stays, with its quotes."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from heedful.formats.cells import Picker, is_prose
from heedful.formats.corpora.table import DECLARED, SAMPLE, likeliest_separator
from heedful.formats.document import TextDocument
from heedful.text.parts import Parts, as_string

_OPENS_A_FORMULA = ("=", "+", "-", "@")


class _Cell(NamedTuple):
    row: int
    column: int
    text: str
    start: int
    end: int
    is_quoted: bool


def find_segments(document: TextDocument) -> None:
    sample = [line.rstrip("\r") for line in document.text.split("\n", SAMPLE)[:SAMPLE]]
    if declared := DECLARED.fullmatch(sample[0]):
        read_cells(document, declared[1], has_quotes=True, start=len(sample[0]))
    else:
        read_cells(document, likeliest_separator(sample, ["\t", ";", "|", ","], is_csv=True) or ",", has_quotes=True)


def read_cells(document: TextDocument, separator: str, *, has_quotes: bool, start: int = 0) -> None:
    cells, picker = partial(_cells, document, separator, has_quotes, start), Picker(document.columns)
    is_picked = picker.for_sheet(cell[:3] for cell in cells())

    def write(cell: _Cell, parts: Parts) -> str:
        text, first = as_string(parts), cell.text.lstrip()[:1]
        if text.lstrip().startswith(_OPENS_A_FORMULA) and not text.lstrip().startswith(first):
            document.warn(cell.start, "changed", "the translation would be read as a formula, so it begins with '")
            text = f"'{text}"
        if not has_quotes:
            return re.sub(r"[\t\r\n]", " ", text)
        needs_quotes = cell.is_quoted or any(sign in text for sign in f'{separator}"\r\n')
        return '"' + text.replace('"', '""') + '"' if needs_quotes else text

    for cell in cells():
        if is_picked(cell.row, cell.column) and is_prose(cell.text) and not re.match(r"\s*=|[-+@][\w.]+\(", cell.text):
            document.in_place((cell.text,), cell.start, cell.end, partial(write, cell))
    picker.check(document.name)


def _cells(document: TextDocument, separator: str, has_quotes: bool, start: int) -> Iterator[_Cell]:
    """Those that are not empty."""
    mark = re.escape(separator)
    in_quotes = r' *+("(?:[^"]++|"")*+") *+' if has_quotes else "(?!)()"
    pattern = re.compile(rf"(?:{in_quotes}|((?:[^{mark}\r\n]++|\r(?!\n))*+))(?:({mark})|\r?\n|\Z)")
    row = column = 1
    for found in pattern.finditer(document.text, start):
        quoted, bare, is_followed = found.groups()
        if quoted:
            yield _Cell(row, column, quoted[1:-1].replace('""', '"'), *found.span(1), True)
        elif has_quotes and bare.startswith('"'):
            raise document.error(found.start(), 'broken quoting. Put the cell in quotes, and write a " inside it as ""')
        elif bare:
            yield _Cell(row, column, bare, *found.span(2), False)
        row, column = (row, column + 1) if is_followed else (row + 1, 1)

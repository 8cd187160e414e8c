"""A dictionary's entries as DeepL sends them: rows of a term and its translation, with no heading."""

import csv
import io
from collections.abc import Mapping

from heedful.core.languages import base_language
from heedful.server.settings import Refusal

LONGEST_TERM = 1024  # characters
MOST_ENTRIES = 100_000  # in a dictionary


def parsed_entries(table: str, kind: str, languages: tuple[str, str]) -> dict[str, str]:
    """A row of CSV may go on to name its two languages, and is left out if they are others."""
    lines = io.StringIO(table.removeprefix("\ufeff"), newline=None)
    rows = csv.reader(lines, skipinitialspace=True, strict=True)
    if kind == "tsv":
        rows = csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    entries: dict[str, str] = {}
    try:
        for row in rows:
            cells = [" ".join(cell.split()) for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if kind == "csv" and len(cells) == 4:
                cells = cells[:2] if tuple(map(base_language, cells[2:])) == languages else []
            if cells:
                _add(entries, cells, "a tab" if kind == "tsv" else "a comma")
    except (csv.Error, ValueError) as error:
        raise Refusal(400, f"Invalid glossary entries, line {rows.line_num}: {error}") from None
    if not entries:
        raise Refusal(400, "Invalid glossary entries: there is none for these languages")
    return entries


def _add(entries: dict[str, str], cells: list[str], separator: str) -> None:
    if len(cells) != 2 or not cells[0]:
        raise ValueError(f"write a term and its translation, with {separator} between them")
    term, translation = cells
    if max(map(len, cells)) > LONGEST_TERM:
        raise ValueError(f"a term may have {LONGEST_TERM:,} characters")
    if any(character < " " or "\x7f" <= character < "\xa0" for character in term + translation):
        raise ValueError("it holds a control character. Check the encoding")
    if entries.setdefault(term, translation) != translation:
        raise ValueError(f"{term:.80} is both {entries[term]:.80} and {translation:.80}. Keep one")
    if len(entries) > MOST_ENTRIES:
        raise ValueError(f"a dictionary may have {MOST_ENTRIES:,} entries")


def as_table(entries: Mapping[str, str]) -> str:
    return "\n".join(map("\t".join, entries.items()))


def from_table(table: str) -> dict[str, str]:
    """Of what `as_table` wrote."""
    return dict(line.split("\t") for line in table.split("\n"))

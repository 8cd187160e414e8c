"""One worksheet: its cells of text, its formulas, and the texts around its cells."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

from heedful.formats import xml
from heedful.formats.cells import column_number
from heedful.formats.document import Results
from heedful.formats.office.archive import Part
from heedful.formats.office.elements import Element, opening_of
from heedful.formats.office.sheets.formulas import Formulas
from heedful.formats.office.sheets.strings import decoded
from heedful.formats.xml import escaped
from heedful.text.parts import Parts, Tag, as_string, has_words, joined

LONGEST_MARGIN = 255  # characters. Excel repairs a file with a longer text in any of these places
_LONGEST = {"promptTitle": 32, "errorTitle": 32, "prompt": 255, "error": 255, "tooltip": 255}
_FORMULAS = ("f", "formula", "formula1", "formula2", "calculatedColumnFormula", "totalsRowFormula")
_PLACE = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,7})")
_MARGINS = [f"{pages}{end}" for pages in ("odd", "even", "first") for end in ("Header", "Footer")]
_MARGIN_CODE = re.compile(r'(&(?:"[^"]*"|K\w\w[\w+-]\w{3}|\d+ ?|.))', re.DOTALL)


class Cell(NamedTuple):
    row: int
    column: int
    kind: str  # s if it is shared, inlineStr, str if it is a bare value, or a formula's result
    start: int
    shared: int  # the string's number, or -1


def place_of(reference: str) -> tuple[int, int]:
    found = _PLACE.match(reference)
    return (int(found[2]), column_number(found[1])) if found else (0, 0)


def add_formulas(formulas: Formulas, part: Part) -> None:
    pattern = rf"{opening_of(_FORMULAS)}(?<!/>)([^<]++)"
    for _, name, raw in dict.fromkeys(re.findall(pattern, part.root.shown)):
        formulas.add(formula := xml.unescaped(raw) if "&" in raw else raw, has_tables=True)
        if name in ("formula1", "f") and re.fullmatch('"[^"]*"', formula):
            formulas.keep(formula[1:-1].split(","), "a list to choose from holds it")
    filters = (decoded(each.get("val")) for each in part.root.all("filter", "customFilter"))
    formulas.keep(filters, "a filter holds it")


class Sheet:
    def __init__(self, part: Part, name: str) -> None:
        self.part, self.name = part, name

    def text_cells(self) -> Iterator[Cell]:
        """Found by one pattern, since most cells hold numbers."""
        x, numbers = re.escape(self.part.root.prefix), dict[str, int]()
        pattern = rf"""<{x}c(?=\s)(?=[^>]*?\st=.(s|str|inlineStr)["'])(?:(?=[^>]*?\sr=.([A-Z]{{1,3}})(\d{{1,7}}))|)
            [^>]*+(?<!/)>(?:<{x}v>(\d{{1,9}})<|\s*+(<{x}f)\b)?"""
        for found in re.finditer(pattern, self.part.root.shown, re.VERBOSE):
            kind, letters, row, shared, formula = found.groups()
            if letters:
                place = int(row), numbers.get(letters) or numbers.setdefault(letters, column_number(letters))
            else:
                place = self._counted.get(found.start(), (0, 0))
            if kind == "s" and not shared and (value := self.part.root.at(found.start()).child("v")):
                shared = value.text.strip()[:9]
            number = int(shared) if shared and shared.isdecimal() else -1
            yield Cell(*place, "result" if formula else kind, found.start(), number)

    @cached_property
    def _counted(self) -> dict[int, tuple[int, int]]:
        """A row or a cell that does not say where it is follows the last."""
        places, row = {}, 0
        for element in self.part.root.all("row"):
            row, column = element.number("r", row + 1), 0
            for cell in element.children():
                column = place_of(cell.get("r"))[1] or column + 1
                places[cell.start] = row, column
        return places

    def read_labels(self) -> None:
        for element in self.part.root.children():
            if element.name == "headerFooter":
                for margin in element.all(*_MARGINS):
                    self._add_margin(margin)
            elif element.name in ("dataValidations", "hyperlinks", "extLst"):
                for rule in element.all("dataValidation", "hyperlink"):
                    for name, longest in _LONGEST.items():
                        for index in self.part.add_attributes(rule, [name]):
                            self.part.archive.reviews.append(partial(self._limit, index, longest))

    def _add_margin(self, margin: Element) -> None:
        """&P is the page's number, and &C begins the middle section."""
        parts = joined(
            piece if number % 2 == 0 else Tag(piece, "atom" if piece[1] in "PNDTFAZG&" else "break")
            for number, piece in enumerate(_MARGIN_CODE.split(margin.text))
        )
        if not has_words(parts):
            return
        index = self.part.archive.segment(parts)
        self.part.archive.reviews.append(partial(self._limit, index, LONGEST_MARGIN))

        def write(results: Results) -> str | None:
            text = "".join(each.replace("&", "&&") if isinstance(each, str) else each.raw for each in results[index])
            return None if results[index] == parts else escaped(text)

        self.part.edit(margin.content_start, margin.content_end, write)

    def _limit(self, index: int, longest: int, results: list[Parts]) -> None:
        source = self.part.archive.segments[index].parts
        if results[index] != source and len(as_string(results[index])) > longest:
            results[index] = source
            message = f"“{as_string(source):.40}” was kept, since Excel allows only {longest} characters there"
            self.part.archive.warn("untranslated", message, index)

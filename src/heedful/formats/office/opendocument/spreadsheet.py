"""The cells of an OpenDocument spreadsheet."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from operator import attrgetter

from heedful.formats import xml
from heedful.formats.cells import Picker, column_letters, is_prose
from heedful.formats.document import Results
from heedful.formats.office.elements import Element, with_attributes
from heedful.formats.office.opendocument.scanning import Cell, Found, scan
from heedful.formats.office.opendocument.spans import Spans
from heedful.formats.office.opendocument.styles import prefixes_of
from heedful.formats.office.sheets.formulas import Formulas, warn_of_keeping

MOST_COLUMNS = 16_384
_LOGIC = re.compile(r""":(?:formula|condition|expression)=(?:"([^"]*+)"|'([^']*+)')""")
_RESULT = re.compile(r"""\s[\w.-]+:(?:string-value|value-type)=(?:"[^"]*"|'[^']*')""")


class Spreadsheet:
    def __init__(self, spans: Spans) -> None:
        self.part, self.archive, self.add = spans.part, spans.part.archive, spans.add
        self.formulas, self.prefixes = Formulas(), prefixes_of(spans.part)
        self._translated, self._left = dict[str, int](), set[str]()

    def read(self) -> None:
        self._find_logic()
        picker = Picker(self.archive.columns)
        for name, on_sheet in groupby(scan(self.part), attrgetter("page")):
            cells = [(cell, list(found)) for cell, found in groupby(on_sheet, attrgetter("cell"))]
            is_picked = picker.for_sheet((cell.row, cell.column, _text(found)) for cell, found in cells if cell)
            for cell, found in cells:
                if cell:
                    self._read_cell(name, cell, found, is_picked)
                elif not self.archive.columns:
                    self.archive.place = name
                    for each in found:
                        self.add(each.element)
        picker.check(self.archive.name)
        self._forget_results()
        self.archive.reviews.append(partial(self.formulas.review, self.archive, self._translated, self._left))

    def _find_logic(self) -> None:
        for double, single in dict.fromkeys(_LOGIC.findall(self.part.root.shown)):
            self.formulas.add(xml.unescaped(double or single))
        for each in self.part.root.all("condition", "filter-condition", "filter-set-item", "data-pilot-field"):
            self.formulas.add(each.get("value"))
            self.formulas.keep(filter(None, [each.get("value")]), "a filter holds it")
            self.formulas.keep(filter(None, [each.get("source-field-name")]), "a pivot table names this column")
        if ":data-pilot-" in self.part.root.shown:
            hidden = (e.get("name") for e in self.part.root.all("data-pilot-member") if e.get("display") == "false")
            pages = (each.get("selected-page") for each in self.part.root.all("data-pilot-field"))
            self.formulas.keep(filter(None, [*hidden, *pages]), "a pivot table filters by it")
        if self.formulas.is_indirect:
            names = (each.get("name") for each in self.part.root.all("table", "named-range"))
            self.formulas.keep(names, "INDIRECT may use it as a name")

    def _read_cell(self, sheet: str, cell: Cell, found: Sequence[Found], is_picked: Callable[[int, int], bool]) -> None:
        text, repeats = _text(found), min(cell.repeats, MOST_COLUMNS)
        picks = [is_picked(cell.row, cell.column + n) for n in range(repeats if self.archive.columns else 1)]
        if not (any(picks) and is_prose(text)):
            self._left.add(text)
            return
        self.archive.place = f"{sheet}!{column_letters(cell.column)}{cell.row}"
        if reason := self.formulas.reason_to_keep(text, cell.column):
            if text not in self._left:
                warn_of_keeping(self.archive, text, reason)
            self._left.add(text)
            return
        indexes = [index for each in found if (index := self.add(each.element)) is not None]
        if len(indexes) == 1:
            self._translated[text] = indexes[0]
        if not all(picks) or "string-value" in self.part.root.shown[cell.start : found[0].element.start]:
            element = self.part.root.at(cell.start)
            runs = [(pick, len(list(run))) for pick, run in groupby(picks)] if not all(picks) else [(True, repeats)]
            self.part.edit(element.start, element.end, partial(self._split, element, runs))

    def _split(self, cell: Element, runs: Sequence[tuple[bool, int]], results: Results) -> str | None:
        """Equal neighbours are stored as one cell. And a stored value would outrank the text."""
        translated, pieces = self.part.between(cell.content_start, cell.content_end, results), []
        for is_picked, count in runs:
            changes: dict[str, str | None] = {f"{self.prefixes['table']}:number-columns-repeated": str(count)}
            changes |= {f"{self.prefixes['office']}:string-value": None} if is_picked else {}
            content = translated if is_picked else cell.content
            pieces += [with_attributes(cell.opening, changes), content, f"</{cell.tag}>"]
        return None if translated == cell.content else "".join(pieces)

    def _forget_results(self) -> None:
        """Words that a formula gave may be out of date. With none stored, it is worked out when the file is opened."""
        shown = self.part.root.shown
        for found in re.finditer(r":string-value=", shown):
            start = shown.rindex("<", 0, found.start())
            if not shown.startswith(f"<{self.prefixes['table']}:table-cell", start):
                continue
            cell = self.part.root.at(start)
            if cell.get("formula") and any(map(str.isalpha, cell.get("string-value"))):
                self.part.edit_if_changed(cell.start, cell.content_start, _RESULT.sub("", cell.opening))
                for paragraph in (each for each in cell.children() if each.name == "p"):
                    self.part.edit_if_changed(paragraph.start, paragraph.end, "")


def _text(found: Sequence[Found]) -> str:
    return "\n".join([each.element.text for each in found])

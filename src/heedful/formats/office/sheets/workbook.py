"""A workbook. Only cells of text change, and not those that its logic depends on."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from heedful.core.languages import is_right_to_left
from heedful.formats.cells import Picker, column_letters, is_prose
from heedful.formats.document import Results
from heedful.formats.office.archive import Part
from heedful.formats.office.elements import Element, with_attributes
from heedful.formats.office.figures import read_figures
from heedful.formats.office.items import Thing, as_xml, text_of
from heedful.formats.office.package import Package
from heedful.formats.office.sheets.formulas import Formulas, warn_of_keeping
from heedful.formats.office.sheets.pivots import follow_cells
from heedful.formats.office.sheets.sheet import Cell, Sheet, add_formulas
from heedful.formats.office.sheets.strings import String, decoded, encoded
from heedful.formats.office.sheets.tables import Table
from heedful.formats.xml import escaped
from heedful.text.parts import Parts

_BEFORE_CALCULATION = ("sheets", "functionGroups", "externalReferences", "definedNames")


class Workbook:
    def __init__(self, package: Package) -> None:
        self.package, self.archive, self.part = package, package.archive, package.main()
        self.formulas, self.picker = Formulas(), Picker(self.archive.columns)
        self.strings = next((part for _, part in package.unread(self.part, "sharedStrings")), None)
        self.shared = [String(self.strings, each) for each in self.strings.root.all("si")] if self.strings else []
        self.caches = [part for _, part in package.unread(self.part, "pivotCacheDefinition")]
        self.tables: dict[Sheet, list[Table]] = {}
        self._translated: dict[str, String] = {}  # by their text
        self._left: set[str] = set()  # the texts of the cells that are not translated
        self._users: dict[int, list[tuple[Part, int]]] = defaultdict(list)  # the translated cells of each shared string
        self._results: list[tuple[Part, int]] = []  # the cells whose formulas gave text

    def read(self) -> None:
        relations = self.package.relations(self.part)
        for listed in self.part.root.all("sheet"):
            if listed.get(":id") in relations and self.package.is_new(name := relations[listed.get(":id")][1]):
                sheet = Sheet(self.archive.part(name), listed.get("name"))
                self.tables[sheet] = [Table(part) for _, part in self.package.unread(sheet.part, "table")]
        self._find_logic({kind for kind, _ in relations.values()})
        for sheet in self.tables:
            self._read_cells(sheet)
        self.picker.check(self.archive.name)
        self._edit_shared()
        self._edit_results()
        for cache in self.caches:
            follow_cells(cache, {text: each for text, each in self._translated.items() if text not in self._left})
        self.archive.reviews.append(self._review)
        if not self.archive.columns:
            for sheet in self.tables:
                self._read_the_rest(sheet)
            self._turn()

    def is_wanted(self, text: str) -> bool:
        return is_prose(text) and (text in self._translated or text not in self._left)

    def _find_logic(self, kinds: set[str]) -> None:
        tables = [table for each in self.tables.values() for table in each]
        for part in [*(sheet.part for sheet in self.tables), *(table.part for table in tables)]:
            add_formulas(self.formulas, part)
        for name in self.part.root.all("definedName"):
            self.formulas.add(name.text, has_tables=True)
        for sheet in self.tables:
            for _, pivot in self.package.unread(sheet.part, "pivotTable"):
                add_formulas(self.formulas, pivot)
        for cache in self.caches:
            names = (decoded(field.get("name")) for field in cache.root.all("cacheField"))
            self.formulas.keep(names, "a pivot table names this column")
        if "connections" in kinds:
            self.formulas.keep((name for table in tables for name in table.names), "a query may name this column")
        if self.formulas.is_indirect:
            names = (each.get("name") for each in self.part.root.all("sheet", "definedName"))
            self.formulas.keep(names, "INDIRECT may use it as a name")
        if "vbaProject" in kinds:
            self.archive.warn("changed", "its macros were not read. Check any that look for a cell's text")

    def _strings(self, sheet: Sheet) -> Iterator[tuple[Cell, String | None]]:
        for cell in sheet.text_cells():
            if cell.kind == "s" and 0 <= cell.shared < len(self.shared):
                yield cell, self.shared[cell.shared]
            elif cell.kind == "inlineStr" and (inline := sheet.part.root.at(cell.start).child("is")):
                yield cell, String(sheet.part, inline)
            elif cell.kind == "str" and (value := sheet.part.root.at(cell.start).child("v")):
                yield cell, String(sheet.part, value)
            elif cell.kind == "result":
                yield cell, None

    def _read_cells(self, sheet: Sheet) -> None:
        texts = ((cell.row, cell.column, string.text) for cell, string in self._strings(sheet) if string)
        is_picked, tables = self.picker.for_sheet(texts), defaultdict(list)
        for table in self.tables[sheet]:
            for row in table.rows:
                tables[row].append(table)
        for cell, string in self._strings(sheet):
            if string is None:
                self._results.append((sheet.part, cell.start))
            elif is_picked(cell.row, cell.column) and self._takes(sheet, cell, string):
                if cell.kind == "s":
                    self._users[cell.shared].append((sheet.part, cell.start))
                else:
                    string.edit_in_place()
                for table in tables.get(cell.row, ()):
                    table.follow(cell.row, cell.column, string)
            else:
                self._left.add(string.text)

    def _takes(self, sheet: Sheet, cell: Cell, string: String) -> bool:
        reason = self.formulas.reason_to_keep(string.text, cell.column)
        if string.index is not None and not reason:
            return True
        if (reason and string.text in self._left) or not is_prose(string.text):
            return False
        self.archive.place = f"{sheet.name}!{column_letters(cell.column)}{cell.row}"
        if reason:
            warn_of_keeping(self.archive, string.text, reason)
            return False
        string.make_segment()
        self._translated[string.text] = string
        return True

    def _edit_shared(self) -> None:
        """A string that cells in other columns share stays, and its translation is added as a new one."""
        copies = list[String]()
        for number, users in self._users.items():
            if (string := self.shared[number]).text not in self._left:
                string.edit_in_place()
                continue
            for part, start in users:
                if value := part.root.at(start).child("v"):
                    part.edit_if_changed(value.content_start, value.content_end, str(len(self.shared) + len(copies)))
            copies.append(string)
        if self.strings and copies:
            root, end = self.strings.root, self.shared[-1].element.end
            count = {"uniqueCount": str(len(self.shared) + len(copies))}
            self.strings.edit_if_changed(root.start, root.content_start, with_attributes(root.opening, count))
            self.strings.edit(end - 1, end, partial(self._added, copies))

    def _added(self, copies: list[String], results: Results) -> str | None:
        written = (f"<{s.element.tag}>{s.content(results) or s.element.content}</{s.element.tag}>" for s in copies)
        return ">" + "".join(written) if self.archive.is_changed else None

    def _edit_results(self) -> None:
        """A formula's stored result follows the cell that it repeats. Excel is told to work out the others."""
        for part, start in self._results:
            value = part.root.at(start).child("v")
            if value and (text := decoded(value.text)) in self._translated and text not in self._left:
                part.edit(value.content_start, value.content_end, partial(_result, self._translated[text]))
        if not self._results:
            return
        if settings := self.part.root.child("calcPr"):
            anew = with_attributes(settings.opening, {"fullCalcOnLoad": "1"})
            self.part.edit_if_changed(settings.start, settings.content_start, anew)
        elif ends := [each.end for each in self.part.root.children() if each.name in _BEFORE_CALCULATION]:
            self.part.edit_if_changed(ends[-1] - 1, ends[-1], f'><{self.part.root.prefix}calcPr fullCalcOnLoad="1"/>')

    def _review(self, results: list[Parts]) -> None:
        while any(table.refuse_clashes(results) for tables in self.tables.values() for table in tables):
            pass
        indexes = {text: each.index for text, each in self._translated.items() if each.index is not None}
        self.formulas.review(self.archive, indexes, self._left, results)

    def _read_the_rest(self, sheet: Sheet) -> None:
        self.archive.place = sheet.name
        sheet.read_labels()
        for _, part in self.package.unread(sheet.part, "comments", "threadedComment"):
            authors = {f"{each.text}:" for each in part.root.all("author")}
            for comment in part.root.all("comment", "threadedComment"):
                self.archive.place = f"{sheet.name}!{comment.get('ref')}, comment"
                if text := comment.child("text"):
                    _add_comment(part, comment, text, authors)
        read_figures(self.package, sheet.part, sheet.name, self.is_wanted)

    def _turn(self) -> None:
        for sheet in self.tables if self.archive.turns else ():
            for view in sheet.part.root.all("sheetView") if sheet.part.root.name == "worksheet" else ():
                direction = {"rightToLeft": str(int(is_right_to_left(self.archive.target)))}
                sheet.part.replace_opening(view, with_attributes(view.opening, direction))


def _result(string: String, results: Results) -> str | None:
    return None if (text := string.new_text(results)) is None else escaped(encoded(text))


def _add_comment(part: Part, comment: Element, text: Element, authors: set[str]) -> None:
    if comment.first("mention"):
        part.archive.warn("untranslated", "it was kept, since it mentions somebody by a place in its text")
    elif comment.name == "threadedComment":
        part.add_content(text)
    elif is_prose((string := String(part, text)).text):
        if len(string.items) > 1 and text_of(name := string.items[:1]).strip() in authors:
            string.items[0] = Thing("author", "break", as_xml(name))
        string.make_segment()
        string.edit_in_place()

"""A table repeats the texts of its header and its totals. Excel repairs one that differs from its cells."""

from collections import Counter
from functools import partial

from heedful.formats.document import Results
from heedful.formats.office.archive import Part
from heedful.formats.office.elements import quoted, value_spans
from heedful.formats.office.sheets.sheet import place_of
from heedful.formats.office.sheets.strings import String, decoded, encoded
from heedful.text.parts import Parts

LONGEST_NAME = 255


class Table:
    def __init__(self, part: Part) -> None:
        self.part, self.columns = part, list(part.root.all("tableColumn"))
        first, _, last = part.root.get("ref").partition(":")
        (top, self.left), (bottom, _) = place_of(first), place_of(last)
        self.rows = {top: "name"} if part.root.number("headerRowCount", 1) else {}  # with the attribute that repeats it
        self.rows |= {bottom: "totalsRowLabel"} if part.root.number("totalsRowCount") else {}
        self.names = [decoded(column.get("name")) for column in self.columns]
        self._headers: dict[int, String] = {}

    def follow(self, row: int, column: int, string: String) -> None:
        """That cell is translated."""
        if 0 <= (number := column - self.left) < len(self.columns):
            for name, start, end in value_spans(self.columns[number]):
                if name == self.rows[row]:
                    self.part.edit(start, end, partial(_repeated, string))
            self._headers |= {number: string} if self.rows[row] == "name" else {}

    def refuse_clashes(self, results: list[Parts]) -> bool:
        """Names must differ. Tells whether any translation was refused."""
        headers = {n: (each, index) for n, each in self._headers.items() if (index := each.index) is not None}
        names = dict(enumerate(self.names)) | {n: each.text_in(results[index]) for n, (each, index) in headers.items()}
        counts, has_refused = Counter(name.casefold() for name in names.values()), False
        for number, (string, index) in headers.items():
            is_unfit = counts[names[number].casefold()] > 1 or not 0 < len(names[number]) <= LONGEST_NAME
            if is_unfit and results[index] != string.paragraph.parts:
                results[index], has_refused = string.paragraph.parts, True
                message = f"“{string.text:.40}” was kept, since each column of a table needs a short name of its own"
                self.part.archive.warn("untranslated", message, index)
        return has_refused


def _repeated(string: String, results: Results) -> str | None:
    return None if (text := string.new_text(results)) is None else quoted(encoded(text, r"\x00-\x1f"))

"""The texts that a spreadsheet's logic depends on, which a translation would silently break."""

import fnmatch
import re
from collections.abc import Collection, Iterable, Mapping

from heedful.formats.cells import column_number
from heedful.formats.document import Results
from heedful.formats.office.archive import Archive, plain

MOST_PATTERNS = 200  # each is tried on each text

_LITERAL = re.compile(r'"((?:[^"]|"")*+)"')
_SEARCHES = re.compile(r"\b(?:SEARCH|FIND|LEFT|RIGHT|MID|SUBSTITUTE)B?\(")
_LOOKS_UP = re.compile(r"LOOKUP\(|MATCH\(|[A-Z]IFS?\(|FILTER\(|EXACT\(")
_REFERENCE = re.compile(r"\b([A-Z]{1,3})(?:\$?\d*:\.?\$?([A-Z]{1,3})|\$?\d)")
_COLUMN = re.compile(r"[\[,]@?((?:[^][']|'.)++)]")


class Formulas:
    def __init__(self) -> None:
        self.looks_up = False  # whether one cell's text may be compared with another's
        self.is_indirect = False  # whether a cell's text may name a sheet or a range
        self._reasons: dict[str, str] = {}  # by the text, in small letters
        self._patterns: dict[str, set[int]] = {}  # with their columns, or 0 for any

    def keep(self, texts: Iterable[str], reason: str) -> None:
        self._reasons |= dict.fromkeys((text.strip().casefold() for text in texts), reason)

    def add(self, formula: str, *, has_tables: bool = False) -> None:
        self.looks_up = self.looks_up or bool(_LOOKS_UP.search(formula))
        self.is_indirect = self.is_indirect or "INDIRECT(" in formula
        if has_tables and "[" in formula:
            names = (re.sub("'(.)", r"\1", name) for name in _COLUMN.findall(formula))
            self.keep(names, "a formula names this column")
        for literal in _LITERAL.findall(formula) if '"' in formula else ():
            text = literal.replace('""', '"').lstrip("<>=").strip().casefold()
            if not any(map(str.isalpha, text)):
                continue
            self._reasons[text] = "a formula or a rule holds the same text"
            if _SEARCHES.search(formula):
                self._add_pattern(f"*{text}*", formula)
            elif "*" in text or "?" in text.rstrip("?"):
                self._add_pattern(text, formula)

    def _add_pattern(self, pattern: str, formula: str) -> None:
        if pattern in self._patterns or len(self._patterns) < MOST_PATTERNS:
            ranges = _REFERENCE.findall(_LITERAL.sub("", formula))
            columns = {n for a, b in ranges for n in range(column_number(a), column_number(b or a) + 1)[:100]}
            self._patterns.setdefault(pattern, set()).update(columns or {0})

    def reason_to_keep(self, text: str, column: int) -> str | None:
        if not self._reasons:
            return None
        text = text.strip().casefold()
        for pattern, columns in self._patterns.items():
            if (column in columns or 0 in columns) and fnmatch.fnmatchcase(text, pattern.replace("[", "[[]")):
                return "a formula searches it for a word"
        return self._reasons.get(text)

    def review(self, archive: Archive, indexes: Mapping[str, int], left: Collection[str], results: Results) -> None:
        """A look-up goes wrong where two keys become one, or one becomes two. `left` are the untranslated texts."""
        sources = dict[str, str]()
        for text, index in indexes.items() if self.looks_up else ():
            other = sources.setdefault(translation := plain(results[index]).casefold(), text)
            if other.casefold() != text.casefold():
                fault = f"“{text:.40}” and “{other:.40}” now read the same"
            elif text in left and translation != text.casefold():
                fault = f"“{text:.40}” also stands in a cell that is not translated"
            else:
                continue
            archive.warn("changed", f"{fault}. Check formulas that look it up", index)


def warn_of_keeping(archive: Archive, text: str, reason: str) -> None:
    archive.warn("untranslated", f"“{text:.60}” was kept in every such cell, since {reason}")

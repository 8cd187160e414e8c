"""What holds for the cells of any table: which are words, and which of them the user has picked."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

from heedful.core.errors import HeedfulError, UsageError
from heedful.core.patterns import lazy_pattern

HEADER_ROWS = 10  # a title may stand above the header
_NUMBERED_WORD = r"(?:[A-Z][a-z]{3,}\d\d?|\d+(?:st|nd|rd|th))\s*$|\d+-[a-z]{3}"  # Column1, 2nd, 24-hour
_VALUES = {
    "a code or a time": rf"(?!{_NUMBERED_WORD})[^\s\d_]*+[\d_]\S*+",
    "a constant": "(?i:true|false|null|nan|n/a)",
    "an error": "#[A-Z/]+[!?]?",
    "JSON": r'[\[{]+".*[]}]',
}
_VALUE = lazy_pattern(rf"\s*+(?:{'|'.join(_VALUES.values())})\s*")

Cell = tuple[int, int, str]  # its row and its column, from 1, and its text


def is_prose(text: str) -> bool:
    """And not a code, a time, a constant or JSON, which programs read."""
    return any(map(str.isalpha, text)) and not (text.isascii() and _VALUE.fullmatch(text))


def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))


def column_letters(number: int) -> str:
    return column_letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number > 0 else ""


def column_names(given: str | Iterable[str | int] | None) -> list[str]:
    if given is None:
        return []
    names = [str(name).strip() for name in (given.split(",") if isinstance(given, str) else given)]
    if not (names and all(names)):
        raise UsageError("a column has no name. Give each by its header, letter or number, as in title,C,4")
    return names


class Picker:
    """A name is a header's text, or else a column's letters or number. With no names, all cells are picked."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names, self._found, self._headers = names, set[str](), dict[str, None]()

    def for_sheet(self, cells: Iterable[Cell]) -> Callable[[int, int], bool]:
        """Whether the cell in a row and a column is picked. A header that was named stays, since programs read it."""
        if not self._names:
            return lambda row, column: True
        top = list(takewhile(lambda cell: cell[0] <= HEADER_ROWS, cells))
        self._headers |= {text.strip(): None for row, _, text in top if row == top[0][0] and text.strip()}
        names = {name.casefold(): name for name in self._names}
        matches = [(row, column, names[key]) for row, column, text in top if (key := text.strip().casefold()) in names]
        header = matches[0][0] if matches else 0
        picked = {column: name for row, column, name in matches if row == header}
        self._found.update(picked.values())
        for name in set(self._names) - set(picked.values()):
            if re.fullmatch("[A-Z]{1,3}|[0-9]{1,5}", name):
                number = int(name) if name.isdigit() else column_number(name)
                self._found.update([name] if number in picked else [])
                picked.setdefault(number, name)

        def is_picked(row: int, column: int) -> bool:
            if column in picked:
                self._found.add(picked[column])
            return column in picked and row > header

        return is_picked

    def check(self, file: str) -> None:
        """When all cells have been asked about."""
        if missing := [name for name in self._names if name not in self._found]:
            known = f" or one of: {', '.join(self._headers):.300}" if self._headers else " or a header"
            raise HeedfulError(f"{file} has no column {missing[0]!r} with text. Give a letter, a number{known}")

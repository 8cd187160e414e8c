"""Backslash escapes by table, and printf's percent sign."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from heedful.formats.document import TextDocument
from heedful.text.parts import Parts, as_string
from heedful.text.protected import PRINTF

_LONE_PERCENT = re.compile(r"%%|%(?=[.,;:!?)]?(?:\s|\Z))")


@dataclass(frozen=True)
class Escapes:
    """Any other character after a backslash stands for itself."""

    letters: Mapping[str, str]  # such as n for a line feed
    special: str  # a pattern for the characters that must be escaped
    unicode: str = "u"  # the letters that four hex digits follow. The first is written
    has_octal: bool = False

    def read(self, raw: str, document: TextDocument, offset: int) -> str:
        def character(match: re.Match[str]) -> str:
            if match["hex"]:
                return chr(int(match["hex"], 16))
            if match["octal"] and self.has_octal:
                return chr(int(match["octal"], 8))
            if match[1] in self.unicode:
                raise document.error(offset, f"\\{match[1]} lacks its four hex digits. Repair it, or write \\\\")
            return self.letters.get(match[1], match[1])

        if "\\" not in raw:
            return raw
        pattern = rf"(?s)\\([{self.unicode}](?P<hex>[\da-fA-F]{{4}})|(?P<octal>[0-7]{{1,3}})|.)"
        try:
            return re.sub(pattern, character, raw).encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeDecodeError:
            raise document.error(offset, "half of a surrogate pair is no character. Repair the escape") from None

    def written(self, text: str) -> str:
        return re.sub(self.special, lambda match: self._escape(match[0]), text)

    def _escape(self, character: str) -> str:
        if letter := next((letter for letter, meant in self.letters.items() if meant == character), None):
            return f"\\{letter}"
        return f"\\{character}" if "!" <= character <= "~" else self.by_number(character)

    def by_number(self, text: str) -> str:
        units = text.encode("utf-16-be").hex(" ", 2).upper().split()
        return "".join(f"\\{self.unicode[0]}{unit}" for unit in units)


def formattable(translation: Parts, source: Parts) -> Parts:
    """Where the source is a printf format, a lone % that the model wrote would break it."""
    text = as_string(source)
    if "%" in _LONE_PERCENT.findall(text) or not re.search(PRINTF, text):
        return translation
    return tuple(_LONE_PERCENT.sub("%%", part) if isinstance(part, str) else part for part in translation)

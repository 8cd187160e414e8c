"""The names by which a page refers to its own sections and links."""

import re
import unicodedata

SIMPLE_NAME = r"[^\W_]++(?:[-._+:][^\W_]++){0,30}+"

_REFERENCE = re.compile(
    r"`(?P<phrase>[^`<>]{1,300}+)`_(?!_)|<(?P<alias>[^`<>]{1,300}+)(?<=_)>`_|<#(?P<fragment>[\w-]++)>`_"
    r"|:(?:ref|numref):`(?:[^`<>]{0,300}+<)?(?P<label>[^`<>]{1,300}+)"
    rf"|(?<![\w`])(?P<word>{SIMPLE_NAME})_(?!\w)"
)
_TARGET = re.compile(r"^[ \t]*+\.\. _(`[^`\n]++`|[^:\n]++):", re.MULTILINE)
_TITLE = re.compile(r"^(\S.*+)\n([!-/:-@\[-`{-~])\2++[ \r]*+$", re.MULTILINE)


def normal(name: str) -> str:
    return " ".join(name.strip("`").lower().split())


def _as_id(name: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", name.lower()) if not unicodedata.combining(c))
    return "-".join(re.findall(r"[^\W_]+", plain))


class Names:
    def __init__(self, text: str) -> None:
        self._used = {_as_id(found[found.lastgroup or 0]) for found in _REFERENCE.finditer(text)}
        self._targets = set(map(normal, _TARGET.findall(text)))
        self.titles = {normal(title) for title, _ in _TITLE.findall(text)}

    def is_used(self, name: str) -> bool:
        return _as_id(name) in self._used

    def claim(self, title: str) -> bool:
        """Whether a section needs a target with its old title, which no later one then gets."""
        is_needed = self.is_used(title) and normal(title) not in self._targets
        self._targets.add(normal(title))
        return is_needed

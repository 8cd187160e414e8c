"""The words that a list puts around its numbers, as in "Article %1."."""

import re

from heedful.formats.document import Results
from heedful.formats.office.archive import Part, differs
from heedful.formats.office.elements import quoted, value_spans
from heedful.text.parts import Tag, as_string, joined
from heedful.text.scripts import UNSPACED

_NUMBER = re.compile(r"((?:%\d+%?[.)-]?)+)")
_WORD = re.compile(rf"[^\W\d_]{{3}}|[{UNSPACED}]")  # and not a bullet, which may be an o


def read_numbering(part: Part, elements: tuple[str, ...], attributes: tuple[str, ...]) -> None:
    part.archive.place = "numbering"
    for element in part.root.all(*elements):
        for name, start, end in value_spans(element):
            if name in attributes and _WORD.search(element.get(name)):
                _add(part, element.get(name), start, end)


def _add(part: Part, label: str, start: int, end: int) -> None:
    parts = joined(Tag(each, "atom") if number % 2 else each for number, each in enumerate(_NUMBER.split(label)))
    index = part.archive.segment(parts)

    def write(results: Results) -> str | None:
        return quoted(as_string(results[index])) if differs(results[index], parts) else None

    part.edit(start, end, write)

"""Words inside a field's code: an entry of the index or the contents, and a "click here" prompt."""

import re
from collections.abc import Sequence

from heedful.formats.document import Results
from heedful.formats.office.archive import Part, differs
from heedful.formats.office.elements import Element, with_attributes
from heedful.formats.xml import escaped
from heedful.text.parts import Tag, has_words, joined

_ANY = re.compile(r"instrText[^>]*+>\s*+(?:XE|TC|MACROBUTTON)\b")
_WORDS = re.compile(r'\s*(?:(?:XE|TC)\s+"([^"\\]+)"|MACROBUTTON\s+\S+\s+(.+))')
_LEVEL = Tag(":", "break")


def read_codes(part: Part) -> None:
    pieces = list[Element]()
    for element in part.root.all("fldChar", "instrText") if _ANY.search(part.root.shown) else ():
        if element.name == "instrText":
            pieces += [element] if element.content else []
        elif pieces:
            _add(part, pieces)
            pieces = []


def _add(part: Part, pieces: Sequence[Element]) -> None:
    """The first piece takes the whole new code."""
    if not (found := _WORDS.match(code := "".join(piece.text for piece in pieces))):
        return
    start, end = found.span(found.lastindex or 0)
    parts = joined(_LEVEL if each == ":" else each for each in re.split("(:)", code[start:end]))
    if not has_words(parts):
        return
    index, first = part.archive.segment(parts), pieces[0]

    def write(results: Results) -> str | None:
        if not differs(results[index], parts):
            return None
        words = (re.sub(r'["\\:]', "", each) if isinstance(each, str) else each.raw for each in results[index])
        opening = with_attributes(first.opening, {"xml:space": "preserve"})
        return opening + escaped(code[:start] + "".join(words) + code[end:])

    part.edit(first.start, first.content_end, write)
    for piece in pieces[1:]:
        part.edit(piece.content_start, piece.content_end, lambda done: "" if differs(done[index], parts) else None)

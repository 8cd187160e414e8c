"""A cell's or a comment's text, plain or in runs."""

import re

from heedful.formats.document import Results
from heedful.formats.office.archive import Part
from heedful.formats.office.elements import Element
from heedful.formats.office.items import Item, Style, Text, text_of
from heedful.formats.office.paragraphs import Paragraph, written
from heedful.formats.xml import escaped
from heedful.text.parts import Parts

LONGEST = 32_767  # characters of a cell

_PLAIN = Style()
_ONLY_TEXT = re.compile(r"<[\w:]*t(?: xml:space=.preserve.)?>([^<&]*+)</[\w:]*t>")
_CODE = re.compile("_x((?![dD][89a-fA-F])[0-9A-Fa-f]{4})_")


def decoded(text: str) -> str:
    """Excel writes _x000D_ for a character that XML would lose."""
    return _CODE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def encoded(text: str, controls: str = r"\x00-\x08\x0b-\x1f") -> str:
    if text.isprintable() and "_x" not in text:
        return text
    return re.sub(rf"[{controls}]|_(?=x[0-9A-Fa-f]{{4}}_)", lambda sign: f"_x{ord(sign[0]):04X}_", text)


class String:
    """Its phonetic guide is left out of a translation."""

    __slots__ = ("element", "index", "is_rich", "items", "paragraph", "part", "text")

    def __init__(self, part: Part, element: Element) -> None:
        self.part, self.element, self.is_rich, self.items = part, element, False, list[Item]()
        self.index: int | None = None
        if only := _ONLY_TEXT.fullmatch(element.whole, element.content_start, element.content_end):
            self.items.append(Text(decoded(only[1]), _PLAIN))
        elif element.name == "v":
            self.items.append(Text(decoded(element.text), _PLAIN))
        for child in () if self.items else element.children():
            if child.name == "t":
                self.items.append(Text(decoded(child.text), _PLAIN))
            elif child.name == "r" and (text := child.child("t")):
                raw = properties.raw if (properties := child.child("rPr")) else ""
                self.items.append(Text(decoded(text.text), Style(raw, raw, is_raised="script" in raw)))
                self.is_rich = True
        self.text = text_of(self.items)

    def make_segment(self) -> None:
        if self.index is None:
            self.paragraph = Paragraph(self.items)
            self.index = self.part.archive.segment(self.paragraph.parts)

    def edit_in_place(self) -> None:
        self.part.edit(self.element.content_start, self.element.content_end, self.content)

    def text_in(self, translation: Parts) -> str:
        return "".join([each.text for each in self.paragraph.as_xml(translation) if isinstance(each, Text)])

    def new_text(self, results: Results) -> str | None:
        """None if it stays as it is."""
        if self.index is None or not self.paragraph.is_changed_by(translation := results[self.index]):
            return None
        if len(text := self.text_in(translation)) > LONGEST:
            message = f"it was kept, since a cell holds at most {LONGEST:,} characters"
            self.part.archive.warn("untranslated", message, self.index)
            return None
        return text

    def content(self, results: Results) -> str | None:
        if self.index is None or (text := self.new_text(results)) is None:
            return None
        if self.is_rich:
            return written(self.part, self.paragraph.as_xml(results[self.index]), self._run, results)
        return escaped(encoded(text)) if self.element.name == "v" else self._text(text)

    def _text(self, text: str) -> str:
        x = self.element.prefix
        return f'<{x}t xml:space="preserve">{escaped(encoded(text))}</{x}t>'

    def _run(self, text: Text) -> str:
        x = self.element.prefix
        return f"<{x}r>{text.style.opening}{self._text(text.text)}</{x}r>"

"""A part of a Word file that holds paragraphs: the body, a header, the notes or the comments."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from heedful.core.languages import is_right_to_left
from heedful.formats.document import Results
from heedful.formats.office import drawings
from heedful.formats.office.archive import NEW_ID, Part
from heedful.formats.office.elements import Element, attributes_of, with_attributes
from heedful.formats.office.items import Item, Text, Xml, has_letters, text_of
from heedful.formats.office.languages import runs_right_to_left
from heedful.formats.office.paragraphs import Paragraph, add_paragraph, written
from heedful.formats.office.word.codes import read_codes
from heedful.formats.office.word.properties import for_target
from heedful.formats.office.word.runs import Runs, is_data
from heedful.formats.xml import escaped

LONGEST_AUTHOR = 255
_DROPS_ITS_CAPITAL = re.compile(r"dropCap=.(?:drop|margin)")
_LABELS = drawings.DESCRIBED | {
    **dict.fromkeys(["shape", "rect", "roundrect", "oval", "group"], ("alt", "title")),
    **dict.fromkeys(["tblCaption", "tblDescription"], ("val",)),
    "textpath": ("string",),  # of WordArt and watermarks
    "hyperlink": ("tooltip",),
    "listItem": ("displayText",),
    "listEntry": ("val",),  # of an older form
}


class Reader:
    def __init__(self, part: Part) -> None:
        self.part, self.archive, self.w = part, part.archive, part.root.prefix
        self.is_leftwards = bool(self.archive.target) and is_right_to_left(self.archive.target)
        self._initial: Element | None = None

    def read(self) -> None:
        label, number, data_end = self.archive.place, 0, 0
        for element in self.part.root.all("p", "sdt", *_LABELS):
            if element.start < data_end:
                continue
            if element.name == "p" and element.prefix == self.w:
                number += 1
                self.archive.place = f"{label}, paragraph {number}" if label else f"paragraph {number}"
                self._paragraph(element)
            elif element.name == "p":
                drawings.add_drawn_paragraph(self.part, element)
            elif element.name == "sdt" and is_data(element):
                data_end = element.end
            elif element.name == "sdt":
                self._unbind(element)
            else:
                self.part.add_attributes(element, _LABELS[element.name])
        read_codes(self.part)

    def _paragraph(self, paragraph: Element) -> None:
        children = [child for child in paragraph.children() if child.name != "pPr"]
        runs, start = Runs(tracked=self._tracked), children[0].start if children else 0
        items, initial, self._initial = runs.items(children), self._initial, None
        if runs.changes:
            self._with_changes(children, items, runs.changes)
        elif initial and (first := next((each for each in items if isinstance(each, Text)), None)):
            self._with_initial(initial, children, [Text(initial.text, first.style), *items])
        elif 0 < len(text_of(items)) < 3 and _DROPS_ITS_CAPITAL.search(self.part.root.whole, paragraph.start, start):
            self._initial = paragraph.first("t")
        elif children:
            add_paragraph(self.part, items, start, children[-1].end, self._run)
        for choices in (child for child in children if child.name == "AlternateContent"):
            for choice in choices.children():
                self._paragraph(choice)

    def _with_initial(self, initial: Element, children: Sequence[Element], items: Sequence[Item]) -> None:
        """A dropped capital is a paragraph of its own, before the rest of its word."""
        paragraph = Paragraph(items)
        index = self.archive.segment(paragraph.parts)

        def write(is_initial: bool, results: Results) -> str | None:
            if not paragraph.is_changed_by(results[index]):
                return None
            xml, letter = paragraph.as_xml(results[index]), ""
            for place, each in enumerate(xml):
                if isinstance(each, Text) and each.text and not letter:
                    letter, xml[place] = each.text[0], Text(each.text[1:], each.style)
            return escaped(letter) if is_initial else written(self.part, xml, self._run, results)

        self.part.edit(initial.content_start, initial.content_end, partial(write, True))
        self.part.edit(children[0].start, children[-1].end, partial(write, False))

    def _run(self, text: Text, change: Mapping[str, str] | None = None) -> str:
        w, name = self.w, "delText" if text.change == "deleted" else "t"
        is_leftwards = self.is_leftwards and (runs_right_to_left(text.text) is not False or not text.text.isascii())
        properties = for_target(text.style.opening, w, self.archive.target, is_leftwards)
        opening, closing = f'<{w}{name} xml:space="preserve">', f"</{w}{name}>"
        content = escaped(text.text).replace("\u2011", f"{closing}<{w}noBreakHyphen/>{opening}")
        run = f"<{w}r>{properties}{opening}{content}{closing}</{w}r>"
        if change is None or not text.change:
            return run
        opening, closing = self._change_tags(change, "del" if text.change == "deleted" else "ins")
        return opening + run + closing

    def _change_tags(self, change: Mapping[str, str], name: str) -> tuple[str, str]:
        said = {f"{self.w}{key}": change.get(key) for key in ("author", "date")}
        return with_attributes(f'<{self.w}{name} {self.w}id="{NEW_ID}">', said), f"</{self.w}{name}>"

    def _tracked(self, like: Element, xml: Xml) -> Xml:
        opening, closing = self._change_tags(
            attributes_of(like.opening), "ins" if like.name in ("ins", "moveTo") else "del"
        )
        return [opening, *xml, closing]

    def _with_changes(self, children: Sequence[Element], items: Sequence[Item], changes: Sequence[Element]) -> None:
        from heedful.formats.office.word.redline import redlined

        sides = [items, Runs(is_accepting=False).items(children)]
        if not any(map(has_letters, sides)):
            return
        paragraphs = [Paragraph(side) for side in sides]
        indexes = [self.archive.segment(each.parts) if each.parts else None for each in paragraphs]
        authors = list(dict.fromkeys(each.get("author") for each in changes))
        change = {**attributes_of(changes[-1].opening), "author": ", ".join(authors)[:LONGEST_AUTHOR]}
        if len(authors) > 1:
            self.archive.warn("changed", f"each of its tracked changes now carries all the names: {change['author']}")

        def write(results: Results) -> str | None:
            done = [() if index is None else results[index] for index in indexes]
            if not any(map(Paragraph.is_changed_by, paragraphs, done)):
                return None
            marked = redlined(*map(Paragraph.as_xml, paragraphs, done))
            return written(self.part, marked, partial(self._run, change=change), results)

        self.part.edit(children[0].start, children[-1].end, write)

    def _unbind(self, control: Element) -> None:
        """Word would fill a bound control from its data again, in the source language."""
        properties, content = control.child("sdtPr"), control.child("sdtContent")
        if not (properties and content) or properties.child("showingPlcHdr"):
            return
        binding, text = properties.child("dataBinding"), "".join(each.text for each in content.all("t"))
        if not (binding and properties.first("text", "comboBox") and any(map(str.isalpha, text))):
            return
        index = self.archive.segment((text,))

        def write(results: Results) -> str | None:
            if results[index] == (text,):
                return None
            self.archive.warn("changed", "a control no longer follows the property that it showed", index)
            return ""

        self.part.edit(binding.start, binding.end, write)

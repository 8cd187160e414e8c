"""Word, PowerPoint and Excel files. The main part says which it is."""

import posixpath
import re

from heedful.core.errors import HeedfulError
from heedful.formats.office.archive import Archive, Part
from heedful.formats.office.figures import read_figures
from heedful.formats.office.numbering import read_numbering
from heedful.formats.office.package import Package

_BESIDE_THE_BODY = ("footnotes", "endnotes", "header", "footer", "comments", "glossaryDocument")
_PROPERTIES = {"TITLE": "title", "SUBJECT": "subject", "COMMENTS": "description", "KEYWORDS": "keywords"}
_SHOWS_A_PROPERTY = re.compile(rf'instr(?:Text[^>]*>|=")\s*(?ai:(?:DOCPROPERTY\W+)?({"|".join(_PROPERTIES)}))\b')


def find_segments(archive: Archive) -> None:
    with archive.reading():
        package = Package(archive)
        main = package.main()
        if main.root.name == "document":
            _read_word(package, main)
        elif main.root.name == "presentation":
            from heedful.formats.office.slides import read_slides

            read_slides(package, main)
        elif main.root.name == "workbook":
            from heedful.formats.office.sheets.workbook import Workbook

            Workbook(package).read()
        else:
            raise HeedfulError(f"{archive.name} is no document, deck or workbook. Check its name and its format")


def _read_word(package: Package, body: Part) -> None:
    from heedful.formats.office.word.properties import turn
    from heedful.formats.office.word.reader import Reader

    parts = [body, *(part for _, part in package.unread(body, *_BESIDE_THE_BODY))]
    for part in parts:
        package.archive.place = place = "" if part is body else posixpath.splitext(part.name.removeprefix("word/"))[0]
        Reader(part).read()
        read_figures(package, part, place)
    for _, part in package.unread(body, "numbering"):
        read_numbering(part, ("lvlText",), ("val",))
    shown = {_PROPERTIES[field.upper()] for part in parts for field in _SHOWS_A_PROPERTY.findall(part.root.shown)}
    for part in package.properties() if shown else ():  # or updating those fields would bring the source's words back
        package.archive.place = "properties"
        for element in (each for each in part.root.children() if each.name in shown):
            part.add_content(element)
    for part in parts if package.archive.turns else ():
        turn(part)

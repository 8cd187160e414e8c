"""A deck: its slides in their order, each with its notes and comments, and then the masters."""

import posixpath

from heedful.formats.office import drawings
from heedful.formats.office.archive import Part
from heedful.formats.office.figures import read_figures
from heedful.formats.office.fitting import POINT, Fitter
from heedful.formats.office.package import Package


def read_slides(package: Package, deck: Part) -> None:
    archive, relations, drawn = package.archive, package.relations(deck), [deck]
    height = size.number("cy") / POINT if (size := deck.root.child("sldSz")) else 0
    listed = [relations[each.get(":id")][1] for each in deck.root.all("sldId") if each.get(":id") in relations]
    for number, name in enumerate(filter(package.is_new, listed), 1):
        archive.place = place = f"slide {number}"
        drawn.append(slide := archive.part(name))
        layouts = _related(package, slide, "slideLayout")
        masters = [master for layout in layouts for master in _related(package, layout, "slideMaster")]
        Fitter(slide, [each.root for each in layouts + masters], height).read()
        read_figures(package, slide, place)
        for kind, part in package.unread(slide, "notesSlide", "comments"):
            archive.place = f"{place}, {'comments' if kind == 'comments' else 'notes'}"
            drawings.read_drawing(part)
            drawn.append(part)
            for text in part.root.all("text"):  # of an older comment
                part.add_content(text)
    for _, master in package.unread(deck, "slideMaster", "notesMaster", "handoutMaster"):
        for part in [master, *(layout for _, layout in package.unread(master, "slideLayout"))]:
            archive.place = place = posixpath.basename(part.name).removesuffix(".xml")
            drawings.read_drawing(part)
            drawn.append(part)
            read_figures(package, part, place)
    for part in drawn if archive.turns else ():
        drawings.turn(part)


def _related(package: Package, part: Part, wanted: str) -> list[Part]:
    return [package.archive.part(name) for kind, name in package.relations(part).values() if kind == wanted][:1]

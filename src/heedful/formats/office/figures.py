"""The charts, SmartArt and drawings that a part refers to."""

from collections.abc import Callable

from heedful.core.errors import HeedfulError
from heedful.formats.office.archive import Archive, Part
from heedful.formats.office.drawings import read_chart, read_drawing
from heedful.formats.office.fitting import Fitter
from heedful.formats.office.package import Package

_LABELS = {
    "drawing": "drawing",
    "chart": "chart",
    "chartEx": "chart",
    "chartUserShapes": "drawing",
    "diagramData": "SmartArt",
    "diagramDrawing": "SmartArt",
}


def read_figures(package: Package, owner: Part, place: str, is_wanted: Callable[[str], bool] | None = None) -> None:
    """In a workbook, `is_wanted` says whether a cell's text is translated. Elsewhere a chart brings its own cells."""
    for kind, part in package.unread(owner, *_LABELS):
        package.archive.place = f"{place}, {_LABELS[kind]}" if place else _LABELS[kind]
        if _LABELS[kind] == "chart":
            read_chart(part, is_wanted or _read_cells(package, part))
        elif kind == "diagramDrawing":
            Fitter(part).read()
        else:
            read_drawing(part)
        read_figures(package, part, place, is_wanted)


def _read_cells(package: Package, chart: Part) -> Callable[[str], bool]:
    """Or editing the chart's data would bring the source's words back."""
    from heedful.formats.office.sheets.workbook import Workbook

    outer = package.archive
    for kind, name in package.relations(chart).values():
        if kind == "package" and package.is_new(name):
            try:
                inner = Archive(outer.zip.read(name), name, outer.source, outer.target, outer.most_segments, outer.zip)
                workbook = Workbook(Package(inner))
                workbook.read()
            except HeedfulError as error:
                outer.warn("untranslated", f"its data was left as it is: {error}")
                continue
            outer.include(name, inner, [outer.place] * len(inner.segments))
            return workbook.is_wanted
    return bool

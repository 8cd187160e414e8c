"""The charts, SmartArt, drawings and embedded files that a part refers to."""

from collections.abc import Callable

from heedful.formats.office.archive import Archive, Part
from heedful.formats.office.drawings import read_chart, read_drawing
from heedful.formats.office.embedded import read_embedded, read_inner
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
    package.archive.place = place
    read_embedded(package, owner)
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

    def read(inner: Archive) -> Callable[[str], bool]:
        (workbook := Workbook(Package(inner))).read()
        return workbook.is_wanted

    for kind, name in package.relations(chart).values():
        if kind == "package" and package.is_new(name):
            return read_inner(package.archive, name, read) or bool
    return bool

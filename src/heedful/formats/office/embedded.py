"""Files inside a Word, PowerPoint or Excel file, such as a table pasted from Excel or the cells behind a chart."""

import posixpath
from collections.abc import Callable
from typing import TypeVar

from heedful.core.errors import HeedfulError
from heedful.formats.office.archive import Archive, Part
from heedful.formats.office.package import Package

T = TypeVar("T")

_HOLDERS = ("OLEObject", "objectEmbed", "oleObj", "oleObject", "altChunk")
_PAGES = dict.fromkeys([".html", ".htm", ".xhtml"], "html") | {".mht": "eml", ".txt": "text"}


def read_embedded(package: Package, owner: Part) -> None:
    from heedful.formats.office.ooxml import find_segments

    archive, relations = package.archive, package.relations(owner)
    if not any(kind in ("package", "oleObject", "aFChunk") for kind, _ in relations.values()):
        return
    for holder in owner.root.all(*_HOLDERS):
        kind, name = relations.get(holder.get(":id"), ("", ""))
        is_equation = (holder.get("ProgID") or holder.get("progId")).startswith("Equation")
        if not name or is_equation or not package.is_new(name):
            continue
        count = len(archive.segments)
        if page := _PAGES.get(posixpath.splitext(name)[1].lower()):
            archive.include_page(name, page)
        elif kind == "oleObject" or archive.zip.is_inner:
            archive.warn("untranslated", f"the embedded file {posixpath.basename(name)} was left as it is")
        else:
            read_inner(archive, name, find_segments)
        if kind == "package" and len(archive.segments) > count:
            archive.warn("changed", "an embedded file may show its old picture until it is opened", count)


def read_inner(outer: Archive, name: str, read: Callable[[Archive], T]) -> T | None:
    try:
        inner = Archive(outer.zip.read(name), name, outer.source, outer.target, outer.most_segments, outer.zip)
        found = read(inner)
    except HeedfulError as error:
        outer.warn("untranslated", f"an embedded file was left as it is: {error}")
        return None
    outer.include(name, inner, [outer.place or name] * len(inner.segments))
    return found

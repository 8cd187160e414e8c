"""An EPUB: its pages, which are HTML, its table of contents and its title."""

from heedful.core.errors import HeedfulError
from heedful.core.languages import is_right_to_left
from heedful.formats.document import Stated
from heedful.formats.office.archive import Archive, Part
from heedful.formats.office.elements import with_attributes
from heedful.formats.xml import escaped

_PAGES = ("application/xhtml+xml", "text/html")
_CONTENTS = "application/x-dtbncx+xml"
_ENCRYPTION = "META-INF/encryption.xml"


def _package(archive: Archive) -> Part:
    return archive.part(archive.part("META-INF/container.xml").root.value_of("rootfile", "full-path") or "a package")


def stated_languages(archive: Archive) -> Stated:
    with archive.reading():
        language = _package(archive).root.first("language")
        return language.text if language else None, None


def find_segments(archive: Archive) -> None:
    with archive.reading():
        package = _package(archive)
        items = {item.get("id"): item for item in package.root.all("item")}
        in_order = [items[key] for each in package.root.all("itemref") if (key := each.get("idref")) in items]
        kinds = {package.path_of(item.get("href")): item.get("media-type") for item in [*in_order, *items.values()]}
        locked = archive.part(_ENCRYPTION).root.all("CipherReference") if _ENCRYPTION in archive.zip else ()
        if any(kinds.get(package.path_of(f"/{each.get('URI')}")) in _PAGES for each in locked):  # fonts may be
            raise HeedfulError(f"{archive.name} is encrypted with DRM. Ask its publisher for a copy without")
        described = [package]
        for name, kind in kinds.items():
            archive.place = name
            if kind in _PAGES and name in archive.zip:
                archive.include_page(name, "html")
            elif kind == _CONTENTS and name in archive.zip:
                described.append(contents := archive.part(name))
                for text in contents.root.all("text"):
                    contents.add_content(text)
            elif kind == "image/svg+xml" and name in archive.zip and b"<text" in archive.zip.read(name):
                archive.warn("untranslated", "the text of a picture was left as it is")
        archive.place = package.name
        for element in package.root.all("title", "description", "subject"):
            package.add_content(element)
        for reference in package.root.all("reference"):
            package.add_attributes(reference, ["title"])
        if archive.target:
            _set_language(package, described)


def _set_language(package: Part, described: list[Part]) -> None:
    target = package.archive.target.replace("_", "-")
    if (language := package.root.first("language")) and language.content:
        package.edit(language.content_start, language.content_end, escaped(target))
    for part in described:
        for element in [part.root, *part.root.all("title", "description", "subject")]:
            if element.get(":lang"):
                part.replace_opening(element, with_attributes(element.opening, {"xml:lang": target}))
    spine = package.root.first("spine")
    if (
        spine
        and package.root.get("version").startswith("3")
        and (package.archive.turns or spine.get("page-progression-direction"))
    ):
        direction = {"page-progression-direction": "rtl" if is_right_to_left(target) else "ltr"}
        package.replace_opening(spine, with_attributes(spine.opening, direction))

"""The parts of an OpenDocument file: its content, its masters, and the charts and tables embedded in it."""

import re
from collections.abc import Mapping, Sequence
from functools import partial

from heedful.formats.document import Results
from heedful.formats.office.archive import Archive, Part
from heedful.formats.office.measures import Lines, height_of, shown
from heedful.formats.office.numbering import read_numbering
from heedful.formats.office.opendocument.scanning import scan
from heedful.formats.office.opendocument.spans import Spans
from heedful.formats.office.opendocument.spreadsheet import Spreadsheet
from heedful.formats.office.opendocument.styles import Styles, prefixes_of, set_language, turn
from heedful.formats.office.zips import encrypted

_MANIFEST = "META-INF/manifest.xml"
_PROPERTIES = {name: name for name in ("title", "subject", "description", "user-defined")} | {"keywords": "keyword"}
_LEVELS = ("list-level-style-number", "outline-level-style")
_POINTS = {"cm": 72 / 2.54, "mm": 7.2 / 2.54, "in": 72, "pt": 1, "pc": 12}
_PADDING = 7  # points, on each side of a box


def find_segments(archive: Archive) -> None:
    with archive.reading():
        if _MANIFEST in archive.zip and archive.part(_MANIFEST).root.first("encryption-data"):
            raise encrypted(archive.name)
        masters = [archive.part("styles.xml")] if "styles.xml" in archive.zip else []
        content = archive.part("content.xml")
        spans = Spans(content, Styles(*masters, content))
        if re.search(r":body>\s*<[\w.-]+:spreadsheet[\s>]", content.root.shown):
            Spreadsheet(spans).read()
        else:
            _read(spans, "")
        if archive.columns:
            return
        for part in masters:
            _read(Spans(part, Styles(part)), "master pages")
        for part in (archive.part(name) for name in archive.zip.names if name.endswith("/content.xml")):
            _read(Spans(part, Styles(part)), part.name.removesuffix("/content.xml"))
        for part in (each for each in [content, *masters] if "-level-style" in each.root.shown):
            read_numbering(part, _LEVELS, ("num-prefix", "num-suffix", "num-list-format"))
        _read_properties(archive, [content, *masters])
        for part in [content, *masters] if archive.target else ():
            set_language(part)
            if archive.turns:
                turn(part)


def _read(spans: Spans, label: str) -> None:
    part, indexes, has_slides = spans.part, dict[int, int](), False
    for number, found in enumerate(scan(part), 1):
        has_slides = found.page.startswith("slide ")
        part.archive.place = label or (found.page if has_slides else f"paragraph {number}")
        if (index := spans.add(found.element)) is not None:
            indexes[found.element.start] = index
    if has_slides:
        part.archive.reviews.append(partial(_check_boxes, part, spans.styles, indexes))
    if part.root.first("changed-region"):
        part.archive.place = label
        part.archive.warn("changed", "deleted text was translated by itself, so rejecting a change gives rough wording")


def _read_properties(archive: Archive, parts: Sequence[Part]) -> None:
    """Those that fields show, or the source's words would come back. Conditions may compare with variables."""
    archive.place, shown = "properties", set[tuple[str, str]]()
    for part in parts:
        text = f"{prefixes_of(part)['text']}:"
        variables = () if f"{text}condition" in part.root.shown else ("variable-set", "variable-get")
        for field in part.root.all(*_PROPERTIES, *variables):
            if field.prefix == text and field.get("value-type") in ("", "string") and not field.get("data-style-name"):
                part.add_content(field)
                shown.add((_PROPERTIES.get(field.name, ""), field.get("name")))
    if shown and "meta.xml" in archive.zip:
        for element in (meta := archive.part("meta.xml")).root.all(*_PROPERTIES.values()):
            if (element.name, element.get("name")) in shown and element.get("value-type") in ("", "string"):
                meta.add_content(element)


def _check_boxes(part: Part, styles: Styles, indexes: Mapping[int, int], results: Results) -> None:
    for box in part.root.all("frame", "custom-shape"):
        own = box.get("style-name")
        if box.get("class") == "notes" or styles.value(own, "shrink-to-fit") == "true" or box.first("table"):
            continue
        old, new, first = list[Lines](), list[Lines](), None
        for paragraph in box.all("p", "h"):
            names = [paragraph.value_of("span", "style-name"), paragraph.get("style-name"), own]
            size = next(filter(None, (_points(styles.value(name, "font-size")) for name in names)), 18)
            index = indexes.get(paragraph.start)
            first = index if first is None else first
            old.append(Lines("" if index is None else shown(part.archive.segments[index].parts), size))
            new.append(Lines("" if index is None else shown(results[index]), size))
        width = _points(box.get("width")) - 2 * _PADDING
        if width > 0 and height_of(new, width) > max(_points(box.get("height")), height_of(old, width)):
            part.archive.warn("overflow", f"“{new[0].text:.40}” outgrows its box. Shorten it, or let it shrink", first)


def _points(length: str) -> float:
    said = re.fullmatch(r"(\d{1,9}(?:\.\d+)?)(cm|mm|in|pt|pc)", length)
    return float(said[1]) * _POINTS[said[2]] if said else 0

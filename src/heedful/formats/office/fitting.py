"""A slide's shapes. Text that outgrows its box is made smaller, in the way that PowerPoint does it."""

from collections.abc import Iterator, Sequence
from functools import partial

from heedful.formats.document import Results
from heedful.formats.office.archive import Part
from heedful.formats.office.drawings import add_descriptions, add_drawn_paragraph
from heedful.formats.office.elements import Element, with_attributes, with_children
from heedful.formats.office.measures import Lines, height_of, shown, width_of

POINT = 12_700  # of DrawingML's units
SCALES = (1, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7, 0.65, 0.6)
WIDER = 1.25  # than its box, at which a line that is never wrapped is warned of
_INSETS = {"lIns": 91_440, "rIns": 91_440, "tIns": 45_720, "bIns": 45_720}
_AUTOFITS = ("noAutofit", "normAutofit", "spAutoFit")
_AFTER_AUTOFIT = ("scene3d", "sp3d", "flatTx", "extLst")
_KINDS = {"ctrTitle": "title", "subTitle": "body", "obj": "body", "": "body"}  # a master has only the second


class Fitter:
    def __init__(self, part: Part, patterns: Sequence[Element] = (), slide_height: float = 0) -> None:
        """`patterns` are the slide's layout and master."""
        self.part, self.patterns, self.slide_height = part, patterns, slide_height
        self._indexes: dict[int, int] = {}  # of the segments, by their paragraphs' offsets

    def read(self) -> None:
        for paragraph in self.part.root.all("p"):
            if (index := add_drawn_paragraph(self.part, paragraph)) is not None:
                self._indexes[paragraph.start] = index
        add_descriptions(self.part)
        for shape in self.part.root.all("sp", "graphicFrame"):
            if shape.name == "graphicFrame" and self.slide_height and self._first_index(shape) is not None:
                self.part.archive.reviews.append(partial(self._check_table, shape))
            elif shape.name == "sp" and (frame := shape.first("bodyPr")) and self._first_index(shape) is not None:
                self.part.edit(frame.start, frame.end, partial(self._fitted, shape, frame))

    def _first_index(self, shape: Element) -> int | None:
        return next((self._indexes[each.start] for each in shape.all("p") if each.start in self._indexes), None)

    def _fitted(self, shape: Element, frame: Element, results: Results) -> str | None:
        line = [shape, *self._placeholders(shape)]
        frames = [found for each in line if (found := each.first("bodyPr"))]
        boxes = (found for each in line for name in ("txXfrm", "xfrm") if (found := each.first(name)))
        if not (box := next(filter(None, (each.child("ext") for each in boxes)), None)):
            return None
        insets = {name: _number(frames, name, default) for name, default in _INSETS.items()}
        width = (box.number("cx") - insets["lIns"] - insets["rIns"]) / POINT
        height = (box.number("cy") - insets["tIns"] - insets["bIns"]) / POINT
        if _said(frames, "vert") not in ("", "horz"):
            width, height = height, width
        old, new = self._texts(
            shape, [*filter(None, (each.first("lstStyle") for each in line)), *self._master_style(shape)], results
        )
        warn = partial(self.part.archive.warn, "overflow", index=self._first_index(shape))
        if _said(frames, "wrap") == "none":
            widest = [max(width_of(text) * p.size for p in side for text in p.text.split("\n")) for side in (old, new)]
            if widest[1] > WIDER * max(widest[0], width):
                warn(f"“{new[0].text:.40}” is now wider than its box. Check what lies beside it")
            return None
        autofit = frame.child("normAutofit")
        was = autofit.number("fontScale", 100_000) / 100_000 if autofit else 1
        room = max(height, height_of(old, width, was))
        scale = next((each for each in SCALES if height_of(new, width, was * each) <= room), None)
        if scale is None:
            warn(f"“{new[0].text:.40}” outgrows its box, even at {SCALES[-1]:.0%} of its size. Shorten it")
        if scale == 1:
            return None
        smaller = autofit.emptied if autofit else f"<{frame.prefix}normAutofit/>"
        share = max(1000, round(was * (scale or SCALES[-1]) * 100_000))
        is_strict = "purl.oclc.org/ooxml" in self.part.root.opening
        smaller = with_attributes(smaller, {"fontScale": f"{share / 1000:g}%" if is_strict else str(share)})
        return with_children(frame, dict.fromkeys(_AUTOFITS, "") | {"normAutofit": smaller}, _AFTER_AUTOFIT)

    def _check_table(self, shape: Element, results: Results) -> None:
        """Its rows grow by themselves."""
        widths = [column.number("w") / POINT for column in shape.all("gridCol")]
        bottoms = [top.number("y") / POINT if (top := shape.first("off")) else 0] * 2
        for row in shape.all("tr"):
            heights = [row.number("h") / POINT] * 2
            for number, cell in enumerate(row.all("tc")):
                width = sum(widths[number : number + cell.number("gridSpan", 1)]) - 2 * _INSETS["lIns"] / POINT
                needed = [
                    height_of(side, width) + 2 * _INSETS["tIns"] / POINT for side in self._texts(cell, [], results)
                ]
                heights = list(map(max, heights, needed)) if cell.number("rowSpan", 1) == 1 else heights
            bottoms = [bottom + height for bottom, height in zip(bottoms, heights, strict=True)]
        if bottoms[1] > max(bottoms[0], self.slide_height):
            self.part.archive.warn("overflow", "a table now runs off the slide. Shorten it", self._first_index(shape))

    def _placeholders(self, shape: Element) -> Iterator[Element]:
        """The shapes of the layout and the master from which it inherits."""
        if not (own := shape.first("ph")):
            return
        for pattern in self.patterns:
            marked = [(each, mark) for each in pattern.all("sp") if (mark := each.first("ph"))]
            same = [each for each, mark in marked if pattern.name == "sldLayout" and mark.get("idx") == own.get("idx")]
            yield from (same or [each for each, mark in marked if _kind(mark) == _kind(own)])[:1]

    def _master_style(self, shape: Element) -> list[Element]:
        own = shape.first("ph")
        if own is None or _kind(own) not in ("title", "body"):
            return []
        return [style for pattern in self.patterns for style in pattern.all(f"{_kind(own)}Style")]

    def _texts(self, shape: Element, styles: Sequence[Element], results: Results) -> tuple[list[Lines], list[Lines]]:
        """Its paragraphs as they were, and as they are."""
        old, new = list[Lines](), list[Lines]()
        for paragraph in shape.all("p"):
            own = paragraph.child("pPr")
            level = f"lvl{own.number('lvl') + 1 if own else 1}pPr"
            formats = list(filter(None, [own, *(style.child(level) for style in styles)]))
            fonts = [*paragraph.all("rPr", "endParaRPr"), *filter(None, (each.child("defRPr") for each in formats))]
            size = _number(fonts, "sz", 1800) / 100
            spacing = _spacing(formats, "lnSpc", size) / size if size > 0 else 1
            around = _spacing(formats, "spcBef", size) + _spacing(formats, "spcAft", size)
            lines = Lines("", size, _number(formats, "marL", 0) / POINT, spacing or 1, around)
            index = self._indexes.get(paragraph.start)
            old.append(lines if index is None else lines._replace(text=shown(self.part.archive.segments[index].parts)))
            new.append(lines if index is None else lines._replace(text=shown(results[index])))
        return old, new


def _kind(placeholder: Element) -> str:
    return _KINDS.get(placeholder.get("type"), placeholder.get("type"))


def _said(elements: Sequence[Element], name: str) -> str:
    return next(filter(None, (each.get(name) for each in elements)), "")


def _number(elements: Sequence[Element], name: str, default: int) -> int:
    return next((each.number(name, default) for each in elements if each.get(name)), default)


def _spacing(formats: Sequence[Element], name: str, size: float) -> float:
    """In points."""
    for spacing in filter(None, (each.child(name) for each in formats)):
        for amount in spacing.children():
            return amount.number("val") / 100 if amount.name == "spcPts" else amount.number("val") / 100_000 * size
    return 0

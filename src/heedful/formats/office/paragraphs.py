"""A paragraph as one segment, however many runs it is cut into, and its translation as runs again."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from heedful.formats.document import Results
from heedful.formats.office.archive import Part, differs
from heedful.formats.office.items import Group, Item, Style, Text, Thing, Xml, as_xml, has_letters, tidied
from heedful.formats.office.wraps import Wrap, rewrapped, unwrapped
from heedful.text.parts import Parts, Tag, joined

Run = Callable[[Text], str]  # writes a piece of text in the format's own way


class Paragraph:
    """Its commonest style needs no tag. Tags are only named and numbered, so paragraphs that read alike are equal."""

    def __init__(self, items: Sequence[Item]) -> None:
        self._meanings: dict[str, tuple[Xml, Style | None]] = {}  # by tag: what it stands for, and the style inside
        self._wraps = list[Wrap]()
        if len(items) == 1 and isinstance(only := items[0], Text):
            self._before, self._after, self._style, self.parts = Xml(), Xml(), only.style, joined([only.text])
            return
        if any(isinstance(item, Thing) and item.name == "line" for item in items):
            items, self._wraps = unwrapped(items)
        self._before, inner, self._after = tidied(items)
        inner = self._peeled(inner)
        self._style = _usual_style(inner)
        self.parts = joined(self._parts(inner, self._style))

    def _peeled(self, items: list[Item]) -> list[Item]:
        """Without breaks at its ends, or a group around all of it."""
        inside = [n for n, item in enumerate(items) if not (isinstance(item, Thing) and item.role == "break")] or [0]
        self._before += as_xml(items[: inside[0]])
        self._after[:0] = as_xml(items[inside[-1] + 1 :])
        items = items[inside[0] : inside[-1] + 1]
        if len(items) != 1 or not isinstance(group := items[0], Group):
            return items
        self._before += group.opening
        self._after[:0] = group.closing
        return self._peeled(group.items)

    def _parts(self, items: Sequence[Item], usual: Style) -> Iterator[str | Tag]:
        for style, pairs in groupby(zip(_styles(items), items, strict=True), key=lambda pair: pair[0]):
            run = [item for _, item in pairs]
            texts = [item.text for item in run if isinstance(item, Text)]
            if style is not None and style != usual and "".join(texts).strip():
                yield from self._pair(Group("style", [], [], run), style)
                continue
            for item in run:
                if isinstance(item, Text):
                    yield item.text
                elif isinstance(item, Group):
                    yield from self._pair(item, _usual_style(item.items))
                else:
                    self._meanings[raw := f"<{item.name}{len(self._meanings)}/>"] = item.xml, None
                    yield Tag(raw, "break" if item.role == "break" else "atom")

    def _pair(self, group: Group, style: Style) -> Iterator[str | Tag]:
        key = f"{group.name}{len(self._meanings)}"
        self._meanings |= {f"<{key}>": (group.opening, style), f"</{key}>": (group.closing, None)}
        yield Tag(f"<{key}>", "open", key)
        yield from self._parts(group.items, style)
        yield Tag(f"</{key}>", "close", key)

    def is_changed_by(self, translation: Parts) -> bool:
        return differs(translation, self.parts)

    def as_xml(self, translation: Parts) -> Xml:
        written, styles = Xml(), [self._style]
        for part in translation:
            if isinstance(part, str):
                written.append(Text(part, styles[-1]))
                continue
            xml, style = self._meanings[part.raw]
            written += xml
            if style is not None:
                styles.append(style)
            elif part.role == "close":
                styles.pop()
        return self._before + (rewrapped(written, self._wraps) if self._wraps else written) + self._after


def _usual_style(items: Sequence[Item]) -> Style:
    lengths = Counter[Style]()
    for item in items:
        if isinstance(item, Text):
            lengths[item.style] += len(item.text)
    if lengths:
        return max(lengths, key=lengths.__getitem__)
    return next((_usual_style(item.items) for item in items if isinstance(item, Group)), Style())


def _styles(items: Sequence[Item]) -> list[Style | None]:
    """An atom takes the style that is on both its sides."""
    styles = [
        item.style if isinstance(item, Text) else _usual_style(item.items) if isinstance(item, Group) else None
        for item in items
    ]
    for place, item in enumerate(items[1:-1], 1):
        if isinstance(item, Thing) and item.role == "atom" and styles[place - 1] == styles[place + 1]:
            styles[place] = styles[place - 1]
    return styles


def written(part: Part, xml: Xml, run: Run, results: Results) -> str:
    pieces = []
    for each in xml:
        if isinstance(each, Text):
            pieces.append(run(each))
        else:
            pieces.append(each if isinstance(each, str) else part.between(each.start, each.stop, results))
    return "".join(pieces)


def add_paragraph(part: Part, items: Sequence[Item], start: int, end: int, run: Run) -> int | None:
    """The items stand between the offsets. Gives the segment's index, if they have words."""
    if not has_letters(items):
        return None
    paragraph = Paragraph(items)
    index = part.archive.segment(paragraph.parts)

    def write(results: Results) -> str | None:
        if not paragraph.is_changed_by(results[index]):
            return None
        return written(part, paragraph.as_xml(results[index]), run, results)

    part.edit(start, end, write)
    return index

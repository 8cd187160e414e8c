"""Where one paragraph ends and the next begins, also across columns and pages."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from heedful.formats.pdf.lines import BULLETS, LEADER, SECTION, Line
from heedful.formats.pdf.order import Passage, is_right_to_left
from heedful.formats.pdf.wording import HYPHENS, is_prose
from heedful.text import scripts

LARGE = 1.12  # times the usual size: a heading
_ENDS = tuple(".!?:。！？؟।")
_AFTER_THE_END = "\"'”’»)]⁰¹²³⁴⁵⁶⁷⁸⁹"


@dataclass(eq=False)
class Paragraph:
    lines: list[Line]
    page: int
    is_indented: bool  # its first line
    room: float  # in ems, after its last line


class Setting:
    """How the document's text is set. A pitch is from one baseline to the next, in ems."""

    def __init__(self, passages: Sequence[Passage], size: float, *, has_code: bool) -> None:
        self.size, self.has_code = size, has_code
        pairs = (pair for passage in passages for pair in pairwise(passage.lines))
        within = ((a, b) for a, b in pairs if a.size == b.size == size and len(a.text) > 25 and not _has_ended(a))
        pitches = Counter(round((b.baseline - a.baseline) / size, 1) for a, b in within if not b.text[0].isupper())
        self._pitch = min(max(pitches, key=pitches.__getitem__, default=1.3), 2.5)

    def is_far(self, above: Line, line: Line) -> bool:
        """An abstract or a title may be set more loosely than the rest."""
        pitch = (line.baseline - above.baseline) / max(line.size, above.size)
        goes_on = len(above.text) > 40 and not _has_ended(above) and not line.marker and line.style != "code"
        is_loose = (goes_on and line.size != self.size) or self.are_large(above, line)
        return pitch > max(1.15 * self._pitch + 0.05, 1.7 if is_loose else 0)

    def are_large(self, *lines: Line) -> bool:
        return all(line.size > LARGE * self.size for line in lines)

    def is_code(self, lines: Sequence[Line]) -> bool:
        is_typed = self.has_code and all(line.style == "code" for line in lines)
        return is_typed and not is_prose(" ".join(line.text for line in lines))


def paragraphs_of(passage: Passage, page: int, setting: Setting) -> Iterator[Paragraph]:
    is_mirrored = is_right_to_left(passage.lines)

    def ends(line: Line | Passage) -> tuple[float, float]:
        return (-line.right, -line.left) if is_mirrored else (line.left, line.right)

    for run in _runs(passage.lines, setting):
        start, end = min(ends(line)[0] for line in run), max(ends(line)[1] for line in run)
        if len(run) < 3 or end - start < 20 * run[0].size:  # too little to show a margin of its own
            end = ends(passage)[1]
        groups, is_code = [[run[0]]], setting.is_code([line for line in run if line.style == run[0].style])
        for above, line in pairwise(run):
            room, indent = (end - ends(above)[1]) / line.size, (ends(line)[0] - ends(above)[0]) / line.size
            is_kept = (is_code and line.style == "code") or _is_rest_of_heading(groups[-1], line, setting)
            if not is_kept and _begins(groups[-1], line, room, indent):
                groups.append([])
            groups[-1].append(line)
        for lines in groups:
            size = lines[0].size
            is_indented = ends(lines[0])[0] - start > 0.6 * size
            yield Paragraph(lines, page, is_indented, (end - ends(lines[-1])[1]) / size)


def _runs(lines: Sequence[Line], setting: Setting) -> Iterator[list[Line]]:
    """Lines of one size, with no more space between them than is usual."""
    run, has_code = [lines[0]], setting.has_code
    for above, line in pairwise(lines):
        leaves_code = has_code and (run[0].style == "code") != (line.style == "code") and _has_ended(above)
        leaves_code |= has_code and len(run) > 1 and run[0].style == above.style == "code" != line.style
        if setting.is_far(above, line) or leaves_code or not _are_alike(above, line):
            yield run
            run = []
        run.append(line)
    yield run


def _are_alike(a: Line, b: Line) -> bool:
    return abs(a.size - b.size) < (0.2 if "code" in (a.style, b.style) else 0.07) * a.size


def _has_ended(line: Line) -> bool:
    return line.text.rstrip(_AFTER_THE_END).endswith(_ENDS)


def _is_full(room: float, following: Line) -> bool:
    """The next word would not have fitted."""
    word = following.words[0]
    return room < (3 if scripts.has_unspaced(word.text) else (word.right - word.left) / word.size + 1.5)


def _is_rest_of_heading(before: Sequence[Line], line: Line, setting: Setting) -> bool:
    """Its lines are broken by hand as often as by the margin."""
    above = before[-1]
    if len(before) > 2 or line.style != above.style or line.marker or LEADER.search(above.text):
        return False
    if line.text[0].isdigit() or above.text[-1] in ".!?":
        return False
    is_centred = abs(line.left + line.right - above.left - above.right) < 2 < abs(line.left - above.left)
    hangs = len(above.words) > 1 and above.text[0].isdigit() and abs(line.left - above.words[1].left) < 1
    return (setting.are_large(above, line) and len(above.text) > 12) or (line.style == "bold" and (is_centred or hangs))


def _begins(before: Sequence[Line], line: Line, room: float, indent: float) -> bool:
    above, is_full = before[-1], _is_full(room, line)
    if LEADER.search(above.text) or (line.marker and line.marker in BULLETS and line.marker not in "–—-"):
        return True
    if line.marker or SECTION.fullmatch(line.words[0].text):
        return not is_full or _has_ended(above) or above.text[-1] == ";" or (bool(before[0].marker) and indent < 0.3)
    if (line.text[0].islower() and not _has_ended(above) and room < 15) or above.text[-1] in HYPHENS:
        return False
    if not is_full or (len(before) == 1 and above.style == "bold" != line.style and room > 1):
        return True
    return _has_ended(above) and abs(indent) > 0.6 and len(before) > 1


def goes_on(paragraph: Paragraph, following: Paragraph) -> bool:
    """Whether the first of a new column or page is the rest of it."""
    last, first = paragraph.lines[-1], following.lines[0]
    if not _are_alike(last, first) or first.marker or LEADER.search(last.text) or "code" in (last.style, first.style):
        return False
    if _has_ended(last):
        return paragraph.room < 0.1 and len(paragraph.lines) > 1 and not following.is_indented and not first.style
    is_long = len(paragraph.lines) > 1 or len(last.text) > 30
    return is_long and (first.text[0].islower() or (_is_full(paragraph.room, first) and first.style == last.style))

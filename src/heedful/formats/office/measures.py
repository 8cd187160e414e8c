"""About how much room a text takes. No font is at hand, so letters have the widths of a usual one."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from heedful.text.parts import Parts
from heedful.text.scripts import UNSPACED

LINE_HEIGHT = 1.2  # of the font's size
_WIDTHS = dict.fromkeys("iljI.,;:'!| ", 0.27) | dict.fromkeys("ftr()-", 0.35) | dict.fromkeys("mwMW", 0.83)
_WORD = re.compile(rf"[^ {UNSPACED}]+ *|.")


class Lines(NamedTuple):
    """A paragraph. All lengths are in points."""

    text: str
    size: float
    indent: float = 0
    spacing: float = 1  # of its lines
    space_around: float = 0


def shown(parts: Parts) -> str:
    stand_ins = {"break": "\n", "atom": "00"}
    return "".join(part if isinstance(part, str) else stand_ins.get(part.role, "") for part in parts)


def _letter_width(letter: str) -> float:
    if letter not in _WIDTHS:
        is_wide = unicodedata.east_asian_width(letter) in "WF"
        _WIDTHS[letter] = 1 if is_wide else 0 if unicodedata.combining(letter) else 0.66 if letter.isupper() else 0.54
    return _WIDTHS[letter]


def width_of(text: str) -> float:
    """In units of the font's size."""
    return sum(map(_letter_width, text))


def height_of(paragraphs: Sequence[Lines], width: float, scale: float = 1) -> float:
    height = 0.0
    for paragraph in paragraphs:
        size = max(paragraph.size * scale, 1)
        room, count = max((width - paragraph.indent) / size, 1), 0
        for line in paragraph.text.split("\n"):
            count, used = count + 1, 0.0
            for word in map(width_of, _WORD.findall(line)):
                if used and used + word - _WIDTHS[" "] > room:
                    count, used = count + 1, 0
                more, used = divmod(used + word, room + _WIDTHS[" "] + 0.01)  # a word that is longer than a line
                count += int(more)
        height += count * size * LINE_HEIGHT * paragraph.spacing + paragraph.space_around
    return height

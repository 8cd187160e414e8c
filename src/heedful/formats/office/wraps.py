"""A line break inside a sentence, as in a slide's title. The model reads on past it, and it is put back afterwards."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from heedful.formats.office.items import Item, Text, Thing, Xml, text_of
from heedful.text.scripts import UNSPACED

_GOES_ON = re.compile(r" *([^\W\d_]+)[,.!?]?(?: |$)")  # a word, and not an address
_ENDS_IN_A_WORD = re.compile(r"\w +\w+ *$")
_GAP = re.compile(rf"(?<=\S) +(?=\S)|(?<=\S) $|^ (?=\S)|(?<=[{UNSPACED}])(?=[{UNSPACED}])")


class Wrap(NamedTuple):
    share: float  # of the text that stood before it
    xml: Xml


def unwrapped(items: Sequence[Item]) -> tuple[list[Item], list[Wrap]]:
    """Only in text that begins with a capital and goes on without one, so that a list keeps its lines."""
    done, places, length, line, is_capital = list[Item](), list[tuple[int, Xml]](), 0, "", False
    for number, item in enumerate(items):
        if isinstance(item, Thing) and item.role == "break":
            last, word = done[-1] if done else None, _GOES_ON.match(text_of(items[number + 1 : number + 4]))
            is_inside = is_capital and word and word[1].islower() and _ENDS_IN_A_WORD.search(line)
            if item.name == "line" and is_inside and isinstance(last, Text):
                places.append((length, item.xml))
                item = Text("" if last.text.endswith(" ") else " ", last.style)
            else:
                line = ""
        text = text_of([item])
        is_capital = is_capital if line.strip() else text.lstrip()[:1].isupper()
        length, line = length + len(text), (line + text)[-80:]
        done.append(item)
    return done, [Wrap(place / length, xml) for place, xml in places]


def rewrapped(xml: Xml, wraps: Sequence[Wrap]) -> Xml:
    """Each break goes between the words that are nearest to its share of the text."""
    gaps, length = list[tuple[int, int, int, int]](), 0  # the place in the whole text, the piece, and the span in that
    for number, piece in enumerate(xml):
        if isinstance(piece, Text) and not piece.style.holds_only_text:
            gaps += [(length + gap.start(), number, *gap.span()) for gap in _GAP.finditer(piece.text)]
            length += len(piece.text)
    pieces = [Xml([piece]) for piece in xml]
    spare = [each for wrap in wraps[len(gaps) :] for each in wrap.xml]
    for earlier, wrap in reversed(list(enumerate(wraps[: len(gaps)]))):
        while len(gaps) > earlier + 1 and gaps[-2][0] + gaps[-1][0] > 2 * wrap.share * length:
            gaps.pop()
        _, number, start, end = gaps.pop()
        whole = pieces[number][0]
        assert isinstance(whole, Text)
        pieces[number][:1] = [Text(whole.text[:start], whole.style), *wrap.xml, Text(whole.text[end:], whole.style)]
    return [each for piece in pieces for each in piece] + spare

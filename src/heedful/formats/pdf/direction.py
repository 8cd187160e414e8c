"""A line with right-to-left text, in the order in which it is typed. Only its letters' places can be relied on."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
SPACE, WIDE_SPACE = 0.14, 0.7  # ems that part two words, and two letters that PDFium took for one word's
_KINDS = {"R": "R", "AL": "R", "L": "L", "EN": "1", "AN": "1", "CS": ",", "ES": ",", "WS": " "}
_AGAINST_THE_LINE = {True: re.compile(r"L(?:[^R]*[L1])?|1(?:,?1)*"), False: re.compile(r"R(?:[^L]*R)?")}
_OPENING, _CLOSING = str.maketrans(")]}", "([{"), str.maketrans("([{", ")]}")


class Glyph(NamedTuple):
    text: str
    left: float
    right: float
    number: int  # among the page's characters


def as_typed(line: Sequence[Glyph], size: float, *, is_from_the_right: bool) -> list[Glyph]:
    """`line` has a glyph for each character. It is read from the right if its page is, or if it is mostly so itself."""
    drawn = [each for each in line if not each.text.isspace()]
    glyphs = sorted(_with_marks(list(_ligatures(drawn))), key=lambda each: each.left + each.right)
    word_of = dict(zip((each.number for each in line), accumulate(each.text.isspace() for each in line), strict=True))
    spaced = glyphs[:1]
    for before, glyph in pairwise(glyphs):
        is_one_word = word_of[before.number] == word_of[glyph.number] and (before.text[0] + glyph.text[0]).isalpha()
        is_apart = glyph.left - before.right > size * (WIDE_SPACE if is_one_word else SPACE)
        spaced += [glyph._replace(text=" "), glyph] if is_apart else [glyph]
    is_from_the_right |= is_mostly_right_to_left("".join(each.text for each in line))
    if is_from_the_right:
        spaced.reverse()
    for run in _AGAINST_THE_LINE[is_from_the_right].finditer(_kinds(spaced)):
        spaced[run.start() : run.end()] = spaced[run.start() : run.end()][::-1]
    return list(_with_brackets(spaced)) if is_from_the_right else spaced


def is_mostly_right_to_left(text: str) -> bool:
    return 3 * len(RIGHT_TO_LEFT.findall(text)) >= sum(map(str.isalpha, text))


def _kinds(glyphs: Sequence[Glyph]) -> str:
    return "".join(_KINDS.get(unicodedata.bidirectional(each.text[0]), ".") for each in glyphs)


def _ligatures(line: Sequence[Glyph]) -> Iterator[Glyph]:
    """Their letters share one place. Where PDFium has turned a word round, it has turned them too."""
    groups = [list(same) for _, same in groupby(line, lambda each: each[1:3])]
    for n, group in enumerate(groups):
        own = group[0]
        nearest = min(
            (each[0] for each in groups[max(n - 1, 0) : n + 2] if each is not group), key=_distance(own), default=own
        )
        is_turned = (nearest.number < own.number) == (nearest.left > own.left) and RIGHT_TO_LEFT.match(own.text)
        yield own._replace(text="".join(each.text for each in (group[::-1] if is_turned else group)))


def _with_marks(glyphs: Sequence[Glyph]) -> list[Glyph]:
    """A vowel's mark belongs to the nearer of the letters beside it."""
    letters, marks = list[Glyph](), list[tuple[int, Glyph]]()
    for glyph in glyphs:
        if all(map(unicodedata.combining, glyph.text)):
            marks.append((len(letters), glyph))
        else:
            letters.append(glyph)
    for place, mark in marks if letters else ():
        n = min({max(place - 1, 0), min(place, len(letters) - 1)}, key=lambda n: _distance(mark)(letters[n]))
        letters[n] = letters[n]._replace(text=letters[n].text + mark.text)
    return letters


def _distance(glyph: Glyph) -> Callable[[Glyph], float]:
    return lambda other: abs(other.left + other.right - glyph.left - glyph.right)


def _with_brackets(glyphs: Sequence[Glyph]) -> Iterator[Glyph]:
    """Some files name a bracket by its look, and some by its meaning."""
    for before, glyph, after in zip(
        [" ", *(x.text for x in glyphs)], glyphs, [*(x.text for x in glyphs[1:]), " "], strict=False
    ):
        table = _OPENING if before == " " != after else _CLOSING if not after.isalnum() else {}
        yield glyph._replace(text=glyph.text.translate(table))

"""Signs that belong to their neighbours: €5, 20 €, Acme®, a footnote's mark, a dash.

A stand-in is read as a word, so the model would part the two. It reads $ or a hyphen instead, or nothing.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from heedful.core.arrays import Span
from heedful.core.patterns import lazy_pattern
from heedful.decoding.runner import Job
from heedful.text import numbers
from heedful.text.masking import MASK, Masked
from heedful.text.parts import as_string
from heedful.text.typography import RAISED, UNSEEN
from heedful.translation.pipeline.rendering import Alignment, Rendering, Word, spelt
from heedful.translation.routing import Route

LONGEST_HOST = 60  # characters
DASHES = ("–", "—")

_MARK = lazy_pattern(f"[{RAISED}®™℠†‡,]+")
_NOTE = lazy_pattern(r"(?:\[\^[^\]]++\]|<sup\b.{1,300}?</sup>|<a\b[^<>]*+>\d{1,3}</a>)++")  # in Markdown and HTML
_LAST_WORD = lazy_pattern(r"(\w+)[^\w\s\ufffc]{0,3}$")
_LAST_NUMBER = lazy_pattern(r"(?<![\w.,])(\d(?:[.,'’ \xa0\u202f]?\d)*)[ \xa0\u202f]?$")


class Sign(NamedTuple):
    text: str
    place: int
    host: Span


def host_of(masked: Masked, place: int) -> Span | None:
    """What the item at that place clings to."""
    item, text = masked.items[place], masked.text
    sign, first = as_string(item.parts), max(0, place - LONGEST_HOST)
    if (is_markup := _NOTE.fullmatch(sign)) or (not item.is_word and _MARK.fullmatch(sign)):
        word = _LAST_WORD.search(text, first, place)
        is_power = word and is_markup and len(word[0]) < 3  # m<sup>2</sup>
        return word.span(1) if word and not (is_power or text[place + 1 : place + 2].isalnum()) else None
    if item.is_word:
        return None
    if sign in DASHES:  # it stands between two words
        return (place - 2, place + 3) if place > 1 and text[place - 1 : place + 2] == f" {MASK} " else None
    is_currency = _is_currency(sign)
    if not (is_currency or sign in ("#", "±", "~")) or text[place - 1 : place].isalpha():
        return None
    before = _LAST_NUMBER.search(text, first, place)
    start = place + 1 + (is_currency and not before and text[place + 1 : place + 2].isspace())
    if (end := numbers.end_of_number(text, start)) and not text[place - 1 : place].isdigit():
        return start, end
    return before.span(1) if before and is_currency and not end else None


def signs_in(masked: Masked, start: int, end: int) -> list[Sign]:
    """With places that count from the start."""
    places = (start + match.start() for match in re.finditer(MASK, masked.text[start:end]))
    hosts = ((place, host_of(masked, place)) for place in places)
    return [
        Sign(as_string(masked.items[place].parts), place - start, (host[0] - start, host[1] - start))
        for place, host in hosts
        if host and start <= host[0] and host[1] <= end
    ]


def with_signs(
    sentence: str, signs: Sequence[Sign], route: Route, translate: Callable[[str], Job[Rendering]]
) -> Job[Rendering]:
    """Money is first shown as dollars, or 15.20 could be a time. If nothing else works, the signs get stand-ins."""
    dashes, signs = [each for each in signs if each.text in DASHES], [each for each in signs if each.text not in DASHES]
    if dashes:
        translate = partial(_with_dashes, dashes=dashes, translate=translate)
    if not signs:
        return (yield from translate(sentence))
    money = [sign for sign in signs if _is_currency(sign.text)]
    may_be_dollars = len({sign.text for sign in money}) == 1 and "$" not in sentence and route.knows("$")
    for dollars in [money, []] if may_be_dollars else [[]]:
        hidden = [sign for sign in signs if sign not in dollars]
        shown = _shown(sentence, hidden, dollars)
        rendering = yield from translate(shown)
        if spelt(rendering.words) == shown:
            copy = Rendering.copy_of(sentence)
            return replace(rendering, words=copy.words, align=copy.align, others=[])
        paid = (_paid(each, sentence, dollars) if dollars else each for each in [rendering, *rendering.others])
        best, *others = (each and _signed(each, sentence, hidden) for each in paid)
        if best and not any(warning.kind == "unit" for warning in best.warnings):
            return replace(best, others=list(filter(None, others)))
    return (yield from translate(sentence))


def _with_dashes(sentence: str, dashes: Sequence[Sign], translate: Callable[[str], Job[Rendering]]) -> Job[Rendering]:
    """The model reads a hyphen between spaces. If it does not write as many, the dashes get stand-ins."""
    characters = list(sentence)
    for dash in dashes:
        characters[dash.place] = "-"
    rendering = yield from translate("".join(characters))
    places = [match.start() for match in re.finditer("(?<= )-(?= )", "".join(characters))]

    def restored(each: Rendering) -> bool:
        found = [word for word, after in pairwise(each.words) if word.text == "-" and word.gap and after.gap]
        for word, place in zip(found, places, strict=False):
            if sentence[place] == MASK:
                word.text, word.item = MASK, place
        return len(found) == len(places)

    if restored(rendering):
        return replace(rendering, others=list(filter(restored, rendering.others)))
    return (yield from translate(sentence))


def _is_currency(sign: str) -> bool:
    return len(sign) == 1 and unicodedata.category(sign) == "Sc"


def _shown(sentence: str, hidden: Sequence[Sign], dollars: Sequence[Sign]) -> str:
    """Of the same length."""
    characters = list(sentence)
    for _, place, (start, end) in hidden:
        first, last = (place, start) if place < start else (end if sentence[end:place].isspace() else place, place + 1)
        characters[first:last] = UNSEEN * (last - first)
    for sign in dollars:
        characters[sign.place] = "$"
    return "".join(characters)


def _paid(rendering: Rendering, sentence: str, signs: Sequence[Sign]) -> Rendering | None:
    """Each $ or US$ becomes the source's sign. None if the model lost one, or wrote "dollars"."""
    words = [replace(word) for word in rendering.words]
    found = [index for index, word in enumerate(words) if word.text == "$"]
    if len(found) != len(signs) or rendering.gravity:
        return None
    codes = [n - 1 for n in found if n and words[n - 1].text == "US" and (not words[n].gap or "US" not in sentence)]
    for index, (_, place, (start, end)) in zip(found, signs, strict=True):
        word, space = words[index], sentence[place + 1 : start] if place < start else sentence[end:place]
        word.text, word.item = MASK, place
        if index - 1 in codes:
            word.gap = words[index - 1].gap
        elif index and words[index - 1].text.isdecimal() and not word.gap:
            word.gap = space
        elif index and not word.gap and words[index - 1].text.isalpha():
            return None  # another country's
        if index + 1 < len(words) and words[index + 1].text[0].isdecimal():
            words[index + 1].gap = space if place < start else ""
    kept = [index for index in range(len(words)) if index not in codes]

    def align() -> Alignment:
        origins, weights = rendering.align()
        return Alignment(origins, weights[kept])

    return replace(rendering, words=[words[index] for index in kept], align=align)


def _signed(rendering: Rendering, sentence: str, signs: Sequence[Sign]) -> Rendering | None:
    if not signs:
        return rendering
    words, added = [replace(word) for word in rendering.words], list[tuple[int, int, Word]]()
    for _, place, (start, end) in signs:
        if not (found := _words_for(rendering, sentence, (start, end))):
            return None
        first, last = found
        if place < start:
            added.append((first, first, Word(words[first].gap, MASK, place)))
            words[first].gap = sentence[place + 1 : start]
            continue
        between, after = sentence[end:place], last + 1
        while after < len(words) and between.strip() and not words[after].gap and words[after].text in between:
            after += 1
        added.append((after, last, Word(between if between.isspace() else "", MASK, place)))
    rows = list(range(len(words)))
    for earlier, (index, host, word) in enumerate(sorted(added, key=lambda each: each[0])):
        words.insert(index + earlier, word)
        rows.insert(index + earlier, host)

    @cache
    def align() -> Alignment:
        origins, weights = rendering.align()
        own = np.array([[word.item == sign.place for sign in signs] for word in words], np.float32)
        weights = np.hstack([weights[rows] * (1 - own.sum(1, keepdims=True)), own])
        origins = [*origins, *((sign.place, sign.place + 1) for sign in signs)]
        order = sorted(range(len(origins)), key=origins.__getitem__)
        return Alignment([origins[index] for index in order], weights[:, order])

    return replace(rendering, words=words, align=align)


def _words_for(rendering: Rendering, sentence: str, host: Span) -> tuple[int, int] | None:
    """The first and last word of the host's translation: the same number or word, or else by attention."""
    words, read = rendering.words, sentence[slice(*host)]
    if read[0].isdecimal() and read[-1].isdecimal():
        ends = np.cumsum([len(word.gap + word.text) for word in words])
        spans = numbers.spans_of(read, spelt(words))
        rivals = [(int(ends.searchsorted(start, "right")), int(ends.searchsorted(end))) for start, end in spans]
    else:
        rivals = [(n, n) for n, word in enumerate(words) if word.text == read]
        rivals = rivals or [(n, n) for n, word in enumerate(words) if word.text[:1].isalnum()]
    if len(rivals) < 2:
        return next(iter(rivals), None)
    origins, weights = rendering.align()
    shares = weights[:, [start < host[1] and host[0] < end for start, end in origins]].sum(1)
    return max(rivals, key=lambda rival: shares[rival[0]])

"""A segment put together again from its sentences' renderings, with its spans and tags."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from heedful.core.arrays import Floats
from heedful.core.results import Alternative, Sentence, TranslationWarning
from heedful.text.masking import Masked, TagPair, numbered
from heedful.text.parts import Parts, Tag, as_string, joined
from heedful.text.scripts import link_spans, word_share
from heedful.text.tags import Placement
from heedful.translation.alignment.links import Link, agreement, links_of, word_membership
from heedful.translation.confidence import WARNED
from heedful.translation.pipeline.joints import fit_joints
from heedful.translation.pipeline.rendering import Rendering, Stretch, Word, spelt

MOST_LINKED = 1000  # words. A sentence has more only inside a protected span, and their links would cost the square
_CHARACTER = re.compile(r"(\s*)(\S)")


def settle_order(masked: Masked, stretches: Sequence[Stretch], may_renumber: bool) -> list[TranslationWarning]:
    if not masked.items:
        return []
    warnings, is_numbered = [], cache(lambda: may_renumber and numbered(list(masked.items.values())))
    for stretch in stretches:
        for rendering in [stretch.rendering, *stretch.rendering.others]:
            words = [
                w for w in rendering.words if w.item is not None and masked.items[stretch.start + w.item].keeps_order
            ]
            places = [word.item or 0 for word in words]
            if places == sorted(places) or is_numbered():
                continue
            for word, place in zip(words, sorted(places), strict=True):
                word.item = place
            if rendering is stretch.rendering:
                message = "placeholders were put back in their first order, against the translation's word order"
                warnings.append(TranslationWarning("fallback", message))
    return warnings


def _parts_of(masked: Masked, start: int, word: Word) -> Sequence[str | Tag]:
    return [word.text] if word.item is None else masked.items[start + word.item].parts


def as_sentence(masked: Masked, stretch: Stretch, with_links: bool) -> Sentence:
    def text_of(words: Sequence[Word]) -> list[str]:
        return [
            word.gap + (word.text if word.item is None else as_string(masked.items[stretch.start + word.item].parts))
            for word in words
        ]

    best, links = stretch.rendering, None
    if with_links:
        characters = [as_string(masked.parts(place, place + 1)) for place in range(stretch.start, stretch.end)]
        links = _links(characters, best, text_of(best.words))
    n_best = [Alternative("".join(text_of(each.words)), each.score) for each in [best, *best.others]]
    source = as_string(masked.parts(stretch.start, stretch.end))
    confidence = best.confidence * WARNED if best.warnings or best.guessed else best.confidence
    return Sentence(source, n_best[0].text, best.score, best.tokens, n_best, links, best.origin, confidence)


def _links(source: Sequence[str], rendering: Rendering, written: Sequence[str]) -> list[Link]:
    def membership(pieces: Sequence[str], places: Sequence[int]) -> Floats:
        ends = list(accumulate(map(len, pieces)))
        return word_membership("".join(pieces), [(ends[place] - 1, ends[place]) for place in places])

    if len(link_spans("".join(source))) > MOST_LINKED:
        return []
    origins, weights = rendering.align()
    rows, columns = membership(written, range(len(written))), membership(source, [a for a, _ in origins])
    by_row = np.einsum("vt,ts->vs", rows / rows.sum(1, keepdims=True).clip(1), weights)
    return links_of(np.einsum("vs,ws->vw", by_row, columns), "".join(source), "".join(written))


def _untouched(masked: Masked, start: int, end: int) -> Iterator[Stretch]:
    """Each character that is not white space is a stretch of its own, so that tags keep their exact places."""
    for match in _CHARACTER.finditer(masked.text[start:end].rstrip()):
        rendering = Rendering.copy_of(match[2])
        rendering.words[0].gap = match[1]
        yield Stretch(start + match.start(2), start + match.end(2), rendering)


def assemble(masked: Masked, translated: Sequence[Stretch]) -> tuple[Parts, list[TagPair]]:
    if not (masked.pairs or masked.items) and [each[:2] for each in translated] == [(0, len(masked.text))]:
        words = translated[0].rendering.words  # one plain sentence, as most segments are
        return joined([spelt(words).removeprefix(words[0].gap)] if words else []), []
    stretches, done = list[Stretch](), 0
    for stretch in translated:
        stretches += _untouched(masked, done, stretch.start)
        between = masked.text[done : stretch.start]
        first, *later = stretch.rendering.words or [Word("", "")]
        words = [Word(between[len(between.rstrip()) :], first.text, first.item), *later]
        stretches.append(Stretch(stretch.start, stretch.end, Rendering(words, stretch.rendering.align), stretch.rules))
        done = stretch.end
    stretches += _untouched(masked, done, len(masked.text))
    fit_joints(masked.text, stretches)
    rest = masked.text[max(done, len(masked.text.rstrip())) :]
    if not (masked.pairs or masked.items):
        return joined([*(spelt(stretch.rendering.words) for stretch in stretches), rest]), []
    parts, guessed = _with_tags(masked, stretches)
    return joined([*parts, rest]), guessed


def _with_tags(masked: Masked, stretches: Sequence[Stretch]) -> tuple[list[str | Tag], list[TagPair]]:
    firsts = [0, *accumulate(len(stretch.rendering.words) for stretch in stretches)]
    starts, ends = [stretch.start for stretch in stretches], [stretch.end for stretch in stretches]

    def gains(pair: TagPair) -> tuple[int, NDArray[np.float64]]:
        low, high = bisect_right(ends, pair.start), bisect_left(starts, pair.end)
        return firsts[low], np.concatenate([np.zeros(0), *(_gains(stretch, pair) for stretch in stretches[low:high])])

    placement, parts = Placement(masked.pairs, firsts[-1], gains), list[str | Tag]()
    tagged = {*placement.before, *placement.empty, *placement.after}
    for first, stretch in zip(firsts, stretches, strict=False):
        for index, word in enumerate(stretch.rendering.words, first):
            if word.item is None and index not in tagged:
                parts.append(word.gap + word.text)
                continue
            parts += [word.gap, *(pair.open for pair in placement.before.get(index, []))]
            parts += _parts_of(masked, stretch.start, word)
            parts += [tag for pair in placement.empty.get(index, []) for tag in _emptied(pair)]
            parts += [pair.close for pair in reversed(placement.after.get(index, []))]
    return parts, placement.guessed


def _gains(stretch: Stretch, pair: TagPair) -> NDArray[np.float64]:
    rendering = stretch.rendering
    if pair.start <= stretch.start and stretch.end <= pair.end:
        return np.ones(len(rendering.words))
    origins, weights = rendering.align()
    inside = np.array([stretch.start + a < pair.end and stretch.start + b > pair.start for a, b in origins])
    if inside.all() or len(weights) != len(rendering.words):
        return np.ones(len(rendering.words))
    shares = np.array([word_share(word.text) for word in rendering.words])
    return (agreement(weights) * np.where(inside, 1, -0.5)).sum(1) - 0.01 * shares


def _emptied(pair: TagPair) -> Iterator[Tag]:
    yield pair.open
    for inner in pair.inner:
        yield from _emptied(inner)
    yield pair.close

"""A segment put together again from its sentences' renderings, with its spans and tags."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from heedful.core.arrays import Floats
from heedful.core.results import Alternative, Sentence, TranslationWarning
from heedful.text.masking import Masked, TagPair, numbered
from heedful.text.parts import Parts, Tag, as_string, joined
from heedful.text.scripts import word_share
from heedful.text.tags import Placement
from heedful.translation.alignment.links import Link, agreement, links_of, word_membership
from heedful.translation.pipeline.joints import fit_joints
from heedful.translation.pipeline.rendering import Rendering, Stretch, Word


def settle_order(masked: Masked, stretches: Sequence[Stretch], may_renumber: bool) -> list[TranslationWarning]:
    warnings = []
    for stretch in stretches:
        for rendering in [stretch.rendering, *stretch.rendering.others]:
            words = [
                w for w in rendering.words if w.item is not None and masked.items[stretch.start + w.item].keeps_order
            ]
            places = [word.item or 0 for word in words]
            if places == sorted(places) or (may_renumber and numbered(list(masked.items.values()))):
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
        return [word.gap + as_string(_parts_of(masked, stretch.start, word)) for word in words]

    best, links = stretch.rendering, None
    characters = (
        [as_string(masked.parts(p, p + 1)) for p in range(stretch.start, stretch.end)] if masked.items else None
    )
    source = characters or masked.text[stretch.start : stretch.end]
    if with_links:
        links = _links(source, best, text_of(best.words))
    n_best = [Alternative("".join(text_of(each.words)), each.score) for each in [best, *best.others]]
    return Sentence("".join(source), n_best[0].text, best.score, best.tokens, n_best, links)


def _links(source: Sequence[str], rendering: Rendering, written: Sequence[str]) -> list[Link]:
    def membership(pieces: Sequence[str], places: Sequence[int]) -> Floats:
        ends = list(accumulate(map(len, pieces)))
        return word_membership("".join(pieces), [(ends[place] - 1, ends[place]) for place in places])

    rows, columns = membership(written, range(len(written))), membership(source, [a for a, _ in rendering.origins])
    by_row = np.einsum("vt,ts->vs", rows / rows.sum(1, keepdims=True).clip(1), rendering.weights)
    return links_of(np.einsum("vs,ws->vw", by_row, columns), "".join(source), "".join(written))


def _untouched(masked: Masked, start: int, end: int) -> Iterator[Stretch]:
    """Each character that is not white space is a stretch of its own, so that tags keep their exact places."""
    for match in re.finditer(r"(\s*)(\S)", masked.text[start:end]):
        rendering = Rendering.copy_of(match[2])
        rendering.words[0].gap = match[1]
        yield Stretch(start + match.start(2), start + match.end(2), rendering)


def assemble(masked: Masked, translated: Sequence[Stretch]) -> tuple[Parts, list[TagPair]]:
    stretches, done = list[Stretch](), 0
    for stretch in translated:
        stretches += _untouched(masked, done, stretch.start)
        between = masked.text[done : stretch.start]
        words = stretch.rendering.words or [Word("", "")]
        words = [replace(words[0], gap=between[len(between.rstrip()) :]), *words[1:]]
        stretches.append(stretch._replace(rendering=replace(stretch.rendering, words=words)))
        done = stretch.end
    stretches += _untouched(masked, done, len(masked.text))
    fit_joints(masked.text, stretches)
    firsts = [0, *accumulate(len(stretch.rendering.words) for stretch in stretches)]
    starts, ends = [stretch.start for stretch in stretches], [stretch.end for stretch in stretches]

    def gains(pair: TagPair) -> tuple[int, NDArray[np.float64]]:
        low, high = bisect_right(ends, pair.start), bisect_left(starts, pair.end)
        return firsts[low], np.concatenate([np.zeros(0), *(_gains(stretch, pair) for stretch in stretches[low:high])])

    placement, parts = Placement(masked.pairs, firsts[-1], gains), list[str | Tag]()
    for first, stretch in zip(firsts, stretches, strict=False):
        for index, word in enumerate(stretch.rendering.words, first):
            parts += [word.gap, *(pair.open for pair in placement.before.get(index, []))]
            parts += _parts_of(masked, stretch.start, word)
            parts += [tag for pair in placement.empty.get(index, []) for tag in _emptied(pair)]
            parts += [pair.close for pair in reversed(placement.after.get(index, []))]
    parts.append(masked.text[max(done, len(masked.text.rstrip())) :])
    return joined(parts), placement.guessed


def _gains(stretch: Stretch, pair: TagPair) -> NDArray[np.float64]:
    rendering = stretch.rendering
    inside = np.array([stretch.start + a < pair.end and stretch.start + b > pair.start for a, b in rendering.origins])
    if inside.all() or len(rendering.weights) != len(rendering.words):
        return np.ones(len(rendering.words))
    shares = np.array([word_share(word.text) for word in rendering.words])
    return (agreement(rendering.weights) * np.where(inside, 1, -0.5)).sum(1) - 0.01 * shares


def _emptied(pair: TagPair) -> Iterator[Tag]:
    yield pair.open
    for inner in pair.inner:
        yield from _emptied(inner)
    yield pair.close

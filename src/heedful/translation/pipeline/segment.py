"""One segment: cut into sentences, translated, and put together again with its spans and tags."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

import numpy as np
from numpy.typing import NDArray

from heedful.core.arrays import Floats, Span
from heedful.core.results import Alternative, Sentence, TranslationWarning
from heedful.decoding.runner import Job, together
from heedful.text import icu
from heedful.text.masking import MASK, Item, Masked, TagPair, mask, numbered
from heedful.text.parts import Parts, Segment, Tag, as_string, joined
from heedful.text.sentences import clause_spans, halves, sentence_spans
from heedful.text.tags import Placement
from heedful.translation.alignment.links import Link, agreement, links_of, word_membership
from heedful.translation.pipeline.model import Model
from heedful.translation.pipeline.prompt import Word
from heedful.translation.pipeline.sentence import Rendering, translate_sentence

CLAUSE_LOAD = 0.35  # a sentence that must be split is hard in other ways too, so its pieces are kept short
_DECORATION = "-–—*•#>=_|·~+"


@dataclass(frozen=True)
class Translated:
    parts: Parts
    sentences: list[Sentence]
    warnings: list[TranslationWarning]


@dataclass
class _Stretch:
    start: int
    end: int
    rendering: Rendering


def translate_segment(segment: Segment, model: Model) -> Job[Translated]:
    pieces, branches = yield from _translate_choices(segment.parts, model)
    masked = mask(pieces, model.knows)
    spans = _spans(masked, model, segment.is_one_sentence)
    found = yield from together([_translate_span(masked, *span, model) for span in spans])
    stretches = [stretch for each in found for stretch in each]
    sentences = [sentence for branch in branches for sentence in branch.sentences]
    warnings = [warning for branch in branches for warning in branch.warnings] + _unreadable(masked, model)
    if not stretches:
        flat = (part for each in pieces for part in (each.parts if isinstance(each, Item) else [each]))
        return Translated(joined(flat), sentences, warnings)

    for stretch in stretches:
        warnings += stretch.rendering.warnings
        for place in stretch.rendering.guessed:
            warnings.append(_guess(masked.items[stretch.start + place].parts))
    warnings += _settle_order(masked, stretches, segment.may_renumber)
    sentences += [_as_sentence(masked, stretch, model) for stretch in stretches]
    parts, guessed = _assemble(masked, stretches)
    return Translated(parts, sentences, warnings + [_guess([pair.open]) for pair in guessed])


def _unreadable(masked: Masked, model: Model) -> list[TranslationWarning]:
    """A foreign name is rightly copied. A sentence that is little else has not been translated."""
    unknown = {place: item.unknown_letters for place, item in masked.items.items() if item.unknown_letters}
    for start, end in sentence_spans(masked.text.replace(MASK, "X"), model.source or "en") if unknown else ():
        unread = sum(unknown.get(place, 0) for place in range(start, end))
        if unread > 2 * sum(map(str.isalpha, masked.text[start:end])):
            return [TranslationWarning("untranslated", "the model cannot read these letters, so they were copied")]
    return []


def _guess(parts: Sequence[str | Tag]) -> TranslationWarning:
    return TranslationWarning("fallback", f"the place of {as_string(parts):.60} is a guess")


def _translate_choices(parts: Parts, model: Model) -> Job[tuple[Sequence[str | Tag | Item], list[Translated]]]:
    """Each ICU plural or select becomes one item of the sentence around it, with its branches translated."""
    text = "".join(part if isinstance(part, str) else MASK for part in parts)
    if not (choices := list(icu.choices(text))):
        return parts, []
    units = [unit for part in parts for unit in (part if isinstance(part, str) else [part])]  # one for each character
    result, branches, done = list[str | Tag | Item](), list[Translated](), 0
    for choice in choices:
        segments = [
            Segment(_branch(units[start:end], text[start:end], choice.counts)) for start, end in choice.branches
        ]
        translated = yield from together([translate_segment(segment, model) for segment in segments])
        frame, place = list[str | Tag](), choice.start
        for (start, end), branch in zip(choice.branches, translated, strict=True):
            # In ICU an apostrophe before a brace or a # would quote it.
            safe = (re.sub(r"(?<=\w)'(?=[{#]|$)", "’", p) if isinstance(p, str) else p for p in branch.parts)
            frame += [*units[place:start], *safe]
            place = end
        result += [*_runs(units[done : choice.start]), Item(list(joined([*frame, *units[place : choice.end]])))]
        branches += translated
        done = choice.end
    return [*result, *_runs(units[done:])], branches


def _runs(units: Sequence[str | Tag]) -> Iterator[str | Tag]:
    for is_text, group in groupby(units, lambda unit: isinstance(unit, str)):
        run = list(group)
        yield from [as_string(run)] if is_text else run


def _branch(units: Sequence[str | Tag], text: str, counts: bool) -> Parts:
    inner = {place for choice in icu.choices(text) for place in range(choice.start, choice.end)}
    number = Tag("#", "atom", is_text=True)
    return tuple(_runs([number if counts and unit == "#" and n not in inner else unit for n, unit in enumerate(units)]))


def _spans(masked: Masked, model: Model, is_one_sentence: bool) -> Iterator[tuple[int, int, bool]]:
    """What is to be translated, and whether each is a whole sentence."""
    text, done = masked.text, 0
    for end, after in [*masked.breaks, (len(text), len(text))]:
        run = text[done:end].replace(MASK, "X")
        for first, last in [(0, len(run))] if is_one_sentence else sentence_spans(run, model.source or "en"):
            span = _trimmed(masked, done + first, done + last)
            if model.load(text[slice(*span)]) <= 1:
                spans = [span]
            else:
                spans = clause_spans(text, *span, lambda clause: model.load(clause) <= CLAUSE_LOAD)
            for start, stop in (_trimmed(masked, *each) for each in spans):
                if any(map(str.isalpha, text[start:stop])):
                    yield start, stop, len(spans) == 1
        done = max(done, after)


def _trimmed(masked: Masked, start: int, end: int) -> Span:
    """Without white space, bullets, emoji, or a menu's ellipsis at its ends."""

    def is_outside(place: int) -> bool:
        letter = masked.text[place]
        return not masked.items[place].is_word if letter == MASK else letter.isspace() or letter in _DECORATION

    while start < end and is_outside(start) and not re.match(r"[-+#]\d", masked.text[start : start + 2]):
        start += 1
    while start < end and (
        is_outside(end - 1) or masked.text[end - 1] in "…:" or masked.text.endswith("...", start, end)
    ):
        if masked.text[end - 1] in "+#" and masked.text[start:end].rstrip("+#")[-1:].isalnum():
            break  # C++
        end -= 3 if masked.text[end - 1] == "." else 1
    return start, end


def _translate_span(masked: Masked, start: int, end: int, whole: bool, model: Model) -> Job[list[_Stretch]]:
    text = masked.text[start:end]
    ordered = {match.start() for match in re.finditer(MASK, text) if masked.items[start + match.start()].keeps_order}
    rendering = yield from translate_sentence(text, ordered, model, whole=whole)
    if rendering.wants_splitting and len(text) > 60 and (both := halves(masked.text, start, end, anywhere=False)):
        spans = [_trimmed(masked, *half) for half in both]
        if all(any(map(str.isalpha, masked.text[slice(*span)])) for span in spans):
            first, second = yield from together([_translate_span(masked, *span, False, model) for span in spans])
            if sum(stretch.rendering.gravity for stretch in first + second) < rendering.gravity:
                return first + second
    for word, mark, following in zip(rendering.words, rendering.words[1:], rendering.words[2:], strict=False):
        # A stand-in looks like a name, so the model may write "X1-Dateien" where a count is meant.
        is_count = (
            word.item is not None and masked.items[start + word.item].is_number and text[word.item + 1 :][:1] == " "
        )
        if is_count and mark.gap + mark.text + following.gap == "-":
            mark.text, following.gap = "", " "
    return [_Stretch(start, end, rendering)]


def _settle_order(masked: Masked, stretches: Sequence[_Stretch], may_renumber: bool) -> list[TranslationWarning]:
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


def _as_sentence(masked: Masked, stretch: _Stretch, model: Model) -> Sentence:
    def text_of(words: Sequence[Word]) -> list[str]:
        return [word.gap + as_string(_parts_of(masked, stretch.start, word)) for word in words]

    best, links = stretch.rendering, None
    characters = (
        [as_string(masked.parts(p, p + 1)) for p in range(stretch.start, stretch.end)] if masked.items else None
    )
    source = characters or masked.text[stretch.start : stretch.end]
    if model.links:
        links = _links(source, best, text_of(best.words))
    n_best = [Alternative("".join(text_of(each.words)), each.score) for each in [best, *best.others]]
    return Sentence("".join(source), n_best[0].text, best.score, best.tokens, n_best, links)


def _links(source: Sequence[str], rendering: Rendering, written: Sequence[str]) -> list[Link]:
    """Between the words that white space separates."""

    def membership(pieces: Sequence[str], places: Sequence[int]) -> Floats:
        ends = list(accumulate(map(len, pieces)))
        return word_membership("".join(pieces), [(ends[place] - 1, ends[place]) for place in places])

    rows, columns = membership(written, range(len(written))), membership(source, [a for a, _ in rendering.origins])
    by_row = np.einsum("vt,ts->vs", rows / rows.sum(1, keepdims=True).clip(1), rendering.weights)
    return links_of(np.einsum("vs,ws->vw", by_row, columns))


def _untouched(masked: Masked, start: int, end: int) -> Iterator[_Stretch]:
    """Each character that is not white space is a stretch of its own, so that tags keep their exact places."""
    for match in re.finditer(r"(\s*)(\S)", masked.text[start:end]):
        word = Word(match[1], match[2], 0 if match[2] == MASK else None)
        rendering = Rendering([word], [(0, 1)], np.ones((1, 1), np.float32))
        yield _Stretch(start + match.start(2), start + match.end(2), rendering)


def _assemble(masked: Masked, translated: Sequence[_Stretch]) -> tuple[Parts, list[TagPair]]:
    stretches, done = list[_Stretch](), 0
    for stretch in translated:
        stretches += _untouched(masked, done, stretch.start)
        between = masked.text[done : stretch.start]
        words = stretch.rendering.words or [Word("", "")]
        words = [replace(words[0], gap=between[len(between.rstrip()) :]), *words[1:]]
        stretches.append(replace(stretch, rendering=replace(stretch.rendering, words=words)))
        done = stretch.end
    stretches += _untouched(masked, done, len(masked.text))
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


def _gains(stretch: _Stretch, pair: TagPair) -> NDArray[np.float64]:
    rendering = stretch.rendering
    inside = np.array([stretch.start + a < pair.end and stretch.start + b > pair.start for a, b in rendering.origins])
    if inside.all() or len(rendering.weights) != len(rendering.words):
        return np.ones(len(rendering.words))
    return (agreement(rendering.weights) * np.where(inside, 1, -0.5)).sum(1) - 0.01


def _emptied(pair: TagPair) -> Iterator[Tag]:
    yield pair.open
    for inner in pair.inner:
        yield from _emptied(inner)
    yield pair.close

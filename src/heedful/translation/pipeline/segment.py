"""One segment: masked, cut into sentences, translated, and put together again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from heedful.core.results import Sentence, TranslationWarning
from heedful.decoding.runner import Job
from heedful.text import icu
from heedful.text.masking import MASK, Item, Masked, mask
from heedful.text.parts import Parts, Segment, Tag, as_string, joined
from heedful.text.sentences import sentence_spans
from heedful.translation.pipeline.assembly import as_sentence, assemble, settle_order
from heedful.translation.pipeline.sentence import find_sentences
from heedful.translation.pipeline.strangers import strange_language, translate_any, wrong_language
from heedful.translation.routing import Route


@dataclass(frozen=True)
class Translated:
    parts: Parts
    sentences: list[Sentence]
    warnings: list[TranslationWarning]
    route: Route


def translate_segment(segment: Segment, route: Route) -> Job[Translated]:
    pieces, branches = yield from _translate_choices(segment.parts, route)
    masked = mask(pieces, route.knows)
    spans = find_sentences(masked, route, segment.is_one_sentence)
    found = yield (translate_any(masked, *span, route) for span in spans)
    stretches = [stretch for each in found for stretch in each]
    sentences = [sentence for branch in branches for sentence in branch.sentences]
    warnings = [warning for branch in branches for warning in branch.warnings] + _unreadable(masked, route)
    if not stretches:
        flat = (part for each in pieces for part in (each.parts if isinstance(each, Item) else [each]))
        return Translated(joined(flat), sentences, warnings, route)

    for stretch in stretches:
        warnings += stretch.rendering.warnings
        for place in stretch.rendering.guessed:
            warnings.append(_guess(masked.items[stretch.start + place].parts))
    warnings += settle_order(masked, stretches, segment.may_renumber)
    sentences += [as_sentence(masked, stretch, route.links) for stretch in stretches]
    parts, guessed = assemble(masked, stretches)
    return Translated(parts, sentences, warnings + [_guess([pair.open]) for pair in guessed], route)


def _unreadable(masked: Masked, route: Route) -> list[TranslationWarning]:
    """A foreign name is rightly copied. A sentence that is little else has not been translated."""
    unknown = {place: item.unknown_letters for place, item in masked.items.items() if item.unknown_letters}
    for start, end in sentence_spans(masked.text.replace(MASK, "X"), route.language) if unknown else ():
        unread = sum(unknown.get(place, 0) for place in range(start, end))
        if unread > 2 * sum(map(str.isalpha, masked.text[start:end])):
            copied = TranslationWarning("untranslated", "the model cannot read these letters, so they were copied")
            other = None if any(map(str.isalpha, masked.text)) else strange_language(masked, start, end, route)
            return [copied, wrong_language(other, route)] if other else [copied]
    return []


def _guess(parts: Sequence[str | Tag]) -> TranslationWarning:
    return TranslationWarning("fallback", f"the place of {as_string(parts):.60} is a guess")


def _translate_choices(parts: Parts, route: Route) -> Job[tuple[Sequence[str | Tag | Item], list[Translated]]]:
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
        translated = yield [translate_segment(segment, route) for segment in segments]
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

"""Where a memory enters the pipeline: it answers for a segment or a sentence, or else steers the model."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from heedful.core.arrays import Span
from heedful.core.results import Alternative, Sentence, TranslationWarning
from heedful.decoding.runner import Job
from heedful.text.casing import capitalised
from heedful.text.masking import MASK, Masked, mask
from heedful.text.parts import Parts, Segment, Tag, as_string, joined
from heedful.text.typography import typed
from heedful.translation.confidence import WARNED
from heedful.translation.memory.match import Match, Recalled
from heedful.translation.memory.titles import wanting_capitals
from heedful.translation.pipeline.assembly import as_sentence, assemble
from heedful.translation.pipeline.prompt import build_prompt
from heedful.translation.pipeline.rendering import Alignment, Rendering, Stretch, Word, cut_into_words, spelt
from heedful.translation.routing import Route

LONGEST_TO_ALIGN = 2000  # words, in the source or the translation

_GUESS = TranslationWarning("fallback", "the memory's entry lacks these tags, and their places are a guess")


class Answer(NamedTuple):
    parts: Parts
    sentence: Sentence
    warnings: list[TranslationWarning]
    match: Match


def about(segment: Segment, route: Route) -> Route:
    """The route for a segment's sentences, whose memory knows the segment's key."""
    return replace(route, memory=replace(route.memory, key=segment.key)) if route.memory and segment.key else route


def recall_segment(segment: Segment, route: Route) -> Job[Answer | None]:
    """The model is asked only to place tags that the entry lacks, and for links."""
    if not route.memory or not (recalled := route.memory.recall(segment)):
        return None
    parts, warnings, links = recalled.parts, recalled.warnings, list[tuple[int, int]]() if route.links else None
    masked = mask(segment.parts, _knows_all)
    if route.links or not recalled.is_tagged:
        start, end = len(masked.text) - len(masked.text.lstrip()), len(masked.text.rstrip())
        untagged = mask(parts, _knows_all)
        bare = recalled._replace(parts=joined(untagged.parts(0, len(untagged.text))))
        if stretch := (yield from _as_stretch(bare, masked, start, end, route)):
            links = as_sentence(masked, stretch, route.links).links
        if not recalled.is_tagged:
            if not stretch:
                return None
            parts, guessed = assemble(masked, [stretch])
            warnings = list(dict.fromkeys([*stretch.rendering.warnings, *([_GUESS] if guessed else [])]))
    source, text = _without_pairs(masked), _without_pairs(mask(parts, _knows_all))
    confidence = recalled.match.similarity * (WARNED if warnings else 1.0)
    sentence = Sentence(source, text, 0.0, 0, [Alternative(text, 0.0)], links, "memory", confidence)
    return Answer(parts, sentence, warnings, recalled.match)


def recall_sentence(masked: Masked, start: int, end: int, route: Route) -> Job[Stretch | None]:
    assert route.memory
    parts = joined(part for part in masked.parts(start, end) if not _is_markup(part))
    count = float(masked.count.number) if masked.count else None
    recalled = route.memory.recall(Segment(parts, count=count))
    return (yield from _as_stretch(recalled, masked, start, end, route)) if recalled else None


def steered(
    masked: Masked, start: int, end: int, route: Route, translate: Callable[[Route], Job[Rendering]]
) -> Job[Rendering]:
    """The sentence's translation, under the pull of its near matches if it has any."""
    from heedful.translation.memory.forms import is_spelt_out
    from heedful.translation.memory.memory import matches_of
    from heedful.translation.memory.steering import steering_by
    from heedful.translation.pipeline.overreach import restrained

    assert route.memory
    text = as_string(part for part in masked.parts(start, end) if not isinstance(part, Tag) or is_spelt_out(part))
    if not route.legs or not (examples := route.memory.near(text)):
        return (yield from translate(route))
    (*earlier, last), sentence = route.legs, masked.text[start:end]
    steering = yield from steering_by(examples, route.legs)
    rendering = yield from translate(replace(route, legs=[*earlier, last.steered_by(steering)]))
    rendering = yield from restrained(rendering, sentence, examples, route, translate)
    rendering.origin, rendering.matches = "steered", matches_of(text, examples)
    _restore_capitals(rendering, sentence, route)
    return rendering


def _restore_capitals(rendering: Rendering, sentence: str, route: Route) -> None:
    """Its first word may come from the middle of an entry, and so lack its capital. So may a title's words."""
    for first in (word for each in [rendering, *rendering.others] for word in each.words[:1]):
        if sentence[0].isupper() and first.text.islower() and first.term is None and first.text not in sentence.split():
            first.text = capitalised(first.text)
    if route.legs[-1].target_rules.has_capital_nouns or route.glossary.find(sentence, route.language):
        return
    for each in [rendering, *rendering.others]:
        wanting = wanting_capitals(sentence, spelt(each.words), rendering.matches)
        for word in (word for word in each.words if word.text in wanting):
            word.text = capitalised(word.text)


def _knows_all(character: str) -> bool:
    return True


def _is_markup(part: str | Tag) -> bool:
    return isinstance(part, Tag) and part.role in ("open", "close", "aside")


def _without_pairs(masked: Masked) -> str:
    return as_string(masked.parts(0, len(masked.text))).strip()


def _as_stretch(recalled: Recalled, masked: Masked, start: int, end: int, route: Route) -> Job[Stretch | None]:
    if not (words := _words(recalled.parts, masked, start, end)):
        return None
    sentence, warnings = masked.text[start:end], [*recalled.warnings]
    pairs = [pair for pair in masked.pairs if pair.start < end and start < pair.end]
    has_inner_tags = any(pair.inner or start < pair.start or pair.end < end for pair in pairs)
    if (has_inner_tags or route.links) and max(len(words), sentence.count(" ")) > LONGEST_TO_ALIGN:
        return None
    align = (yield from _by_attention(sentence, words, route)) if has_inner_tags or route.links else None
    if has_inner_tags and not align:
        warnings.append(_GUESS)
    align = align or partial(_by_position, sentence, words)
    rendering = Rendering(words, align, warnings=warnings, origin="memory", matches=[recalled.match])
    return Stretch(start, end, replace(rendering, confidence=float(recalled.match.similarity)))


def _words(parts: Parts, masked: Masked, start: int, end: int) -> list[Word] | None:
    """With each item where the translation spells it. None if one that may not be lost is not there."""
    text, places = as_string(part for part in parts if not _is_markup(part)), dict[int, int]()
    items = {match.start(): masked.items[start + match.start()] for match in re.finditer(MASK, masked.text[start:end])}
    spellings = {n: as_string(part for part in item.parts if not _is_markup(part)) for n, item in items.items()}
    if MASK in text or "\0" in text:
        return None
    for place in sorted(filter(spellings.get, items), key=lambda place: -len(spellings[place])):
        if (at := text.find(spelling := spellings[place])) >= 0:
            text, places[at] = text[:at] + MASK.ljust(len(spelling), "\0") + text[at + len(spelling) :], place
        elif items[place].keeps_order or any(isinstance(part, Tag) for part in items[place].parts):
            return None
    words, in_order = cut_into_words(text.replace("\0", "").lstrip(), "X"), iter(sorted(places.items()))
    for word in words:
        word.item = next(in_order)[1] if word.text == MASK else None
    loose = [Word("", MASK, place) for place in items if not spellings[place]]  # comments, and halves of pairs
    early = [word for word in loose if 2 * (word.item or 0) < end - start]
    return [*early, *words, *loose[len(early) :]]


def _by_attention(sentence: str, words: Sequence[Word], route: Route) -> Job[Callable[[], Alignment] | None]:
    """None unless one model can read both sides."""
    if len(route.legs) != 1:
        return None
    prompt, written, spans = build_prompt(typed(sentence, route.knows), [], []), "", list[Span]()
    for word in words:
        shown = prompt.spelling_of(word)
        written += " " * bool(word.gap) + shown
        spans.append((len(written) - len(shown), len(written)))
    weigh = yield from route.legs[0].attention_between(prompt.text, written)
    return (lambda: Alignment(prompt.origins, weigh(prompt.words, spans))) if weigh else None


def _by_position(sentence: str, words: Sequence[Word]) -> Alignment:
    """A word goes with its like, or else with the free word that is as far along."""
    source = Rendering.copy_of(sentence)
    distances = np.subtract.outer(np.linspace(0, 1, len(words)), np.linspace(0, 1, len(source.words)))
    alike = np.array([[(a.text, a.item) == (b.text, b.item) for b in source.words] for a in words])
    nearest = (np.abs(distances) + alike.any(0) - 3 * alike).argmin(1)
    return Alignment(source.align().origins, np.eye(len(source.words), dtype=np.float32)[nearest])

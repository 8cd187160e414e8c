"""One segment: masked, cut into sentences, translated, and put together again."""

from collections.abc import Sequence
from dataclasses import dataclass

from heedful.core.results import Sentence, TranslationWarning
from heedful.decoding.runner import Job
from heedful.text.counts import count_in
from heedful.text.masking import Item, Masked, mask
from heedful.text.parts import Parts, Segment, Tag, as_string, joined
from heedful.text.sentences import sentence_spans
from heedful.translation.memory.match import Match
from heedful.translation.pipeline.apostrophes import settle_apostrophes
from heedful.translation.pipeline.assembly import as_sentence, assemble, settle_order
from heedful.translation.pipeline.choices import translate_choices
from heedful.translation.pipeline.recall import about, recall_segment
from heedful.translation.pipeline.sentence import find_sentences
from heedful.translation.pipeline.strangers import strange_language, translate_any, wrong_language
from heedful.translation.routing import Route


@dataclass(frozen=True)
class Translated:
    parts: Parts
    sentences: list[Sentence]
    warnings: list[TranslationWarning]
    route: Route
    matches: Sequence[Sequence[Match]] = ()  # with a memory: for each sentence, the entries that were used, best first


def translate_segment(segment: Segment, route: Route) -> Job[Translated]:
    if route.memory and (found := (yield from recall_segment(segment, route))):
        return Translated(found.parts, [found.sentence], found.warnings, route, [[found.match]])
    if segment.reading != "words":
        return Translated(segment.parts, [], _doubts(segment), route)
    pieces, branches = yield from translate_choices(segment, route, translate_segment)
    masked = mask(pieces, route.knows, route.is_common, is_message=bool(segment.key))
    masked.count = count_in(masked, segment.count)
    spans = find_sentences(masked, route, segment.is_one_sentence)
    own_route = about(segment, route)
    stretches = [
        each for found in (yield (translate_any(masked, *span, own_route) for span in spans)) for each in found
    ]
    matches = [each for branch in branches for each in branch.matches]
    matches += [stretch.rendering.matches for stretch in stretches] if route.memory else []
    sentences = [sentence for branch in branches for sentence in branch.sentences]
    warnings = [warning for branch in branches for warning in branch.warnings] + _unreadable(masked, route)
    if not stretches:
        flat = (part for each in pieces for part in (each.parts if isinstance(each, Item) else [each]))
        return Translated(joined(flat), sentences, warnings, route, matches)

    for stretch in stretches:
        warnings += stretch.rendering.warnings
        for place in stretch.rendering.guessed:
            warnings.append(_guess(masked.items[stretch.start + place].parts))
    warnings += settle_order(masked, stretches, segment.may_renumber)
    settle_apostrophes(masked, stretches)
    sentences += [as_sentence(masked, stretch, route.links) for stretch in stretches]
    parts, guessed = assemble(masked, stretches)
    return Translated(parts, sentences, warnings + [_guess([pair.open]) for pair in guessed], route, matches)


def _doubts(segment: Segment) -> list[TranslationWarning]:
    message = f"“{as_string(segment.parts)}” was taken for a setting, by its key, and copied"
    return [TranslationWarning("untranslated", message)] if segment.reading == "doubtful" else []


def _unreadable(masked: Masked, route: Route) -> list[TranslationWarning]:
    """A foreign name is rightly copied. A sentence that is little else has not been translated."""
    unknown = {place: item.unknown_letters for place, item in masked.items.items() if item.unknown_letters}
    for start, end in sentence_spans(masked.text, route.language) if unknown else ():
        unread = sum(unknown.get(place, 0) for place in range(start, end))
        if unread > 2 * sum(map(str.isalpha, masked.text[start:end])):
            copied = TranslationWarning("untranslated", "the model cannot read these letters, so they were copied")
            other = None if any(map(str.isalpha, masked.text)) else strange_language(masked, start, end, route)
            return [copied, wrong_language(other, route)] if other else [copied]
    return []


def _guess(parts: Sequence[str | Tag]) -> TranslationWarning:
    return TranslationWarning("fallback", f"the place of {as_string(parts):.60} is a guess")

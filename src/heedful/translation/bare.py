"""The jobs of the bare model, with no splitting, protection or checks."""

from dataclasses import replace
from typing import TYPE_CHECKING

from heedful.core.arrays import Floats, Span
from heedful.core.results import Alternative, Sentence, Token, Translation
from heedful.decoding.runner import Job
from heedful.decoding.search import attention_along
from heedful.translation.alignment.links import Link, between_words, links_of, word_membership
from heedful.translation.confidence import confidence_in
from heedful.translation.leg import Leg
from heedful.translation.routing import Route

if TYPE_CHECKING:
    from heedful.viewer import Attention


def translate(leg: Leg, text: str) -> Job[Translation]:
    if not text.strip():
        return Translation(text, [], [])
    search = yield from leg.search(text)
    n_best = [Alternative(leg.model.tokenizer.decode(each.tokens), each.score) for each in search.finished]
    best, written, links = search.finished[0], n_best[0].text, None
    if leg.readings:
        attention = attention_along(search.trail, len(best.tokens) + 1, best.row)
        spans = leg.model.offsets.written(best.tokens, written)
        links = links_of(_between_words(leg, attention, text, written, spans)[0], text, written)
    confidence = confidence_in(text, written, best.score, len(best.tokens), leg)
    sentence = Sentence(text, written, best.score, len(best.tokens), n_best, links, confidence=confidence)
    return Translation(written, [sentence], [])


def translate_along(route: Route, text: str) -> Job[Translation]:
    sentences, written = list[Sentence](), text
    for leg in route.legs:
        result = yield from translate(leg, written)
        sentences, written = sentences + result.sentences, result.text
    if len(sentences) > 1:
        first, second = sentences
        links = sorted({(a, d) for a, b in first.links or [] for c, d in second.links or [] if b == c})
        both = replace(second, tokens=first.tokens + second.tokens, confidence=first.confidence * second.confidence)
        sentences = [replace(both, source=text, links=links if route.links else None)]
    notes = [route.note] if route.note and text.strip() else []
    return Translation(written, sentences, notes, route.source or None, route.models if sentences else [])


def score(leg: Leg, text: str, translation: str) -> Job[float]:
    return (yield from leg.read(text, [translation])).hypotheses(leg.settings.length_penalty)[0].score


def weigh(leg: Leg, text: str, translation: str, *, each: bool = False) -> Job[Floats]:
    """[1 or readings, target words, source words]"""
    trail = (yield from leg.read(text, [translation], scored=False)).trail
    attention = attention_along(trail, len(trail), 0)
    return _between_words(leg, attention, text, translation, leg.target_spans(translation), each)


def align(leg: Leg, text: str, translation: str) -> Job[list[Link]]:
    return links_of((yield from weigh(leg, text, translation))[0], text, translation)


def _between_words(
    leg: Leg, attention: Floats, text: str, translation: str, spans: list[Span], each: bool = False
) -> Floats:
    source = word_membership(text, leg.source_spans(text))
    return between_words(attention, leg.readings, source, word_membership(translation, spans), each=each)


def inspect(leg: Leg, text: str, translation: str | None = None) -> Job["Attention"]:
    from heedful.viewer import Attention

    model, source = leg.model, leg.source_tokens(text)
    if translation is None:
        target = list((yield from leg.search(text)).finished[0].tokens)
        translation = model.tokenizer.decode(target)
        spans = model.offsets.written(target, translation)
    else:
        target, spans = leg.encode(translation, target=True), leg.target_spans(translation)
    first = [*leg.rules.lead, leg.rules.start]
    target, spans = first + target, [(0, 0)] * len(first) + spans
    read, written = (
        [Token(model.tokenizer.piece(token, target=side), *span) for token, span in zip(ids, spans, strict=True)]
        for ids, spans, side in [(source, leg.source_spans(text), False), (target, spans, True)]
    )
    if model.spec.blank_start:
        written[0] = Token("<start>", 0, 0)
    return Attention(text, translation, read, written, *model.backend.attention(source, target), _model=model.name)

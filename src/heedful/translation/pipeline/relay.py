"""One sentence along a route's legs: through no model, one, or two in turn."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache

import numpy as np

from heedful.core.arrays import Span
from heedful.decoding.runner import Job
from heedful.text.glossary import Term
from heedful.text.masking import MASK, Count
from heedful.text.typography import is_readable
from heedful.translation.alignment.links import span_membership
from heedful.translation.leg import Leg
from heedful.translation.pipeline.rendering import Alignment, Rendering, Word
from heedful.translation.pipeline.terms import find_terms
from heedful.translation.pipeline.tries import Brief, best_rendering
from heedful.translation.pipeline.verbs import place_verbs, sort_out_verbs
from heedful.translation.routing import Route


def relay(
    sentence: str, ordered: Collection[int], route: Route, *, is_whole: bool, count: Count | None = None
) -> Job[Rendering]:
    if not route.legs:
        return Rendering.copy_of(sentence)
    terms = yield from find_terms(sentence, route)
    if terms and _is_all_kept(sentence, terms):
        return Rendering.copy_of(sentence)
    terms, verbs = yield from sort_out_verbs(sentence, terms, route)
    brief = Brief(sentence, ordered, terms, route.n_best, is_whole, count=count)
    *earlier, last = route.legs
    if not earlier:
        rendering = yield from best_rendering(brief, last)
        for each in [rendering, *rendering.others] if verbs else ():
            yield from place_verbs(each, verbs, brief, last)
        return rendering
    # A term's target means nothing to the first model, so it crosses that one as a stand-in.
    middle = yield from best_rendering(replace(brief, n_best=1, hides_terms=True), *earlier)
    text, spans, hidden = _handed_over(middle.words, last)
    if not any(map(str.isalpha, text)):
        return middle
    terms = [
        word.term._replace(start=span[0], end=span[1])
        for word, span in zip(middle.words, spans, strict=True)
        if word.term
    ]
    in_order = {place for place, word in hidden.items() if word.item in ordered}
    moved = next((Count(at, count.number) for at, word in hidden.items() if count and word.item == count.place), None)
    final = yield from best_rendering(replace(brief, sentence=text, ordered=in_order, terms=terms, count=moved), last)
    best, *others = (_joined(middle, spans, hidden, each) for each in [final, *final.others])
    return replace(best, others=others)


def _is_all_kept(sentence: str, terms: list[Term]) -> bool:
    kept = "".join(sentence[term.start : term.end] for term in terms if term.is_kept)
    return sum(map(str.isalpha, kept)) == sum(map(str.isalpha, sentence))


def _handed_over(words: list[Word], leg: Leg) -> tuple[str, list[Span], dict[int, Word]]:
    """The next model's source, each word's span in it, and by their places the words that it must not see."""

    def reads(character: str) -> bool:
        return leg.knows(character) or is_readable(character, leg.knows)

    text, spans, hidden = "", [], {}
    for word in words:
        text += word.gap
        if word.item is not None or not (word.term or all(map(reads, re.sub(r"\s", "", word.text)))):
            hidden[len(text)] = word
        shown = MASK if len(text) in hidden else word.text
        spans.append((len(text), len(text) + len(shown)))
        text += shown
    return text, spans, hidden


def _joined(middle: Rendering, spans: list[Span], hidden: dict[int, Word], final: Rendering) -> Rendering:
    @cache
    def align() -> Alignment:
        first, second = middle.align(), final.align()
        shares = span_membership(second.origins, spans)  # the two models may cut the same text into other words
        by_middle = np.einsum("fo,om->fm", second.weights, shares / shares.sum(1, keepdims=True).clip(1))
        return Alignment(first.origins, np.einsum("fm,ms->fs", by_middle, first.weights))

    guessed = [item for place in final.guessed if (item := hidden[place].item) is not None]
    return Rendering(
        [word if word.item is None else replace(hidden[word.item], gap=word.gap) for word in final.words],
        align,
        middle.score + final.score,
        middle.tokens + final.tokens,
        middle.gravity + final.gravity,
        list(dict.fromkeys(middle.warnings + final.warnings)),
        list(dict.fromkeys(middle.guessed + guessed)),
        middle.wants_splitting or final.wants_splitting,
        confidence=middle.confidence * final.confidence,
    )

"""Keeps near matches from changing what they know nothing about.

"The file was deleted" draws "The password was deleted" towards the article of "file", and the model then writes a noun
to fit it. So a word that no entry vouches for is compared with what the model makes of it alone.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from rapidfuzz.distance import Levenshtein, Prefix

from heedful.core.errors import UntranslatableError
from heedful.core.results import TranslationWarning
from heedful.decoding.runner import Job
from heedful.text import casing
from heedful.text.scripts import length, link_spans
from heedful.text.typography import typed
from heedful.translation.confidence import word_doubts
from heedful.translation.leg import Leg
from heedful.translation.memory import steering
from heedful.translation.memory.index import Example
from heedful.translation.memory.vouching import unvouched
from heedful.translation.pipeline.prompt import build_prompt
from heedful.translation.pipeline.rendering import Rendering, Word, spelt
from heedful.translation.routing import Route

# Chosen on the dev part of Inkscape's catalogue: see benchmarks/memory.py.
GENTLE = 0.2  # the entries' share of the probability, on a second try
SURE = 0.3  # the most doubt that the model may have of its own word, if that is to prevail
CLEARLY = 2.0  # of log-probability, by which an ending must be likelier
SHORTEST, ENDING = 4, 2  # letters


def restrained(
    steered: Rendering,
    sentence: str,
    examples: Sequence[Example],
    route: Route,
    translate: Callable[[Route], Job[Rendering]],
) -> Job[Rendering]:
    """`route` is not steered."""
    if not (loose := unvouched(sentence, spelt(steered.words), examples)):
        return steered
    alone, (*earlier, leg) = (yield from translate(route)), route.legs
    if _folded(alone.words) == _folded(steered.words) or not (own := _renderings(alone, sentence, loose)):
        return steered
    if lost := _missing(own, alone, steered):
        if not earlier and min((yield from _doubts(alone, lost, sentence, leg))) > SURE:
            message = f"the memory may have changed the meaning of “{own[lost[0]]}”"
            return replace(steered, warnings=[*steered.warnings, TranslationWarning("fallback", message)])
        gently = leg.steered_by((yield from steering.steering_by(examples, route.legs, share=GENTLE)))
        steered = yield from translate(replace(route, legs=[*earlier, gently]))
        own = _renderings(alone, sentence, unvouched(sentence, spelt(steered.words), examples))
        if _missing(own, alone, steered):
            return alone
    return steered if earlier else (yield from _agreeing(steered, alone, sentence, leg))


def _folded(words: Sequence[Word]) -> set[str]:
    return {word.text.lower() for word in words if word.text.isalpha()}


def _renderings(alone: Rendering, sentence: str, loose: Collection[str]) -> dict[int, str]:
    """By their places, the words that came from the loose ones, each with its source."""
    origins, weights = alone.align()
    sources = [sentence[slice(*origins[place])] for place in weights.argmax(1).tolist()]
    return {
        place: source
        for place, (word, source) in enumerate(zip(alone.words, sources, strict=True))
        if source.lower() in loose and word.text.isalpha() and length(word.text) >= SHORTEST
    }


def _missing(places: Collection[int], alone: Rendering, steered: Rendering) -> list[int]:
    written = _folded(steered.words)
    return [n for n in places if not any(_is_form_of(alone.words[n].text.lower(), word) for word in written)]


def _is_form_of(word: str, other: str) -> bool:
    return word == other or Prefix.similarity(word, other) >= max(SHORTEST - 1, len(word) - ENDING, len(other) - ENDING)


def _as_read(sentence: str, leg: Leg, *renderings: Sequence[Word]) -> list[str]:
    """The sentence and its translations, with stand-ins."""
    prompt = build_prompt(typed(sentence, leg.knows), [], [])
    texts = ("".join(word.gap + prompt.spelling_of(word) for word in words) for words in renderings)
    return [prompt.text, *(typed(text, leg.knows) for text in texts)]


def _doubts(alone: Rendering, places: Sequence[int], sentence: str, leg: Leg) -> Job[list[float]]:
    source, text, *starts = _as_read(sentence, leg, alone.words, *(alone.words[: place + 1] for place in places))
    try:
        return (yield from word_doubts(leg, source, text, [len(link_spans(start)) - 1 for start in starts]))
    except UntranslatableError:  # it ran on to the model's limit
        return [1.0]


def _agreeing(steered: Rendering, alone: Rendering, sentence: str, leg: Leg) -> Job[Rendering]:
    """An entry's articles and adjectives agree with its own noun. So the model's forms of them are tried."""
    written, own = _folded(steered.words), _folded(alone.words)
    twins = {word: twin for word in written - own for twin in sorted(own - written) if _are_twins(word, twin)}
    if not twins:
        return steered
    words = [
        replace(word, text=casing.like(twin, word.text, twin)) if (twin := twins.get(word.text.lower())) else word
        for word in steered.words
    ]
    source, *texts = _as_read(sentence, leg, steered.words, words)
    before, after = yield from leg.likelihoods(source, texts)
    return replace(steered, words=words) if after > before + CLEARLY else steered


def _are_twins(word: str, other: str) -> bool:
    """As o and a are, seu and sua, or pronto and pronta."""
    longest = max(len(word), len(other))
    stem = 1 if longest < SHORTEST else longest - ENDING
    return longest == 1 or (word[:stem] == other[:stem] and Levenshtein.distance(word, other) <= ENDING)

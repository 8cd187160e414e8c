"""A sentence that is clearly in another language than its route's source."""

from heedful.core.languages import english_name, is_same
from heedful.core.results import TranslationWarning
from heedful.decoding.runner import Job
from heedful.text.detection import other_language
from heedful.text.masking import MASK, Masked
from heedful.text.parts import as_string
from heedful.translation.pipeline.rendering import Rendering, Stretch
from heedful.translation.pipeline.sentence import translate_sentence
from heedful.translation.routing import Route


def strange_language(masked: Masked, start: int, end: int, route: Route) -> str | None:
    if not (route.legs and route.source):
        return None
    text = masked.text[start:end]
    if masked.items:  # only the hidden words count: a plural's branches are in the target language by now
        items = (masked.items.get(place) for place in range(start, end))
        text = "".join(
            as_string(item.parts) if item and item.unknown_letters else letter
            for item, letter in zip(items, text, strict=True)
        ).replace(MASK, " ")
    return other_language(text, route.source)


def wrong_language(language: str, route: Route, outcome: str = "") -> TranslationWarning:
    found, expected = english_name(language), english_name(route.source)
    return TranslationWarning("wrong_language", f"this seems to be {found}, not {expected}{outcome}")


def translate_any(masked: Masked, start: int, end: int, is_whole: bool, route: Route) -> Job[list[Stretch]]:
    if language := strange_language(masked, start, end, route):
        return _translate_stranger(masked, start, end, is_whole, route, language)
    return translate_sentence(masked, start, end, is_whole, route)


def _translate_stranger(
    masked: Masked, start: int, end: int, is_whole: bool, route: Route, language: str
) -> Job[list[Stretch]]:
    if is_same(language, route.target):  # a model would only rewrite it into something else
        stretches, outcome = [Stretch(start, end, Rendering.copy_of(masked.text[start:end]))], ", so it was copied"
    else:
        stretches, outcome = (yield from translate_sentence(masked, start, end, is_whole, route)), ""
    stretches[0].rendering.warnings.insert(0, wrong_language(language, route, outcome))
    return stretches

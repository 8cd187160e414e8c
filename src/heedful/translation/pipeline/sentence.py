"""A masked segment's sentences: where they are, and when one is better translated in halves."""

import re
from collections.abc import Iterator
from functools import partial

from heedful.core.arrays import Span
from heedful.core.patterns import lazy_pattern
from heedful.decoding.runner import Job
from heedful.text.counts import is_number
from heedful.text.masking import MASK, Masked
from heedful.text.scripts import length
from heedful.text.sentences import clause_spans, halves, sentence_spans
from heedful.translation.pipeline.clinging import host_of, signs_in, with_signs
from heedful.translation.pipeline.labels import ELLIPSES, settle_label
from heedful.translation.pipeline.recall import recall_sentence, steered
from heedful.translation.pipeline.relay import relay
from heedful.translation.pipeline.rendering import Rendering, Stretch, Word
from heedful.translation.routing import Route

CLAUSE_LOAD = 0.35  # a sentence that must be split is hard in other ways too, so its pieces are kept short
_DECORATION = "-–—*•#>=_|·~+"
_NUMERAL = r"(?:[A-Za-z]|[ivx]{2,5}|[IVX]{2,5})"
# (a), 1), IV., b. or the number of § 2º
_ITEM_LABEL = lazy_pattern(
    rf"\(?(?:{_NUMERAL}|\d\d?)\)(?!\S)|{_NUMERAL}\.$|[a-zI]\. (?=[A-Z])|(?<=[§{MASK}] )\d+º (?=[A-Z])"
)


def find_sentences(masked: Masked, route: Route, is_one_sentence: bool) -> Iterator[tuple[int, int, bool]]:
    """What is to be translated, and whether each is a whole sentence."""
    text, done = masked.text, 0
    for end, after in [*masked.breaks, (len(text), len(text))]:
        run = text[done:end]
        for first, last in [(0, len(run))] if is_one_sentence else sentence_spans(run, route.language):
            span = _trimmed(masked, done + first, done + last)
            if label := _ITEM_LABEL.match(text, *span):
                span = _trimmed(masked, label.end(), span[1])
            if route.load(text[slice(*span)]) <= 1:
                spans = [span]
            else:
                spans = clause_spans(text, *span, lambda clause: route.load(clause) <= CLAUSE_LOAD)
            for start, stop in (_trimmed(masked, *each) for each in spans):
                if any(map(str.isalpha, text[start:stop])):
                    yield start, stop, len(spans) == 1
        done = max(done, after)


def _trimmed(masked: Masked, start: int, end: int) -> Span:
    """Without white space, bullets, emoji, or a menu's ellipsis at its ends."""

    def is_outside(place: int) -> bool:
        letter = masked.text[place]
        if letter != MASK:
            return letter.isspace() or letter in _DECORATION
        if host := host_of(masked, place):
            return host[0] < start or end < host[1]
        return not masked.items[place].is_word

    while start < end and is_outside(start) and not re.match(r"[-+#]\d", masked.text[start : start + 2]):
        start += 1
    while start < end and (
        is_outside(end - 1) or masked.text[end - 1] in "…:：" or masked.text.endswith("...", start, end)
    ):
        if masked.text[end - 1] in "+#" and masked.text[max(start, end - 3) : end].rstrip("+#")[-1:].isalnum():
            break  # C++
        end -= 3 if masked.text[end - 1] == "." else 1
    return start, end


def translate_sentence(masked: Masked, start: int, end: int, is_whole: bool, route: Route) -> Job[list[Stretch]]:
    if route.memory and is_whole and (recalled := (yield from recall_sentence(masked, start, end, route))):
        return [recalled]
    text = masked.text[start:end]
    ordered = {match.start() for match in re.finditer(MASK, text) if masked.items[start + match.start()].keeps_order}
    count = masked.count
    count = count._replace(place=count.place - start) if count and start <= count.place < end else None
    signs = signs_in(masked, start, end) if MASK in text else []

    def translate(along: Route) -> "Job[Rendering]":  # in quotes, or it is worked out for each sentence
        job = partial(relay, ordered=ordered, route=along, is_whole=is_whole, count=count)
        found = yield from with_signs(text, signs, along, job) if signs else job(text)
        return (yield from settle_label(text, found, along)) if masked.text.startswith(ELLIPSES, end) else found

    rendering = yield from steered(masked, start, end, route, translate) if route.memory else translate(route)
    if rendering.wants_splitting and length(text) > 60 and (both := halves(masked.text, start, end, anywhere=False)):
        spans = [_trimmed(masked, *half) for half in both]
        if all(any(map(str.isalpha, masked.text[slice(*span)])) for span in spans):
            first, second = yield [translate_sentence(masked, *span, False, route) for span in spans]
            if sum(stretch.rendering.gravity for stretch in first + second) < rendering.gravity:
                return first + second
    if MASK in text:
        _free_counts(rendering.words, masked, start, text)
    return [Stretch(start, end, rendering, route.legs[-1].target_rules if route.legs else None)]


def _free_counts(words: list[Word], masked: Masked, start: int, text: str) -> None:
    """A stand-in looks like a name, so the model may write "X1-Dateien" where a count is meant."""
    for word, mark, following in zip(words, words[1:], words[2:], strict=False):
        if word.item is None or mark.gap + mark.text + following.gap != "-":
            continue
        if text.startswith(" ", word.item + 1) and is_number(masked.items[start + word.item]):
            mark.text, following.gap = "", " "

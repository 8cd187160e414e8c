"""A menu's label. Its ellipsis is kept from the model, which may then take "Save As" for a name and copy it."""

from dataclasses import replace

from heedful.core.results import TranslationWarning
from heedful.decoding.runner import Job
from heedful.text.masking import MASK
from heedful.translation.pipeline.relay import relay
from heedful.translation.pipeline.rendering import Alignment, Rendering, spelt
from heedful.translation.routing import Route

ELLIPSES = ("…", "...", " …", " ...")


def settle_label(label: str, rendering: Rendering, route: Route) -> Job[Rendering]:
    """If it came back as it was, it is tried with a stand-in for what the ellipsis leaves out."""
    if not route.legs or " " not in label or MASK in label or not _is_copy(rendering, label):
        return rendering
    if any(term.is_kept for term in route.glossary.find(label, route.language)):
        return rendering
    completed = yield from relay(f"{label} {MASK}", (), route, is_whole=True)
    shortened = [_without_object(each, label) for each in [completed, *completed.others] if _ends_in_object(each)]
    if cured := [each for each in shortened if not _is_copy(each, label)]:
        return replace(cured[0], others=cured[1:])
    warning = TranslationWarning("untranslated", "the text seems to be left untranslated")
    return replace(rendering, warnings=list(dict.fromkeys([*rendering.warnings, warning])))


def _is_copy(rendering: Rendering, label: str) -> bool:
    return spelt(rendering.words).casefold() == label.casefold()


def _ends_in_object(rendering: Rendering) -> bool:
    return len(rendering.words) > 1 and rendering.words[-1].item is not None and not rendering.guessed


def _without_object(rendering: Rendering, label: str) -> Rendering:
    def align() -> Alignment:
        origins, weights = rendering.align()
        kept = sum(start < len(label) for start, _ in origins)
        return Alignment(origins[:kept], weights[:-1, :kept])

    return replace(rendering, words=rendering.words[:-1], align=align, others=[])

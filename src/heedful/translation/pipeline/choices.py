"""Each ICU plural or select becomes one item of the sentence around it, with its branches translated."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Protocol, TypeVar

from heedful.core.results import TranslationWarning
from heedful.decoding.runner import Job
from heedful.text import icu
from heedful.text.counts import COUNT
from heedful.text.masking import MASK, Item
from heedful.text.parts import Parts, Segment, Tag, as_string, joined
from heedful.translation.routing import Route


class _Result(Protocol):
    @property
    def parts(self) -> Parts: ...
    @property
    def warnings(self) -> list[TranslationWarning]: ...


R = TypeVar("R", bound=_Result)


def translate_choices(
    segment: Segment, route: Route, translate: Callable[[Segment, Route], Job[R]]
) -> Job[tuple[Sequence[str | Tag | Item], list[R]]]:
    """Gives the segment's pieces, and the results of `translate` for the branches."""
    text = "".join(part if isinstance(part, str) else MASK for part in segment.parts)
    if "{" not in text or not (choices := list(icu.choices(text))):
        return segment.parts, []
    units = [unit for part in segment.parts for unit in (part if isinstance(part, str) else [part])]  # as `text`
    pieces, results, done = list[str | Tag | Item](), list[R](), 0
    for choice in choices:
        is_due = choice.counts and bool(route.legs and route.target)
        adapts = is_due and choice.depth <= icu.DEEPEST_TO_ADAPT
        branches = icu.adapted(choice, text, route.language, route.target) if adapts else choice.branches
        translated = yield [translate(_segment_of(each, choice, units, text, segment), route) for each in branches]
        if is_due and not adapts:
            message = "plurals are nested too deeply to get the target language's forms"
            translated[0].warnings.append(TranslationWarning("fallback", message))
        frame: list[str | Tag] = [choice.head]
        for branch, result in zip(branches, translated, strict=True):
            parts = map(_unquoting, result.parts) if choice.kind == "choice" else result.parts
            frame += [branch.lead, *parts, choice.branch_end]
        frame.append(text[choice.branches[-1].end + len(choice.branch_end) : choice.end])
        pieces += [*_runs(units[done : choice.start]), Item(list(joined(frame)))]
        results += translated
        done = choice.end
    return [*pieces, *_runs(units[done:])], results


def _unquoting(part: str | Tag) -> str | Tag:
    """Java takes a lone apostrophe in a branch to quote all the rest of the message."""
    return re.sub(r"(?<=\w)'(?![{}'|])", "’", part) if isinstance(part, str) else part


def _segment_of(
    branch: icu.Branch, choice: icu.Choice, units: Sequence[str | Tag], text: str, whole: Segment
) -> Segment:
    units, text = list(units[branch.start : branch.end]), text[branch.start : branch.end]
    inner = {place for each in icu.choices(text) for place in range(each.start, each.end)}
    for match in icu.number_pattern(choice).finditer(text) if choice.counts else ():
        if match.start() not in inner:
            units[match.start() : match.end()] = [Tag(match[0], "atom", COUNT, is_text=True), *[""] * len(match[0][1:])]
    count = branch.number if choice.counts else whole.count
    whole = replace(whole, key="", marked="", neighbours=None)
    return replace(whole, parts=tuple(_runs(units)), count=count, may_renumber=False, is_one_sentence=False)


def _runs(units: Sequence[str | Tag]) -> Iterator[str | Tag]:
    for is_text, group in groupby(filter(None, units), lambda unit: isinstance(unit, str)):
        run = list(group)
        yield from [as_string(run)] if is_text else run

"""ICU's plural, select and choice: a frame that must stay, around branches that must be translated."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from heedful.core.patterns import lazy_pattern
from heedful.core.plurals import plural_forms, plural_rule, served_numbers

DEEPEST = 20
DEEPEST_TO_ADAPT = 3  # each level may multiply a message's size by six

_OPENING = lazy_pattern(r"\{\s*+([\w.]++)\s*+,\s*+(plural|selectordinal|select|choice)\s*+,(\s*+offset:\s*+\d++)?")
_SELECTOR = lazy_pattern(r"\s*+(=?[\w.-]++)\s*+\{")
_LIMIT = lazy_pattern(r"\s*+(-?[\d.∞]++)\s*+[#<≤]")
_BRACE_OR_BAR = lazy_pattern(r"[{|]")


class Branch(NamedTuple):
    selector: str
    lead: str  # the frame's text before it, with the selector
    start: int
    end: int
    number: float | None = None  # that it is to be translated for


class Choice(NamedTuple):
    start: int
    end: int
    head: str  # the frame's text before the first branch's lead
    variable: str
    kind: str
    branches: list[Branch]
    depth: int  # 1 if it holds no other

    @property
    def counts(self) -> bool:
        """Whether # in a branch is the number."""
        return self.kind in ("plural", "selectordinal")

    @property
    def branch_end(self) -> str:
        return "" if self.kind == "choice" else "}"


def choices(text: str) -> Iterator[Choice]:
    """The outermost. One that is malformed or nested too deeply is not found."""
    if not _OPENING.search(text):
        return
    closing, heights = _braces(text)
    done = 0
    for opening in _OPENING.finditer(text) if max(heights.values(), default=0) <= 2 * DEEPEST else ():
        if opening.start() < done or opening.start() not in closing:
            continue
        read = _limited_branches if opening[2] == "choice" else _braced_branches
        if branches := read(text, opening.end(), closing[opening.start()], closing):
            done, depth = closing[opening.start()] + 1, heights[opening.start()] // 2
            yield Choice(opening.start(), done, opening[0], opening[1], opening[2], branches, depth)


def _braces(text: str) -> tuple[dict[int, int], dict[int, int]]:
    """For each brace that is closed: where, and how many levels it makes with those inside it."""
    closing, heights, stack = {}, dict[int, int](), []
    for brace in re.finditer("[{}]", text):
        if brace[0] == "{":
            stack.append(brace.start())
        elif stack:
            closing[opened := stack.pop()] = brace.start()
            height = heights.setdefault(opened, 1)
            if stack:
                heights[stack[-1]] = max(heights.get(stack[-1], 1), height + 1)
    return closing, heights


def _braced_branches(text: str, place: int, end: int, closing: Mapping[int, int]) -> list[Branch]:
    branches = []
    while selector := _SELECTOR.match(text, place, end):
        place = closing[selector.end() - 1] + 1
        branches.append(Branch(selector[1], selector[0], selector.end(), place - 1))
    return [] if text[place:end].strip() else branches


def _limited_branches(text: str, place: int, end: int, closing: Mapping[int, int]) -> list[Branch]:
    """Java's 0#no files|1#one file|1<{0} files."""
    branches = list[Branch]()
    while limit := _LIMIT.match(text, place + bool(branches), end):
        lead, place = text[place : limit.end()], limit.end()
        while (mark := _BRACE_OR_BAR.search(text, place, end)) and mark[0] == "{":
            place = closing[mark.start()]
        place = mark.start() if mark else end
        branches.append(Branch(limit[1], lead, limit.end(), place))
    return branches if place == end else []


def number_pattern(choice: Choice) -> re.Pattern[str]:
    """What shows the number in a plural's branch. Flutter has no #."""
    return re.compile(rf"#|\{{\s*+{re.escape(choice.variable)}\s*+(?:,\s*+number\s*+)?\}}")


def adapted(choice: Choice, text: str, source: str, target: str) -> list[Branch]:
    """A plural's branches for the target language, each with the span of the source's that is to be translated."""
    given = {branch.selector: branch for branch in choice.branches}
    if "other" not in given:
        return choice.branches
    is_ordinal = choice.kind == "selectordinal"
    forms, shows_number = plural_forms(target, ordinal=is_ordinal), number_pattern(choice)
    known = {form.category for form in (*forms, *plural_forms(source, ordinal=is_ordinal))}
    exact = {int(name[1:]): each for name, each in given.items() if re.fullmatch(r"=\d{1,9}", name)}
    has_offset = "offset:" in choice.head  # then =1 and `one` speak of different numbers

    def serving(number: float) -> Branch:
        return given.get(plural_rule(source, ordinal=is_ordinal)(number), given["other"])

    def hides_number(branch: Branch) -> bool:
        here, usually = (shows_number.search(text, each.start, each.end) for each in (branch, given["other"]))
        return bool(usually and not here)

    numbered = {each: each._replace(number=number) for number, each in exact.items() if not has_offset}
    first = [numbered.get(each, each) for each in choice.branches if each.selector not in known]
    rest = []
    for form in forms:
        served = dict.fromkeys([form.number, *served_numbers(target, ordinal=is_ordinal)[form.category]])
        numbers = [number for number in served if has_offset or number not in exact]
        if not numbers and form.category not in given:
            continue
        number, *others = numbers or [form.number]
        if others and not has_offset and serving(number) is not serving(others[0]) and hides_number(serving(number)):
            first.append(_renamed(serving(number), f"={number}", number))  # "One file" will not do for 21
            number = others[0]
        elif others and hides_number(serving(number)):
            number = others[0]
        rest.append(_renamed(serving(number), form.category, number))
    return first + rest


def _renamed(branch: Branch, selector: str, number: float) -> Branch:
    return branch._replace(selector=selector, lead=branch.lead.replace(branch.selector, selector), number=number)

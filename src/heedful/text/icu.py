"""ICU's plural and select: a frame that must stay, around branches that must be translated."""

import re
from collections.abc import Iterator
from typing import NamedTuple

DEEPEST = 20

_OPENING = re.compile(r"\{\s*[\w.]+\s*,\s*(plural|selectordinal|select)\s*,")
_SELECTOR = re.compile(r"\s*(?:offset:\s*\d+\s*)?=?[\w.-]+\s*\{")


class Choice(NamedTuple):
    start: int
    end: int
    branches: list[tuple[int, int]]
    counts: bool  # whether # in a branch is the number


def choices(text: str) -> Iterator[Choice]:
    """The outermost. One that is malformed or nested too deeply is not found."""
    closing, stack, deepest = {}, [], 0
    for brace in re.finditer("[{}]", text) if _OPENING.search(text) else ():
        if brace[0] == "{":
            stack.append(brace.start())
            deepest = max(deepest, len(stack))
        elif stack:
            closing[stack.pop()] = brace.start()
    done = 0
    for opening in _OPENING.finditer(text) if 0 < deepest <= 2 * DEEPEST else ():
        if opening.start() < done or opening.start() not in closing:
            continue
        place, end, branches = opening.end(), closing[opening.start()], []
        while selector := _SELECTOR.match(text, place, end):
            place = closing[selector.end() - 1] + 1
            branches.append((selector.end(), place - 1))
        if branches and not text[place:end].strip():
            done = end + 1
            yield Choice(opening.start(), done, branches, opening[1] != "select")

"""The direction that a Firefox model translates in, which is also its name."""

import re
from collections.abc import Collection
from typing import NamedTuple

from heedful.core.errors import UsageError
from heedful.core.languages import Pair, base_language, distance, fitting_pairs, plain

PREFIX = "firefox:"
ENGLISH = "en"
OTHER_SCRIPT = 20  # the least distance between two scripts of a language

# Only capitals tell the region in pt-BR from the language in de-fr.
CODE = r"[a-z]{2,3}(?:[-_][A-Za-z]{4})?(?:[-_](?:[A-Z]{2}|[0-9]{3}))?"


class Direction(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}-{self.target}"

    @property
    def model(self) -> str:
        return f"{PREFIX}{self}"

    @property
    def steps(self) -> list["Direction"]:
        """Through English, unless it begins or ends there."""
        if ENGLISH in map(base_language, self):
            return [self]
        return [Direction(self.source, ENGLISH), Direction(ENGLISH, self.target)]


def read_direction(text: str) -> Direction | None:
    match = re.fullmatch(f"({CODE})-({CODE})", text)
    return Direction(match[1], match[2]) if match else None


def typed_directions(text: str) -> list[Direction]:
    """`de-en` is one, and `de` is both ways with English."""
    typed = text.strip().removeprefix(PREFIX)
    if typed.isupper():
        typed = typed.lower()
    if direction := read_direction(typed):
        return [direction]
    if re.fullmatch(CODE, typed) and base_language(typed) != ENGLISH:
        return [Direction(typed, ENGLISH), Direction(ENGLISH, typed)]
    raise UsageError(f"{text!r} is not a pair. Write de-en or en-pt-BR, or de for both ways with English")


def nearest(asked: Direction, offered: Collection[Direction]) -> Direction | None:
    if asked in offered:
        return asked
    pairs = [Pair(source=source, target=target) for source, target in sorted(offered)]
    # The sources come last, so that only those that reach the target compete.
    for pair in fitting_pairs(fitting_pairs(pairs, None, asked.target), asked.source, None):
        if pair.source and pair.target and _is_same_script(asked.target, pair.target):
            return Direction(pair.source, pair.target)
    return None


def _is_same_script(asked: str, written: str) -> bool:
    if plain(asked) == plain(written) or base_language(asked) != base_language(written):
        return True
    return distance(asked, written) < OTHER_SCRIPT


def route(asked: Direction, offered: Collection[Direction]) -> list[Direction]:
    """One model, two through English, or none."""
    if direct := nearest(asked, offered):
        return [direct]
    found = [direction for step in asked.steps if (direction := nearest(step, offered))]
    return found if len(found) == 2 else []


def summary(directions: Collection[Direction]) -> str:
    """Short enough for a message, even with fifty languages."""
    into = {source for source, target in directions if target == ENGLISH}
    out_of = {target for source, target in directions if source == ENGLISH}
    groups = {
        "to and from English:": into & out_of,
        "from English to": out_of - into,
        "to English from": into - out_of,
        "directly": {str(direction) for direction in directions if ENGLISH not in direction},
    }
    return "; ".join(f"{label} {', '.join(sorted(codes))}" for label, codes in groups.items() if codes) or "none"

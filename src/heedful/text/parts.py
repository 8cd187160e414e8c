"""A segment: text with a document's inline markup in it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from heedful.text import settings


@dataclass(frozen=True)
class Tag:
    """Markup, which comes through as it is.

    An open and a close with one key follow their words. An atom stands in the sentence like a word.
    An aside, such as a comment, stands alone and is no word. No sentence runs across a break.
    """

    raw: str
    role: Literal["open", "close", "atom", "aside", "break"]
    key: str = ""
    is_text: bool = False  # it was found in the text, and goes back into it
    keeps_order: bool = False  # an atom that a program fills from left to right, as it does %s


Parts = tuple[str | Tag, ...]


@dataclass(frozen=True)
class Segment:
    parts: Parts
    may_renumber: bool = False  # whether %s may become %2$s
    is_one_sentence: bool = False  # the caller has split the text already
    count: float | None = None  # of a plural form: a number that it serves
    key: str = field(default="", compare=False)  # its entry's name or context in a catalogue, with its plural form
    # A memory chooses between rival entries by the key and by these.
    marked: str = field(default="", compare=False)  # its whole text, if `parts` lack a menu's shortcut sign
    neighbours: tuple[Parts, Parts] | None = field(default=None, compare=False)  # the segments before and after it
    reading: settings.Verdict = field(default="words", init=False)  # it follows from the key, and tells two apart

    def __post_init__(self) -> None:
        if self.key and len(self.parts) == 1 and isinstance(self.parts[0], str):
            object.__setattr__(self, "reading", settings.judge(self.parts[0], self.key))


def joined(parts: Iterable[str | Tag]) -> Parts:
    """With no empty text, and no two texts in a row."""
    runs: list[list[str] | Tag] = []
    for part in parts:
        if isinstance(part, Tag) and not part.is_text:
            runs.append(part)
        elif text := part if isinstance(part, str) else part.raw:
            if not runs or isinstance(runs[-1], Tag):
                runs.append([])
            assert isinstance(runs[-1], list)
            runs[-1].append(text)
    return tuple(run if isinstance(run, Tag) else "".join(run) for run in runs)


def as_string(parts: Iterable[str | Tag]) -> str:
    return "".join([part if isinstance(part, str) else part.raw for part in parts])


def has_words(parts: Iterable[str | Tag]) -> bool:
    return any(isinstance(part, str) and any(map(str.isalpha, part)) for part in parts)

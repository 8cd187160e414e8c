"""A sentence as the model is to see it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from heedful.core.arrays import Span
from heedful.text import scripts
from heedful.text.glossary import Term
from heedful.text.masking import MASK, Count
from heedful.text.typography import SPELT
from heedful.translation.pipeline.apostrophes import DOUBLED
from heedful.translation.pipeline.rendering import Word

STAND_IN_LETTERS = "XYZQKW"
_BEFORE_A_DIGIT = re.compile(rf"[{STAND_IN_LETTERS}{STAND_IN_LETTERS.lower()}](?=\d)")
_RESPELT = re.compile(f"[{''.join(SPELT)}]")


@dataclass
class Prompt:
    text: str
    letter: str  # of the stand-ins
    stand_ins: dict[str, int | Term] = field(default_factory=dict)  # for an item at that place, or for a term
    inline_terms: list[Term] = field(default_factory=list)
    count: Count | None = None  # its item has a stand-in's name too, but the text shows the number
    swaps: list[tuple[Span, Span]] = field(default_factory=list)  # where the text differs: its span and the sentence's

    @cached_property
    def words(self) -> list[Span]:
        return self.spans_in(self.text)

    @cached_property
    def origins(self) -> list[Span]:
        """Of each word, in the sentence."""
        return [(self._origin(start)[0], self._origin(end - 1)[1]) for start, end in self.words]

    @cached_property
    def names(self) -> dict[int, str]:
        """Of the items' stand-ins, by the items' places."""
        return {what: name for name, what in self.stand_ins.items() if isinstance(what, int)}

    def spelling_of(self, word: Word) -> str:
        """A translation's word as the model would write it for this prompt."""
        return word.text if word.item is None else self.names[word.item]

    def _origin(self, place: int) -> Span:
        if before := bisect_right(self.swaps, place, key=lambda swap: swap[0][0]):
            (_, end), origin = self.swaps[before - 1]
            if place < end:
                return origin
            place += origin[1] - end
        return place, place + 1

    def spans_in(self, text: str) -> list[Span]:
        return [match.span() for match in scripts.word_pattern(text, self.letter).finditer(text)]

    def words_in(self, text: str) -> list[str]:
        return scripts.word_pattern(text, self.letter).findall(text)


def build_prompt(
    sentence: str,
    terms: Sequence[Term],
    hidden_terms: Sequence[Term],
    style: int = 0,
    ending: str = "same",
    count: Count | None = None,
) -> Prompt:
    """A term is written into the source, for the model to copy and build its sentence around, unless it is hidden.

    `style` picks another letter for the stand-ins, and `ending` takes the place of a final full stop.
    """
    prompt = Prompt("", _free_letter(" ".join([sentence, *(term.target for term in terms)]), style), count=count)
    replaced: dict[int, int | Term | str] = {match.start(): match.start() for match in re.finditer(MASK, sentence)}
    replaced |= {term.start: term for term in terms}
    if "''" in sentence:
        replaced |= {match.start(): "'" for match in DOUBLED.finditer(sentence)}
    if not sentence.isascii():
        replaced = {match.start(): SPELT[match[0]] for match in _RESPELT.finditer(sentence)} | replaced
    text, done = "", 0
    for start, what in sorted(replaced.items()):
        if start < done:
            continue
        text += sentence[done:start]
        if isinstance(what, str):
            shown, done = what, start + (2 if what == "'" else 1)
        else:
            done = what.end if isinstance(what, Term) else start + 1
            shown = _shown(prompt, what, hidden_terms, sentence[start - 1 : start], sentence[done : done + 1])
        prompt.swaps.append(((len(text), len(text) + len(shown)), (start, done)))
        text += shown
    text += sentence[done:]

    prompt.text = text if text.isprintable() else re.sub(r"\s", " ", text)
    if ending != "same" and prompt.text.endswith(scripts.FULL_STOPS):
        prompt.text = prompt.text[:-1] + ending
    elif ending != "same":
        prompt.swaps.append(((len(text), len(text) + len(ending)), (len(sentence) - 1, len(sentence))))
        prompt.text += ending
    return prompt


def _shown(prompt: Prompt, what: int | Term, hidden_terms: Sequence[Term], before: str, after: str) -> str:
    """What the model reads for an item or a term, between those characters. The prompt takes note of it."""
    if isinstance(what, Term) and what not in hidden_terms:
        shown = what.cue or what.target
        prompt.inline_terms.append(what)
    else:
        shown = f"{prompt.letter}{len(prompt.stand_ins) + 1}"
        prompt.stand_ins[shown] = what
    if prompt.count and what == prompt.count.place:
        return _gap_beside(before) + prompt.count.number + " " * (after == MASK)  # it keeps its ending, as in 1st
    return _gap_beside(before) + shown + (" " if after == MASK else _gap_beside(after))


def _free_letter(text: str, style: int) -> str:
    """One that stands before no digit in the text."""
    taken = "".join(_BEFORE_A_DIGIT.findall(text)).upper()
    letters = [letter for letter in STAND_IN_LETTERS if letter not in taken]
    return letters[style % len(letters)] if letters else "XQ" + "Z" * len(max(re.findall("Z+", text), default=""))


def _gap_beside(character: str) -> str:
    return " " if scripts.is_in_word(character) and not scripts.has_wide(character) else ""

"""A sentence as the model is to see it, and the words that it wrote as we are to see them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from heedful.core.arrays import Span
from heedful.text import scripts
from heedful.text.glossary import Term
from heedful.text.masking import MASK
from heedful.translation.pipeline.rendering import Word

STAND_IN_LETTERS = "XYZQKW"


@dataclass
class Prompt:
    text: str
    words: list[Span]  # in the text
    origins: list[Span]  # of each word, in the sentence
    letter: str  # of the stand-ins
    stand_ins: dict[str, int | Term] = field(default_factory=dict)  # for an item at that place, or for a term
    inline_terms: list[Term] = field(default_factory=list)

    def spans_in(self, text: str) -> list[Span]:
        return [match.span() for match in scripts.word_pattern(text, self.letter).finditer(text)]

    def words_in(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self.spans_in(text)]

    def cut(self, translation: str) -> tuple[list[Word], list[Span]]:
        spans = self.spans_in(translation)
        gaps = zip([0, *(end for _, end in spans)], spans, strict=False)
        return [Word(translation[done:start], translation[start:end]) for done, (start, end) in gaps], spans


def build_prompt(sentence: str, terms: Sequence[Term], hidden_terms: Sequence[Term], style: int, ending: str) -> Prompt:
    """A term is written into the source, for the model to copy and build its sentence around, unless it is hidden.

    `style` picks another letter for the stand-ins, and `ending` takes the place of a final full stop.
    """
    letters = [
        x for x in STAND_IN_LETTERS if not re.search(rf"{x}\d", " ".join([sentence, *(t.target for t in terms)]), re.I)
    ]
    letter = letters[style % len(letters)] if letters else "XQ" + "Z" * len(max(re.findall("Z+", sentence), default=""))
    prompt = Prompt("", [], [], letter)

    replaced: dict[int, int | Term] = {match.start(): match.start() for match in re.finditer(MASK, sentence)}
    replaced |= {term.start: term for term in terms}
    pieces, origins, done = list[str](), list[Span](), 0  # an origin for each character
    for start, what in [*sorted(replaced.items()), (len(sentence), None)]:
        if start < done:
            continue
        pieces.append(sentence[done:start])
        origins += ((place, place + 1) for place in range(done, start))
        if what is None:
            break
        done = what.end if isinstance(what, Term) else start + 1
        if isinstance(what, Term) and what not in hidden_terms:
            text = what.target
            prompt.inline_terms.append(what)
        else:
            text = f"{letter}{len(prompt.stand_ins) + 1}"
            prompt.stand_ins[text] = what
        before, after = sentence[start - 1 : start], sentence[done : done + 1]
        pieces.append(_gap_beside(before) + text + (" " if after == MASK else _gap_beside(after)))
        origins += [(start, done)] * len(pieces[-1])

    prompt.text = re.sub(r"\s", " ", "".join(pieces))
    if ending != "same":
        prompt.text = prompt.text[: -1 if prompt.text.endswith(scripts.FULL_STOPS) else None] + ending
        origins.append(origins[-1])
    prompt.words = prompt.spans_in(prompt.text)
    prompt.origins = [(origins[start][0], origins[end - 1][1]) for start, end in prompt.words]
    return prompt


def _gap_beside(character: str) -> str:
    return " " if scripts.is_in_word(character) and not scripts.has_wide(character) else ""

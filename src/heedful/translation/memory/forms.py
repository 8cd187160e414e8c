"""A text as its wording, and the slots in it: numbers, placeholders and tags, which a translation only copies."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from heedful.text.masking import MASK, Item, spans_and_tags
from heedful.text.parts import Parts, Tag, as_string, joined
from heedful.text.protected import may_hold_one
from heedful.text.scripts import is_latin, words_of
from heedful.translation.memory.shortcuts import marker_in, unmarked

END_MARKS = ".:…!?;,。：！？；，、؟؛،।۔"

POSITION = re.compile(r"^%\d+\$")
_NUMBER = re.compile(r"((?<![\d_A-Za-z])\d+(?:[.,:'’]\d+|[\xa0\u202f]\d{3}\b)*)")
_WORD = re.compile(r"\w+")


class Slot(NamedTuple):
    part: str | Tag
    name: str  # by which it is found in the translation

    @property
    def is_markup(self) -> bool:
        """As opposed to something that stands in the sentence like a word."""
        return isinstance(self.part, Tag) and self.part.role in ("open", "close", "aside")

    @property
    def is_number(self) -> bool:
        return self.name[:1].isdigit() and bool(_NUMBER.fullmatch(self.name))


Pieces = list[str | Slot]


def identity(slot: Slot) -> str:
    """A translation may give a number other separators, and may give a placeholder its position."""
    if slot.is_number:
        return "".join(str(int(digit)) for digit in slot.name if digit.isdecimal())
    return POSITION.sub("%", slot.name)


def is_spelt_out(part: str | Tag) -> bool:
    """A reader may make a tag of %s, which a memory has as text."""
    return isinstance(part, Tag) and part.role == "atom" and part.raw[:1] not in "<\ufff9" and not part.key


def spelt_out(parts: Parts) -> Parts:
    return joined(part.raw if isinstance(part, Tag) and is_spelt_out(part) else part for part in parts)


def outline(parts: Parts) -> list[str | None]:
    """The text, and only the places of its tags."""
    return [part if isinstance(part, str) else None for part in spelt_out(parts)]


def cut(parts: Parts) -> Pieces:
    pieces: Pieces = []
    for part in spelt_out(parts):
        pieces += _cut_text(part) if isinstance(part, str) else [Slot(part, part.raw)]
    return pieces


def _cut_text(text: str) -> Iterator[str | Slot]:
    for piece in spans_and_tags(text) if may_hold_one(text) else [text]:
        if isinstance(piece, Item):
            yield Slot(span := as_string(piece.parts), span)
        elif isinstance(piece, Tag):  # a translation may change its attributes
            yield Slot(piece, f"<{piece.role} {piece.key}")
        else:
            runs = enumerate(_NUMBER.split(piece))
            yield from (Slot(run, run) if index % 2 else run for index, run in runs if run)


def wording(pieces: Sequence[str | Slot]) -> str:
    """With a mask for each slot that is like a word."""
    return "".join([piece if isinstance(piece, str) else "" if piece.is_markup else MASK for piece in pieces])


@lru_cache(8)  # a sentence is asked about as a segment, as a sentence, and for near matches
def form_of(parts: Parts) -> str:
    """The same for texts that differ only in slots, case, white space, shortcut signs and end punctuation."""
    if len(parts) == 1 and isinstance(parts[0], str) and not may_hold_one(parts[0]):
        text = _NUMBER.sub(MASK, parts[0])
    else:
        text = wording(cut(unmarked(parts, marker_in(parts))))
    return " ".join(text.casefold().replace("’", "'").split()).rstrip(END_MARKS + " ").lstrip("¿¡")


def words_in(form: str) -> set[str]:
    return set(_WORD.findall(form) if is_latin(form) else (word for word in words_of(form) if word[0].isalnum()))

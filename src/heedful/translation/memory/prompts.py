"""An entry as the model would have seen it, had it made that translation itself."""

import re

from heedful.text.bitext import Unit, decoded
from heedful.translation.memory.forms import Pieces, Slot, cut, identity
from heedful.translation.memory.shortcuts import bare_sides

LONGEST_LABEL = 4  # words

_WORD = re.compile(r"\b[^\W\d_]{2,}\b")
_MENU_ENDING = re.compile(r"(?:\.\.\.|[…:：])$")


def as_prompts(unit: Unit) -> tuple[str, str]:
    """With stand-ins for its spans, and without markup, shortcut signs or a menu's ellipsis."""
    pieces, translation = map(cut, bare_sides(decoded(unit.source), decoded(unit.target))[:2])
    spans = [each for each in pieces if isinstance(each, Slot) and not (each.is_markup or each.is_number)]
    return _shown(pieces, spans), _shown(translation, spans)


def spellings_of(source: str, target: str) -> list[tuple[str, str]]:
    """A label is also read in lower case, as its words would stand inside a sentence."""
    if source.count(" ") >= LONGEST_LABEL:
        return [(source, target)]
    return list(dict.fromkeys([(source, target), (_lowered(source), _lowered(target))]))


def _lowered(text: str) -> str:
    return _WORD.sub(lambda word: word[0].lower() if word[0].istitle() else word[0], text)


def _shown(pieces: Pieces, spans: list[Slot]) -> str:
    text, names = "", [identity(span) for span in spans]
    for piece in pieces:
        if isinstance(piece, str):
            text += piece
        elif not piece.is_markup and not piece.is_number and identity(piece) in names:
            names[place := names.index(identity(piece))] = "\0"
            text += f"X{place + 1}"
        elif isinstance(piece.part, str):
            text += piece.part
    return _MENU_ENDING.sub("", " ".join(text.split())).rstrip()

"""Gives an entry's translation the case, the end punctuation and the white space of the text that it is used for.

`theirs` is the wording of the entry's source, and `ours` that of the text.
"""

import re

from heedful.core.language_rules import rules_of
from heedful.text import casing
from heedful.translation.memory.forms import END_MARKS, Pieces, Slot, wording

LONGEST_ACRONYM = 3  # letters. IT is not "it"

_PLAIN_MARKS = str.maketrans("。：！？；，、؟؛،।۔", ".:!?;,,?;,..")
_OPENING_MARKS = {"?": "¿", "!": "¡"}
_WORD = re.compile(r"[^\W\d_]+")


def with_case(written: Pieces, theirs: str, ours: str, language: str) -> Pieces | None:
    old, new = _WORD.findall(theirs), _WORD.findall(ours)
    if old == new or not (old and new):
        return written
    has_capital_nouns = rules_of(language).has_capital_nouns
    if len("".join(new)) > LONGEST_ACRONYM and ours.isupper():
        return [piece.upper() if isinstance(piece, str) else piece for piece in written]
    if len("".join(old)) > LONGEST_ACRONYM and theirs.isupper():
        if has_capital_nouns or any(word[1:] != word[1:].lower() or word.istitle() for word in new[1:]):
            return None  # its capitals hide which words need one
        written, old = [piece.lower() if isinstance(piece, str) else piece for piece in written], [theirs.lower()]
    elif any(a.isupper() != b.isupper() and len(a) > 1 for a, b in zip(old, new, strict=False)):
        return None
    first = _edge(written, 0)
    if first is None or old[0][0].isupper() == new[0][0].isupper():
        return written
    text = str(written[first])
    if not (word := _WORD.search(text)) or any(map(str.isalnum, text[: word.start()])):
        return written
    if new[0][0].isupper():
        changed = casing.capitalised(word[0]) if word[0].islower() else word[0]
    else:
        changed = word[0].lower() if word[0].istitle() and word[0] not in ours and not has_capital_nouns else word[0]
    return _replaced(written, first, text[: word.start()] + changed + text[word.end() :])


def with_ending(written: Pieces, theirs: str, ours: str, language: str, *, is_outside_tags: bool) -> Pieces:
    old, new, rules = _ending(theirs), _ending(ours), rules_of(language)
    if old == new:
        return written
    last = _edge(written, -1)
    text = "" if last is None else str(written[last]).rstrip()
    # A full stop that the entry's source lacks ends an abbreviation.
    text = text.rstrip(END_MARKS).rstrip() if old else text.removesuffix(new[:1])
    marks = new if new == "..." else "".join(rules.punctuation.get(mark, mark) for mark in new)
    marks = "\xa0" + marks if new[:1] and new[0] in rules.spaced_marks else marks
    if last is None:
        written = [*written, marks]
    elif is_outside_tags and last < len(written) - 1:
        written = [*_replaced(written, last, text), marks]
    else:
        written = _replaced(written, last, text + marks)
    return _opened(written, old, new) if rules.opens_questions else written


def _ending(text: str) -> str:
    return "".join(text[len(text.rstrip().rstrip(END_MARKS)) :].split()).translate(_PLAIN_MARKS)


def _opened(written: Pieces, old: str, new: str) -> Pieces:
    dropped, added = _OPENING_MARKS.get(old[-1:], ""), _OPENING_MARKS.get(new[-1:], "")
    if dropped and wording(written).count(dropped) == 1:
        return [piece.replace(dropped, added) if isinstance(piece, str) else piece for piece in written]
    return [added, *written]


def with_edges(written: Pieces, ours: str) -> Pieces:
    """A line stays one line, and the white space around it is the text's own."""
    if "\n" not in ours and "\r" not in ours:
        written = [" ".join(re.split(r" ?[\r\n]+ ?", piece)) if isinstance(piece, str) else piece for piece in written]
    for end, strip, margin in ((0, str.lstrip, _lead), (-1, str.rstrip, _trail)):
        if margin(ours) != margin(wording(written)):
            if (place := _edge(written, end)) is not None:
                written = _replaced(written, place, strip(str(written[place])))
            written = [margin(ours), *written] if end == 0 else [*written, margin(ours)]
    return written


def _lead(text: str) -> str:
    return text[: len(text) - len(text.lstrip())]


def _trail(text: str) -> str:
    return text[len(text.rstrip()) :]


def _edge(pieces: Pieces, end: int) -> int | None:
    """The place of the text at that end, 0 or -1, unless a slot that is like a word stands there."""
    for place in range(len(pieces)) if end == 0 else reversed(range(len(pieces))):
        piece = pieces[place]
        if piece and not (isinstance(piece, Slot) and piece.is_markup):
            return place if isinstance(piece, str) else None
    return None


def _replaced(pieces: Pieces, place: int, text: str) -> Pieces:
    return [*pieces[:place], text, *pieces[place + 1 :]]

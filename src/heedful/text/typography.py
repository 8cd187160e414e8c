"""Some models were trained on a typewriter's marks only. They read those, and the source's own are put back."""

import re
from collections.abc import Callable

_KINDS = {"'": "‘’‚ʼ", '"': "“”„«»", "-": "‐‑"}
PLAIN = {mark: plain for plain, marks in _KINDS.items() for mark in marks}
SPARE = "\xad\u200b\u2060"  # hints for breaking lines. Inside a word they would only cut it in two

_TYPOGRAPHIC = re.compile(f"[{''.join(PLAIN)}]")
_BEFORE_AN_OPENING = ' \xa0\u202f([{—–"“'


def has_marks(text: str) -> bool:
    return not text.isascii() and bool(_TYPOGRAPHIC.search(text))


def is_readable(character: str, knows: Callable[[str], bool]) -> bool:
    """Said of a character that the model lacks."""
    return character in SPARE or (character in PLAIN and knows(PLAIN[character]))


def typed(text: str, knows: Callable[[str], bool]) -> str:
    """Of the same length."""
    return _TYPOGRAPHIC.sub(lambda mark: mark[0] if knows(mark[0]) else PLAIN[mark[0]], text)


def restored(translation: str, source: str, knows: Callable[[str], bool]) -> dict[int, str]:
    """The source's marks, by their places in a translation that has plain ones."""
    marks = dict[int, str]()
    if all(map(knows, _TYPOGRAPHIC.findall(source))):
        return marks
    for plain, kind in _KINDS.items():
        read, written = (_marks_in(text, plain + kind) for text in (source, translation))
        for opens in (True, False):
            own = [source[place] for place, is_opening in read if is_opening == opens]
            places = [place for place, is_opening in written if is_opening == opens]
            if len(own) == len(places):
                marks |= zip(places, own, strict=True)
            elif plain != "-" and plain not in source:
                marks |= dict.fromkeys(places, own[0] if own else kind[0 if opens else 1])
    return {place: mark for place, mark in marks.items() if translation[place] == PLAIN.get(mark)}


def _marks_in(text: str, marks: str) -> list[tuple[int, bool]]:
    """Each one's place, and whether it opens a quotation."""
    found = list[tuple[int, bool]]()
    for match in re.finditer(f"[{re.escape(marks)}]", text):
        before, after = text[match.start() - 1 : match.start()], text[match.end() : match.end() + 1]
        if before.isspace() and after.isspace():  # as French sets them
            opens = not (found and found[-1][1])
        else:
            opens = before in _BEFORE_AN_OPENING and after not in ".,;:!?)"
        found.append((match.start(), opens))
    return found

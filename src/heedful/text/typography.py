"""Some models were trained on a typewriter's marks only. They read those, and the source's own are put back."""

import re
from collections.abc import Callable

_KINDS = {"'": "‘’‚ʼ", '"': "“”„«»", "-": "‐‑"}
PLAIN = {mark: plain for plain, marks in _KINDS.items() for mark in marks}
SPARE = "\xad\u200b\u2060"  # hints for breaking lines. Inside a word they would only cut it in two

UNSEEN = SPARE[-1]  # keeps the place of what the model is not to see
RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
# What a model reads in place of each, whatever its vocabulary.
SPELT = dict.fromkeys(SPARE, "") | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"}
ORDINALS = "ºª"  # tokenizers make o and a of them, so that is how models have learnt 5º

_TYPOGRAPHIC = re.compile(f"[{''.join(PLAIN)}]")
PLAIN_ORDINAL = re.compile(r"[\d.](?:(?<=\d)(?:\.?| (?=o[CF]))|(?<=\b[Nn]\.))([oa])(?:\b|(?=[CF]\b))")
_BEFORE_AN_OPENING = ' \xa0\u202f([{—–"“'


def has_marks(text: str) -> bool:
    return not text.isascii() and bool(_TYPOGRAPHIC.search(text))


def is_readable(character: str, knows: Callable[[str], bool]) -> bool:
    """Said of a character that the model lacks."""
    if character in ORDINALS:
        return knows("o")
    return all(map(knows, SPELT.get(character) or PLAIN.get(character, character))) or character in SPARE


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


def lost_ordinals(translation: str, source: str) -> list[tuple[int, str]]:
    """The place and the mark of each letter that stands for one, as in 5o and n.o. The source's own 2a is a label."""
    return [
        (match.start(1), ORDINALS["oa".index(match[1])])
        for match in PLAIN_ORDINAL.finditer(translation)
        if not re.search(rf"(?<!\w){re.escape(_word_at(translation, match.end()))}(?!\w)", source)
    ]


def _word_at(text: str, end: int) -> str:
    return text[:end].rpartition(" ")[2].lstrip("([")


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

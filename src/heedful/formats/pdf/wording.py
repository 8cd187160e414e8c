"""Lines as running text: hyphens are settled, and changes of font become tags."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from heedful.formats.pdf.lines import LEADER, SOFT_HYPHEN, Line, Style
from heedful.text import scripts
from heedful.text.parts import Parts, Tag, joined

HYPHENS = "-\u2010" + SOFT_HYPHEN
_PUNCTUATION = ".,;:!?()[]\"'“”‘’„«»"
_ADDRESS, _REST_OF_ONE = re.compile(r"://|\bwww\."), re.compile(r"[\w~%-]+[./_=?#]\w|[a-z\d~%_-]+[/.,)]")
_CODE = re.compile(r"([(\[“‘\"]*)(.+?)([.,;:”’\"]*)", re.DOTALL)


class Wording:
    """Whether a hyphen belongs to its word is told by the rest of the document."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._known = {_bare(word.text) for line in lines for word in line.words}
        broken = [(a.words[-1].text, b.words[0].text) for a, b in pairwise(lines) if a.text[-1] in HYPHENS]
        self._hyphenates = any(_bare(head[:-1] + tail) in self._known for head, tail in broken if len(head) > 2)
        self._known -= {_bare(tail) for _, tail in broken}
        self.is_typed = 3 * sum(line.style == "code" for line in lines) > 2 * len(lines)  # so the font marks no code

    def parts(self, lines: Iterable[Line], *, skip: int = 0, is_plain: bool = False) -> Parts:
        """`skip` words are left out at the start."""
        words: list[tuple[str, Style]] = []
        for line in lines:
            own = [(word.text, "" if self.is_typed else word.style) for word in line.words]
            if words and (whole := self._across(words[-1][0], own[0][0])):
                own[0] = whole, words.pop()[1]
            words += own
        parts: list[str | Tag] = []
        for number, (style, run) in enumerate(groupby(words[skip:], lambda word: word[1])):
            text = LEADER.sub(" … ", " ".join(text for text, _ in run)).replace(SOFT_HYPHEN, "")
            is_unmarked = is_prose(text) if style == "code" else is_plain
            parts += [" " if parts else "", *_styled(text, "" if is_unmarked else style, number)]
        return joined(parts)

    def _across(self, head: str, tail: str) -> str | None:
        """The one word that the end of a line and the start of the next make, if they do."""
        if len(head) < 2 or head[-1] not in HYPHENS:
            is_cut = head[-1] in "_=&" or (head[-1] in "/.?" and _REST_OF_ONE.match(tail))
            is_address = is_cut and _ADDRESS.search(head)
            is_unspaced = scripts.has_unspaced(head[-1] + tail[0]) or scripts.has_wide(head[-1])
            return head + tail if is_address or is_unspaced or (len(head) > 1 and head[-1] in "—–") else None
        closed, hyphened = head[:-1] + tail, f"{head[:-1]}-{tail}"
        if head[-1] != "-" or (_bare(closed) in self._known and _bare(hyphened) not in self._known):
            return closed
        if tail in ("and", "or", "und", "oder", "en", "og", "och"):  # pre- and post-war
            return None
        if _bare(hyphened) in self._known or not head[-2].isalpha() or tail[0].isupper() != head.isupper():
            return hyphened
        are_words = all(len(half) > 3 and half in self._known for half in (_bare(head[:-1]), _bare(tail)))
        return closed if self._hyphenates and not are_words and "://" not in head else hyphened


def is_prose(text: str) -> bool:
    """Although it is in a typewriter's font."""
    words = text.split()
    return len(words) > 6 and sum(_bare(word).isalpha() for word in words) > 0.85 * len(words) and "=" not in text


def _bare(word: str) -> str:
    return word.strip(_PUNCTUATION).lower()


def _styled(text: str, style: Style, number: int) -> list[str | Tag]:
    if style == "code" and (code := _CODE.fullmatch(text)):
        return [code[1], Tag(code[2], "atom"), code[3]]
    if style and any(map(str.isalpha, text)):
        return [Tag(style, "open", str(number)), text, Tag(style, "close", str(number))]
    return [text]

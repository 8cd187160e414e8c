"""A run of text and inline elements, cut where its links and controls stand alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import unescape

from heedful.formats.documents.html.elements import may_stand_alone
from heedful.formats.documents.html.tokens import Role, Token


@dataclass
class Piece:
    start: int
    end: int
    role: Role
    name: str = ""
    shown: str = ""  # if it is text
    tag: Token | None = None  # if its attributes are translated
    direction: str | None = None
    is_island: bool = False

    @property
    def has_words(self) -> bool:
        return any(map(str.isalpha, unescape(self.shown)))


def sentences(run: Sequence[Piece]) -> Iterator[Sequence[Piece]]:
    """Together they are the whole run. A tag that is cut off is one by itself."""
    closes, loose = _pairs(run)

    def cut(start: int, end: int) -> Iterator[Sequence[Piece]]:
        outermost, has_own_words, place = list[int](), False, start
        while place < end:
            has_own_words |= run[place].has_words
            if place in closes:
                outermost.append(place)
            place = closes.get(place, place) + 1
        if has_own_words or (len(outermost) == 1 and is_tight(outermost[0])):
            yield run[start:end]
            return
        for opening in outermost:
            yield from (run[start:opening], run[opening : opening + 1])
            yield from cut(opening + 1, closes[opening])
            start = closes[opening]
        yield run[start:end]

    def is_tight(opening: int) -> bool:
        """So it would be if a translation had moved all words into it, and it must then read as before."""
        closing = closes[opening]
        is_padded = run[opening + 1].shown[:1].isspace() or run[closing - 1].shown[-1:].isspace()
        return not is_padded and not any(place in closes for place in range(opening + 1, closing))

    start = 0
    for place in loose:
        yield from cut(start, place)
        yield run[place : place + 1]
        start = place + 1
    yield from cut(start, len(run))


def unpaired(run: Sequence[Piece]) -> list[Piece]:
    """The tags of inline elements that reach into another run, as around a block."""
    opened, closed = list[Piece](), list[Piece]()
    for piece in run:
        if piece.role == "open":
            opened.append(piece)
        elif piece.role == "close" and opened and opened[-1].name == piece.name:
            opened.pop()
        elif piece.role == "close":
            closed.append(piece)
    return closed + opened


def _pairs(run: Sequence[Piece]) -> tuple[dict[int, int], list[int]]:
    """Where each element that may stand alone closes, and the places of such tags as have no partner here."""
    closes, loose, opened = dict[int, int](), list[int](), list[int]()
    for place, piece in enumerate(run):
        if piece.role == "open" and may_stand_alone(piece.name):
            opened.append(place)
        elif piece.role == "close" and may_stand_alone(piece.name):
            if opened and run[opened[-1]].name == piece.name:
                closes[opened.pop()] = place
            else:
                loose += [*opened, place]
                opened.clear()
    return closes, loose + opened

"""Sentences as cues that can be read in time. Of all the ways to cut one, the cheapest is taken."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from heedful.core.results import TimedWord
from heedful.formats.documents.spacing import width
from heedful.formats.documents.subtitle_conversion import Shown
from heedful.text import scripts

WIDTH = 42  # characters in each of two lines. A Chinese or Japanese one counts twice
LONGEST, SHORTEST = 7.0, 1.0  # seconds
READING_SPEED = 17  # characters a second. A cue stays up for that long, if the next leaves it time
_MARKS = ",;:.!?…–—，、；：。！？،؛؟।"
_CLOSING = _MARKS + "»”’)」』）%"


class Piece(NamedTuple):
    """What is never cut, with the space before it."""

    text: str
    start: float
    end: float


def cues_of(sentences: Sequence[Sequence[TimedWord]], texts: Sequence[str]) -> list[Shown]:
    """`texts` are the sentences as they are to be shown."""
    groups = list[list[Piece]]()
    for words, text in zip(sentences, texts, strict=True):
        for group in _groups(_timed(text, words)):
            both = [*groups[-1], group[0]._replace(text=f" {group[0].text.lstrip()}"), *group[1:]] if groups else []
            if both and group[0].start - both[0].start < SHORTEST and _cost(both) is not None:
                groups[-1] = both  # the one before would only flash by
            else:
                groups.append(group)
    cues, free = list[Shown](), 0.0
    for group, following in zip(groups, [*groups[1:], None], strict=False):
        start, lines = max(group[0].start, free), _wrapped(group)[0]
        wanted = max(group[-1].end + 0.2, start + SHORTEST, start + sum(map(len, lines)) / READING_SPEED)
        free = round(max(min(wanted, start + LONGEST, following[0].start if following else wanted), start + 0.1), 3)
        cues.append(Shown(start, free, lines))
    return cues


def _cuts(text: str) -> Iterator[int]:
    """Never before a closing mark. A word that is longer than a line is cut anywhere."""
    starts = [start for start, _ in scripts.link_spans(text) if start and text[start] not in _CLOSING]
    places = [0, *(start - 1 if text[start - 1] == " " else start for start in starts), len(text)]
    for start, end in pairwise(places):
        yield from range(start, end, WIDTH // 2) if width(text[start:end].strip()) > WIDTH else [start]
    yield len(text)


def _timed(text: str, words: Sequence[TimedWord]) -> list[Piece]:
    """A piece is timed by the same share of the speech, between commas if both have as many."""
    spoken = "".join(word.text for word in words)
    lead = len(spoken) - len(spoken.lstrip())
    ends = [end - lead for end in accumulate(len(word.text) for word in words)]
    knots = [[0, *(n for n, c in enumerate(each[:-1], 1) if c in _MARKS), len(each)] for each in (text, spoken.strip())]
    own, theirs = knots if len(knots[0]) == len(knots[1]) else ([0, len(text)], [0, ends[-1]])

    def moment(place: int, *, is_end: bool) -> float:
        n = min(bisect_right(own, place), len(own) - 1)
        there = theirs[n - 1] + (theirs[n] - theirs[n - 1]) * (place - own[n - 1]) / max(own[n] - own[n - 1], 1)
        index = min((bisect_left if is_end else bisect_right)(ends, there), len(words) - 1)
        begun, word = ends[index - 1] if index else 0, words[index]
        return word.start + (word.end - word.start) * min((there - begun) / max(ends[index] - begun, 1), 1)

    spans = pairwise(_cuts(text)) if text else ()
    return [Piece(text[a:b], moment(a, is_end=False), moment(b, is_end=True)) for a, b in spans]


def _awkwardness(before: Piece, after: Piece) -> float:
    """Of a break. Short words are mostly articles, prepositions and conjunctions, which lean on what follows."""
    last, following = before.text.strip(), after.text.strip()
    if last.rstrip('"”’»)」』')[-1:] in _MARKS:
        return 0
    is_leaning = (len(last) <= 3 and last.lower() != last.upper()) or last.isdigit()
    is_name = last[:1].isupper() and following[:1].isupper()
    begins_phrase = len(following) <= 4 and following.islower() and following.isalpha()
    return 9 if is_leaning or is_name else 3 if begins_phrase else 6


def _wrapped(pieces: Sequence[Piece]) -> tuple[list[str], float]:
    """The lines and what they cost, or none if two cannot hold them."""
    text = "".join(piece.text for piece in pieces)
    if width(text.strip()) <= WIDTH:
        return [text.strip()], 0
    best: tuple[list[str], float] = [], float("inf")
    for (before, after), cut in zip(pairwise(pieces), accumulate(len(piece.text) for piece in pieces), strict=False):
        lines = [text[:cut].strip(), text[cut:].strip()]
        upper, lower = map(width, lines)
        if max(upper, lower) <= WIDTH and (cost := _awkwardness(before, after) / 2 + abs(upper - lower) / 12) < best[1]:
            best = lines, cost
    return best


def _cost(pieces: Sequence[Piece]) -> float | None:
    """Of one cue, unless it breaks a limit."""
    lines, cost = _wrapped(pieces)
    seconds = pieces[-1].end - pieces[0].start
    if not lines or (seconds > LONGEST and len(pieces) > 1):
        return None
    waiting = sum(max(after.start - before.end - 0.6, 0) for before, after in pairwise(pieces))
    return 3 + cost + 8 * waiting + 6 * max(SHORTEST - seconds, 0) + max(20 - sum(map(width, lines)), 0) / 3


def _groups(pieces: Sequence[Piece]) -> list[list[Piece]]:
    cheapest = [(0.0, 0)]  # for the first so many pieces, with where their last cue begins
    for end in range(1, len(pieces) + 1):
        ways = []
        for start in reversed(range(end)):
            if (cost := _cost(pieces[start:end])) is None:
                break
            ways.append(
                (cheapest[start][0] + cost + (_awkwardness(*pieces[start - 1 : start + 1]) if start else 0), start)
            )
        cheapest.append(min(ways))
    groups, end = [], len(pieces)
    while end:
        groups.append(list(pieces[cheapest[end][1] : end]))
        end = cheapest[end][1]
    return groups[::-1]

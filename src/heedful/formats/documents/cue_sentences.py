"""A sentence that runs across cues is translated whole, and shared out again."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

from heedful.formats.document import Results, TextDocument
from heedful.formats.documents.cues import Cue, Dialect, Speech, speeches
from heedful.text import scripts
from heedful.text.parts import Parts, as_string, joined

LONGEST_PAUSE = 3.0  # seconds between two cues of one sentence
MOST_CUES = 8  # in one sentence
LONGEST_CAPTION = 4  # words, in one that is not in capitals
MARK_PULL = 15  # characters by which a cut may move to follow a mark

_MARKS = ",;:.!?，、；：。！？،؛؟।"
_COMMAS = ",;，、；،؛"


@dataclass(frozen=True)
class _Habits:
    is_punctuated: bool
    is_in_capitals: bool


def add_cues(document: TextDocument, cues: Iterable[Cue], dialect: Dialect) -> None:
    spoken, repeats = list[Speech](), dict[Speech, list[Speech]]()
    for cue in cues:
        last = spoken[-1] if spoken else None
        is_rolling = last and (dialect.stamp.search(last.text) or _is_adjacent((repeats[last] or [last])[-1].cue, cue))
        shown = last.parts if last and is_rolling and last.cue.voice == cue.voice else ()
        for place, speech in enumerate(speeches(document.text, cue, dialect, shown)):
            if last and place == 0 and speech.parts == shown and not speech.is_turn:
                repeats[last].append(speech)
            else:
                spoken.append(speech)
                repeats[speech] = []

    texts = [as_string(speech.parts) for speech in spoken]
    habits = _Habits(
        is_punctuated=2 * sum(not scripts.is_in_word(text[-1]) for text in texts) >= len(texts),
        is_in_capitals=2 * sum(map(str.isupper, texts)) > len(texts),
    )
    groups = list[list[Speech]]()
    for speech in spoken:
        if groups and _goes_on(groups[-1], speech, habits):
            groups[-1].append(speech)
        else:
            groups.append([speech])
    for group in groups:
        parts = joined([part for speech in group for part in (" ", *speech.parts)][1:])
        index = document.segment(parts, group[0].start)
        for place, first in enumerate(group):
            for speech in [first, *repeats[first]]:
                write = partial(_written, dialect, group, place, speech, parts, index)
                document.edit(speech.start, speech.start + len(speech.text), write)


def _is_adjacent(before: Cue, after: Cue) -> bool:
    return abs(after.begins - before.ends) < 0.02


def _goes_on(group: Sequence[Speech], speech: Speech, habits: _Habits) -> bool:
    """Where sentences have no full stops, only a small letter shows that one goes on."""
    last = group[-1]
    is_soon = -0.5 < speech.cue.begins - last.cue.ends < LONGEST_PAUSE
    if len(group) == MOST_CUES or speech.is_turn or not is_soon or speech.cue.voice != last.cue.voice:
        return False
    if len(last.parts) > 1 or len(speech.parts) > 1:  # a pair of tags cannot be shared out
        return False
    before, after = as_string(last.parts).strip(), as_string(speech.parts).strip()
    if not (scripts.is_in_word(before[-1]) or before[-1] in _COMMAS):
        return False
    if not habits.is_in_capitals and (_is_caption(before) or _is_caption(after)):
        return False
    if after[0].islower():
        return True
    if after[0].isupper() and next(filter(str.isalpha, as_string(group[0].parts))).islower():
        return False  # what began with no capital may end with no full stop
    is_title = len(group) == 1 and before[0].isupper() and len(before.split()) <= LONGEST_CAPTION
    if is_title and not habits.is_in_capitals and after[0].isupper() and before[-1] not in _COMMAS:
        return False
    return habits.is_punctuated and after[0].isalnum()


def _is_caption(text: str) -> bool:
    """In capitals, and not just an acronym that ends a sentence or stands in a script without case."""
    letters = [character for character in text if character.isalpha()]
    return len(letters) > 1 and all(map(str.isupper, letters)) and text[-1] not in _MARKS


def _written(
    dialect: Dialect, group: Sequence[Speech], place: int, speech: Speech, source: Parts, index: int, results: Results
) -> str:
    if results[index] == source:
        return speech.text
    shares = _shared(dialect.escaped(results[index]), [as_string(each.parts) for each in group], dialect)
    share = shares[min(place, len(shares) - 1)]  # with too few words, the last stays up
    spans = dialect.lines(speech.text)
    lines = _shared(share, [dialect.unstamped(speech.text[start:end]) for start, end in spans], dialect)
    gaps = ["", *(speech.text[end:start] for (_, end), (start, _) in pairwise(spans))]
    text = "".join(gap + line for gap, line in zip(gaps, lines, strict=False))
    return _stamped(text, [stamp[0] for stamp in dialect.stamp.finditer(speech.text)], dialect)


def _stamped(text: str, stamps: Sequence[str], dialect: Dialect) -> str:
    """Times must rise, so they cannot follow their own words. They are spread over the new ones, in order."""
    if not stamps:
        return text
    starts = [0, *(end for _, end in _gaps(text, dialect, len(stamps)))]
    pieces, done = [], 0
    for number, stamp in enumerate(stamps, 1):
        place = starts[number * len(starts) // (len(stamps) + 1)]
        pieces += [text[done:place], stamp]
        done = place
    return "".join([*pieces, text[done:]])


def _gaps(text: str, dialect: Dialect, wanted: int) -> list[tuple[int, int]]:
    hidden = dialect.hidden(text)
    gaps = [match.span() for match in re.finditer(" +", hidden)]
    if scripts.has_wide(text) or (scripts.has_unspaced(text) and len(gaps) < wanted):
        starts = (start for start, _ in scripts.link_spans(text) if start and text[start - 1] != " ")
        gaps += [(start, start) for start in starts if scripts.has_unspaced(hidden[start])]
    return sorted(gaps)


def _shared(text: str, originals: Sequence[str], dialect: Dialect) -> list[str]:
    """In the originals' proportions, and after a mark where they end in one. Too few words give fewer shares."""
    ends = list(accumulate(len(original) + 1 for original in originals))
    gaps = _gaps(text, dialect, len(originals) - 1)
    shares, done, low = [], 0, 0
    for number, original in enumerate(originals[: min(len(originals) - 1, len(gaps))]):
        high = max(low + 1, len(gaps) - (len(originals) - number - 2))  # later shares need their gaps too
        ideal, pull = (len(text) + 1) * ends[number] / ends[-1], MARK_PULL * original.rstrip().endswith(tuple(_MARKS))
        nearest = bisect_left(gaps, ideal, low, high, key=lambda gap: gap[1])
        near = range(max(low, nearest - MARK_PULL - 1), min(high, nearest + MARK_PULL + 1))
        cut = min(near, key=lambda n: abs(gaps[n][1] - ideal) - pull * (text[gaps[n][0] - 1] in _MARKS))
        shares.append(text[done : gaps[cut][0]])
        done, low = gaps[cut][1], cut + 1
    return [*shares, text[done:]]

"""When each token is spoken. A few heads of Whisper's cross-attention follow the sound as it writes."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from heedful.core.arrays import Floats
from heedful.text import scripts

SMOOTHING = 7  # positions
PAUSE = 25  # frames with no voice, which no word holds
RUSH, RUSH_FRAMES = 6, 30  # nobody says so many words in so short a time
MISSED = 300  # frames of voice from one word to the next: a sentence was skipped
BELOW_SPEECH = 30  # decibels under the loud frames of a window


def token_starts(attention: Floats) -> list[int]:
    """The first position of each token, from [tokens, heads, positions]."""
    weights = attention / np.maximum(attention.sum(-1, keepdims=True), 1e-20)
    weights = (weights - weights.mean(0)) / np.maximum(weights.std(0), 1e-20)
    padded = np.pad(weights, [(0, 0), (0, 0), (SMOOTHING // 2, SMOOTHING // 2)], "edge")
    smooth = [np.sort(sliding_window_view(row, SMOOTHING, axis=-1))[..., SMOOTHING // 2].mean(0) for row in padded]
    return _warped(-np.array(smooth, np.float64))


def _warped(costs: np.ndarray) -> list[int]:
    """Dynamic time warping: where the cheapest path from corner to corner of [tokens, positions] enters each row."""
    places, entries = np.arange(costs.shape[1]), []
    reached = np.where(places == 0, 0.0, np.inf)  # the cost of each place in the row above
    for number, row in enumerate(costs):
        before = np.r_[np.inf, reached[:-1]] if number else np.full(len(row), np.inf)
        along = row.cumsum()
        entering = np.minimum(reached, before) - (along - row)
        cheapest = np.minimum.accumulate(entering)
        entries.append((np.maximum.accumulate(np.where(entering == cheapest, places, 0)), before < reached))
        reached = cheapest + along
    starts, place = [], len(places) - 1
    for entry, is_diagonal in reversed(entries):
        starts.append(place := int(entry[place]))
        place -= 1 if is_diagonal[place] else 0
    return starts[::-1]


def words_of(tokens: Sequence[int], write: Callable[[Sequence[int]], str]) -> list[tuple[str, int, int]]:
    """Each with its first token and the one after its last letter. A character may take several tokens."""
    words, start = list[tuple[str, int, int]](), 0
    for end in range(1, len(tokens) + 1):
        text = write(tokens[start:end])
        if text.endswith("\ufffd") and end < len(tokens) and end - start < 8:
            continue
        has_letters = any(map(str.isalnum, text))
        if not words or (text.startswith(" ") and words[-1][0].strip()) or (has_letters and scripts.has_unspaced(text)):
            words.append((text, start, end))
        else:
            before, first, last = words[-1]
            words[-1] = before + text, first, end if has_letters else last
        start = end
    return words


def _decibels(mel: Floats) -> np.ndarray:
    return 10 * np.log10((10 ** (4 * mel.astype(np.float64))).sum(1))


def quietest_frame(mel: Floats) -> int:
    """The middle of the deepest pause in its second half."""
    half = len(mel) // 2
    return half + PAUSE // 2 + int(sliding_window_view(_decibels(mel[half:]), PAUSE).mean(1).argmin())


def voiced_frames(mel: Floats) -> np.ndarray:
    """Whether each frame stands out from the quiet of its window."""
    levels = _decibels(mel)
    quiet, loud = np.percentile(levels, [5, 99])
    return levels > max(loud - BELOW_SPEECH, min(quiet + 5, (quiet + loud) / 2))


def trimmed(voiced: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """The path gives a pause to the words beside it. A word is its longest sound."""
    frames = start + np.flatnonzero(voiced[start:end])
    if not len(frames):
        return start, min(end, start + PAUSE)
    longest = max(np.split(frames, np.flatnonzero(np.diff(frames) > PAUSE) + 1), key=len)
    return int(longest[0]), int(longest[-1]) + 1


def fit_the_sound(spans: Sequence[tuple[int, int]], voiced: np.ndarray, start: int) -> bool:
    """Whether words account for the voice from `start` on. Those of a loop, which nobody said, get no time."""
    if any(last[1] - first[0] < RUSH_FRAMES for first, last in zip(spans, spans[RUSH - 1 :], strict=False)):
        return False
    starts = [start, *(begin for begin, _ in spans), len(voiced)]
    return all(voiced[a:b].sum() < MISSED for a, b in pairwise(starts))

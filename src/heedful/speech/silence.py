"""Where a sound could hold speech. Whisper makes up words for the rest."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from heedful.core.arrays import Floats
from heedful.speech.spectrogram import Mel

FRAMES_A_TENTH = 10  # of a second
BANDS = 8
REACH = 15  # tenths, within which a syllable rises and falls
SYLLABLE = 10  # decibels. Hiss and hum rise and fall by less in every band, and speech under as much noise by more
QUIET = 1e-4  # of full scale: three steps of a 16-bit file


def first_syllable(samples: Floats, mel: Mel, first: int, last: int, frames: int) -> int | None:
    """Among frames `first` to `last` of all the sound's, whose samples are given. A step or a fade is none."""
    if np.ptp(samples) < 2 * QUIET:
        return None
    start = max(first - REACH * FRAMES_A_TENTH, 2)  # the outermost frames see the sound's edge
    power = 10 ** (4 * mel[start : max(start, min(last + REACH * FRAMES_A_TENTH, frames - 2))])
    tenths = power[: len(power) // FRAMES_A_TENTH * FRAMES_A_TENTH].reshape(-1, FRAMES_A_TENTH, power.shape[1]).mean(1)
    if len(tenths) < 2:
        return first
    levels = 10 * np.log10(np.stack([band.sum(1) for band in np.array_split(tenths, BANDS, axis=1)]))
    lowest = sliding_window_view(np.pad(levels, [(0, 0), (REACH, REACH)], "edge"), REACH + 1, axis=1).min(-1)
    rise, fall = levels - lowest[:, :-REACH], levels - lowest[:, REACH:]
    height = np.maximum(rise, fall) if len(tenths) < REACH else np.minimum(rise, fall)  # a short clip may cut a word
    onsets = start + FRAMES_A_TENTH * np.flatnonzero(height.max(0) >= SYLLABLE)
    return next((frame for frame in onsets.tolist() if first <= frame < last), None)

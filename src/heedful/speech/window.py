"""The rules by which Whisper writes down 30 seconds."""

import math
from collections.abc import Sequence

import numpy as np

from heedful.checkpoints.habits import Habits
from heedful.core.arrays import Floats
from heedful.decoding.sampling import allow_only


class Window:
    """Steers the decoder through its tags (language, task, timestamps or none), and then through its words."""

    def __init__(self, habits: Habits, task: int, untimed: int, languages: Sequence[int], timed: bool) -> None:
        self.habits, self.untimed, self.timed = habits, untimed, timed
        self.tags = [*([languages, [task]] if languages else []), *([] if timed else [[self.untimed]])]
        self.no_speech = 0.0

    def steer(self, written: Sequence[int], log_probabilities: Floats) -> None:
        if not written:
            self.no_speech = math.exp(log_probabilities[self.untimed - 1])
        if len(written) < len(self.tags):
            return allow_only(self.tags[len(written)], log_probabilities)
        words = written[len(self.tags) :]
        log_probabilities[[*self.habits.suppressed, *([] if words else self.habits.never_first)]] = -np.inf
        if self.timed:
            self._keep_time(words, log_probabilities)

    def _keep_time(self, words: Sequence[int], log_probabilities: Floats) -> None:
        """Each segment lies between two timestamps, and they never go back."""
        text, ticks = log_probabilities[: self.untimed + 1], log_probabilities[self.untimed + 1 :]
        stamps = [token - len(text) for token in words if token > self.untimed]
        after_stamp = bool(words) and words[-1] > self.untimed
        closed = after_stamp and len(words) > 1 and words[-2] <= self.untimed
        text[self.untimed] = -np.inf
        if not words:
            text[:] = ticks[self.habits.config.get("max_initial_timestamp_index", len(ticks)) + 1 :] = -np.inf
        elif closed:  # the next one opens, or the window ends
            text[: min(self.habits.ends, default=0)] = ticks[: stamps[-1]] = -np.inf
        else:
            ticks[: len(ticks) if after_stamp else stamps[-1] + 1] = -np.inf
        if np.logaddexp.reduce(ticks) > text.max():
            text[:] = -np.inf

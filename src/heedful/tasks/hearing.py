"""Whisper's job: to write down speech. Past 30 seconds, its own timestamps say where the next window begins."""

import logging
import math
from collections.abc import Generator, Sequence
from itertools import pairwise

import numpy as np

from heedful.checkpoints import ModelFolder
from heedful.checkpoints.config import preparation_of
from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError, UsageError
from heedful.core.languages import base_language, check_code
from heedful.core.spec import Spec
from heedful.decoding.batch import Lane
from heedful.decoding.protocol import Backend
from heedful.decoding.runner import run, together
from heedful.decoding.sampling import Generation, Sampling, allow_only
from heedful.tasks.audio import SoundInput, read_sound
from heedful.tasks.reading import Reader
from heedful.tasks.results import Segment, Transcript, name_of
from heedful.tasks.silence import first_syllable
from heedful.tasks.spectrogram import Spectrogram
from heedful.tasks.writing import Habits
from heedful.viewer import Attention

log = logging.getLogger(__name__)

FRAMES_A_TICK = 2  # a timestamp counts the encoder's positions
LEAD_IN, LONG_PAUSE = 100, 1000  # frames: heard before a first syllable, and skipped when they hold none
# A window has no speech if the model thinks so at its start, and then is unsure of its words or loops.
NO_SPEECH, UNSURE = 0.6, -1.0


class _Window:
    """Steers the decoder through its tags (language, task, timestamps or none), and then through its words."""

    def __init__(self, listener: "Listener", languages: Sequence[int], timed: bool) -> None:
        self.habits, self.untimed, self.timed = listener.habits, listener.untimed, timed
        self.tags = [*([languages, [listener.task]] if languages else []), *([] if timed else [[self.untimed]])]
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


class Listener:
    def __init__(self, folder: ModelFolder, spec: Spec, backend: Backend) -> None:
        self.name, self.spec, self.backend = folder.name, spec, backend
        self.reader, self.habits = Reader(folder, spec), Habits(folder, spec)
        self.spectrogram = Spectrogram(preparation := preparation_of(folder.folder, "feature_extractor"))
        if (self.spectrogram.bins, self.spectrogram.frames) != (spec.features, FRAMES_A_TICK * spec.source_limit):
            raise HeedfulError(f"{preparation.path} does not fit config.json. Restore the original files")
        special, self.seconds_a_frame = self.reader.vocabulary.special, self.spectrogram.hop / self.spectrogram.rate
        self.task, self.untimed = special.get("<|transcribe|>", 0), special.get("<|notimestamps|>", 0)
        if not 0 < self.task < self.untimed < spec.output_size - 1:
            raise HeedfulError(f"{folder.folder}: tokenizer.json lacks Whisper's tags. Restore the original file")
        # The languages' tags lie between the start and <|translate|>. A model for English alone takes none.
        tags = range(self.habits.start[0] + 1, self.task - 1)
        multilingual = self.habits.config.get("is_multilingual", spec.output_size >= 51865)
        self.languages = {self.reader.piece(token).strip("<|>"): token for token in tags if multilingual}

    def _tags_for(self, language: str | None) -> list[int]:
        if language is None:
            return list(self.languages.values())
        known = list(self.languages) or ["en"]
        code = next((c for c in (check_code(language), base_language(language)) if c in known), None)
        if code is None:
            raise UsageError(f"{self.name} does not know the language {language}, only {', '.join(known)}")
        return [self.languages[code]] if self.languages else []

    def _listen(self, frames: Floats, languages: Sequence[int], timed: bool) -> tuple[list[int], list[int], bool]:
        """The tags, the words and timestamps, and whether the model was cut short."""
        window = _Window(self, languages, timed)
        frames = np.pad(frames, [(0, self.spectrogram.frames - len(frames)), (0, 0)])
        start, limit = self.habits.start[0], self.spec.max_length - 1
        search = Generation(frames, start, self.habits.ends, limit, Sampling(), window.steer)
        run(together([(Lane(self.backend), search)]))
        tags, words = search.written[: len(window.tags)], search.written[len(window.tags) :]
        if window.no_speech > NO_SPEECH and (search.cut or search.log_probability / (len(words) + 1) < UNSURE):
            return tags, [], False
        return tags, words, search.cut

    def _segments(self, words: list[int], frames: int) -> tuple[list[tuple[list[int], int, int]], int]:
        """Each segment's tokens with its first and last frame, and the frames that they account for."""
        stamped = [token > self.untimed for token in words]
        breaks = [n for n in range(1, len(words)) if stamped[n - 1] and stamped[n]]
        unfinished = bool(breaks) and stamped[-2:] != [False, True]  # the next window hears its last words again
        parts = [words[a:b] for a, b in pairwise([0, *breaks, *([] if unfinished else [len(words)])]) if b > a]

        def frame(token: int, otherwise: int) -> int:
            return min(FRAMES_A_TICK * (token - self.untimed - 1), frames) if token > self.untimed else otherwise

        segments = [([t for t in p if t < self.untimed], frame(p[0], 0), frame(p[-1], frames)) for p in parts]
        return segments, (segments[-1][2] if unfinished else 0) or frames

    def transcribe(self, sound: SoundInput, language: str | None) -> Generator[str, None, Transcript]:
        """Yields the text as it goes."""
        return self._transcribe(self._tags_for(language), read_sound(sound, self.spectrogram.rate))

    def _transcribe(self, languages: list[int], samples: Floats) -> Generator[str, None, Transcript]:
        mel, size, hop = self.spectrogram.log_mel(samples), self.spectrogram.frames, self.spectrogram.hop
        sounding = mel[: math.ceil(len(samples) / hop)]  # without the padding of a short sound
        first, text, segments, is_long = 0, "", [], len(mel) > size
        while first < len(sounding):
            last = min(first + size, len(sounding))
            onset = first_syllable(samples[first * hop : last * hop], sounding, first, last)
            if onset is None or (is_long and onset - first > LONG_PAUSE):
                first = last if onset is None else onset - LEAD_IN
                continue
            tags, words, cut = self._listen(mel[first : first + size], languages, timed=is_long)
            if cut:
                log.warning("warning: the model ran out of room after %.0f s, perhaps in a loop", self._time(first))
            if is_long and not words:
                last -= LONG_PAUSE if last < len(sounding) else 0  # speech may have begun just before its end
                log.warning(
                    "warning: no words were heard in the sound from %.0f to %.0f s", self._time(first), self._time(last)
                )
            found, heard = self._segments(words, last - first)
            for tokens, start, end in found:
                if (said := self.reader.vocabulary.write(tokens)).strip():
                    segments.append(Segment(said.strip(), self._time(first + start), self._time(first + end)))
                    languages = tags[:1] if languages else []  # that of the first words holds for the rest
                    yield (said := said if text else said.lstrip())
                    text += said
            first += heard
        language = self.reader.piece(languages[0]).strip("<|>") if languages else "en"
        return Transcript(text, language if text else None, segments)

    def _time(self, frame: int) -> float:
        return round(frame * self.seconds_a_frame, 2)

    def inspect(self, sound: SoundInput, target: str | None, language: str | None) -> Attention:
        rate, size, name = self.spectrogram.rate, self.spectrogram.frames, name_of(sound, "A sound")
        samples = read_sound(sound, rate)
        if not 0 < len(samples) <= size * self.spectrogram.hop:
            raise HeedfulError(
                f"{name} lasts {len(samples) / rate:.1f} s, and the model attends to {self._time(size):.0f} s at a "
                "time. Inspect a part of it"
            )
        mel = self.spectrogram.log_mel(samples)
        tags, words, _ = self._listen(mel, self._tags_for(language), timed=False)
        if target is not None:
            words = self.reader.cut(0, f" {target.strip()}", framed=False)[0]
        ids = self.reader.checked(0, [*self.habits.start, *tags, *words])
        encoder, decoder, cross = self.backend.attention(mel, ids)
        assert encoder is not None and decoder is not None and cross is not None
        return Attention.of_sound(name, samples, rate, *self.reader.written_tokens(ids), encoder, decoder, cross)

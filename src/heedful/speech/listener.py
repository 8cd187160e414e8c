"""Writes down speech. Past 30 seconds, Whisper's own timestamps say where the next window begins."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

import numpy as np

from heedful.checkpoints import ModelFolder
from heedful.checkpoints.config import preparation_of
from heedful.checkpoints.habits import Habits
from heedful.checkpoints.tokenizers.vocabulary import Vocabulary
from heedful.core.arrays import Floats
from heedful.core.errors import HeedfulError, UsageError
from heedful.core.languages import base_language, check_code
from heedful.core.results import TimedWord
from heedful.core.spec import Spec
from heedful.decoding.batch import Lane
from heedful.decoding.protocol import Backend, Head
from heedful.decoding.runner import run, together
from heedful.decoding.sampling import Generation, Sampling
from heedful.speech.silence import first_syllable
from heedful.speech.sound import Sound
from heedful.speech.spectrogram import Mel, Spectrogram
from heedful.speech.timing import fit_the_sound, quietest_frame, token_starts, trimmed, voiced_frames, words_of
from heedful.speech.window import Window

log = logging.getLogger(__name__)

FRAMES_A_TICK = 2  # a timestamp counts the encoder's positions
LEAD_IN, LONG_PAUSE = 100, 1000  # frames: heard before a first syllable, and skipped when they hold none
# A window has no speech if the model thinks so at its start, and then is unsure of its words or loops.
NO_SPEECH, UNSURE = 0.6, -1.0


class Utterance(NamedTuple):
    text: str
    start: float  # seconds, by the model's timestamps
    end: float
    language: str
    words: list[TimedWord]  # if they were asked for


class _Written(NamedTuple):
    tags: list[int]
    tokens: list[int]  # words and timestamps
    is_cut: bool
    attention: list[Floats]  # [heads, positions] for each token, and for the end


class _Heard(NamedTuple):
    utterances: list[Utterance]
    trusted: int  # so many, from the first, have words that fit the sound
    frames: int  # that they account for
    is_cut: bool
    is_empty: bool


class Listener:
    def __init__(self, folder: ModelFolder, spec: Spec, backend: Backend) -> None:
        self.name, self.spec, self.backend = folder.name, spec, backend
        self.vocabulary, self.habits = Vocabulary.read(folder.folder), Habits(folder, spec)
        self.spectrogram = Spectrogram(preparation := preparation_of(folder.folder, "feature_extractor"))
        if (self.spectrogram.bins, self.spectrogram.frames) != (spec.features, FRAMES_A_TICK * spec.source_limit):
            raise HeedfulError(f"{preparation.path} does not fit config.json. Restore the original files")
        special, self.seconds_a_frame = self.vocabulary.special, self.spectrogram.hop / self.spectrogram.rate
        self.task, self.untimed = special.get("<|transcribe|>", 0), special.get("<|notimestamps|>", 0)
        if not 0 < self.task < self.untimed < spec.output_size - 1:
            raise HeedfulError(f"{folder.folder}: tokenizer.json lacks Whisper's tags. Restore the original file")
        # The languages' tags lie between the start and <|translate|>. A model for English alone takes none.
        tags = range(self.habits.start[0] + 1, self.task - 1)
        multilingual = self.habits.config.get("is_multilingual", spec.output_size >= 51865)
        self.languages = {tag.strip("<|>"): token for tag, token in special.items() if multilingual and token in tags}

    def tags_for(self, language: str | None) -> list[int]:
        if language is None:
            return list(self.languages.values())
        known = list(self.languages) or ["en"]
        code = next((c for c in (check_code(language), base_language(language)) if c in known), None)
        if code is None:
            raise UsageError(f"{self.name} does not know the language {language}, only {', '.join(known)}")
        return [self.languages[code]] if self.languages else []

    def _timing_heads(self) -> list[Head]:
        """Those that the model names, or else all in the upper half of its decoder."""
        every = [(layer, head) for layer in range(self.spec.decoder_layers) for head in range(self.spec.heads)]
        named = self.habits.config.values.get("alignment_heads")
        return [head for head in every if isinstance(named, list) and list(head) in named] or every[len(every) // 2 :]

    def listen(self, frames: Floats, languages: Sequence[int], *, timed: bool, heads: Sequence[Head] = ()) -> _Written:
        window = Window(self.habits, self.task, self.untimed, languages, timed)
        frames = np.pad(frames, [(0, self.spectrogram.frames - len(frames)), (0, 0)])
        start, limit, count = self.habits.start[0], self.spec.max_length - 1, len(window.tags)
        search = Generation(frames, start, self.habits.ends, limit, Sampling(), window.steer)
        run(together([(Lane(self.backend, heads=heads), search)]))
        tags, tokens = search.written[:count], search.written[count:]
        if window.no_speech > NO_SPEECH and (search.cut or search.log_probability / (len(tokens) + 1) < UNSURE):
            return _Written(tags, [], False, [])
        return _Written(tags, tokens, search.cut, [weights[0] for weights, _ in list(search.trail)[count:]])

    def _segments(self, tokens: list[int], frames: int) -> tuple[list[tuple[list[int], int, int]], int]:
        """The places of each segment's text, with its first and last frame, and the frames that they account for."""
        stamped = [token > self.untimed for token in tokens]
        breaks = [n for n in range(1, len(tokens)) if stamped[n - 1] and stamped[n]]
        unfinished = bool(breaks) and stamped[-2:] != [False, True]  # the next window hears its last words again

        def frame(token: int, otherwise: int) -> int:
            return min(FRAMES_A_TICK * (token - self.untimed - 1), frames) if token > self.untimed else otherwise

        segments = [
            ([n for n in range(a, b) if tokens[n] < self.untimed], frame(tokens[a], 0), frame(tokens[b - 1], frames))
            for a, b in pairwise([0, *breaks, *([] if unfinished else [len(tokens)])])
            if b > a
        ]
        return segments, (segments[-1][2] if unfinished else 0) or frames

    def utterances(self, sound: Sound, languages: list[int], heads: Sequence[Head] = ()) -> Iterator[Utterance]:
        mel, size, hop = Mel(self.spectrogram, sound), self.spectrogram.frames, self.spectrogram.hop
        first, sounding = 0, min(len(mel), math.ceil(len(sound) / hop))  # without the padding of a short sound
        is_long = len(mel) > size
        while first < sounding:
            last = min(first + size, sounding)
            onset = first_syllable(sound[first * hop : last * hop], mel, first, last, sounding)
            if onset is None or (is_long and onset - first > LONG_PAUSE):
                first = last if onset is None else onset - LEAD_IN
                continue
            hear = partial(self._window, languages=languages, timed=is_long, heads=heads)
            heard = hear(mel[first : first + size], first, last)
            if heard.trusted == 0 < len(heard.utterances) and last - first > size // 2:
                last = first + quietest_frame(mel[first : first + size // 2])  # Whisper does better with less
                heard = hear(mel[first:last], first, last)
            utterances, frames = heard.utterances, heard.frames
            if 0 < heard.trusted < len(utterances) and (end := self._frame(utterances[heard.trusted - 1].end)) > first:
                utterances, frames = utterances[: heard.trusted], end - first  # the next window hears the rest again
            elif heard.is_cut and (not heads or first + frames >= last):
                log.warning("warning: the model ran out of room after %.0f s, perhaps in a loop", self._time(first))
            if is_long and heard.is_empty:
                last -= (
                    LONG_PAUSE if first + LONG_PAUSE < last < sounding else 0
                )  # speech may begin just before its end
                frames = last - first
                log.warning(
                    "warning: no words were heard in the sound from %.0f to %.0f s", self._time(first), self._time(last)
                )
            yield from utterances
            if utterances and languages:  # that of the first words holds for the rest
                languages = [self.languages[utterances[0].language]]
            first += frames

    def _window(
        self, frames: Floats, first: int, last: int, *, languages: Sequence[int], timed: bool, heads: Sequence[Head]
    ) -> _Heard:
        written, utterances = self.listen(frames, languages, timed=timed, heads=heads), list[Utterance]()
        found, heard = self._segments(written.tokens, last - first)
        code = next((code for code, tag in self.languages.items() if tag in written.tags[:1]), "en")
        voiced = voiced_frames(frames[: last - first])
        time_words = self._timer(written, voiced, first) if written.attention else lambda _: []
        for places, start, end in found:
            if (said := self.vocabulary.write([written.tokens[n] for n in places])).strip():
                span = self._time(first + start), self._time(first + end)
                utterances.append(Utterance(said, *span, code, time_words(places)))
        trusted = len(list(takewhile(partial(self._fits, voiced, first), utterances))) if heads else len(utterances)
        return _Heard(utterances, trusted, heard, written.is_cut, not written.tokens)

    def _fits(self, voiced: np.ndarray, first: int, utterance: Utterance) -> bool:
        spans = [(self._frame(each.start) - first, self._frame(each.end) - first) for each in utterance.words]
        return fit_the_sound(spans, voiced[: self._frame(utterance.end) - first], self._frame(utterance.start) - first)

    def _timer(self, written: _Written, voiced: np.ndarray, first: int) -> Callable[[Sequence[int]], list[TimedWord]]:
        """What times the words among some of a window's tokens, given by their places."""
        attention = np.stack(written.attention)[:, :, : math.ceil(len(voiced) / FRAMES_A_TICK)]
        starts = [*(FRAMES_A_TICK * start for start in token_starts(attention)), len(voiced)]

        def time_words(places: Sequence[int]) -> list[TimedWord]:
            words = []
            for text, a, b in words_of([written.tokens[n] for n in places], self.vocabulary.write):
                start, end = trimmed(voiced, starts[places[a]], starts[places[b - 1] + 1])
                words.append(TimedWord(text, self._time(first + start), self._time(first + end)))
            return words

        return time_words

    def words_in(
        self, sound: Sound, language: str | None, watch: Callable[[Iterable[Any], int], Iterable[Any]] | None = None
    ) -> tuple[str | None, list[TimedWord]]:
        """With their language. `watch` is given an item for each second that has been heard."""
        heard = list[Utterance]()

        def seconds() -> Iterator[int]:
            for each in self.utterances(sound, self.tags_for(language), self._timing_heads()):
                yield from range(int(heard[-1].end) if heard else 0, int(each.end))
                heard.append(each)

        for _ in watch(seconds(), len(sound) // self.spectrogram.rate) if watch else seconds():
            pass
        return heard[0].language if heard else None, [word for each in heard for word in each.words]

    def _time(self, frame: int) -> float:
        return round(frame * self.seconds_a_frame, 2)

    def _frame(self, seconds: float) -> int:
        return round(seconds / self.seconds_a_frame)
